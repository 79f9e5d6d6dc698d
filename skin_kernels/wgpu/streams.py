"""A mesh as the words that inputs.wgsl reads."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skin_kernels.features import Feature
from skin_kernels.gpu.mesh import MorphTables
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


def morph_table_bytes(morphs: MorphTables, vertices: range) -> int:
    entries = int(morphs.starts[vertices.stop] - morphs.starts[vertices.start])
    return FLOAT_BYTES * (len(vertices) + 1 + _MORPH_WORDS * entries)


def morph_table(morphs: MorphTables, vertices: range) -> Words:
    """The word at which each vertex's entries begin, the end of the last, and then the entries."""
    starts = morphs.starts[vertices.start : vertices.stop + 1]
    own = slice(starts[0], starts[-1])
    deltas = morphs.deltas[own, :, :3].view(np.uint32)
    entries = np.column_stack([morphs.targets[own], deltas[:, 0], deltas[:, 1]])
    return np.concatenate([len(starts) + _MORPH_WORDS * (starts - starts[0]), entries.ravel()])


def _whole_words(rows: NDArray[Any]) -> Words:
    padding = -rows.shape[1] % (FLOAT_BYTES // rows.itemsize)
    return np.pad(rows, ((0, 0), (0, padding))).view(np.uint32)
