"""Skinned vertices in a GPU buffer, laid out as the job says."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from skin_kernels.features import Feature
from skin_kernels.gl.api import gl
from skin_kernels.gl.calls import GlCalls
from skin_kernels.gl.objects import Objects, address
from skin_kernels.job import Job
from skin_kernels.outputs import UNWRITTEN, Outputs
from skin_kernels.replay.call_list import Cell

_FILL_BYTES = 2**24  # At a time.


class SkinnedBuffer:
    """With `motion`, odd turns store their positions behind all else, so the last step's stay where they are."""

    def __init__(self, objects: Objects, job: Job) -> None:
        self._objects, self._job = objects, job
        # Positions and their guards.
        self._odd_bytes = job.outputs[1].offset if job.has(Feature.MOTION) else 0
        self.name = objects.buffer(job.buffer_bytes + self._odd_bytes, gl.GL_DYNAMIC_COPY)
        self.mark_unwritten()

    def offsets(self, turn: int) -> list[int]:
        """Of each of the job's outputs."""
        offsets = [output.offset for output in self._job.outputs]
        if self._is_odd(turn):
            offsets[0] += self._job.buffer_bytes
        return offsets

    def fetch(self, turn: int) -> Outputs:
        outputs = Outputs(self._job)
        read_buffer(self.name, 0, outputs.buffer)
        if self._is_odd(turn):
            read_buffer(self.name, self._job.buffer_bytes, outputs.buffer[: self._odd_bytes])
        return outputs

    def mark_unwritten(self) -> None:
        mark_unwritten(self.name, self._job.buffer_bytes + self._odd_bytes)

    def record_readback(self, record: GlCalls, host: Outputs) -> None:
        size, fence = self._job.buffer_bytes, Cell()
        record.glBindBuffer(gl.GL_COPY_READ_BUFFER, self.name)
        record.glBindBuffer(gl.GL_COPY_WRITE_BUFFER, self._staging)
        record.glCopyBufferSubData(gl.GL_COPY_READ_BUFFER, gl.GL_COPY_WRITE_BUFFER, 0, 0, size)
        record.submit(fence)
        record.wait(fence)
        record.glGetBufferSubData(gl.GL_COPY_WRITE_BUFFER, 0, size, host.buffer)
        record.glDeleteSync(fence)

    def _is_odd(self, turn: int) -> bool:
        return bool(self._odd_bytes and turn % 2)

    @cached_property
    def _staging(self) -> int:
        return self._objects.buffer(self._job.buffer_bytes, gl.GL_STREAM_READ)


def read_buffer(name: int, offset: int, into: NDArray[np.uint8]) -> None:
    """Through a staging buffer: NVIDIA's driver may move one that is read to host memory for good."""
    scratch = Objects()
    scratch.buffer(into.nbytes, gl.GL_STREAM_READ)
    gl.glBindBuffer(gl.GL_COPY_READ_BUFFER, name)
    gl.glCopyBufferSubData(gl.GL_COPY_READ_BUFFER, gl.GL_ARRAY_BUFFER, offset, 0, into.nbytes)
    gl.glGetBufferSubData(gl.GL_ARRAY_BUFFER, 0, into.nbytes, address(into))
    scratch.close()


def mark_unwritten(name: int, size: int) -> None:
    """By copies on the GPU, so that the driver sees no reason to keep the buffer near the host."""
    scratch = Objects()
    scratch.buffer(np.full(min(size, _FILL_BYTES), UNWRITTEN, np.uint8), gl.GL_STREAM_COPY)
    gl.glBindBuffer(gl.GL_COPY_WRITE_BUFFER, name)
    for offset in range(0, size, _FILL_BYTES):
        part = min(_FILL_BYTES, size - offset)
        gl.glCopyBufferSubData(gl.GL_ARRAY_BUFFER, gl.GL_COPY_WRITE_BUFFER, 0, offset, part)
    scratch.close()
