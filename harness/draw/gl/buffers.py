"""OpenGL's buffers of skinned vertices."""

import ctypes
from collections.abc import Sequence

import numpy as np

from harness.draw.renderer import MappedBuffer, VertexBuffer
from skin_kernels.gl.api import check_errors, gl
from skin_kernels.gl.calls import GlCalls
from skin_kernels.gl.context import ensure_context
from skin_kernels.gl.objects import Objects
from skin_kernels.gl.stored import mark_unwritten, read_buffer
from skin_kernels.job import Job
from skin_kernels.outputs import Outputs
from skin_kernels.replay.call_list import CallList

MAPPING_VERSION = (4, 4)


class GlBuffer(VertexBuffer):
    def __init__(self, job: Job, usage: int, content: Outputs | None = None) -> None:
        self._job, self._objects = job, Objects()
        self.handle = self._objects.buffer(content.buffer if content else job.buffer_bytes, usage)

    def record_write(self, calls: CallList, host: Outputs, parts: Sequence[range]) -> None:
        record, target = GlCalls(calls), gl.GL_COPY_WRITE_BUFFER
        record.glBindBuffer(target, self.handle)
        # Orphan it, or Apple's driver waits for the frames that still draw from it.
        record.glBufferData(target, self._job.buffer_bytes, None, gl.GL_DYNAMIC_DRAW)
        for part in parts:
            record.glBufferSubData(target, part.start, len(part), host.buffer[part.start :])

    def record_copy(self, calls: CallList, source: VertexBuffer, parts: Sequence[range]) -> None:
        record, targets = GlCalls(calls), (gl.GL_COPY_READ_BUFFER, gl.GL_COPY_WRITE_BUFFER)
        for target, buffer in zip(targets, (source, self), strict=True):
            record.glBindBuffer(target, buffer.handle)
        for part in parts:
            record.glCopyBufferSubData(*targets, part.start, part.start, len(part))

    def read(self) -> Outputs:
        outputs = Outputs(self._job)
        read_buffer(self.handle, 0, outputs.buffer)
        return outputs

    def mark_unwritten(self) -> None:
        mark_unwritten(self.handle, self._job.buffer_bytes)

    def close(self) -> None:
        self._objects.close()


class GlMappedBuffer(GlBuffer, MappedBuffer):
    """A buffer that stays mapped. The fence that ends each step keeps the host off one that is being read."""

    def __init__(self, job: Job, is_staging: bool) -> None:
        ensure_context().require(MAPPING_VERSION, "a persistently mapped ring")
        self._job, self._objects, size = job, Objects(), job.buffer_bytes
        self.handle = self._objects.new("Buffers")
        access = gl.GL_MAP_WRITE_BIT | gl.GL_MAP_PERSISTENT_BIT | gl.GL_MAP_COHERENT_BIT
        gl.glBindBuffer(gl.GL_ARRAY_BUFFER, self.handle)
        gl.glBufferStorage(gl.GL_ARRAY_BUFFER, size, None, access | is_staging * gl.GL_CLIENT_STORAGE_BIT)
        check_errors(f"making a mapped buffer of {size:,} bytes")
        pointer = gl.glMapBufferRange(gl.GL_ARRAY_BUFFER, 0, size, access)  # GL aligns it to 64 bytes.
        check_errors("mapping a buffer")
        self.outputs = Outputs(job, np.ctypeslib.as_array((ctypes.c_uint8 * size).from_address(pointer)))

    def mark_unwritten(self) -> None:
        gl.glFinish()
        self.outputs.mark_unwritten()
