"""Buffers for what changes at every step."""

from skin_kernels.arrays import Floats
from skin_kernels.gl.api import gl
from skin_kernels.gl.calls import GlCalls
from skin_kernels.gl.objects import Objects
from skin_kernels.gl.program import Unit
from skin_kernels.gpu.batches import Batch, most_in_a_batch, steps_kept
from skin_kernels.gpu.device import FRAMES_IN_FLIGHT
from skin_kernels.job import FLOAT_BYTES, Job

_TEXEL_BYTES = {gl.GL_R32F: FLOAT_BYTES, gl.GL_RGBA32F: 4 * FLOAT_BYTES}


def ring_length(job: Job) -> int:
    """The length of a ring in which no step in flight reads the buffer that is being written."""
    return FRAMES_IN_FLIGHT + steps_kept(job)


class BufferRing:
    """Buffers that steps take in turn. No upload meets one in use, so none has to wait or needs orphaning."""

    def __init__(self, objects: Objects, job: Job, batch: Batch, size: int) -> None:
        self._uploads = job.instances // most_in_a_batch(job, batch)
        # Not GL_STREAM_DRAW, which radeonsi keeps in system memory.
        self._buffers = [objects.buffer(size, gl.GL_DYNAMIC_DRAW) for _ in range(ring_length(job))]

    def buffer(self, turn: int) -> int:
        return self._buffers[turn % len(self._buffers)]

    def record_upload(self, record: GlCalls, values: Floats, turn: int) -> None:
        record.glBindBuffer(gl.GL_COPY_WRITE_BUFFER, self.buffer(turn))
        record.upload(values, self._uploads)


class TextureRing(BufferRing):
    """A ring whose buffers shaders read as texture buffers."""

    def __init__(self, objects: Objects, job: Job, batch: Batch, size: int, layout: int) -> None:
        super().__init__(objects, job, batch, size)
        texels = size // _TEXEL_BYTES[layout]
        self._textures = [objects.buffer_texture(buffer, layout, texels) for buffer in self._buffers]

    def record_bind(self, record: GlCalls, unit: Unit, turn: int) -> None:
        record.bind_texture_buffer(unit, self._textures[turn % len(self._textures)])
