"""wgpu's buffers of skinned vertices."""

import ctypes
from collections.abc import Sequence
from typing import Any

import numpy as np
from numba import cfunc, types

from harness.draw.renderer import MappedBuffer, VertexBuffer
from skin_kernels import KernelUnavailable
from skin_kernels.compiling import cached
from skin_kernels.job import Job
from skin_kernels.outputs import UNWRITTEN, Outputs
from skin_kernels.replay.call_list import CallList, Cell
from skin_kernels.wgpu.calls import Range
from skin_kernels.wgpu.device import WgpuDevice
from skin_kernels.wgpu.mapping import MapMode, Mapping
from skin_kernels.wgpu.memory import Usage

_ALIGNMENT = 64  # Kernels are promised it, and wgpu promises only 8.


class WgpuBuffer(VertexBuffer):
    def __init__(self, device: WgpuDevice, job: Job, handle: Any) -> None:
        self._device, self._job, self.handle = device, job, handle

    def record_write(self, calls: CallList, host: Outputs, parts: Sequence[range]) -> None:
        for part in parts:
            self._device.commands.write(calls, self.handle, part.start, host.buffer[part.start : part.stop])

    def record_copy(self, calls: CallList, source: VertexBuffer, parts: Sequence[range]) -> None:
        for part in parts:
            copied = Range(source.handle, source.start + part.start, len(part))
            self._device.commands.copy(calls, copied, self.handle, part.start)

    def read(self) -> Outputs:
        host = Outputs(self._job)
        self._device.memory.read(Range(self.handle, self.start, self._job.buffer_bytes), host.buffer)
        return host

    def mark_unwritten(self) -> None:
        self._device.memory.fill(self.handle, UNWRITTEN)

    def close(self) -> None:
        vars(self).clear()  # wgpu frees an object with its last reference.


class WgpuMappedBuffer(WgpuBuffer, MappedBuffer):
    """A buffer that is mapped anew for each step that writes it.

    A recorded step holds the address. Drivers keep such memory mapped, so it stays, but wgpu does not promise
    that. So each step compares it before the kernel writes.
    """

    def __init__(self, device: WgpuDevice, job: Job, usage: int) -> None:
        super().__init__(device, job, device.memory.buffer(job.buffer_bytes + _ALIGNMENT, usage))
        self._mapping = Mapping(device.commands, self.handle, MapMode.WRITE)
        with device.memory.at_once() as calls:
            self._record_mapping(calls)
        self._address = self._mapping.address.value
        self.start = -self._address % _ALIGNMENT
        if usage & Usage.STORAGE and self.start % device.gpu.limits["min-storage-buffer-offset-alignment"]:
            raise KernelUnavailable("wgpu has mapped a buffer off its alignment; use --upload ring-copy")
        memory = (ctypes.c_uint8 * job.buffer_bytes).from_address(self._address + self.start)
        self.outputs = Outputs(job, np.ctypeslib.as_array(memory))
        with device.memory.at_once() as calls:  # If it moves, it shows while another upload can be chosen.
            self.record_release(calls)
            self.record_acquire(calls)

    def record_request(self, calls: CallList) -> None:
        self._mapping.record_request(calls)

    def record_acquire(self, calls: CallList) -> None:
        self._record_mapping(calls)
        has_moved, mapping = Cell(), self._mapping
        calls.call(_has_moved.address, mapping.address.address, self._address, result=has_moved)
        calls.call_python(_refuse_moved_buffer, when=has_moved)

    def record_release(self, calls: CallList) -> None:
        self._mapping.record_wait(calls)  # For a request that no step has followed up.
        self._mapping.record_unmap(calls)

    def read(self) -> Outputs:
        with self._device.memory.at_once() as calls:
            self.record_release(calls)
        return super().read()

    def mark_unwritten(self) -> None:
        with self._device.memory.at_once() as calls:
            self.record_acquire(calls)
        self.outputs.mark_unwritten()

    def _record_mapping(self, calls: CallList) -> None:
        calls.keep(self._mapping).record_request(calls)
        self._mapping.record_wait(calls)


@cached(cfunc, types.int64(types.CPointer(types.int64), types.int64))
def _has_moved(address: Any, recorded: int) -> int:
    return address[0] != recorded


def _refuse_moved_buffer() -> None:
    raise KernelUnavailable("this driver maps a buffer at a new address each time; use --upload subdata")
