"""Skinned vertices in a wgpu buffer."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from skin_kernels.features import Feature
from skin_kernels.gpu.batches import Chunk
from skin_kernels.gpu.stored import StoredLayout
from skin_kernels.job import GUARD_BYTES, Job
from skin_kernels.outputs import UNWRITTEN, Outputs
from skin_kernels.replay.call_list import CallList
from skin_kernels.wgpu.calls import Range
from skin_kernels.wgpu.device import WgpuDevice
from skin_kernels.wgpu.launches import Binding
from skin_kernels.wgpu.mapping import Mapping
from skin_kernels.wgpu.memory import Usage

_FIRST_BINDING = 6


class StoredVertices(StoredLayout):
    def __init__(self, device: WgpuDevice, job: Job) -> None:
        super().__init__(job)
        self._device = device
        self.buffer = device.memory.buffer(self.size, Usage.STORAGE | Usage.COPY_SRC)
        self._no_tangents = Range.whole(device.memory.buffer(GUARD_BYTES))

    def bindings(self, chunk: Chunk, turn: int, stages: int, kind: str) -> list[Binding]:
        ranges = [Range(self.buffer, *bound) for bound in self.bound_ranges(chunk, turn)]
        if not self.job.has(Feature.TANGENTS):
            ranges.append(self._no_tangents)
        return [Binding(number, own, stages, kind) for number, own in enumerate(ranges, _FIRST_BINDING)]

    def mark_unwritten(self) -> None:
        self._device.memory.fill(self.buffer, UNWRITTEN)

    def record_readback(self, calls: CallList, host: Outputs) -> None:
        commands, size = self._device.commands, self.job.buffer_bytes
        commands.copy(calls, Range(self.buffer, 0, size), self._staging.buffer)
        commands.submit_step(calls)
        self._staging.record_read(calls, host.buffer[:size])

    def _read(self, offset: int, into: NDArray[np.uint8]) -> None:
        self._device.memory.read(Range(self.buffer, offset, into.nbytes), into)

    @cached_property
    def _staging(self) -> Mapping:
        return self._device.memory.staging(self.job.buffer_bytes)
