"""Polygons as triangles."""

import numpy as np
from numpy.typing import NDArray

from skin_kernels.arrays import Doubles

Places = NDArray[np.intp]
_MOST_CLIPPED_CORNERS = 256  # Clipping ears takes cubic time, so a larger polygon becomes a fan.


def ranges(firsts: Places, counts: Places) -> Places:
    """`counts[i]` numbers from each `firsts[i]`, one run after another."""
    return np.repeat(firsts - (np.cumsum(counts) - counts), counts) + np.arange(counts.sum())


def triangulated(corners: Doubles, counts: Places) -> Places:
    """(T, 3) indices into `corners`, in which each polygon's `counts[i]` positions follow the last one's."""
    firsts = np.cumsum(counts) - counts
    sizes = np.maximum(counts - 2, 0)
    first_triangles = np.cumsum(sizes) - sizes
    triangles = np.zeros((sizes.sum(), 3), np.intp)
    for count in np.unique(counts[counts > 2]):
        faces = np.flatnonzero(counts == count)
        own = _of_one_size(corners[firsts[faces, None] + np.arange(count)])
        triangles[first_triangles[faces, None] + np.arange(count - 2)] = firsts[faces, None, None] + own
    return triangles


def _of_one_size(polygons: Doubles) -> Places:
    """From (F, n, 3) positions to (F, n - 2, 3) corners."""
    count = polygons.shape[1]
    fan = np.stack([np.zeros(count - 2, np.intp), np.arange(1, count - 1), np.arange(2, count)], axis=1)
    if count == 3:
        return fan[None]
    centred = polygons - polygons[:, :1]
    following = np.roll(centred, -1, axis=1)
    normals = np.cross(centred, following).sum(axis=1)
    turns = np.cross(centred - np.roll(centred, 1, axis=1), following - centred)
    is_reflex = np.einsum("fck,fk->fc", turns, normals) < 0
    # A fan from its one reflex corner stays inside a polygon.
    triangles = (fan + is_reflex.argmax(axis=1)[:, None, None]) % count
    if count <= _MOST_CLIPPED_CORNERS:
        for face in np.flatnonzero(is_reflex.sum(axis=1) > 1):
            triangles[face] = _clipped(centred[face], normals[face])
    return triangles


def _clipped(polygon: Doubles, normal: Doubles) -> list[list[int]]:
    """Cut off one ear after another: a convex corner whose triangle holds no other corner."""
    axis = int(np.abs(normal).argmax())
    flat = polygon[:, (axis + 1) % 3] + 1j * np.sign(normal[axis]) * polygon[:, (axis + 2) % 3]
    left, triangles = list(range(len(polygon))), []
    while len(left) > 2:
        b = flat[left]
        a, c = np.roll(b, 1), np.roll(b, -1)
        edges = [(start[:, None], end[:, None]) for start, end in ((a, b), (b, c), (c, a))]
        inside = np.all([(np.conj(q - p) * (b - p)).imag >= 0 for p, q in edges], axis=0)
        inside &= np.all([b != p for p, _ in edges], axis=0)
        ear = int((((np.conj(b - a) * (c - b)).imag > 0) & ~inside.any(axis=1)).argmax())
        triangles.append([left[ear - 1], left[ear], left[(ear + 1) % len(left)]])
        del left[ear]
    return triangles
