"""The places where a vertex shader can find a crowd's palettes, each within the driver's limits."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import ClassVar

from skin_kernels.arrays import Floats, aligned_zeros
from skin_kernels.gl.api import gl, integer, limit
from skin_kernels.gl.calls import GlCalls
from skin_kernels.gl.context import Context
from skin_kernels.gl.objects import Objects
from skin_kernels.gl.pose_buffers import BufferRing, TextureRing
from skin_kernels.gl.program import Program, Unit
from skin_kernels.gl.shader import Glsl, defines
from skin_kernels.gpu.batches import Batch, most_in_a_batch, runs, steps_kept
from skin_kernels.gpu.inputs import ROW_BYTES
from skin_kernels.job import BONE_BYTES, BONE_SHAPE, FLOAT_BYTES, Job

_OTHER_UNIFORMS = 64  # Components kept for the camera and the like.


class PaletteStorage(ABC):
    glsl: Glsl  # The constants that make palettes.glsl read from it.
    has_blocks = False

    def __init__(self, objects: Objects, context: Context, job: Job, batch: Batch) -> None:
        self._job = job
        self._batch_size = most_in_a_batch(job, batch)
        self._poses = steps_kept(job)

    def prepare(self, program: Program) -> None:  # noqa: B027
        """Point a new program, which is in use, at the palettes."""

    @abstractmethod
    def record_upload(self, record: GlCalls, palettes: Floats, turn: int) -> None: ...

    @abstractmethod
    def record_batches(self, record: GlCalls, program: Program, turn: int) -> Iterator[range]:
        """Bind each batch's palettes for the program in use, and give its instances. Most crowds are one."""


class UniformArray(PaletteStorage):
    """The classic `gBones[100]` form: an upload and a draw for each character, in every pass."""

    def __init__(self, objects: Objects, context: Context, job: Job, batch: Batch) -> None:
        super().__init__(objects, context, job, batch)
        needed = self._poses * job.bones * BONE_BYTES // FLOAT_BYTES + _OTHER_UNIFORMS
        limit("GL_MAX_VERTEX_UNIFORM_COMPONENTS").require(needed, "the uniforms take {} components")
        self._kept = aligned_zeros((self._poses, *job.palette_shape))
        self.glsl = defines(IN_UNIFORM_ARRAY=True)

    def record_upload(self, record: GlCalls, palettes: Floats, turn: int) -> None:
        record.copy_memory(self._kept[turn % self._poses], palettes, palettes.nbytes)

    def record_batches(self, record: GlCalls, program: Program, turn: int) -> Iterator[range]:
        rows = BONE_SHAPE[0] * self._job.bones
        for instance in range(self._job.instances):
            for uniform, step in (("palette", turn), ("lastPalette", turn - 1)):
                if program.uses(uniform):
                    record.glUniform4fv(program[uniform], rows, self._kept[step % self._poses, instance])
            yield range(instance, instance + 1)


class TextureBuffer(PaletteStorage):
    def __init__(self, objects: Objects, context: Context, job: Job, batch: Batch) -> None:
        super().__init__(objects, context, job, batch)
        self._ring = TextureRing(objects, job, batch, job.instances * job.bones * BONE_BYTES, gl.GL_RGBA32F)
        self.glsl = defines(IN_TEXTURE_BUFFER=True)

    def prepare(self, program: Program) -> None:
        program.assign_units([Unit.palette, Unit.lastPalette])

    def record_upload(self, record: GlCalls, palettes: Floats, turn: int) -> None:
        self._ring.record_upload(record, palettes, turn)

    def record_batches(self, record: GlCalls, program: Program, turn: int) -> Iterator[range]:
        self._ring.record_bind(record, Unit.palette, turn)
        if program.uses(Unit.lastPalette.name):
            self._ring.record_bind(record, Unit.lastPalette, turn - 1)
        yield from runs(self._job.instances, self._batch_size)


class _InBlock(PaletteStorage):
    """Palettes in an interface block. A crowd past its size is drawn in batches, each from its own range.

    This step's palettes are at binding 0, and the last step's at 1.
    """

    has_blocks = True
    _target: ClassVar[int]
    _limit: ClassVar[str]
    _alignment_name: ClassVar[int]
    _choice: ClassVar[Glsl]

    def __init__(self, objects: Objects, context: Context, job: Job, batch: Batch) -> None:
        super().__init__(objects, context, job, batch)
        block, each = limit(self._limit), job.bones * BONE_BYTES
        self._alignment = max(integer(self._alignment_name), ROW_BYTES)
        is_one_range = self._batch_size == job.instances and each * job.instances <= block.most
        # A range starts on the driver's alignment, up to that far before its first palette.
        slack = 0 if is_one_range else self._alignment
        block.require(each + slack, "one palette takes {} bytes")
        self._batch_size = min(self._batch_size, (block.most - slack) // each)
        self._range = self._batch_size * each + slack
        padding = 0 if is_one_range else self._range
        self._ring = BufferRing(objects, job, batch, each * job.instances + padding)
        self.glsl = defines(BLOCK_ROWS=self._range // ROW_BYTES) + self._choice

    def record_upload(self, record: GlCalls, palettes: Floats, turn: int) -> None:
        self._ring.record_upload(record, palettes, turn)

    def record_batches(self, record: GlCalls, program: Program, turn: int) -> Iterator[range]:
        for instances in runs(self._job.instances, self._batch_size):
            start = instances.start * self._job.bones * BONE_BYTES
            early = start % self._alignment
            for age in range(self._poses):
                buffer = self._ring.buffer(turn - age)
                record.glBindBufferRange(self._target, age, buffer, start - early, self._range)
            record.glUniform1i(program["firstRow"], early // ROW_BYTES)
            yield instances


class UniformBuffer(_InBlock):
    _target = gl.GL_UNIFORM_BUFFER
    _limit = "GL_MAX_UNIFORM_BLOCK_SIZE"
    _alignment_name = gl.GL_UNIFORM_BUFFER_OFFSET_ALIGNMENT
    _choice = defines(IN_UNIFORM_BUFFER=True)

    def prepare(self, program: Program) -> None:
        block = int(gl.glGetUniformBlockIndex(program.name, "LastPalettes"))
        if block != gl.GL_INVALID_INDEX:
            gl.glUniformBlockBinding(program.name, block, 1)


class StorageBuffer(_InBlock):
    _target = gl.GL_SHADER_STORAGE_BUFFER
    _limit = "GL_MAX_SHADER_STORAGE_BLOCK_SIZE"
    _alignment_name = gl.GL_SHADER_STORAGE_BUFFER_OFFSET_ALIGNMENT
    _choice = defines(IN_STORAGE_BUFFER=True) + Glsl(version=430)

    def __init__(self, objects: Objects, context: Context, job: Job, batch: Batch) -> None:
        context.require((4, 3), "a storage buffer")
        super().__init__(objects, context, job, batch)
        limit("GL_MAX_VERTEX_SHADER_STORAGE_BLOCKS").require(
            self._poses, "the palettes' storage blocks number {}"
        )


STORAGES: dict[str, type[PaletteStorage]] = {
    "texture-buffer": TextureBuffer,
    "uniform-array": UniformArray,
    "uniform-buffer": UniformBuffer,
    "storage-buffer": StorageBuffer,
}
