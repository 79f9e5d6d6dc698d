"""Morphing and skinning many frames with any kernel, straight into the arrays that the caller keeps."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from skin_kernels import CpuKernel, Mesh, create
from skin_kernels.arrays import ALIGNMENT, Floats, aligned_copy, aligned_zeros
from skin_kernels.features import Feature
from skin_kernels.job import Job
from skin_kernels.outputs import Outputs
from skin_kernels.registry import spec_of
from skin_rigs.hierarchy import sample_keys
from skin_rigs.rig import Clip, Rig

_GPU_VERTICES_AT_A_TIME = 2**20  # Well within any device's largest buffer.


def skin_frames(
    name: str, mesh: Mesh, palettes: Floats, weights: Floats, out: Sequence[Floats] | None = None
) -> tuple[Floats, Floats]:
    """Positions and normals for each frame's palette and morph weights, both of them checked already."""
    spec, frames = spec_of(name), len(palettes)
    if out is None:
        out = Outputs(Job.of(mesh, palettes.shape[1], frames)).arrays
    positions, normals = _checked(out, (frames, mesh.vertices, 3))
    morphs_itself = Feature.MORPHS in spec.features or not weights.any()
    batch = max(frames if spec.api is None else _GPU_VERTICES_AT_A_TIME // mesh.vertices, 1)
    if not morphs_itself:
        batch = 1
    for first in range(0, frames, batch):
        span = slice(first, first + batch)
        own = positions[span], normals[span]
        if morphs_itself:
            _skin(name, mesh, palettes[span], weights[span] if weights[span].any() else None, own)
        else:
            _skin(name, morphed(mesh, weights[first]), palettes[span], None, own)
    return positions, normals


def _skin(
    name: str, mesh: Mesh, palettes: Floats, weights: Floats | None, out: tuple[Floats, Floats]
) -> None:
    more = {} if weights is None else {"morph_weights": aligned_copy(weights)}
    features = [Feature.MORPHS] if more else []
    if not _is_aligned(palettes):
        palettes = aligned_copy(palettes)
    with create(name, mesh, palettes.shape[1], len(palettes), features=features) as kernel:
        if isinstance(kernel, CpuKernel) and all(map(_is_aligned, out)):
            kernel.skin_into(palettes, *out, **more)
        else:
            kernel.skin(palettes, **more)
            kernel.read(out=out)


def _is_aligned(array: Floats) -> bool:
    return array.flags.c_contiguous and array.ctypes.data % ALIGNMENT == 0


def _checked(out: Sequence[Floats], shape: tuple[int, ...]) -> tuple[Floats, Floats]:
    fitting = [
        array
        for array in out
        if isinstance(array, np.ndarray)
        and (array.shape, array.dtype) == (shape, np.float32)
        and array.flags.writeable
    ]
    if not len(fitting) == len(out) == 2 or np.shares_memory(out[0], out[1]):
        raise ValueError(f"out must be two separate, writable float32 arrays of the shape {shape}")
    return fitting[0], fitting[1]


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
