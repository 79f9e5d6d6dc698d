"""Morph targets and their weights as texture buffers."""

from skin_kernels.gl.api import gl
from skin_kernels.gl.calls import GlCalls
from skin_kernels.gl.objects import Objects
from skin_kernels.gl.pose_buffers import TextureRing
from skin_kernels.gl.program import Program, Unit
from skin_kernels.gpu.kernel import Batch
from skin_kernels.gpu.mesh import MorphTables
from skin_kernels.job import FLOAT_BYTES, Job
from skin_kernels.mesh import Mesh


class MorphTextures:
    """What morphs.glsl reads."""

    def __init__(self, objects: Objects, job: Job, mesh: Mesh, batch: Batch) -> None:
        tables = MorphTables.of(mesh)
        self._tables = {
            unit: objects.buffer_texture(objects.buffer(values), layout, values.size // components)
            for unit, values, layout, components in (
                (Unit.morphStarts, tables.starts, gl.GL_R32UI, 1),
                (Unit.morphTargets, tables.targets, gl.GL_R32UI, 1),
                (Unit.morphDeltas, tables.deltas, gl.GL_RGBA32F, 4),
            )
        }
        self.weights = TextureRing(objects, job, batch, job.instances * job.targets * FLOAT_BYTES, gl.GL_R32F)

    def prepare(self, program: Program) -> None:
        program.assign_units([*self._tables, Unit.morphWeights, Unit.lastMorphWeights])

    def record_bind(self, record: GlCalls, program: Program, turn: int) -> None:
        for unit, texture in self._tables.items():
            record.bind_texture_buffer(unit, texture)
        self.weights.record_bind(record, Unit.morphWeights, turn)
        if program.uses(Unit.lastMorphWeights.name):
            self.weights.record_bind(record, Unit.lastMorphWeights, turn - 1)
