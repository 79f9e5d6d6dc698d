"""The scenario `draw`, and the unskinned draw that is its floor."""

import io
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace

import numpy as np
import PIL.Image

from harness.character.workload import Workload
from harness.draw.camera import layout_for, pass_views
from harness.draw.renderer import TILE, DrawJob, Image, Renderer, Upload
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


@dataclass(frozen=True, eq=False)
class DrawMember:
    """One crowd of a frame, and how it is skinned and drawn."""

    workload: Workload
    kernel: CpuKernel | GpuKernel | None  # None for the floor.
    passes: int = 1
    batch: Batch = Batch.CROWD
    upload: Upload | None = None  # For a CPU kernel. None is the device's default.
    triangle_pixels: float | None = None  # None is the default.


class Draw(Scenario):
    """All members are skinned, then each pass draws its members, and one fence ends the step."""

    device: Device
    is_pipelined = True
    pixels_per_triangle: float | None = None  # The mean area of a front face in the shaded pass.
    target_size = TILE, TILE  # Width and height.

    def __init__(self, renderer: Renderer, members: Sequence[DrawMember]) -> None:
        (member,) = members
        scene, kernel = scene_for(member.workload, member.passes, member.batch), member.kernel
        self._renderer, self._scene = renderer, scene
        self.device = renderer.device
        self._is_floor = kernel is None
        if kernel is None:
            first, second = (pose.of_instances([0]) for pose in member.workload.poses[:2])
            self.frame = renderer.of_fixed_vertices(scene, *self._exact_vertices(first, second))
        elif isinstance(kernel, CpuKernel):
            self.frame = renderer.of_cpu_kernel(scene, kernel, member.upload)
            self.host_stages = (Stage.SKIN,)
        else:
            self.frame = renderer.of_gpu_kernel(scene, kernel)
        self.upload = self.frame.upload

    def record(self, calls: CallList, poses: Sequence[Pose], turn: int) -> None:
        self.frame.record(calls, poses[0], turn)
        self.device.record_end_of_step(calls, turn)

    def outputs(self, turn: int) -> list[Outputs]:
        return [self.frame.fetch(turn)]

    def mark_unwritten(self) -> None:
        if not self._is_floor:
            self.frame.mark_unwritten()

    def check_image(self, poses: Sequence[Pose], previous: Sequence[Pose]) -> None:
        """Hold the latest step's image to one that is drawn from the reference's vertices."""
        image = self.frame.image()
        check_not_empty(image)
        if not self._is_floor:
            check_image(image, self.image_of(*self._exact_vertices(poses[0], previous[0]), poses[0]))

    def picture_png(self) -> bytes:
        """The shaded pass of the latest step, after `finish`."""
        encoded = io.BytesIO()
        PIL.Image.fromarray(self.frame.image().colour[::-1]).save(encoded, "PNG")
        return encoded.getvalue()

    def shader_runs(self, calls: CallList) -> int | None:
        return self.frame.shader_runs(calls)

    def close(self) -> None:
        self.frame.close()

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
