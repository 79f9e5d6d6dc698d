"""Frames that take virtual time, and whose images have a pixel for each vertex."""

from functools import partial

import numpy as np

from harness.draw.apis import Api
from harness.draw.renderer import TILE, Frame, Image, Renderer, Upload
from skin_kernels.features import Feature
from skin_kernels.replay.call_list import Stage
from tests.simulated.device import API, TIME
from tests.simulated.kernels import LatestPoses, skinned

SIMULATED = Api(
    API,
    "the simulated API",
    "tests.simulated.device:SimulatedDevice",
    "tests.simulated.renderer:SimulatedRenderer",
    has_ring=True,
)


class SimulatedRenderer(Renderer):
    def of_gpu_kernel(self, scene, kernel):
        return _GpuFrame(self.device, scene, kernel)

    def of_cpu_kernel(self, scene, kernel, upload):
        return _CpuFrame(self.device, scene, kernel, upload or Upload.RING)

    def of_fixed_vertices(self, scene, vertices, previous):
        return _FixedFrame(self.device, scene, vertices, previous)


class _Frame(Frame):
    def __init__(self, device, scene):
        self.device, self.scene = device, scene
        self.vertices = scene.job.vertices * scene.job.instances

    def record_passes(self, calls, seconds_a_vertex=0.0):
        machine = self.device.machine
        with calls.stage(Stage.DRAW):
            for _ in self.scene.views:
                self.device.record_command(
                    calls, machine.launch + (machine.draw + seconds_a_vertex) * self.vertices
                )

    def previous(self):
        return skinned(self.scene.job, self.scene.mesh, self.poses.before)

    def fetch(self, turn):
        return skinned(self.scene.job, self.scene.mesh, self.poses.now)

    def image(self):
        """Of the first instance."""
        positions, normals, *_ = (array[0] for array in self.fetch(0).floats())
        has_motion = self.scene.job.has(Feature.MOTION)
        colour, depth = (
            np.zeros((TILE, TILE, 4), np.uint8),
            np.ones((len(self.scene.views), TILE, TILE), np.float32),
        )
        motion = np.zeros((TILE, TILE, 2), np.float32) if has_motion else None
        for number, view in enumerate(self.scene.views):
            clip = positions @ view[:3, :3].T + view[:3, 3]
            x, y = ((clip[:, :2].T + 1) / 2 * TILE).astype(int).clip(0, TILE - 1)
            depth[number, y, x] = (clip[:, 2] + 1) / 2
            if number == 0:
                colour[y, x, :3] = 127.5 * (1 + normals.clip(-1, 1))
            if number == 0 and has_motion:
                motion[y, x] = (positions - self.previous().arrays[0][0]) @ view[:2, :3].T
        return Image(colour, depth, motion)

    def mark_unwritten(self):
        pass

    def close(self):
        pass


class _GpuFrame(_Frame):
    def __init__(self, device, scene, kernel):
        super().__init__(device, scene)
        self.kernel, self.poses = kernel, kernel.poses

    def record(self, calls, pose, turn):
        is_in_shader = self.kernel.way == "vertex-shader"
        with calls.stage(Stage.SKIN):
            if is_in_shader:
                self.kernel.record_upload(calls, pose)
            else:
                self.kernel.record_skin(calls, pose, turn)
        self.record_passes(calls, self.device.machine.shader_skin if is_in_shader else 0.0)


class _CpuFrame(_Frame):
    def __init__(self, device, scene, kernel, upload):
        super().__init__(device, scene)
        self.kernel, self.upload, self.poses = kernel, upload, LatestPoses(scene.job)

    def record(self, calls, pose, turn):
        machine, vertex_bytes = self.device.machine, self.scene.job.output_bytes_per_vertex
        with calls.stage(Stage.SKIN):
            calls.call_python(partial(self.poses.take, pose))
            calls.call_python(partial(TIME.spend, self.kernel.seconds))
        if self.upload is Upload.RING:  # Each pass fetches it over the bus.
            self.record_passes(calls, vertex_bytes / machine.bus)
            return
        size = self.vertices * vertex_bytes
        with calls.stage(Stage.UPLOAD):
            self.device.record_command(calls, size / machine.bus, size / machine.host_copy)
        self.record_passes(calls)


class _FixedFrame(_Frame):
    def __init__(self, device, scene, vertices, previous):
        super().__init__(device, scene)
        self._now, self._before = vertices, previous

    def record(self, calls, pose, turn):
        self.record_passes(calls)

    def fetch(self, turn):
        return self._now

    def previous(self):
        return self._before
