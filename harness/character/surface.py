"""The built-in character's vertices, in small patches that stand for a real model's seams."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harness.character.anatomy import SHOES, Segment, Tube
from skin_kernels.arrays import Doubles
from skin_rigs.transforms import normalised, sine

PATCH = 5  # Vertices a side, which gives 1.28 triangles a vertex.
_FURTHER_INFLUENCE = 0.44  # The chance of each influence after the first: 2.3 of 4 on average.
_LEAST_WEIGHT = 0.004


@dataclass(frozen=True, eq=False)
class Patches:
    """Each array is (patches, PATCH, PATCH, ...)."""

    positions: NDArray[np.float32]
    normals: NDArray[np.float32]
    joints: NDArray[np.uint16]
    weights: NDArray[np.float32]
    texcoords: NDArray[np.float32]


def patch_grids(tubes: list[Tube], vertices: int) -> list[tuple[int, int]]:
    """Patches along and around each tube, with about that many vertices in all."""
    left, detail = round(vertices / PATCH**2), sum(tube.detail for tube in tubes)
    grids = {}
    for index, tube in sorted(enumerate(tubes), key=lambda item: item[1].detail):
        share = left * tube.detail / detail
        girth = 2 * math.pi * max(width for _, width, _ in tube.outline)
        around = max(1, round(math.sqrt(share * girth / math.dist(tube.start, tube.end))))
        grids[index] = max(1, int(share / around + 1e-9)), around
        left, detail = left - math.prod(grids[index]), detail - tube.detail
    for index, (along, around) in grids.items():
        if around <= left:
            grids[index], left = (along + 1, around), left - around
    return [grids[index] for index in range(len(tubes))]


def tube_patches(
    tube: Tube, grid: tuple[int, int], bones: list[Segment], lineage: set[str], slots: int
) -> Patches:
    """`lineage` names the bones that the tube's weights favour."""
    along, around = (np.arange(count * (PATCH - 1) + 1) / (count * (PATCH - 1)) for count in grid)
    shares, widths, depths = np.array(tube.outline).T
    # With few rings, most of them should lie where the outline bends.
    knots = np.linspace(0, 1, len(shares))
    along = (along + np.interp(along, knots, shares)) / 2
    width, depth = np.interp(along, shares, widths), np.interp(along, shares, depths)
    axis, across = np.subtract(tube.end, tube.start), np.array(tube.across, float)
    centres = tube.start + along[:, None] * axis
    deep = normalised(np.cross(axis, across))
    sideways, frontways = sine(around)[:, None], -sine(around + 0.25)[:, None]
    positions = (
        centres[:, None] + width[:, None, None] * sideways * across + depth[:, None, None] * frontways * deep
    )
    tangents = (width[:, None, None] + 1e-6) * -frontways * across + (
        depth[:, None, None] + 1e-6
    ) * sideways * deep
    normals = normalised(np.cross(tangents, np.gradient(positions, axis=0)))
    joints, weights = _ring_influences(centres, max(widths), bones, lineage, slots)
    # No two vertices of a ring share their weights, as on a real model.
    weights = weights[:, None] * (1 + 0.2 * sine(around + 0.1)[:, None] * (np.arange(slots) > 0))
    weights /= weights.sum(axis=-1, keepdims=True)
    texcoords = np.stack(np.meshgrid(around, (tube.band + 0.98 - 0.96 * along) / (SHOES + 1)), axis=-1)

    def cut(values: NDArray[Any], dtype: Any = np.float32) -> NDArray[Any]:
        windows = np.lib.stride_tricks.sliding_window_view(values.astype(dtype), (PATCH, PATCH), axis=(0, 1))
        return np.moveaxis(windows[:: PATCH - 1, :: PATCH - 1], 2, -1).reshape(
            -1, PATCH, PATCH, values.shape[-1]
        )

    joints = np.broadcast_to(joints[:, None], weights.shape)
    return Patches(cut(positions), cut(normals), cut(joints, np.uint16), cut(weights), cut(texcoords))


def patch_triangles() -> NDArray[np.intp]:
    """Counter-clockwise from outside, as indices into one patch's vertices."""
    corners = np.arange(PATCH**2).reshape(PATCH, PATCH)[:-1, :-1].reshape(-1, 1)
    return (corners + np.array([0, 1, PATCH, PATCH, 1, PATCH + 1])).reshape(-1, 3)


def _ring_influences(
    centres: Doubles, radius: float, bones: list[Segment], lineage: set[str], slots: int
) -> tuple[NDArray[np.intp], Doubles]:
    """The nearest bones of each ring. Rings nearer to a joint keep more of them."""
    heads, tails = np.array([bone.head for bone in bones]), np.array([bone.tail for bone in bones])
    offsets, spans = centres[:, None] - heads, tails - heads
    share = np.clip((offsets * spans).sum(axis=-1) / (spans * spans).sum(axis=-1), 0, 1)
    gaps = offsets - share[..., None] * spans
    squares = (
        (gaps * gaps).sum(axis=-1) + 0.3 * radius * radius + [bone.name not in lineage for bone in bones]
    )
    nearest = np.argsort(squares, axis=1, kind="stable")[:, :slots]
    closeness = np.take_along_axis(squares.min(axis=1, keepdims=True) / squares, nearest, axis=1)
    weights = closeness * closeness + _LEAST_WEIGHT

    further = nearest.shape[1] - 1
    chances = [
        math.comb(further, n) * _FURTHER_INFLUENCE**n * (1 - _FURTHER_INFLUENCE) ** (further - n)
        for n in range(further)
    ]
    rank = np.argsort(np.argsort(weights.sum(axis=1), kind="stable"))
    counts = np.searchsorted(np.cumsum(chances).round(9), (rank + 0.5) / len(rank)) + 1
    used = np.arange(further + 1) < counts[:, None]
    padding = [(0, 0), (0, slots - further - 1)]
    return np.pad(nearest * used, padding), np.pad(weights * used, padding)
