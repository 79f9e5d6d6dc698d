"""A job's outputs on the GPU."""

from itertools import pairwise

from skin_kernels.features import Feature
from skin_kernels.gpu.kernel import Batch
from skin_kernels.job import GUARD_BYTES, Job
from skin_kernels.outputs import UNWRITTEN, Outputs
from skin_kernels.replay.call_list import CallList
from skin_kernels.wgpu.calls import Range
from skin_kernels.wgpu.device import WgpuDevice
from skin_kernels.wgpu.launches import ALIGNED_VERTICES, BINDING_LIMIT, Binding, Chunk
from skin_kernels.wgpu.memory import Usage

_FIRST_BINDING = 6
_USAGE = Usage.STORAGE | Usage.COPY_SRC


def binding_bytes(job: Job, vertices: int) -> int:
    """The most that binding one output for so many vertices takes."""
    return (vertices + ALIGNED_VERTICES) * _widest(job) + GUARD_BYTES


def vertices_in_a_binding(device: WgpuDevice, job: Job) -> int:
    return (device.gpu.limits[BINDING_LIMIT] - binding_bytes(job, 0)) // _widest(job)


def _widest(job: Job) -> int:
    return max(output.vertex_bytes for output in job.outputs)


class StoredVertices:
    """Laid out as `Outputs`. With motion, odd steps have their positions in a second buffer."""

    def __init__(self, device: WgpuDevice, job: Job) -> None:
        self.job = job
        self.buffer = device.memory.buffer(job.buffer_bytes, _USAGE)
        self._device = device
        self._positions_end = job.outputs[1].offset  # Both guards included.
        self._positions = [self.buffer]
        if job.has(Feature.MOTION):
            self._positions.append(device.memory.buffer(self._positions_end, _USAGE))
        self._no_tangents = Range.whole(device.memory.buffer(GUARD_BYTES))

    def bindings(self, part: Chunk, turn: int, stages: int, kind: str) -> list[Binding]:
        ranges = [self.range_of(number, part, turn) for number in range(len(self.job.outputs))]
        if not self.job.has(Feature.TANGENTS):
            ranges.append(self._no_tangents)
        return [Binding(number, own, stages, kind) for number, own in enumerate(ranges, _FIRST_BINDING)]

    def range_of(self, number: int, part: Chunk, turn: int) -> Range:
        """Of that output, with the guard behind it, where a stray store shows. A driver might drop one outside."""
        output = self.job.outputs[number]
        vertices = part.outputs(self.job)
        first = vertices.start - vertices.start % ALIGNED_VERTICES
        buffer = self._pieces(turn)[0].buffer if number == 0 else self.buffer
        size = (vertices.stop - first) * output.vertex_bytes + GUARD_BYTES
        return Range(buffer, output.offset + first * output.vertex_bytes, size)

    def record_upload(self, calls: CallList, host: Outputs, turn: int, batch: Batch) -> None:
        """The guards go too, so that what a CPU kernel has stored in them shows in `fetch`."""
        pieces = self._pieces(turn)
        writes = self.job.instances if batch is Batch.CHARACTER else 1
        cuts = {4 * (self.job.buffer_bytes // 4 * number // writes) for number in range(writes)}
        cuts.update(piece.offset + piece.size for piece in pieces)
        for start, end in pairwise(sorted(cuts)):
            buffer = pieces[0].buffer if start < self._positions_end else self.buffer
            self._device.commands.write(calls, buffer, start, host.buffer[start:end])

    def fetch(self, turn: int) -> Outputs:
        host = Outputs(self.job)
        for piece in self._pieces(turn):
            self._device.memory.read(piece, host.buffer[piece.offset : piece.offset + piece.size])
        return host

    def mark_unwritten(self) -> None:
        for buffer in self._positions:
            self._device.memory.fill(buffer, UNWRITTEN)

    def _pieces(self, turn: int) -> list[Range]:
        positions = self._positions[turn % len(self._positions)]
        if positions is self.buffer:
            return [Range.whole(self.buffer)]
        others = Range(self.buffer, self._positions_end, self.buffer.size - self._positions_end)
        return [Range.whole(positions), others]
