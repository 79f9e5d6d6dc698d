"""What the GL kernels share. The harness calls `submit` and paces the steps; `skin` waits for each."""

from abc import abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager

from skin_kernels.arrays import Floats
from skin_kernels.gl.api import check_errors, gl
from skin_kernels.gl.context import current_handle, ensure_context
from skin_kernels.gl.objects import Objects, callers_bindings
from skin_kernels.gl.skinned_buffer import SkinnedBuffer
from skin_kernels.kernel import Kernel
from skin_kernels.mesh import Mesh
from skin_kernels.two_arrays import new_outputs


class GlKernel(Kernel):
    def __init__(self, mesh: Mesh, bones: int, instances: int) -> None:
        super().__init__(mesh, bones, instances)
        self.context = ensure_context()
        self.objects = Objects()

    @abstractmethod
    def submit(self, palettes: Floats) -> None:
        """Hand the driver one step, without waiting for it."""

    @abstractmethod
    def skinned(self) -> SkinnedBuffer:
        """The buffer that holds the last step's vertices."""

    def close(self) -> None:
        if current_handle() == self.context.handle:  # In another context these names are someone else's.
            self.objects.close()
        super().close()

    @contextmanager
    def _setting_up(self) -> Iterator[None]:
        try:
            with self._in_context("setting up"):
                # A context with no surface refuses every draw without a framebuffer, even a discarded one.
                self._framebuffer = self.objects.framebuffer(1, 1)
                yield
        except BaseException:
            self.objects.close()
            raise

    @contextmanager
    def _in_context(self, doing: str) -> Iterator[None]:
        if (current_handle() or ensure_context().handle) != self.context.handle:
            raise RuntimeError("this kernel was made in another OpenGL context; make that one current")
        gl.glGetError()  # One that is pending is the caller's.
        with callers_bindings():
            yield
            check_errors(doing)

    def _skin(self, palettes: Floats) -> None:
        with self._in_context("skinning"):
            self.submit(palettes)
            gl.glFinish()

    def _read(self) -> tuple[Floats, Floats]:
        positions, normals = new_outputs(self)
        with self._in_context("reading"):
            self.skinned().read_into(positions, normals)
        return positions, normals

    def _input_bytes(self) -> int:
        """Influences are stored in sets of four."""
        vertex = 24 + 24 * -(-self.mesh.influences // 4)
        return self.instances * (self.mesh.vertices * vertex + self.bones * 48)

    def bytes_moved(self) -> int:
        return self._input_bytes() + self.instances * self.mesh.vertices * 24
