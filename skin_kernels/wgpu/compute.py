"""A compute pre-pass: skin once into a buffer, which every pass then draws."""

from functools import cached_property
from typing import Any

from skin_kernels.outputs import Outputs
from skin_kernels.pose import Pose
from skin_kernels.replay.call_list import CallList
from skin_kernels.wgpu.calls import Range
from skin_kernels.wgpu.inputs import Inputs
from skin_kernels.wgpu.kernel import WgpuKernel
from skin_kernels.wgpu.launches import Binding, Chunk, Launches, Stages
from skin_kernels.wgpu.shader import Shader, constants_text, shader_text
from skin_kernels.wgpu.stored import StoredVertices
from skin_kernels.wgpu.user_shader import UserShader

GROUP = 64  # Invocations in a workgroup: whole waves on every GPU.


class WgpuComputeKernel(WgpuKernel):
    _gpu_attributes = "stored", "launches", "pipeline", "_staging"

    def record_skin(self, calls: CallList, pose: Pose, turn: int) -> None:
        self.inputs.record_upload(calls, pose, turn, self.batch)
        with self.device.commands.recording_pass(calls, "Compute") as skinning:
            skinning.record("SetPipeline", self.pipeline)
            for launch in self.launches.at(turn):
                launch.bind(skinning)
                skinning.record(
                    "DispatchWorkgroups", -(-launch.vertices // self.group_size), launch.instances, 1
                )

    def record_readback(self, calls: CallList, host: Outputs, turn: int) -> None:
        commands = self.device.commands
        commands.copy(calls, Range.whole(self.stored.buffer), self._staging.buffer)
        commands.submit_step(calls, turn)
        self._staging.record_read(calls, host.buffer[: self.job.buffer_bytes])

    def fetch(self, turn: int) -> Outputs:
        return self.stored.fetch(turn)

    def mark_unwritten(self) -> None:
        self.stored.mark_unwritten()

    def _set_up(self, users: UserShader | None) -> None:
        gpu, group = self.device.gpu, {"GROUP": GROUP}
        self.group_size = users.group_size(group) if users else GROUP
        most_groups = gpu.limits["max-compute-workgroups-per-dimension"]
        self.inputs = Inputs(self.device, self.job, self.mesh, most_groups * self.group_size, most_groups)
        self.stored = StoredVertices(self.device, self.job)
        self.launches = Launches(self.device, self.job, self.inputs.parts, self.batch, self._bindings)
        shader = Shader(constants_text(self.inputs.constants | group), users)
        if not users:
            shader = shader.followed_by(
                shader_text("formats", "inputs", "skin", "outputs", "compute")
            )
        layout = gpu.create_pipeline_layout(bind_group_layouts=[self.launches.layout])
        with shader.compiled(self.device.connection) as module:
            self.pipeline = gpu.create_compute_pipeline(layout=layout, compute={"module": module})

    def _bindings(self, part: Chunk, turn: int) -> list[Binding]:
        outputs = self.stored.bindings(part, turn, Stages.COMPUTE, "storage")
        return self.inputs.bindings(part, Stages.COMPUTE) + outputs

    @cached_property
    def _staging(self) -> Any:
        return self.device.memory.staging(self.job.buffer_bytes)
