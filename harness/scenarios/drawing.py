"""The scenario `draw`, and the unskinned draw that is its floor."""

from contextlib import closing
from dataclasses import replace

import numpy as np

from harness.character.workload import Workload
from harness.draw.camera import layout_for, pass_views
from harness.draw.renderer import DrawJob, Image, Renderer, Upload
from harness.scenarios.scenario import Scenario
from harness.verify.image_check import check_image, check_not_empty
from skin_kernels import CpuKernel
from skin_kernels.features import Feature
from skin_kernels.gpu.device import Device
from skin_kernels.gpu.kernel import Batch, GpuKernel
from skin_kernels.outputs import Outputs
from skin_kernels.packed import pack_directions
from skin_kernels.pose import Pose
from skin_kernels.reference import reference_outputs
from skin_kernels.replay.call_list import CallList, Stage


def scene_for(workload: Workload, passes: int, batch: Batch) -> DrawJob:
    job = workload.job
    layout = layout_for(
        workload.mesh, [pose.palettes for pose in workload.poses], job.instances, job.features
    )
    return DrawJob(job, workload.mesh, layout, pass_views(layout, passes), batch)


class Draw(Scenario):
    device: Device
    is_pipelined = True

    def __init__(
        self,
        renderer: Renderer,
        scene: DrawJob,
        skinner: CpuKernel | GpuKernel | tuple[Pose, ...],
        upload: Upload | None = None,
    ) -> None:
        """Given poses in the place of a kernel, it is the floor: one of them covers as many pixels as any."""
        self._renderer, self._scene = renderer, scene
        self.device = renderer.device
        self._is_floor = isinstance(skinner, tuple)
        if isinstance(skinner, tuple):
            first, second = (pose.of_instances([0]) for pose in skinner[:2])
            self.frame = renderer.of_fixed_vertices(scene, *self._exact_vertices(first, second))
        elif isinstance(skinner, CpuKernel):
            self.frame = renderer.of_cpu_kernel(scene, skinner, upload)
            self.host_stages = (Stage.SKIN,)
        else:
            self.frame = renderer.of_gpu_kernel(scene, skinner)

    def record(self, calls: CallList, pose: Pose, turn: int) -> None:
        self.frame.record(calls, pose, turn)
        self.device.record_end_of_step(calls, turn)

    def outputs(self, turn: int) -> Outputs:
        return self.frame.fetch(turn)

    def mark_unwritten(self) -> None:
        if not self._is_floor:
            self.frame.mark_unwritten()

    def check_image(self, pose: Pose, previous: Pose) -> None:
        """Hold the latest step's image to one that is drawn from the reference's vertices."""
        image = self.frame.image()
        check_not_empty(image)
        if not self._is_floor:
            check_image(image, self.image_of(*self._exact_vertices(pose, previous), pose))

    def image_of(self, vertices: Outputs, previous: Outputs | None, pose: Pose) -> Image:
        with closing(self._renderer.of_fixed_vertices(self._scene, vertices, previous)) as frame:
            calls = CallList()
            frame.record(calls, pose, 0)
            self.device.record_end_of_step(calls, 0)
            calls.end_step()
            calls.run()
            self.finish()
            return frame.image()

    def _exact_vertices(self, pose: Pose, previous: Pose) -> tuple[Outputs, Outputs | None]:
        has_motion = self._scene.job.has(Feature.MOTION)
        return self._reference(pose), self._reference(previous) if has_motion else None

    def _reference(self, pose: Pose) -> Outputs:
        job = replace(self._scene.job, instances=len(pose.palettes))
        outputs, exact = Outputs(job), reference_outputs(job, self._scene.mesh, pose, np.float32)
        for output, array, values in zip(job.outputs, outputs.arrays, exact, strict=True):
            array[...] = pack_directions(values) if output.is_packed else values
        return outputs
