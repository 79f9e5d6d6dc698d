"""A frame's passes: one shaded by the normals, the rest depth only, each in its own tile."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from harness.draw.gl.sources import Source, drawing_shader
from harness.draw.renderer import TILE, Frame, Image
from skin_kernels.features import Feature
from skin_kernels.gl.api import check_errors, gl
from skin_kernels.gl.calls import GlCalls
from skin_kernels.gl.context import ensure_context
from skin_kernels.gl.device import query_result
from skin_kernels.gl.glsl import shader
from skin_kernels.gl.objects import address
from skin_kernels.gl.program import Program
from skin_kernels.outputs import Outputs
from skin_kernels.pose import Pose
from skin_kernels.replay.call_list import CallList, Stage

_VERTEX_SHADER_INVOCATIONS = 0x82F0  # ARB_pipeline_statistics_query
_NO_COLOUR = np.zeros(4, np.float32)
_FARTHEST = np.ones(1, np.float32)


class GlFrame(Frame):
    def __init__(self, source: Source) -> None:
        self.source, self.upload = source, source.upload
        self._views = [np.ascontiguousarray(view, np.float32) for view in source.scene.views]
        self._has_motion = source.scene.job.has(Feature.MOTION)
        self._colours = (gl.GL_RGBA8, gl.GL_RG32F) if self._has_motion else (gl.GL_RGBA8,)
        self._framebuffer = source.objects.framebuffer(TILE, TILE * len(self._views), self._colours)
        self._shaded = source.program(drawing_shader("shaded_vertex"), drawing_shader("shaded_fragment"))
        self._depth_only = None
        if len(self._views) > 1:
            self._depth_only = source.program(drawing_shader("depth_vertex"), shader("no_fragment"))
        check_errors("setting up a frame")

    def record(self, calls: CallList, pose: Pose, turn: int) -> None:
        self.source.record_vertices(calls, pose, turn)
        record = GlCalls(calls)
        with calls.stage(Stage.DRAW):
            record.glBindFramebuffer(gl.GL_DRAW_FRAMEBUFFER, self._framebuffer)
            record.glEnable(gl.GL_DEPTH_TEST)
            for attachment in range(len(self._colours)):
                record.glClearBufferfv(gl.GL_COLOR, attachment, _NO_COLOUR)
            record.glClearBufferfv(gl.GL_DEPTH, 0, _FARTHEST)
            record.glUseProgram(self._shaded.name)
            self._record_pass(record, self._shaded, 0, turn)
            if self._depth_only:
                record.glUseProgram(self._depth_only.name)
                record.glColorMask(False, False, False, False)
                for number in range(1, len(self._views)):
                    self._record_pass(record, self._depth_only, number, turn)
                record.glColorMask(True, True, True, True)

    def image(self) -> Image:
        gl.glBindFramebuffer(gl.GL_READ_FRAMEBUFFER, self._framebuffer)
        gl.glReadBuffer(gl.GL_COLOR_ATTACHMENT0)
        colour = _read(np.zeros((TILE, TILE, 4), np.uint8), gl.GL_RGBA, gl.GL_UNSIGNED_BYTE)
        depth = _read(
            np.zeros((len(self._views) * TILE, TILE), np.float32), gl.GL_DEPTH_COMPONENT, gl.GL_FLOAT
        )
        motion = None
        if self._has_motion:
            gl.glReadBuffer(gl.GL_COLOR_ATTACHMENT1)
            motion = _read(np.zeros((TILE, TILE, 2), np.float32), gl.GL_RG, gl.GL_FLOAT)
        check_errors("reading the image")
        return Image(colour, depth.reshape(-1, TILE, TILE), motion)

    def fetch(self, turn: int) -> Outputs:
        return self.source.fetch(turn)

    def mark_unwritten(self) -> None:
        self.source.mark_unwritten()

    def close(self) -> None:
        self.source.objects.close()

    def shader_runs(self, calls: CallList) -> int | None:
        if "GL_ARB_pipeline_statistics_query" not in ensure_context().extensions:
            return None
        query = self.source.objects.new("Queries")
        gl.glBeginQuery(_VERTEX_SHADER_INVOCATIONS, query)
        calls.run(without=set(Stage) - {Stage.DRAW})
        gl.glEndQuery(_VERTEX_SHADER_INVOCATIONS)
        return query_result(query) or None

    def _record_pass(self, record: GlCalls, program: Program, number: int, turn: int) -> None:
        record.glViewport(0, TILE * number, TILE, TILE)
        record.glUniformMatrix4fv(program["view"], 1, True, self._views[number])
        self.source.record_draw(record, program, self.source.all_indices, turn)


def _read(pixels: NDArray[Any], layout: int, kind: int) -> NDArray[Any]:
    gl.glReadPixels(0, 0, TILE, len(pixels), layout, kind, address(pixels))
    return pixels
