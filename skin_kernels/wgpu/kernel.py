"""What both wgpu kernels share."""

from abc import abstractmethod
from collections.abc import Iterable
from contextlib import AbstractContextManager
from typing import ClassVar

from skin_kernels.gpu.kernel import Batch, GpuKernel
from skin_kernels.gpu.mesh import morph_bytes
from skin_kernels.mesh import Mesh
from skin_kernels.spec import Way
from skin_kernels.wgpu.device import WgpuDevice
from skin_kernels.wgpu.inputs import Inputs
from skin_kernels.wgpu.user_shader import UserShader


class WgpuKernel(GpuKernel):
    api = "wgpu"
    device: WgpuDevice
    inputs: Inputs
    _gpu_attributes: ClassVar[tuple[str, ...]]  # wgpu frees an object with its last reference.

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
        self.device = WgpuDevice.open()
        with self.device.in_use():
            self.device.memory.require("max-buffer-size", self.job.buffer_bytes, "the outputs take {} bytes")
            self._set_up(UserShader.read(file) if file else None)

    def bytes_moved(self) -> int:
        job = self.job
        stored = 0 if self.way is Way.VERTEX_SHADER else job.output_bytes_per_vertex
        each_vertex = job.output_bytes_per_vertex + self.inputs.influence_bytes + stored
        return job.instances * (
            job.vertices * each_vertex + job.pose_bytes_per_instance + morph_bytes(job, self.mesh)
        )

    def close(self) -> None:
        super().close()
        for name in ("inputs", "_lone_step", *self._gpu_attributes):
            vars(self).pop(name, None)

    @abstractmethod
    def _set_up(self, users: UserShader | None) -> None: ...

    def _using_device(self, doing: str) -> AbstractContextManager[object]:
        return self.device.in_use()
