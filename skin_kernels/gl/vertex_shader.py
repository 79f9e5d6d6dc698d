"""Blend the matrices in the vertex shader, at every draw. Nothing is stored."""

from collections.abc import Iterable
from functools import cached_property

from skin_kernels.gl.calls import GlCalls
from skin_kernels.gl.kernel import GlKernel
from skin_kernels.gl.palettes import STORAGES
from skin_kernels.gl.program import Program
from skin_kernels.gl.skin_function import SkinFunction
from skin_kernels.gl.stored import SkinnedBuffer
from skin_kernels.gpu.kernel import Batch
from skin_kernels.kernel import Choices
from skin_kernels.mesh import Mesh
from skin_kernels.outputs import Outputs
from skin_kernels.pose import Pose
from skin_kernels.replay.call_list import CallList
from skin_kernels.spec import Way


class VertexShaderKernel(GlKernel):
    """`palette` is one of texture-buffer, uniform-array, uniform-buffer and storage-buffer."""

    way = Way.VERTEX_SHADER

    def __init__(
        self,
        mesh: Mesh,
        bones: int,
        instances: int,
        features: Iterable[str] = (),
        *,
        batch: str = Batch.CROWD,
        palette: str = "texture-buffer",
        file: str | None = None,
    ) -> None:
        if palette not in list(STORAGES):
            raise ValueError(f"palette must be one of {', '.join(STORAGES)}, not {palette!r}")
        super().__init__(mesh, bones, instances, features, batch=batch)
        self._palette = palette
        with self._setting_up():
            self.function = SkinFunction(self, STORAGES[palette], file)
            self._program = self.function.points_program(capturing=False)

    def record_skin(self, calls: CallList, pose: Pose, turn: int) -> None:
        record = GlCalls(calls)
        self.function.record_upload(record, pose, turn)
        self.function.record_points(record, self._program, turn)

    def fetch(self, turn: int) -> Outputs:
        """Run the same shader again, and this time capture what it computes."""
        (program, output), calls = self._capture, CallList()
        output.mark_unwritten()
        self.function.record_capture(GlCalls(calls), program, output, turn)
        calls.end_step()
        calls.run()
        return output.fetch(turn)

    def mark_unwritten(self) -> None:
        """It has no buffer of outputs."""

    def choices_made(self) -> Choices:
        return Choices(method=self._palette)

    @cached_property
    def _capture(self) -> tuple[Program, SkinnedBuffer]:
        return self.function.points_program(capturing=True), SkinnedBuffer(self.objects, self.job)
