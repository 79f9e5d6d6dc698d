"""A clip's morph weights, and a mesh with such weights applied."""

import numpy as np
from numpy.typing import ArrayLike

from skin_kernels import Mesh
from skin_kernels.arrays import Floats, aligned_zeros
from skin_rigs.hierarchy import sample_keys
from skin_rigs.rig import Clip, Rig


def morph_weights(rig: Rig, clip: Clip | None, times: ArrayLike) -> Floats:
    """(P, targets) at P times on the clip's own timeline. Zero is the mesh as it stands."""
    seconds = np.atleast_1d(np.asarray(times, np.float64))
    weights = aligned_zeros((len(seconds), len(rig.mesh.morphs)))
    for track in clip.morph_tracks if clip else ():
        sampled = sample_keys(track.interpolation, track.times, track.values[..., None], seconds)
        weights[:, track.target] = sampled[:, 0]
    return weights


def morphed(mesh: Mesh, weights: Floats) -> Mesh:
    """For a kernel that has no morphs. `weights` is (targets,)."""
    positions, normals = mesh.positions.astype(np.float64), mesh.normals.astype(np.float64)
    for target, weight in zip(mesh.morphs, weights.astype(np.float64), strict=True):
        positions[target.vertices] += weight * target.positions
        if target.normals is not None:
            normals[target.vertices] += weight * target.normals
    return mesh.replace(positions=positions, normals=normals, morphs=None)
