"""wgpu as a `Renderer`."""

from collections.abc import Sequence
from typing import cast

from harness.draw.renderer import Drawable, Frame, MappedBuffer, Place, Renderer, Upload, VertexBuffer
from harness.draw.wgpu.buffers import WgpuBuffer, WgpuMappedBuffer
from harness.draw.wgpu.frame import WgpuFrame
from skin_kernels import KernelUnavailable
from skin_kernels.gpu.kernel import GpuKernel
from skin_kernels.job import Job
from skin_kernels.outputs import Outputs
from skin_kernels.pose import Pose
from skin_kernels.replay.call_list import CallList
from skin_kernels.wgpu.compute import WgpuComputeKernel
from skin_kernels.wgpu.device import WgpuDevice
from skin_kernels.wgpu.memory import Usage
from skin_kernels.wgpu.vertex_shader import WgpuVertexKernel

_DRAWN = Usage.STORAGE | Usage.COPY_SRC


class WgpuRenderer(Renderer):
    device: WgpuDevice

    @property
    def uploads(self) -> tuple[Upload, ...]:
        return Upload.RING, Upload.RING_COPY, Upload.SUBDATA

    def frame(self, size: tuple[int, int], drawables: Sequence[Drawable]) -> Frame:
        return WgpuFrame(self.device, size, drawables)

    def fixed_buffer(self, vertices: Outputs) -> VertexBuffer:
        return WgpuBuffer(self.device, vertices.job, self.device.memory.buffer_of(vertices.buffer, _DRAWN))

    def buffer(self, job: Job, upload: Upload) -> VertexBuffer:
        return WgpuBuffer(self.device, job, self.device.memory.buffer(job.buffer_bytes, _DRAWN))

    def mapped_buffer(self, job: Job, upload: Upload) -> MappedBuffer:
        if upload is Upload.RING and not self.device.shares_memory:
            raise KernelUnavailable(
                "wgpu draws from a mapped buffer only where the GPU shares memory; use --upload ring-copy"
            )
        usage = Usage.MAP_WRITE | (_DRAWN if upload is Upload.RING else Usage.COPY_SRC)
        return WgpuMappedBuffer(self.device, job, usage)

    def places_of(self, kernel: GpuKernel, turn: int) -> tuple[Place, ...]:
        stored = cast(WgpuComputeKernel, kernel).stored
        return tuple(Place(stored.buffer, offset) for offset in stored.offsets(turn))

    def record_pose_upload(self, calls: CallList, kernel: GpuKernel, pose: Pose, turn: int) -> None:
        cast(WgpuVertexKernel, kernel).inputs.record_upload(calls, pose, turn, kernel.batch)
