"""The float64 reference. It blends by sparse products, a form that no kernel shares."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from skin_kernels.arrays import Doubles
from skin_kernels.features import Feature, parse_features
from skin_kernels.job import Job
from skin_kernels.mesh import Mesh
from skin_kernels.pose import Pose, dual_quaternions

_CHUNK = 4_096  # Vertices times instances.


@dataclass(frozen=True, eq=False)
class Exact:
    """One output for some vertices of some instances, before any renormalising. x, y and z come first."""

    values: Doubles  # (3, instances, vertices)
    terms: Doubles  # (instances, vertices): the largest sum of absolute terms among the three


def skin_reference(
    mesh: Mesh,
    matrices: NDArray[Any],
    features: Iterable[str] = (),
    morph_weights: NDArray[Any] | None = None,
) -> tuple[Doubles, ...]:
    """Positions, normals and any tangents, each (instances, V, components), from matrices."""
    job, pose = exact_inputs(mesh, matrices, features, morph_weights)
    return reference_outputs(job, mesh, pose)


def exact_inputs(
    mesh: Mesh, matrices: NDArray[Any], features: Iterable[str], morph_weights: NDArray[Any] | None
) -> tuple[Job, Pose]:
    """The job and the pose for some matrices, which are not rounded to float32."""
    palettes: Any = np.asarray(matrices, np.float64)
    job = Job.of(mesh, palettes.shape[1], len(palettes), parse_features(features))
    if job.has(Feature.DUAL_QUATERNION):
        palettes = dual_quaternions(palettes)
    weights: Any = (
        np.zeros((job.instances, job.targets)) if morph_weights is None else np.asarray(morph_weights)
    )
    return job, Pose(palettes, weights)


def reference_outputs(job: Job, mesh: Mesh, pose: Pose, dtype: Any = np.float64) -> tuple[Any, ...]:
    shape = len(pose.palettes), mesh.vertices
    arrays = tuple(np.empty((*shape, output.components), dtype) for output in job.outputs)
    for where, outputs in reference_chunks(job, mesh, pose):
        for output, array, exact in zip(job.outputs, arrays, outputs, strict=True):
            is_unit = output.is_direction and job.has(Feature.UNIT_NORMALS)
            array[where][..., :3] = np.moveaxis(unit(exact.values) if is_unit else exact.values, 0, -1)
            if output.name == "tangents" and mesh.tangents is not None:
                array[where][..., 3] = mesh.tangents[where[1], 3]
    return arrays


def unit(vectors: Doubles) -> Doubles:
    """Vectors at unit length, with x, y and z on the first axis. A vector of no length stays zero."""
    lengths = np.sqrt(np.square(vectors).sum(axis=0))
    return vectors / np.where(lengths > 0, lengths, 1)


def reference_chunks(job: Job, mesh: Mesh, pose: Pose) -> Iterator[tuple[tuple[slice, slice], list[Exact]]]:
    """The instances and the vertices of each chunk, with each of the job's outputs there."""
    blend = _dual_quaternion_blend if job.has(Feature.DUAL_QUATERNION) else _linear_blend
    binds = {output.name: getattr(mesh, output.name) for output in job.outputs}
    deltas = {name: _deltas(mesh, name) for name in ("positions", "normals") if job.targets}
    at_a_time = max(1, _CHUNK // max(min(mesh.vertices, _CHUNK), job.bones // 16))
    for start in range(0, mesh.vertices, _CHUNK):
        span = slice(start, start + _CHUNK)
        joints, weights = mesh.joints[span], mesh.weights[span].astype(np.float64)
        own_deltas = {name: own[3 * start : 3 * (start + len(joints))] for name, own in deltas.items()}
        own_binds = {
            name: np.ascontiguousarray(own[span, :3].T, np.float64)[:, None] for name, own in binds.items()
        }
        for first in range(0, len(pose.palettes), at_a_time):
            crowd = slice(first, first + at_a_time)
            matrices, magnitudes = blend(joints, weights, pose.palettes[crowd].astype(np.float64))
            outputs = []
            for name, vectors in own_binds.items():
                sizes, is_point = np.abs(vectors), name == "positions"
                if name in own_deltas:
                    vectors = vectors + _morphed(own_deltas[name], pose.morph_weights[crowd])
                    sizes = sizes + _morphed(abs(own_deltas[name]), np.abs(pose.morph_weights[crowd]))
                terms = _applied(magnitudes, sizes, is_point=is_point).max(axis=0)
                outputs.append(Exact(_applied(matrices, vectors, is_point=is_point), terms))
            yield (crowd, span), outputs


def _applied(matrices: Doubles, vectors: Doubles, *, is_point: bool) -> Doubles:
    """Vectors moved by (3, 4, instances, vertices) matrices. numpy is fastest with the vertices innermost."""
    x, y, z = vectors
    moved = matrices[:, 0] * x + matrices[:, 1] * y + matrices[:, 2] * z
    return moved + matrices[:, 3] if is_point else moved


def _weighted_sums(joints: NDArray[Any], weights: Doubles, palettes: Doubles) -> Doubles:
    """Each vertex's weighted sum of bones, as a sparse (vertices x bones) by (bones x 12) product."""
    instances, bones = palettes.shape[:2]
    row_starts = np.arange(0, weights.size + 1, weights.shape[1])
    blend = csr_array((weights.ravel(), joints.ravel(), row_starts), shape=(len(weights), bones))
    sums = blend @ palettes.transpose(1, 2, 3, 0).reshape(bones, -1)
    return np.ascontiguousarray(sums.T).reshape(3, 4, instances, -1)


def _linear_blend(joints: NDArray[Any], weights: Doubles, palettes: Doubles) -> tuple[Doubles, Doubles]:
    """Each vertex's matrix, and the sum of the absolute terms in each of its entries."""
    return _weighted_sums(joints, weights, palettes), _weighted_sums(
        joints, np.abs(weights), np.abs(palettes)
    )


def _dual_quaternion_blend(
    joints: NDArray[Any], weights: Doubles, palettes: Doubles
) -> tuple[Doubles, Doubles]:
    """Each vertex's blended dual quaternion as a matrix, and the sum of the absolute terms in each entry."""
    bones = palettes.transpose(2, 3, 0, 1)[..., joints]  # (3, 4, instances, vertices, influences)
    heaviest = weights.argmax(axis=1)
    pivot = bones[0][:, :, np.arange(len(joints)), heaviest]
    signed = np.where((bones[0] * pivot[..., None]).sum(axis=0) < 0, -weights, weights)
    real, dual = (bones[:2] * signed).sum(axis=-1)
    scale = (bones[2, 0] * weights).sum(axis=-1)
    length = np.sqrt(np.square(real).sum(axis=0))
    length[length == 0] = np.inf
    (x, y, z, w), (dx, dy, dz, dw) = real / length, dual / length
    matrices = np.array(
        [
            [
                1 - 2 * (y * y + z * z),
                2 * (x * y - z * w),
                2 * (x * z + y * w),
                2 * (w * dx - dw * x + y * dz - z * dy),
            ],
            [
                2 * (x * y + z * w),
                1 - 2 * (x * x + z * z),
                2 * (y * z - x * w),
                2 * (w * dy - dw * y + z * dx - x * dz),
            ],
            [
                2 * (x * z - y * w),
                2 * (y * z + x * w),
                1 - 2 * (x * x + y * y),
                2 * (w * dz - dw * z + x * dy - y * dx),
            ],
        ]
    )
    matrices[:, :3] *= scale
    # An entry of a rotation is a sum of products of the quaternion, whose terms come to about 1.
    magnitudes = np.empty_like(matrices)
    magnitudes[:, :3] = (bones[2, 0] * np.abs(weights)).sum(axis=-1)
    magnitudes[:, 3] = 2 * (np.sqrt(np.square(bones[1]).sum(axis=0)) * np.abs(weights)).sum(axis=-1) / length
    return matrices, magnitudes


def _deltas(mesh: Mesh, name: str) -> Any:
    """All targets' deltas of positions or of normals, as a sparse (3 V x targets) matrix."""
    rows, columns, values = [np.zeros(0, np.int64)], [np.zeros(0, np.int64)], [np.zeros(0)]
    for number, target in enumerate(mesh.morphs):
        if (own := getattr(target, name)) is not None:
            rows.append((3 * target.vertices.astype(np.int64)[:, None] + np.arange(3)).ravel())
            columns.append(np.full(own.size, number))
            values.append(own.ravel())
    places = np.concatenate(rows), np.concatenate(columns)
    return csr_array((np.concatenate(values), places), shape=(3 * mesh.vertices, len(mesh.morphs)))


def _morphed(deltas: Any, morph_weights: NDArray[Any]) -> Doubles:
    return (deltas @ morph_weights.T.astype(np.float64)).reshape(-1, 3, len(morph_weights)).transpose(1, 2, 0)
