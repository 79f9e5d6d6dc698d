"""A frame's passes: one shaded and the rest depth only, each into textures of its own, as shadow maps are."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from harness.draw.renderer import TILE, DrawJob, Image
from skin_kernels.arrays import Floats
from skin_kernels.features import Feature
from skin_kernels.replay.call_list import CallList
from skin_kernels.wgpu.device import WgpuDevice
from skin_kernels.wgpu.memory import Usage
from skin_kernels.wgpu.native import lib
from skin_kernels.wgpu.parts import Launches, Stages
from skin_kernels.wgpu.render_pass import DEPTH_FORMAT, Target
from skin_kernels.wgpu.shader import Shader, constants_text, shader_text
from skin_rigs.rig import triangles_of

_COLOUR_FORMAT = "rgba8unorm"
_MOTION_FORMAT = "rg32float"
_DEPTH_FROM_ZERO = np.array([[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 0.5, 0.5], [0, 0, 0, 1]])


class Passes:
    def __init__(self, device: WgpuDevice, scene: DrawJob, fetching: Shader, launches: Launches) -> None:
        """`fetching` gives the vertices, from what `launches` bind."""
        self._device = device
        self._launches = launches
        self._indices = device.memory.buffer_of(triangles_of(scene.mesh).astype(np.uint32), Usage.INDEX)
        self._index_count = triangles_of(scene.mesh).size
        view_entry = {"binding": 0, "visibility": Stages.VERTEX, "buffer": {"type": "uniform"}}
        self._view_layout = device.gpu.create_bind_group_layout(entries=[view_entry])
        self._views = [self._view_group(view, scene.layout.spacing) for view in scene.views]

        has_motion = scene.job.has(Feature.MOTION)
        formats = [_COLOUR_FORMAT, _MOTION_FORMAT] if has_motion else [_COLOUR_FORMAT]
        depth_passes = len(scene.views) - 1
        self._targets = [Target(device, TILE, formats), *(Target(device, TILE) for _ in range(depth_passes))]
        constants = constants_text({"CROWD_COLUMNS": scene.layout.columns})
        shader = fetching.followed_by(constants + shader_text("passes", package=__package__))
        with shader.compiled(device.connection) as module:
            self._pipelines = [self._pipeline(module, "moving" if has_motion else "shaded", formats)]
            if depth_passes:
                self._pipelines += [self._pipeline(module, "depth", [])] * depth_passes

    def record(self, calls: CallList, turn: int) -> None:
        for target, pipeline, view in zip(self._targets, self._pipelines, self._views, strict=True):
            with target.recording_pass(calls, pipeline) as drawing:
                drawing.bind(1, view)
                drawing.record(
                    "SetIndexBuffer", self._indices, lib.WGPUIndexFormat_Uint32, 0, self._indices.size
                )
                for launch in self._launches.at(turn):
                    launch.bind(drawing)
                    drawing.record("DrawIndexed", self._index_count, launch.instances, 0, 0, 0)

    def image(self) -> Image:
        colour, *motion = self._targets[0].colours
        return Image(
            self._pixels(colour, np.uint8, 4),
            np.stack([self._pixels(target.depth, np.float32, 1)[..., 0] for target in self._targets]),
            self._pixels(motion[0], np.float32, 2) if motion else None,
        )

    def _pixels(self, texture: Any, dtype: Any, channels: int) -> NDArray[Any]:
        pixels = np.zeros((TILE, TILE, channels), dtype)
        self._device.memory.read_texture(texture, pixels)
        return pixels[::-1]  # wgpu's rows run from the top.

    def _view_group(self, view: Floats, spacing: float) -> Any:
        """As `PassView` in passes.wgsl."""
        columns = (_DEPTH_FROM_ZERO @ view).T
        values = np.vstack([columns, [spacing, 0, 0, 0]]).astype(np.float32)
        entry = {"binding": 0, "resource": {"buffer": self._device.memory.buffer_of(values, Usage.UNIFORM)}}
        return self._device.gpu.create_bind_group(layout=self._view_layout, entries=[entry])

    def _pipeline(self, module: Any, name: str, formats: list[str]) -> Any:
        gpu = self._device.gpu
        targets = [{"format": own} for own in formats]
        fragment = {"module": module, "entry_point": f"{name}_fragment", "targets": targets}
        return gpu.create_render_pipeline(
            layout=gpu.create_pipeline_layout(bind_group_layouts=[self._launches.layout, self._view_layout]),
            vertex={"module": module, "entry_point": f"{name}_vertex"},
            fragment=fragment if formats else None,
            depth_stencil={"format": DEPTH_FORMAT, "depth_write_enabled": True, "depth_compare": "less"},
        )
