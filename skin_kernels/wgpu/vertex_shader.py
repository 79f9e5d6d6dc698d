"""Skinning in the vertex shader: every pass skins again, and nothing is stored."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from skin_kernels.outputs import Outputs
from skin_kernels.pose import Pose
from skin_kernels.replay.call_list import CallList
from skin_kernels.spec import Way
from skin_kernels.wgpu.inputs import Inputs
from skin_kernels.wgpu.kernel import WgpuKernel
from skin_kernels.wgpu.launches import Binding, Chunk, Launches, Stages
from skin_kernels.wgpu.render_pass import DEPTH_FORMAT, Target
from skin_kernels.wgpu.shader import Shader, constants_text, shader_text
from skin_kernels.wgpu.stored import StoredVertices
from skin_kernels.wgpu.user_shader import UserShader

_MOST_IN_A_DRAW = 2**32 - 1


@dataclass(frozen=True)
class _Points:
    """A draw of every vertex as a point."""

    launches: Launches
    pipeline: Any


class WgpuVertexKernel(WgpuKernel):
    """A renderer adds its own entry points to `shader`, and draws `launches`."""

    way = Way.VERTEX_SHADER
    _gpu_attributes = "launches", "_pixel", "_clipped", "_captured", "_captured_vertices"

    def record_skin(self, calls: CallList, pose: Pose, turn: int) -> None:
        self.inputs.record_upload(calls, pose, turn, self.batch)
        self._record_points(calls, self._clipped, turn)

    def fetch(self, turn: int) -> Outputs:
        self._captured_vertices.mark_unwritten()
        points = self._captured
        with self.device.memory.at_once() as calls:
            self._record_points(calls, points, turn)
        return self._captured_vertices.fetch(turn)

    def mark_unwritten(self) -> None:
        """A step writes nothing, and `fetch` marks its own buffer."""

    def _set_up(self, users: UserShader | None) -> None:
        self.inputs = Inputs(self.device, self.job, self.mesh, _MOST_IN_A_DRAW, _MOST_IN_A_DRAW)
        text = constants_text(self.inputs.constants) + shader_text(
            "formats", "inputs", "skinning_fetch"
        )
        self.shader = Shader(text, users) if users else Shader(text + shader_text("skin"))
        self.launches = Launches(self.device, self.job, self.inputs.parts, self.batch, self._bindings)
        self._pixel = Target(self.device, 1)
        self._clipped = self._points(self.launches, "clipped_point")

    def _record_points(self, calls: CallList, points: _Points, turn: int) -> None:
        with self._pixel.recording_pass(calls, points.pipeline) as drawing:
            for launch in points.launches.at(turn):
                launch.bind(drawing)
                drawing.record("Draw", launch.vertices, launch.instances, 0, 0)

    def _points(self, launches: Launches, vertex: str, fragment: str | None = None) -> _Points:
        gpu = self.device.gpu
        with self.shader.followed_by(shader_text("outputs", "points")).compiled(
            self.device.connection
        ) as module:
            pipeline = gpu.create_render_pipeline(
                layout=gpu.create_pipeline_layout(bind_group_layouts=[launches.layout]),
                vertex={"module": module, "entry_point": vertex},
                fragment={"module": module, "entry_point": fragment, "targets": []} if fragment else None,
                primitive={"topology": "point-list"},
                depth_stencil={
                    "format": DEPTH_FORMAT,
                    "depth_write_enabled": False,
                    "depth_compare": "always",
                },
            )
        return _Points(launches, pipeline)

    def _bindings(self, part: Chunk, turn: int) -> list[Binding]:
        return self.inputs.bindings(part, Stages.VERTEX)

    def _capturing_bindings(self, part: Chunk, turn: int) -> list[Binding]:
        outputs = self._captured_vertices.bindings(part, turn, Stages.FRAGMENT, "storage")
        return self._bindings(part, turn) + outputs

    @cached_property
    def _captured_vertices(self) -> StoredVertices:
        return StoredVertices(self.device, self.job)

    @cached_property
    def _captured(self) -> _Points:
        launches = Launches(self.device, self.job, self.inputs.parts, self.batch, self._capturing_bindings)
        return self._points(launches, "captured_point", "store_point")
