"""The two ways in which a CPU kernel's vertices reach the GPU, and the choice of a kernel's source."""

import ctypes
import math

import numpy as np

from harness.draw.gl.pacing import FRAMES_IN_FLIGHT
from harness.draw.gl.sources import InShader, PrePass, Source, Stored
from skin_kernels import CpuKernel, Kernel
from skin_kernels.arrays import Floats
from skin_kernels.gl.api import check_errors, gl
from skin_kernels.gl.context import ensure_context
from skin_kernels.gl.kernel import GlKernel
from skin_kernels.gl.objects import Objects, address
from skin_kernels.gl.skinned_buffer import SkinnedBuffer
from skin_kernels.gl.vertex_shader import VertexShaderKernel
from skin_kernels.two_arrays import new_outputs, normals_offset


class SubData(Stored):
    """Watte's way: skin into host memory, then `glBufferSubData` into a dynamic buffer."""

    method = "subdata"

    def __init__(self, objects: Objects, kernel: CpuKernel) -> None:
        super().__init__(objects, kernel.mesh, kernel.instances)
        self._kernel = kernel
        self._outputs = new_outputs(kernel)
        self._buffer = SkinnedBuffer(objects, kernel.instances * kernel.mesh.vertices, gl.GL_DYNAMIC_DRAW)
        self._array = self._vertex_array(self._buffer.name, self._buffer.offsets)
        self._start = address(self._outputs[0])

    def skin(self, palettes: Floats) -> None:
        self._kernel.skin_into(palettes, *self._outputs)

    def upload(self) -> None:
        # The outputs lie in host memory as they do in the buffer. Replacing all of it at once lets the driver
        # take a fresh buffer, where a part would make it wait for the last frame's draws.
        gl.glBindBuffer(gl.GL_ARRAY_BUFFER, self._buffer.name)
        gl.glBufferSubData(gl.GL_ARRAY_BUFFER, 0, self._buffer.size, self._start)

    def drawn_from(self) -> tuple[Floats, Floats]:
        outputs = new_outputs(self._kernel)
        self._buffer.read_into(*outputs)
        return outputs


class Ring(Stored):
    """Skin straight into a persistently mapped buffer, in a part that no frame in flight is reading."""

    method = "ring"

    def __init__(self, objects: Objects, kernel: CpuKernel) -> None:
        super().__init__(objects, kernel.mesh, kernel.instances)
        self._kernel = kernel
        self._shape = kernel.instances, kernel.mesh.vertices, 3
        floats, offset = math.prod(self._shape), normals_offset(kernel.instances * kernel.mesh.vertices)
        size = 2 * offset * (FRAMES_IN_FLIGHT + 1)
        self._buffer = objects.new("Buffers")
        flags = gl.GL_MAP_WRITE_BIT | gl.GL_MAP_PERSISTENT_BIT | gl.GL_MAP_COHERENT_BIT
        gl.glBindBuffer(gl.GL_ARRAY_BUFFER, self._buffer)
        gl.glBufferStorage(gl.GL_ARRAY_BUFFER, size, None, flags)
        check_errors(f"making a mapped buffer of {size:,} bytes")
        pointer = gl.glMapBufferRange(gl.GL_ARRAY_BUFFER, 0, size, flags)  # GL aligns it to 64 bytes.
        check_errors("mapping a buffer")
        mapped = memoryview((ctypes.c_char * size).from_address(pointer))
        self._parts = []
        for start in range(0, size, 2 * offset):
            offsets = start, start + offset
            outputs = [np.frombuffer(mapped, np.float32, floats, at).reshape(self._shape) for at in offsets]
            self._parts.append((self._vertex_array(self._buffer, offsets), outputs, offsets))
        self._turn, self._array = 0, self._parts[0][0]

    def skin(self, palettes: Floats) -> None:
        self._turn = (self._turn + 1) % len(self._parts)
        self._array, outputs, _ = self._parts[self._turn]
        self._kernel.skin_into(palettes, *outputs)

    def drawn_from(self) -> tuple[Floats, Floats]:
        outputs, scratch = new_outputs(self._kernel), Objects()
        size = outputs[0].nbytes
        scratch.buffer(size, gl.GL_STREAM_READ)  # The mapping is for writing only.
        gl.glBindBuffer(gl.GL_COPY_READ_BUFFER, self._buffer)
        for offset, array in zip(self._parts[self._turn][2], outputs, strict=True):
            gl.glCopyBufferSubData(gl.GL_COPY_READ_BUFFER, gl.GL_ARRAY_BUFFER, offset, 0, size)
            gl.glGetBufferSubData(gl.GL_ARRAY_BUFFER, 0, size, address(array))
        scratch.close()
        return outputs


def source_for(objects: Objects, kernel: Kernel, upload: str | None = None) -> Source:
    if isinstance(kernel, VertexShaderKernel):
        return InShader(objects, kernel)
    if isinstance(kernel, GlKernel):
        return PrePass(objects, kernel)
    assert isinstance(kernel, CpuKernel)
    context = ensure_context()
    if upload == "ring":
        context.require((4, 4), "a persistently mapped ring")
    return (SubData if upload == "subdata" or context.version < (4, 4) else Ring)(objects, kernel)
