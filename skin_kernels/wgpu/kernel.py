"""What both wgpu kernels share."""

from contextlib import AbstractContextManager
from functools import cached_property

from skin_kernels.gpu.kernel import GpuKernel
from skin_kernels.wgpu.device import WgpuDevice
from skin_kernels.wgpu.stored import StoredVertices


class WgpuKernel(GpuKernel):
    api = "wgpu"
    device: WgpuDevice

    @cached_property
    def stored(self) -> StoredVertices:
        return StoredVertices(self.device, self.job)

    def close(self) -> None:
        super().close()
        for name in set(vars(self)) - self._host_attributes:  # wgpu frees an object with its last reference.
            delattr(self, name)

    def _open_device(self) -> None:
        self.device = WgpuDevice.open()
        self.device.memory.require("max-buffer-size", self.job.buffer_bytes, "the outputs take {} bytes")
        self._host_attributes = {*vars(self), "_host_attributes", "_method"}

    def _using_device(self, doing: str) -> AbstractContextManager[object]:
        return self.device.in_use()
