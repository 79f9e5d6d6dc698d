"""wgpu behind the seam for drawing: a frame for each way to get vertices."""

from abc import abstractmethod

from harness.draw.renderer import DrawJob, Frame, Image, Renderer, Upload
from harness.draw.wgpu.passes import Passes
from skin_kernels import CpuKernel, KernelUnavailable
from skin_kernels.gpu.kernel import Batch, GpuKernel
from skin_kernels.outputs import Outputs
from skin_kernels.pose import Pose
from skin_kernels.replay.call_list import CallList, Stage
from skin_kernels.wgpu.compute import WgpuComputeKernel
from skin_kernels.wgpu.device import WgpuDevice
from skin_kernels.wgpu.parts import BINDING_LIMIT, Binding, Chunk, Launches, Stages, runs
from skin_kernels.wgpu.shader import Shader, constants_text, job_constants, shader_text
from skin_kernels.wgpu.stored import StoredVertices, binding_bytes, vertices_in_a_binding
from skin_kernels.wgpu.vertex import WgpuVertexKernel

_LAST_POSITIONS_BINDING = 9


class WgpuRenderer(Renderer):
    device: WgpuDevice

    def of_gpu_kernel(self, scene: DrawJob, kernel: GpuKernel) -> Frame:
        if isinstance(kernel, WgpuVertexKernel):
            return _VertexShaderFrame(scene, kernel)
        if isinstance(kernel, WgpuComputeKernel):
            return _PrePassFrame(scene, kernel)
        raise KernelUnavailable(
            "to be drawn through wgpu, a GPU kernel must derive from one of the two built in"
        )

    def of_cpu_kernel(self, scene: DrawJob, kernel: CpuKernel, upload: Upload | None) -> Frame:
        if upload is Upload.RING:
            raise KernelUnavailable("wgpu cannot draw from a buffer that stays mapped; use --upload subdata")
        return _UploadedFrame(self.device, scene, kernel)

    def of_fixed_vertices(self, scene: DrawJob, vertices: Outputs, previous: Outputs | None) -> Frame:
        return _FixedFrame(self.device, scene, vertices, previous)


class _WgpuFrame(Frame):
    _passes: Passes
    _vertices: GpuKernel | StoredVertices

    def record(self, calls: CallList, pose: Pose, turn: int) -> None:
        self._record_vertices(calls, pose, turn)
        with calls.stage(Stage.DRAW):
            self._passes.record(calls, turn)

    def image(self) -> Image:
        return self._passes.image()

    def fetch(self, turn: int) -> Outputs:
        return self._vertices.fetch(turn)

    def mark_unwritten(self) -> None:
        self._vertices.mark_unwritten()

    def close(self) -> None:
        vars(self).clear()  # wgpu frees an object with its last reference.

    @abstractmethod
    def _record_vertices(self, calls: CallList, pose: Pose, turn: int) -> None: ...


class _VertexShaderFrame(_WgpuFrame):
    def __init__(self, scene: DrawJob, kernel: WgpuVertexKernel) -> None:
        kernel.inputs.require_one_span()
        self._vertices = self._kernel = kernel
        self._passes = Passes(kernel.device, scene, kernel.shader, kernel.launches)

    def _record_vertices(self, calls: CallList, pose: Pose, turn: int) -> None:
        with calls.stage(Stage.SKIN):
            self._kernel.inputs.record_upload(calls, pose, turn, self._kernel.batch)


class _PrePassFrame(_WgpuFrame):
    def __init__(self, scene: DrawJob, kernel: WgpuComputeKernel) -> None:
        self._vertices = self._kernel = kernel
        self._passes = _stored_passes(kernel.device, scene, kernel.stored)

    def _record_vertices(self, calls: CallList, pose: Pose, turn: int) -> None:
        with calls.stage(Stage.SKIN):
            self._kernel.record_skin(calls, pose, turn)


class _UploadedFrame(_WgpuFrame):
    upload = Upload.SUBDATA

    def __init__(self, device: WgpuDevice, scene: DrawJob, kernel: CpuKernel) -> None:
        self._kernel = kernel
        self._batch = scene.batch
        self._vertices = self._stored = StoredVertices(device, scene.job)
        self._host = Outputs(scene.job)
        self._passes = _stored_passes(device, scene, self._stored)

    def mark_unwritten(self) -> None:
        super().mark_unwritten()
        self._host.mark_unwritten()

    def _record_vertices(self, calls: CallList, pose: Pose, turn: int) -> None:
        with calls.stage(Stage.SKIN):
            self._kernel.record_skin(calls, pose, self._host)
        with calls.stage(Stage.UPLOAD):
            self._stored.record_upload(calls, self._host, turn, self._batch)


class _FixedFrame(_WgpuFrame):
    def __init__(
        self, device: WgpuDevice, scene: DrawJob, vertices: Outputs, previous: Outputs | None
    ) -> None:
        self._vertices = stored = StoredVertices(device, vertices.job)
        with device.memory.at_once() as calls:
            if previous is not None:
                stored.record_upload(calls, previous, -1, Batch.CROWD)
            stored.record_upload(calls, vertices, 0, Batch.CROWD)
        self._passes = _stored_passes(device, scene, stored)

    def record(self, calls: CallList, pose: Pose, turn: int) -> None:
        super().record(calls, pose, 0)

    def fetch(self, turn: int) -> Outputs:
        return super().fetch(0)

    def mark_unwritten(self) -> None:
        """No kernel writes its vertices."""

    def _record_vertices(self, calls: CallList, pose: Pose, turn: int) -> None:
        """They are on the GPU already."""


def _stored_passes(device: WgpuDevice, scene: DrawJob, stored: StoredVertices) -> Passes:
    job, vertices = scene.job, range(scene.job.vertices)
    device.memory.require(
        BINDING_LIMIT, binding_bytes(job, job.vertices), "drawing one instance binds {} bytes"
    )
    one_for_all = stored.job.instances == 1
    at_a_time = job.instances if one_for_all else vertices_in_a_binding(device, job) // job.vertices

    def bindings_of(part: Chunk, turn: int) -> list[Binding]:
        if one_for_all:
            part = Chunk(range(1), vertices)
        last = Binding(_LAST_POSITIONS_BINDING, stored.range_of(0, part, turn - 1), Stages.VERTEX)
        return [*stored.bindings(part, turn, Stages.VERTEX, "read-only-storage"), last]

    parts = [Chunk(instances, vertices) for instances in runs(job.instances, at_a_time)]
    constants = constants_text(job_constants(job) | {"ONE_FOR_ALL": one_for_all})
    text = constants + shader_text("vertex_formats") + shader_text("stored_fetch", package=__package__)
    return Passes(device, scene, Shader(text), Launches(device, job, parts, scene.batch, bindings_of))
