"""Timing a recorded stream of steps. docs/method.md describes the method."""

import math
import time
from collections.abc import Callable, Collection
from dataclasses import dataclass

from skin_kernels.gpu.device import FRAMES_IN_FLIGHT, Device
from skin_kernels.replay.call_list import CYCLE, CallList, Stage, Times

SAMPLE_SECONDS = 0.002
GPU_SAMPLE_SECONDS = 0.005  # Longer, since a driver may hand out its work in bursts.
# A GPU clocks down while other kernels are timed. It is warm once a stretch is no faster than the one before.
GPU_WARM_UP_SECONDS = 0.03
_LONGEST_WARM_UP_SECONDS = 0.3
_WARM_UP_STRETCH_SECONDS = 0.01
_SETTLED = 0.99
# Where the GPU is only a little slower than the caller, the queue takes this many steps to fill.
_STEPS_TO_FILL = 24
_LONG_STEP_SECONDS = 0.02  # Such a step warms the caches for itself.
_TIMER_AGREEMENT = 0.05
# A step is bound by submitting it if the caller waits for less than this share of it, or if it takes less
# than this many steps that hold nothing but their fence.
_LEAST_WAITING, _LEAST_EMPTY_STEPS = 0.1, 1.5
_CLOCK_TICK = 1e-9


@dataclass(frozen=True)
class Sample:
    """Seconds a step."""

    wall: float
    caller: float  # Without the waits for the GPU.
    all_cores: float


@dataclass(frozen=True)
class GpuTime:
    """`reports.results.schema.GpuRound` describes the fields."""

    seconds: float
    by_timer: bool
    is_bound: bool


@dataclass(frozen=True)
class Round:
    samples: list[Sample]
    gpu: GpuTime | None = None


class Sampler:
    """For steps that are complete when they end."""

    def __init__(self, calls: CallList, device: Device | None = None) -> None:
        self._calls, self._device = calls, device
        self._is_on_gpu = bool(device and not device.adapter.is_software)
        self._sample_seconds = GPU_SAMPLE_SECONDS if device else SAMPLE_SECONDS
        self._step_seconds = math.inf

    def lone_step(self, without: Collection[Stage] = ()) -> float:
        """The seconds of one step, until all of its work is done."""
        seconds = float(self._calls.run(without=without).wall[0])
        if self._device:
            submitted = self._calls.clock.last_reading()
            self._device.finish()
            seconds += self._calls.clock.read() - submitted
        if not without:
            self._step_seconds = min(self._step_seconds, max(seconds, _CLOCK_TICK))
        return max(seconds, _CLOCK_TICK)

    def round(self, seconds: float) -> Round:
        """Warm up, then sample for about that long, and at least once. No work is left in flight."""
        if self._is_on_gpu:
            self._step_seconds = self._wake_gpu(self._step_seconds)
        else:
            self._warm_caches()
        samples = self._samples(seconds)[0]
        if self._device:
            self._device.finish()
        return Round(samples)

    def _warm_caches(self) -> None:
        if self._step_seconds < _LONG_STEP_SECONDS:
            self._step_seconds = self._stretch(_steps_in(SAMPLE_SECONDS, self._step_seconds))

    def _wake_gpu(self, step_seconds: float, without: Collection[Stage] = ()) -> float:
        """Gives the seconds of a warm step."""
        spent, taken, before = 0.0, 0, math.inf
        while True:
            steps = max(_steps_in(_WARM_UP_STRETCH_SECONDS, step_seconds), FRAMES_IN_FLIGHT + 1)
            step_seconds = self._stretch(steps, without)
            spent += steps * step_seconds
            taken += steps
            is_warm = spent >= GPU_WARM_UP_SECONDS and step_seconds >= _SETTLED * before
            if (is_warm and taken >= _STEPS_TO_FILL) or spent >= _LONGEST_WARM_UP_SECONDS:
                return step_seconds
            before = step_seconds

    def _stretch(self, steps: int, without: Collection[Stage] = ()) -> float:
        return max(float(self._calls.run(steps, without=without).wall[0]) / steps, _CLOCK_TICK)

    def _samples(self, seconds: float) -> tuple[list[Sample], Times]:
        steps = _steps_in(self._sample_seconds, self._step_seconds)
        count = max(1, round(seconds / (steps * self._step_seconds)))
        return self._timed(steps, count)

    def _timed(self, steps: int, count: int) -> tuple[list[Sample], Times]:
        used = time.process_time()
        times = self._calls.run(steps, count)
        all_cores = (time.process_time() - used) / (steps * count)
        samples = [
            Sample(max(wall / steps, _CLOCK_TICK), (wall - waited) / steps, all_cores)
            for wall, waited in zip(times.wall.tolist(), times.waited.tolist(), strict=True)
        ]
        self._step_seconds = samples[-1].wall
        return samples, times


class ColdSampler(Sampler):
    """Each sample is one step, after `evict`, which is not timed."""

    def __init__(self, calls: CallList, evict: Callable[[], object]) -> None:
        super().__init__(calls)
        self._evict = evict

    def round(self, seconds: float) -> Round:
        end, samples = self._calls.clock.read() + seconds, list[Sample]()
        while not samples or self._calls.clock.read() < end:
            self._evict()
            samples += self._timed(1, 1)[0]
        return Round(samples)


class PipelineSampler(Sampler):
    """For steps that overlap the GPU's work. The queue is full from before a round's first sample to its last."""

    _device: Device

    def __init__(self, calls: CallList, device: Device, host_stages: Collection[Stage] = ()) -> None:
        """The GPU is timed without `host_stages`, since its timer also counts the time that it stands idle."""
        super().__init__(calls, device)
        self._host_stages = host_stages
        self._empty_step_seconds: float | None = None

    def round(self, seconds: float) -> Round:
        if self._empty_step_seconds is None:
            self._empty_step_seconds = self._stretch(CYCLE, list(Stage))
        step_seconds = self._fill_queue()
        self._device.start_timer()
        if self._host_stages:
            times = self._calls.run(_steps_in(seconds, step_seconds), without=self._host_stages)
            self._device.stop_timer()
            self._warm_caches()
            samples = self._samples(seconds)[0]
        else:
            self._step_seconds = step_seconds
            samples, times = self._samples(seconds)
            self._device.stop_timer()
        self._device.finish()
        return Round(samples, self._gpu_time(times, self._device.read_timer(), self._empty_step_seconds))

    def _fill_queue(self) -> float:
        if self._is_on_gpu:
            return self._wake_gpu(self._step_seconds, self._host_stages)
        self._stretch(FRAMES_IN_FLIGHT, self._host_stages)
        if self._step_seconds < SAMPLE_SECONDS:
            return self._stretch(_steps_in(SAMPLE_SECONDS, self._step_seconds), self._host_stages)
        return self._step_seconds

    @staticmethod
    def _gpu_time(times: Times, timer: float | None, empty_step_seconds: float) -> GpuTime:
        """In a full stream the GPU's timer and the wall clock span the same steps, so each checks the other."""
        wall, waited = float(times.wall.sum()), float(times.waited.sum())
        is_bound = (
            waited < _LEAST_WAITING * wall or wall / times.steps < _LEAST_EMPTY_STEPS * empty_step_seconds
        )
        if timer is not None and abs(timer - wall) <= _TIMER_AGREEMENT * wall:
            return GpuTime(timer / times.steps, by_timer=True, is_bound=is_bound)
        return GpuTime(wall / times.steps, by_timer=False, is_bound=is_bound)


def copy_seconds(device: Device, size: int, samples: int) -> list[float]:
    """Seconds for one copy of `size` bytes between two of the GPU's buffers, timed as a kernel's step is."""
    with device.copying(size) as record_copy:
        calls = CallList()
        for turn in range(CYCLE):
            with calls.stage(Stage.SKIN):
                record_copy(calls)
            device.record_end_of_step(calls, turn)
            calls.end_step()
        sampler = PipelineSampler(calls, device)
        sampler.lone_step()
        seconds: list[float] = []
        while len(seconds) < samples:
            seconds += [sample.wall for sample in sampler.round(samples * GPU_SAMPLE_SECONDS).samples]
        return seconds[:samples]


def _steps_in(seconds: float, step_seconds: float) -> int:
    return max(1, math.ceil(seconds / step_seconds))
