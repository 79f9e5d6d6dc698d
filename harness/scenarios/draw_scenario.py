"""The `draw` scenario, and the unskinned draw that is its floor."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from harness.draw.camera import layout_for
from harness.draw.gl.passes import Passes, check_image
from harness.draw.gl.sources import Reference, Source, Unskinned
from harness.draw.gl.uploads import SubData, source_for
from harness.scenarios.gl_scenarios import GlScenario, Stages
from harness.scenarios.scenario import Breakdown, checked_error
from harness.scenarios.workload import Workload
from skin_kernels import CpuKernel, Kernel
from skin_kernels.arrays import Floats
from skin_kernels.gl.timer import counted
from skin_kernels.reference import skin_reference

_VERTEX_SHADER_INVOCATIONS = 0x82F0  # ARB_pipeline_statistics_query


class Draw(GlScenario):
    def __init__(
        self, kernel: Kernel | None, workload: Workload, passes: int, upload: str | None = None
    ) -> None:
        """With no kernel it is the floor."""
        super().__init__(workload)
        self._kernel, self._count = kernel, passes
        self._stage = layout_for(workload.mesh, workload.poses, workload.instances)
        try:
            self.source = source_for(self.objects, kernel, upload) if kernel else self._unskinned()
            self.passes = Passes(self.objects, self.source, self._stage, passes)
        except BaseException:
            self.objects.close()
            raise
        self.method = self.source.method

    def stages(self, palettes: Floats) -> Stages:
        skin: Stages = {"skin": partial(self.source.skin, palettes)} if self._kernel else {}
        upload: Stages = {"upload": self.source.upload} if isinstance(self.source, SubData) else {}
        return skin | upload | {"draw": self.passes.draw}

    def step(self, palettes: Floats) -> None:
        self.source.skin(palettes)
        self.source.upload()
        self.passes.draw()
        self.pacer.end_frame()

    def verify(self, palettes: Floats) -> float:
        self.step(palettes)
        self.finish()
        image = self.passes.image()
        if not self._kernel:
            check_image(image, None)
            return 0.0
        # The numbers catch what is too small to see, such as one instance in a thousand.
        error = checked_error(self._kernel, palettes, *self.source.drawn_from())
        source, passes = self._reference
        source.skin(palettes)
        passes.draw()
        check_image(image, passes.image())
        return error

    def breakdown(self, repeats: int) -> Breakdown:
        breakdown = super().breakdown(repeats)
        if "GL_ARB_pipeline_statistics_query" not in self.context.extensions:
            return breakdown
        vertices = self.workload.mesh.vertices * self.workload.instances * self._count
        runs = counted(_VERTEX_SHADER_INVOCATIONS, self.passes.draw) / vertices
        return replace(breakdown, shader_runs_per_vertex=runs or None)

    def _gpu_seconds(self, name: str, stage: Callable[[], object]) -> float:
        if name == "skin" and isinstance(self._kernel, CpuKernel):
            stage()  # A query around it would count the time that the GPU stands idle.
            return 0.0
        return super()._gpu_seconds(name, stage)

    def _unskinned(self) -> Source:
        """In one of the poses, so that it covers as many pixels as the others."""
        mesh = self.workload.mesh
        posed = (values[0].astype(np.float32) for values in skin_reference(mesh, self.workload.poses[0][:1]))
        return Unskinned(self.objects, mesh, self.workload.instances, *posed)

    @cached_property
    def _reference(self) -> tuple[Source, Passes]:
        source = Reference(self.objects, self.workload.mesh, self.workload.instances)
        return source, Passes(self.objects, source, self._stage, self._count)
