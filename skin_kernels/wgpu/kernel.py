"""What both wgpu kernels share."""

from abc import abstractmethod
from collections.abc import Iterable
from contextlib import AbstractContextManager
from typing import ClassVar

from skin_kernels.gpu_kernel import Batch, GpuKernel
from skin_kernels.mesh import Mesh
from skin_kernels.wgpu.device import WgpuDevice
from skin_kernels.wgpu.inputs import Inputs


class WgpuKernel(GpuKernel):
    api = "wgpu"
    device: WgpuDevice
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
            self.inputs = Inputs(self.device, self.job, self.mesh, self._most_groups())
            self._set_up(file)

    def close(self) -> None:
        super().close()
        for name in ("inputs", "_lone_step", *self._gpu_attributes):
            vars(self).pop(name, None)

    @abstractmethod
    def _most_groups(self) -> int:
        """Along each axis of a dispatch or a draw."""

    @abstractmethod
    def _set_up(self, file: str | None) -> None:
        """`file` is the user's shader."""

    def _using_device(self, doing: str) -> AbstractContextManager[object]:
        return self.device.in_use()
