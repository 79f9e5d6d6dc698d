"""Morph targets by vertex, so that a shader visits only those that move its vertex."""

from dataclasses import dataclass

import numpy as np

from skin_kernels.arrays import Floats, Indices
from skin_kernels.gl.api import gl
from skin_kernels.gl.objects import Objects
from skin_kernels.gl.pose_buffers import TextureRing
from skin_kernels.gl.program import Program, Unit
from skin_kernels.gl.recorder import Recorder
from skin_kernels.gpu_kernel import Batch
from skin_kernels.job import FLOAT_BYTES, Job
from skin_kernels.mesh import Mesh


@dataclass(frozen=True, eq=False)
class MorphTables:
    """Vertex v has the entries from `starts[v]` up to `starts[v + 1]`."""

    starts: Indices  # (V + 1,)
    targets: Indices  # (entries,)
    deltas: Floats  # (entries, 2, 4): of the position and of the normal; w is 0

    @classmethod
    def of(cls, mesh: Mesh) -> "MorphTables":
        vertices = np.concatenate([target.vertices for target in mesh.morphs])
        by_vertex = np.argsort(vertices, kind="stable")
        places = np.argsort(by_vertex)
        entries = max(len(vertices), 1)  # A buffer cannot be empty.
        targets, deltas = np.zeros(entries, np.uint32), np.zeros((entries, 2, 4), np.float32)
        for number, target in enumerate(mesh.morphs):
            own, places = np.split(places, [len(target.vertices)])
            targets[own] = number
            deltas[own, 0, :3] = target.positions
            if target.normals is not None:
                deltas[own, 1, :3] = target.normals
        starts = np.searchsorted(vertices[by_vertex], np.arange(mesh.vertices + 1))
        return cls(starts.astype(np.uint32), targets, deltas)


def morph_bytes(job: Job, mesh: Mesh) -> int:
    """What one instance reads whatever its weights. The deltas of the targets in play come on top."""
    if not job.targets:
        return 0
    return np.dtype(np.uint32).itemsize * (job.vertices + sum(len(target.vertices) for target in mesh.morphs))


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

    def record_bind(self, record: Recorder, program: Program, turn: int) -> None:
        for unit, texture in self._tables.items():
            record.bind_texture_buffer(unit, texture)
        self.weights.record_bind(record, Unit.morphWeights, turn)
        if program.uses(Unit.lastMorphWeights.name):
            self.weights.record_bind(record, Unit.lastMorphWeights, turn - 1)
