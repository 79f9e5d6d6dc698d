"""Skin once in a compute shader, into a buffer that later draws reuse."""

from collections.abc import Iterable

from skin_kernels.gl.api import gl
from skin_kernels.gl.calls import GlCalls
from skin_kernels.gl.kernel import PrePassKernel
from skin_kernels.gl.stored import SkinnedBuffer
from skin_kernels.gl.tiled_compute import TiledCompute
from skin_kernels.gl.user_shader import UsersCompute
from skin_kernels.gpu.kernel import Batch
from skin_kernels.mesh import Mesh
from skin_kernels.pose import Pose
from skin_kernels.replay.call_list import CallList


class ComputeKernel(PrePassKernel):
    def __init__(
        self,
        mesh: Mesh,
        bones: int,
        instances: int,
        features: Iterable[str] = (),
        *,
        batch: str = Batch.CROWD,
        file: str | None = None,
    ) -> None:
        super().__init__(mesh, bones, instances, features, batch=batch)
        self.context.require((4, 3), "a compute shader")
        self._is_tiled = file is None
        with self._setting_up():
            self.output = SkinnedBuffer(self.objects, self.job)
            self._shader = TiledCompute(self) if file is None else UsersCompute(self, file)

    def record_skin(self, calls: CallList, pose: Pose, turn: int) -> None:
        record = GlCalls(calls)
        self._shader.record_upload(record, pose, turn)
        # Without it, the stores could overtake the last frame's draws, which read the same buffer.
        record.glMemoryBarrier(gl.GL_SHADER_STORAGE_BARRIER_BIT)
        self._shader.record_dispatches(record, turn)
        record.glMemoryBarrier(gl.GL_VERTEX_ATTRIB_ARRAY_BARRIER_BIT | gl.GL_BUFFER_UPDATE_BARRIER_BIT)

    def _unused_influences(self) -> int:
        return super()._unused_influences() if self._is_tiled else 0
