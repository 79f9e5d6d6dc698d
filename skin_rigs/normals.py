"""Normals and tangents for a mesh that has none."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from skin_kernels.arrays import Doubles
from skin_rigs.transforms import normalised


def smooth_normals(positions: NDArray[Any], triangles: NDArray[Any]) -> Doubles:
    """The mean of each vertex's triangles, weighted by area. A vertex in no triangle points up."""
    a, b, c = (positions[corner].astype(np.float64) for corner in triangles.T)
    faces = np.cross(b - a, c - a)
    sums = np.zeros((len(positions), 3))
    for corner in triangles.T:
        for axis in range(3):
            sums[:, axis] += np.bincount(corner, faces[:, axis], len(positions))
    sums[~sums.any(axis=1), 1] = 1
    return normalised(sums)


def any_tangents(normals: NDArray[Any]) -> Doubles:
    """(V, 4), each at a right angle to its normal."""
    least_axes = np.eye(3)[np.abs(normals).argmin(axis=1)]
    return np.column_stack([normalised(np.cross(normals, least_axes)), np.ones(len(normals))])
