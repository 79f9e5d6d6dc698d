"""The virtual clock, and a device with one queue."""

import ctypes
from collections import deque
from contextlib import contextmanager
from functools import cache, partial

from skin_kernels.gpu.device import FRAMES_IN_FLIGHT, Adapter, Device
from skin_kernels.replay import clock
from tests.simulated import machines

API = "simulated"
_IDLE_SPEED = 1 / 3


class VirtualTime:
    """It passes only when something says so."""

    def __init__(self):
        self.now = 0.0
        self._function = ctypes.CFUNCTYPE(None, ctypes.c_int64, ctypes.POINTER(ctypes.c_int64))(self._read)
        self.clock = clock.clock_like_gettime(self._function, 0)

    def spend(self, seconds):
        self.now += seconds

    def wait_until(self, moment):
        self.now = max(self.now, moment)

    def _read(self, which, words):
        words[0], words[1] = divmod(round(self.now * 1e9), 10**9)


TIME = VirtualTime()


class SimulatedDevice(Device):
    def __init__(self, machine):
        self.machine = machine
        self.adapter = Adapter(API, "virtual", machine.name, "Nobody", "1.0", machine.kind)
        self._free_at = 0.0  # When the GPU will have done all that is queued.
        self._awake_since = None
        self._fences = deque()
        self._timer = [0.0, 0.0]

    @classmethod
    def open(cls):
        clock.CLOCK = TIME.clock
        return _device_of(machines.current())

    @classmethod
    def adapters(cls):
        return [_device_of(machines.current()).adapter]

    def record_command(self, calls, gpu_seconds, cpu_seconds=0.0):
        """A call that the driver takes its time over, and that then joins the queue."""
        calls.call_python(partial(self._command, gpu_seconds, self.machine.submit + cpu_seconds))

    def record_round_trip(self, calls):
        with calls.waiting():
            calls.call_python(lambda: TIME.wait_until(self._free_at + self.machine.round_trip))

    def record_end_of_step(self, calls, turn):
        with calls.waiting():
            calls.call_python(self._end_step)

    def finish(self):
        TIME.wait_until(self._free_at)
        self._fences.clear()
        self._awake_since = None  # Other kernels have their turn now.

    def start_timer(self):
        self._timer[0] = max(self._free_at, TIME.now)

    def stop_timer(self):
        self._timer[1] = max(self._free_at, TIME.now)

    def read_timer(self):
        """As a real one, it spans the gaps in which the GPU had nothing to do."""
        return self.machine.timer_scale * (self._timer[1] - self._timer[0])

    @contextmanager
    def copying(self, size):
        yield lambda calls: self.record_command(calls, 2 * size / self.machine.bandwidth)

    def _command(self, gpu_seconds, cpu_seconds):
        TIME.spend(cpu_seconds)
        start = max(self._free_at, TIME.now)
        if self._awake_since is None:
            self._awake_since = start
        progress = min(1.0, (start - self._awake_since) / self.machine.ramp) if self.machine.ramp else 1.0
        self._free_at = start + gpu_seconds / (_IDLE_SPEED + (1 - _IDLE_SPEED) * progress)

    def _end_step(self):
        self._fences.append(self._free_at)
        if len(self._fences) > FRAMES_IN_FLIGHT:
            TIME.wait_until(self._fences.popleft())


@cache
def _device_of(machine):
    return SimulatedDevice(machine)
