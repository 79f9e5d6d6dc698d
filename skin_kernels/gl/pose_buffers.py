"""Buffers for what changes at every step."""

from skin_kernels.arrays import Floats
from skin_kernels.features import Feature
from skin_kernels.gl.api import gl
from skin_kernels.gl.calls import GlCalls
from skin_kernels.gl.objects import Objects
from skin_kernels.gl.program import Unit
from skin_kernels.gpu.device import FRAMES_IN_FLIGHT
from skin_kernels.gpu.kernel import Batch
from skin_kernels.job import FLOAT_BYTES, Job

_TEXEL_BYTES = {gl.GL_R32F: FLOAT_BYTES, gl.GL_RGBA32F: 4 * FLOAT_BYTES}


def ring_length(job: Job) -> int:
    """So many that no step in flight reads the one being written. With `motion` a step reads two."""
    return FRAMES_IN_FLIGHT + (2 if job.has(Feature.MOTION) else 1)


def most_in_a_batch(job: Job, batch: Batch) -> int:
    return job.instances if batch is Batch.CROWD else 1


class BufferRing:
    """No upload meets a buffer that is in use, so no driver has to wait, and none needs orphaning."""

    def __init__(self, objects: Objects, job: Job, batch: Batch, size: int) -> None:
        self._uploads = job.instances // most_in_a_batch(job, batch)
        self._buffers = [objects.buffer(size, gl.GL_DYNAMIC_DRAW) for _ in range(ring_length(job))]

    def buffer(self, turn: int) -> int:
        return self._buffers[turn % len(self._buffers)]

    def record_upload(self, record: GlCalls, values: Floats, turn: int) -> None:
        record.glBindBuffer(gl.GL_COPY_WRITE_BUFFER, self.buffer(turn))
        record.upload(values, self._uploads)


class TextureRing(BufferRing):
    """The same, for shaders to read as texture buffers."""

    def __init__(self, objects: Objects, job: Job, batch: Batch, size: int, layout: int) -> None:
        super().__init__(objects, job, batch, size)
        texels = size // _TEXEL_BYTES[layout]
        self._textures = [objects.buffer_texture(buffer, layout, texels) for buffer in self._buffers]

    def record_bind(self, record: GlCalls, unit: Unit, turn: int) -> None:
        record.bind_texture_buffer(unit, self._textures[turn % len(self._textures)])
