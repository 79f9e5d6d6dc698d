"""Skinned vertices in a GPU buffer: all positions, then all normals, as a CPU kernel lays them out."""

from skin_kernels.arrays import Floats
from skin_kernels.gl.api import gl
from skin_kernels.gl.objects import Objects, address
from skin_kernels.two_arrays import normals_offset


class SkinnedBuffer:
    def __init__(self, objects: Objects, vertices: int, usage: int = gl.GL_DYNAMIC_COPY) -> None:
        """`vertices` counts those of all instances."""
        self.array_bytes, self.offsets = 12 * vertices, (0, normals_offset(vertices))
        self.size = self.offsets[1] + self.array_bytes
        self.name = objects.buffer(self.size, usage)
        self._objects, self._staging = objects, 0

    def read_into(self, positions: Floats, normals: Floats) -> None:
        """Through a staging buffer: NVIDIA's driver may move one that is read to host memory for good."""
        self._staging = self._staging or self._objects.buffer(self.size, gl.GL_STREAM_READ)
        gl.glBindBuffer(gl.GL_COPY_READ_BUFFER, self.name)
        gl.glBindBuffer(gl.GL_COPY_WRITE_BUFFER, self._staging)
        gl.glCopyBufferSubData(gl.GL_COPY_READ_BUFFER, gl.GL_COPY_WRITE_BUFFER, 0, 0, self.size)
        for offset, array in zip(self.offsets, (positions, normals), strict=True):
            gl.glGetBufferSubData(gl.GL_COPY_WRITE_BUFFER, offset, self.array_bytes, address(array))
