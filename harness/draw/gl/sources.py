"""The ways in which a draw gets its vertices. Each takes a fixed number of GL calls, whatever the crowd."""

import ctypes
from abc import ABC, abstractmethod

import numpy as np

from skin_kernels import Mesh
from skin_kernels.arrays import Floats
from skin_kernels.gl.api import gl
from skin_kernels.gl.kernel import GlKernel
from skin_kernels.gl.objects import Objects, Program, address, defines, float_attribute, shader_text
from skin_kernels.gl.skinned_buffer import SkinnedBuffer
from skin_kernels.gl.vertex_shader import VertexShaderKernel
from skin_kernels.reference import reference_chunks
from skin_rigs.rig import triangles_of


class Source(ABC):
    """Its programs can call `fetchVertex(out position, out normal)`, `instanceIndex()` and `vertexIndex()`."""

    method = ""

    def __init__(self, objects: Objects, mesh: Mesh, instances: int) -> None:
        self._objects, self.mesh, self.instances = objects, mesh, instances
        self._indices = objects.buffer(triangles_of(mesh))

    def skin(self, palettes: Floats) -> None:  # noqa: B027
        """The first stage of a frame."""

    def upload(self) -> None:  # noqa: B027
        """The second, where it is one of its own."""

    @abstractmethod
    def draw(self, program: Program, first: int, triangles: int) -> None:
        """Draw those triangles of every instance with the program in use."""

    def drawn_from(self) -> tuple[Floats, Floats]:
        """The skinned vertices that the last draw used, as the GPU has them."""
        raise NotImplementedError

    def program(self, vertex_main: str, fragment: str) -> Program:
        fetch = defines(VERTICES=self.mesh.vertices) + shader_text("stored_vertex", package="harness.draw.gl")
        return self._objects.program(
            330, {gl.GL_VERTEX_SHADER: fetch + vertex_main, gl.GL_FRAGMENT_SHADER: fragment}
        )

    def _vertex_array(self, buffer: int, offsets: tuple[int, int]) -> int:
        name = self._objects.new("VertexArrays")
        gl.glBindVertexArray(name)
        gl.glBindBuffer(gl.GL_ELEMENT_ARRAY_BUFFER, self._indices)
        gl.glBindBuffer(gl.GL_ARRAY_BUFFER, buffer)
        for location, offset in enumerate(offsets):
            float_attribute(location, 3, offset)
        return name


def _draw_instanced(first: int, triangles: int, instances: int) -> None:
    start = ctypes.c_void_p(12 * first)
    gl.glDrawElementsInstanced(gl.GL_TRIANGLES, 3 * triangles, gl.GL_UNSIGNED_INT, start, instances)


class Unskinned(Source):
    """Instances of one fixed pose: the least that drawing these triangles can cost."""

    def __init__(
        self, objects: Objects, mesh: Mesh, instances: int, positions: Floats, normals: Floats
    ) -> None:
        super().__init__(objects, mesh, instances)
        self._array = self._vertex_array(
            objects.buffer(np.stack([positions, normals])), (0, positions.nbytes)
        )

    def draw(self, program: Program, first: int, triangles: int) -> None:
        gl.glBindVertexArray(self._array)
        _draw_instanced(first, triangles, self.instances)


class InShader(Source):
    def __init__(self, objects: Objects, kernel: VertexShaderKernel) -> None:
        super().__init__(objects, kernel.mesh, kernel.instances)
        self._kernel, self._function = kernel, kernel.function
        gl.glBindVertexArray(self._function.vertex_array)
        gl.glBindBuffer(gl.GL_ELEMENT_ARRAY_BUFFER, self._indices)

    def skin(self, palettes: Floats) -> None:
        self._function.storage.upload(palettes)

    def drawn_from(self) -> tuple[Floats, Floats]:
        return self._kernel._read()

    def program(self, vertex_main: str, fragment: str) -> Program:
        return self._function.program(vertex_main, fragment)

    def draw(self, program: Program, first: int, triangles: int) -> None:
        for instances in self._function.batches(program):
            _draw_instanced(first, triangles, instances)


class Stored(Source):
    """Every instance has its own range of skinned vertices, which instanced attributes could not give it."""

    _array: int

    def __init__(self, objects: Objects, mesh: Mesh, instances: int) -> None:
        super().__init__(objects, mesh, instances)
        self._counts, self._starts = np.zeros(instances, np.int32), np.zeros(instances, np.uintp)
        self._bases = np.arange(instances, dtype=np.int32) * np.int32(mesh.vertices)
        self._pointers = address(self._counts), address(self._starts), address(self._bases)
        self._range = 0, 0

    def draw(self, program: Program, first: int, triangles: int) -> None:
        if self._range != (first, triangles):
            self._range, self._counts[:], self._starts[:] = (first, triangles), 3 * triangles, 12 * first
        counts, starts, bases = self._pointers
        gl.glBindVertexArray(self._array)
        gl.glMultiDrawElementsBaseVertex(
            gl.GL_TRIANGLES, counts, gl.GL_UNSIGNED_INT, starts, self.instances, bases
        )


class PrePass(Stored):
    def __init__(self, objects: Objects, kernel: GlKernel) -> None:
        super().__init__(objects, kernel.mesh, kernel.instances)
        self._kernel, output = kernel, kernel.skinned()
        self._array = self._vertex_array(output.name, output.offsets)

    def skin(self, palettes: Floats) -> None:
        self._kernel.submit(palettes)

    def drawn_from(self) -> tuple[Floats, Floats]:
        return self._kernel._read()


class Reference(Stored):
    """The float64 reference's vertices, by a path that no kernel shares."""

    def __init__(self, objects: Objects, mesh: Mesh, instances: int) -> None:
        super().__init__(objects, mesh, instances)
        self._buffer = SkinnedBuffer(objects, instances * mesh.vertices, gl.GL_DYNAMIC_DRAW)
        self._array = self._vertex_array(self._buffer.name, self._buffer.offsets)

    def skin(self, palettes: Floats) -> None:
        gl.glBindBuffer(gl.GL_ARRAY_BUFFER, self._buffer.name)
        for (instance, span), *exact in reference_chunks(self.mesh, palettes):
            start = 12 * (instance * self.mesh.vertices + span.start)
            for offset, values in zip(self._buffer.offsets, exact, strict=True):
                rounded = np.ascontiguousarray(values, np.float32)
                gl.glBufferSubData(gl.GL_ARRAY_BUFFER, offset + start, rounded.nbytes, address(rounded))
