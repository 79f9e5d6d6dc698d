"""Skinned vertices in a GL buffer, and vertex attributes in their formats."""

import ctypes
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from skin_kernels.gl.api import gl
from skin_kernels.gl.calls import GlCalls
from skin_kernels.gl.device import GlDevice
from skin_kernels.gl.objects import Objects, address
from skin_kernels.gpu.stored import StoredLayout
from skin_kernels.job import Job, Output
from skin_kernels.outputs import UNWRITTEN, Outputs
from skin_kernels.replay.call_list import CallList

_FILL_BYTES = 2**24  # At a time.


class StoredVertices(StoredLayout):
    def __init__(self, device: GlDevice, objects: Objects, job: Job) -> None:
        super().__init__(job)
        self._device, self._objects = device, objects
        self.buffer = objects.buffer(self.size, gl.GL_DYNAMIC_COPY)
        self.mark_unwritten()

    def mark_unwritten(self) -> None:
        mark_unwritten(self.buffer, self.size)

    def record_readback(self, calls: CallList, host: Outputs) -> None:
        record, size = GlCalls(calls), self.job.buffer_bytes
        record.glBindBuffer(gl.GL_COPY_READ_BUFFER, self.buffer)
        record.glBindBuffer(gl.GL_COPY_WRITE_BUFFER, self._staging)
        record.glCopyBufferSubData(gl.GL_COPY_READ_BUFFER, gl.GL_COPY_WRITE_BUFFER, 0, 0, size)
        self._device.record_wait(calls)
        record.glGetBufferSubData(gl.GL_COPY_WRITE_BUFFER, 0, size, host.buffer)

    def _read(self, offset: int, into: NDArray[np.uint8]) -> None:
        read_buffer(self.buffer, offset, into)

    @cached_property
    def _staging(self) -> int:
        return self._objects.buffer(self.job.buffer_bytes, gl.GL_STREAM_READ)


def stream_attribute(location: int, output: Output, offset: int = 0, stride: int = 0) -> None:
    """Feed an attribute of the bound vertex array from the bound array buffer, which has the output's format."""
    start = ctypes.c_void_p(offset)
    gl.glEnableVertexAttribArray(location)
    if output.is_packed:  # Shaders unpack it: before 4.2, OpenGL's own rule for signed values cannot give 0.
        gl.glVertexAttribIPointer(location, 1, gl.GL_UNSIGNED_INT, stride, start)
    else:
        gl.glVertexAttribPointer(location, output.components, gl.GL_FLOAT, False, stride, start)


def read_buffer(name: int, offset: int, into: NDArray[np.uint8]) -> None:
    """Read a buffer through a staging one: NVIDIA's driver may move one that is read to host memory for good."""
    scratch = Objects()
    scratch.buffer(into.nbytes, gl.GL_STREAM_READ)
    gl.glBindBuffer(gl.GL_COPY_READ_BUFFER, name)
    gl.glCopyBufferSubData(gl.GL_COPY_READ_BUFFER, gl.GL_ARRAY_BUFFER, offset, 0, into.nbytes)
    GlDevice.open().finish()  # The read itself would wait with no deadline.
    gl.glGetBufferSubData(gl.GL_ARRAY_BUFFER, 0, into.nbytes, address(into))
    scratch.close()


def mark_unwritten(name: int, size: int) -> None:
    """Fill a buffer by copies on the GPU, so that the driver sees no reason to keep it near the host."""
    scratch = Objects()
    scratch.buffer(np.full(min(size, _FILL_BYTES), UNWRITTEN, np.uint8), gl.GL_STREAM_COPY)
    gl.glBindBuffer(gl.GL_COPY_WRITE_BUFFER, name)
    for offset in range(0, size, _FILL_BYTES):
        part = min(_FILL_BYTES, size - offset)
        gl.glCopyBufferSubData(gl.GL_ARRAY_BUFFER, gl.GL_COPY_WRITE_BUFFER, 0, offset, part)
    scratch.close()
