"""Skin once with the vertex shader, into a buffer that later draws reuse."""

from collections.abc import Iterable

from skin_kernels.gl.calls import GlCalls
from skin_kernels.gl.kernel import PrePassKernel
from skin_kernels.gl.palettes import TextureBuffer
from skin_kernels.gl.skin_function import SkinFunction
from skin_kernels.gl.stored import SkinnedBuffer
from skin_kernels.gpu.kernel import Batch
from skin_kernels.mesh import Mesh
from skin_kernels.pose import Pose
from skin_kernels.replay.call_list import CallList


class TransformFeedbackKernel(PrePassKernel):
    def __init__(
        self,
        mesh: Mesh,
        bones: int,
        instances: int,
        features: Iterable[str] = (),
        *,
        batch: str = Batch.CROWD,
    ) -> None:
        super().__init__(mesh, bones, instances, features, batch=batch)
        with self._setting_up():
            self._function = SkinFunction(self, TextureBuffer)
            self._program = self._function.points_program(capturing=True)
            self.output = SkinnedBuffer(self.objects, self.job)

    def record_skin(self, calls: CallList, pose: Pose, turn: int) -> None:
        record = GlCalls(calls)
        self._function.record_upload(record, pose, turn)
        self._function.record_capture(record, self._program, self.output, turn)
