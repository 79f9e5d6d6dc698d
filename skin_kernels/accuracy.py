"""The error by which every kernel is judged. docs/method.md gives the reasons."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skin_kernels.arrays import Doubles, Floats
from skin_kernels.features import Feature
from skin_kernels.job import Job
from skin_kernels.mesh import Mesh
from skin_kernels.packed import DIRECTION_STEPS
from skin_kernels.pose import Pose
from skin_kernels.reference import Exact, exact_inputs, reference_chunks, unit

# Of an output's scale, which is the largest sum of absolute terms that goes into any of its values.
TOLERANCE = 1e-5
# Engines renormalise with SSE's estimate of 1 / sqrt, which is good to 1.5 * 2^-12. The direction gets no slack.
UNIT_LENGTH_SLACK = 2.0**-11


def relative_error(
    mesh: Mesh,
    matrices: NDArray[Any],
    *arrays: Floats,
    features: Iterable[str] = (),
    morph_weights: NDArray[Any] | None = None,
    may_renormalise: bool = False,
) -> float:
    """The worst error in positions, normals and any tangents. A value that is not finite gives infinity."""
    job, pose = exact_inputs(mesh, matrices, features, morph_weights)
    errors = vertex_errors(job, mesh, pose, arrays, may_renormalise=may_renormalise)
    return max(float(own.max()) for own in errors)


def vertex_errors(
    job: Job, mesh: Mesh, pose: Pose, arrays: Sequence[Floats], *, may_renormalise: bool = False
) -> list[Floats]:
    """For each of the job's outputs, every vertex's error as (instances, V), to be held to TOLERANCE."""
    are_unit = [number > 0 and job.has(Feature.UNIT_NORMALS) for number in range(len(arrays))]
    errors = _errors(job, mesh, pose, arrays, are_unit, may_renormalise)
    if may_renormalise and not are_unit[1] and errors[1].max() > TOLERANCE:
        renormalised = _errors(job, mesh, pose, arrays, [False, True, True], may_renormalise)
        return min(errors, renormalised, key=lambda each: np.count_nonzero(each[1] > TOLERANCE))
    return errors


def _errors(
    job: Job, mesh: Mesh, pose: Pose, arrays: Sequence[Floats], are_unit: list[bool], by_estimate: bool
) -> list[Floats]:
    errors = [np.empty(array.shape[:2], np.float32) for array in arrays]
    scales = [0.0] * len(arrays)
    with np.errstate(invalid="ignore", over="ignore"):
        for where, outputs in reference_chunks(job, mesh, pose):
            for number, (output, exact) in enumerate(zip(job.outputs, outputs, strict=True)):
                given = np.ascontiguousarray(np.moveaxis(arrays[number][where], -1, 0), np.float64)
                if are_unit[number]:
                    step = 1 / DIRECTION_STEPS if output.is_packed else 0.0
                    errors[number][where] = _direction_errors(
                        given[:3], exact, step, by_estimate and not step
                    )
                else:
                    errors[number][where] = np.abs(given[:3] - exact.values).max(axis=0)
                    scales[number] = max(scales[number], float(exact.terms.max()))
        for own, scale in zip(errors, scales, strict=True):
            own /= scale or 1.0
        if job.has(Feature.TANGENTS) and mesh.tangents is not None:
            errors[2] = np.maximum(errors[2], np.abs(arrays[2][..., 3] - mesh.tangents[:, 3]))
    for own in errors:
        own[np.isnan(own)] = np.inf
    return errors


def _direction_errors(given: Doubles, exact: Exact, step: float, by_estimate: bool) -> Doubles:
    """Each vector has its own scale, its terms over its length: where bones cancel, the direction is unsure."""
    if by_estimate:
        lengths = np.sqrt(np.square(given).sum(axis=0))
        given = given / np.where(np.abs(lengths - 1) <= UNIT_LENGTH_SLACK, lengths, 1)
    differences = np.maximum(np.abs(given - unit(exact.values)).max(axis=0) - step, 0)
    length = np.sqrt(np.square(exact.values).sum(axis=0))
    return differences * np.where(exact.terms > 0, np.minimum(length / exact.terms, 1), 1)
