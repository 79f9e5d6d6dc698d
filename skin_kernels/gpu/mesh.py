"""Morph targets by vertex, so that a shader visits only those that move its vertex."""

from dataclasses import dataclass

import numpy as np

from skin_kernels.arrays import Floats, Indices
from skin_kernels.job import Job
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
