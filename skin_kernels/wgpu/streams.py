"""A mesh as the words that inputs.wgsl reads."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skin_kernels.features import Feature
from skin_kernels.job import FLOAT_BYTES, Job
from skin_kernels.mesh import Mesh
from skin_kernels.packed import pack_directions, pack_weights

Words = NDArray[np.uint32]
_MORPH_WORDS = 7  # The target's number, and the deltas of the position and of the normal.


@dataclass(frozen=True)
class VertexWords:
    """How many words of each kind a vertex has."""

    directions: int
    joints: int
    weights: int

    @classmethod
    def of(cls, job: Job) -> "VertexWords":
        weight_bytes = 1 if job.has(Feature.PACKED) else FLOAT_BYTES
        return cls(
            directions=sum(output.vertex_bytes for output in job.outputs[1:]) // FLOAT_BYTES,
            joints=-(-job.influences * job.joint_bytes // FLOAT_BYTES),
            weights=-(-job.influences * weight_bytes // FLOAT_BYTES),
        )


def directions(job: Job, mesh: Mesh, vertices: slice) -> Words:
    arrays = [mesh.normals[vertices]]
    if job.has(Feature.TANGENTS) and mesh.tangents is not None:
        arrays.append(mesh.tangents[vertices])
    if job.has(Feature.PACKED):
        return np.column_stack([pack_directions(array) for array in arrays])
    return np.hstack(arrays).view(np.uint32)


def influences(job: Job, mesh: Mesh, vertices: slice) -> Words:
    joints: NDArray[Any] = mesh.joints[vertices].astype(f"u{job.joint_bytes}")
    weights: NDArray[Any] = mesh.weights[vertices]
    if job.has(Feature.PACKED):
        weights = pack_weights(weights)
    if job.has(Feature.DUAL_QUATERNION):  # An importer would do the same, and spare the shader its search.
        by_weight = np.argsort(-mesh.weights[vertices], axis=1, kind="stable")
        joints = np.take_along_axis(joints, by_weight, axis=1)
        weights = np.take_along_axis(weights, by_weight, axis=1)
    return np.hstack([_whole_words(joints), _whole_words(weights)])


class MorphEntries:
    """An entry for each vertex of each target, sorted by vertex."""

    def __init__(self, job: Job, mesh: Mesh) -> None:
        vertices = [np.zeros(0, np.uint32)]
        entries = [np.zeros((0, _MORPH_WORDS), np.uint32)]
        for number, target in enumerate(mesh.morphs[: job.targets]):
            normals = np.zeros_like(target.positions) if target.normals is None else target.normals
            deltas = np.hstack([target.positions, normals]).view(np.uint32)
            vertices.append(target.vertices)
            entries.append(np.column_stack([np.full(len(deltas), number, np.uint32), deltas]))
        moved = np.concatenate(vertices)
        by_vertex = np.argsort(moved, kind="stable")
        self._vertices = moved[by_vertex]
        self._entries = np.concatenate(entries)[by_vertex]

    def table_bytes(self, vertices: range) -> int:
        first, end = np.searchsorted(self._vertices, [vertices.start, vertices.stop])
        return FLOAT_BYTES * (len(vertices) + 1 + _MORPH_WORDS * int(end - first))

    def table(self, vertices: range) -> Words:
        """The word at which each vertex's entries begin, the end of the last, and then the entries."""
        starts = np.searchsorted(self._vertices, np.arange(vertices.start, vertices.stop + 1))
        words = len(starts) + _MORPH_WORDS * (starts - starts[0])
        return np.concatenate([words.astype(np.uint32), self._entries[starts[0] : starts[-1]].ravel()])


def _whole_words(rows: NDArray[Any]) -> Words:
    padding = -rows.shape[1] % (FLOAT_BYTES // rows.itemsize)
    return np.pad(rows, ((0, 0), (0, padding))).view(np.uint32)
