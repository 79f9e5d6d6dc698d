"""The places where shaders can find a crowd's palettes, each within the driver's limits."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import ClassVar

from skin_kernels.arrays import Floats
from skin_kernels.gl.api import gl, integer, integer64
from skin_kernels.gl.context import Context
from skin_kernels.gl.objects import Objects, Program, address, defines, shader_text
from skin_kernels.kernel import KernelUnavailable

_BONE_BYTES, _ROW_BYTES = 48, 16
_OTHER_UNIFORMS = 64  # Components kept for the camera and the like.
_RING = 3  # Two steps may be in flight while the next palette is written.


class PaletteStorage(ABC):
    glsl_version: ClassVar[int] = 330
    glsl: str  # Defines `vec4 paletteRow(int row)`, counting from the start of a batch.

    def __init__(self, objects: Objects, context: Context, bones: int, instances: int) -> None:
        self._bones, self._instances = bones, instances

    @abstractmethod
    def upload(self, palettes: Floats) -> None: ...

    @abstractmethod
    def batches(self, program: Program) -> Iterator[int]:
        """Bind each batch for the program in use, and give its number of instances. Most crowds are one."""


def refuse_past(limit: str, needed: int, most: int, unit: str) -> None:
    if needed > most:
        raise KernelUnavailable(f"this needs {needed:,} {unit}, and the driver's {limit} allows {most:,}")


class UniformArray(PaletteStorage):
    """The classic `gBones[100]` form: an upload and a draw for each character, in every pass."""

    def __init__(self, objects: Objects, context: Context, bones: int, instances: int) -> None:
        super().__init__(objects, context, bones, instances)
        most = integer(gl.GL_MAX_VERTEX_UNIFORM_COMPONENTS)
        refuse_past("GL_MAX_VERTEX_UNIFORM_COMPONENTS", 12 * bones + _OTHER_UNIFORMS, most, "components")
        self.glsl = shader_text("palette_uniform_array")

    def upload(self, palettes: Floats) -> None:
        self._palettes = palettes.copy()

    def batches(self, program: Program) -> Iterator[int]:
        for instance, palette in enumerate(self._palettes):
            gl.glUniform4fv(program["palette"], 3 * self._bones, palette)
            gl.glUniform1i(program["firstInstance"], instance)
            yield 1


class _InBuffer(PaletteStorage):
    def _make_ring(self, objects: Objects, padding: int = 0) -> None:
        size = self._instances * self._bones * _BONE_BYTES + padding
        self._ring, self._turn = [objects.buffer(size, gl.GL_STREAM_DRAW) for _ in range(_RING)], 0

    def upload(self, palettes: Floats) -> None:
        self._turn = (self._turn + 1) % _RING
        gl.glBindBuffer(gl.GL_COPY_WRITE_BUFFER, self._ring[self._turn])
        gl.glBufferSubData(gl.GL_COPY_WRITE_BUFFER, 0, palettes.nbytes, address(palettes))


class TextureBuffer(_InBuffer):
    def __init__(self, objects: Objects, context: Context, bones: int, instances: int) -> None:
        super().__init__(objects, context, bones, instances)
        most = integer(gl.GL_MAX_TEXTURE_BUFFER_SIZE)
        refuse_past("GL_MAX_TEXTURE_BUFFER_SIZE", 3 * bones * instances, most, "texels")
        self._make_ring(objects)
        self._textures = [objects.buffer_texture(buffer) for buffer in self._ring]
        self.glsl = shader_text("palette_texture_buffer")

    def bind(self) -> None:
        gl.glActiveTexture(gl.GL_TEXTURE0)
        gl.glBindTexture(gl.GL_TEXTURE_BUFFER, self._textures[self._turn])

    def batches(self, program: Program) -> Iterator[int]:
        self.bind()
        yield self._instances


class _InBlock(_InBuffer):
    """A crowd past the size of one block is drawn in batches, each from its own range of the buffer."""

    _target: ClassVar[int]
    _limit: ClassVar[str]
    _alignment_name: ClassVar[int]
    _shader: ClassVar[str]

    def __init__(self, objects: Objects, context: Context, bones: int, instances: int) -> None:
        super().__init__(objects, context, bones, instances)
        most, each = block_limit(self._limit), bones * _BONE_BYTES
        self._alignment = max(integer(self._alignment_name), _ROW_BYTES)
        # A range starts on the driver's alignment, up to that far before its first palette.
        slack = 0 if each * instances <= most else self._alignment
        refuse_past(self._limit, each + slack, most, "bytes")
        self._batch = min(instances, (most - slack) // each)
        self._range = self._batch * each + slack
        self._make_ring(objects, padding=self._range if slack else 0)
        self.glsl = defines(BLOCK_ROWS=self._range // _ROW_BYTES) + shader_text(self._shader)

    def batches(self, program: Program) -> Iterator[int]:
        for first in range(0, self._instances, self._batch):
            start = first * self._bones * _BONE_BYTES
            early = start % self._alignment
            gl.glBindBufferRange(self._target, 0, self._ring[self._turn], start - early, self._range)
            gl.glUniform1i(program["firstRow"], early // _ROW_BYTES)
            gl.glUniform1i(program["firstInstance"], first)
            yield min(self._batch, self._instances - first)


class UniformBuffer(_InBlock):
    _target, _alignment_name = gl.GL_UNIFORM_BUFFER, gl.GL_UNIFORM_BUFFER_OFFSET_ALIGNMENT
    _limit, _shader = "GL_MAX_UNIFORM_BLOCK_SIZE", "palette_uniform_buffer"


class StorageBuffer(_InBlock):
    glsl_version = 430
    _target, _alignment_name = gl.GL_SHADER_STORAGE_BUFFER, gl.GL_SHADER_STORAGE_BUFFER_OFFSET_ALIGNMENT
    _limit, _shader = "GL_MAX_SHADER_STORAGE_BLOCK_SIZE", "palette_storage_buffer"

    def __init__(self, objects: Objects, context: Context, bones: int, instances: int) -> None:
        context.require((4, 3), "a storage buffer")
        most = integer(gl.GL_MAX_VERTEX_SHADER_STORAGE_BLOCKS)
        refuse_past("GL_MAX_VERTEX_SHADER_STORAGE_BLOCKS", 1, most, "block")
        super().__init__(objects, context, bones, instances)


def block_limit(name: str) -> int:
    """A size in bytes. It can be past 32 bits, which shaders could not index."""
    return min(integer64("glGetInteger64v", getattr(gl, name)), 2**31 - 1)


STORAGES: dict[str, type[PaletteStorage]] = {
    "texture-buffer": TextureBuffer,
    "uniform-array": UniformArray,
    "uniform-buffer": UniformBuffer,
    "storage-buffer": StorageBuffer,
}
