"""What one step takes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from skin_kernels.arrays import Doubles, Floats, aligned_copy, aligned_zeros
from skin_kernels.features import Feature
from skin_kernels.job import Job

# How far from a scaled rotation a matrix may be, as a share of its scale. Exported clips are that rough.
_SIMILARITY = 1e-3


@dataclass(frozen=True, eq=False)
class Pose:
    """Both arrays are C-contiguous, and start on a 64-byte boundary.

    With `dual-quaternion` a bone's three rows are its rotation (x, y, z, w), its dual part, and (scale, 0, 0, 0).
    """

    palettes: Floats  # (instances, bones, 3, 4)
    morph_weights: Floats  # (instances, targets); with no `morphs` it has no columns

    @classmethod
    def of(cls, job: Job, matrices: NDArray[Any], morph_weights: NDArray[Any] | None = None) -> "Pose":
        """Copies, in the form that the job's kernels take."""
        if job.has(Feature.DUAL_QUATERNION):
            matrices = dual_quaternions(matrices)
        weights = aligned_zeros((len(matrices), job.targets))
        if job.targets and morph_weights is not None:
            weights[...] = morph_weights
        return cls(aligned_copy(matrices), weights)

    @classmethod
    def blank(cls, job: Job) -> "Pose":
        return cls(aligned_zeros(job.palette_shape), aligned_zeros((job.instances, job.targets)))

    def of_instances(self, instances: ArrayLike) -> "Pose":
        chosen = np.asarray(instances)
        return Pose(aligned_copy(self.palettes[chosen]), aligned_copy(self.morph_weights[chosen]))

    def copy(self) -> "Pose":
        return Pose(aligned_copy(self.palettes), aligned_copy(self.morph_weights))


def dual_quaternions(matrices: NDArray[Any]) -> Doubles:
    """(..., bones, 3, 4) matrices in the form of `Pose`, or a ValueError for one that has no such form."""
    linear, translation = matrices[..., :3].astype(np.float64), matrices[..., 3].astype(np.float64)
    scale = np.cbrt(np.linalg.det(linear))
    with np.errstate(divide="ignore", invalid="ignore"):
        rotation = linear / scale[..., None, None]
        distortion = np.abs(rotation @ rotation.swapaxes(-1, -2) - np.eye(3)).max(axis=(-1, -2))
    is_similarity = (scale > 0) & (distortion <= 2 * _SIMILARITY)
    if not is_similarity.all():
        raise ValueError(
            "dual-quaternion needs each matrix to be a uniform scale, a rotation and a translation, "
            f"but that of bone {np.argwhere(~is_similarity)[0, -1]} stretches, shears, mirrors or flattens"
        )
    real = _quaternions(rotation)
    axis, w = real[..., :3], real[..., 3:]
    palettes = np.zeros(matrices.shape)
    palettes[..., 0, :] = real
    palettes[..., 1, :3] = 0.5 * (w * translation + np.cross(translation, axis))
    palettes[..., 1, 3] = -0.5 * (translation * axis).sum(axis=-1)
    palettes[..., 2, 0] = scale
    return palettes


def _quaternions(rotations: Doubles) -> Doubles:
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = np.moveaxis(rotations, (-2, -1), (0, 1))
    # Each row is the quaternion times one of its components. The row of the largest loses least to rounding.
    rows = np.array(
        [
            [1 + xx - yy - zz, xy + yx, xz + zx, zy - yz],
            [xy + yx, 1 - xx + yy - zz, yz + zy, xz - zx],
            [xz + zx, yz + zy, 1 - xx - yy + zz, yx - xy],
            [zy - yz, xz - zx, yx - xy, 1 + xx + yy + zz],
        ]
    )
    rows = np.moveaxis(rows, (0, 1), (-2, -1))
    largest = np.diagonal(rows, axis1=-2, axis2=-1).argmax(axis=-1)
    chosen = np.take_along_axis(rows, largest[..., None, None], axis=-2)[..., 0, :]
    return chosen / np.linalg.norm(chosen, axis=-1, keepdims=True)
