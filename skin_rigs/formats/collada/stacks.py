"""A COLLADA node's stack of transforms, any value of which a channel may drive."""

from dataclasses import dataclass
from xml.etree.ElementTree import Element

import numpy as np
from scipy.spatial.transform import Rotation

from skin_kernels.arrays import Doubles
from skin_rigs.errors import ModelError
from skin_rigs.formats.baking import COLUMNS
from skin_rigs.formats.collada.document import numbers
from skin_rigs.formats.collada.samplers import Sampler
from skin_rigs.formats.model import check_finite
from skin_rigs.transforms import compose, concatenate, normalised, slerp

WIDTHS = {"matrix": 16, "translate": 3, "rotate": 4, "scale": 3, "lookat": 9}
_SHEAR = 1e-3


@dataclass(frozen=True, eq=False)
class Channel:
    node: Element
    transform: Element
    first: int  # Of the transform's values that it drives.
    sampler: Sampler


def local_matrices(node: Element, channels: list[Channel], times: Doubles) -> Doubles:
    matrices = np.tile(np.eye(3, 4), (len(times), 1, 1))
    for transform in (child for child in node if child.tag in WIDTHS):
        rest = numbers(transform.text)
        if len(rest) < WIDTHS[transform.tag]:
            raise ModelError(f"a <{transform.tag}> has only {len(rest)} values")
        values = np.tile(rest[: WIDTHS[transform.tag]], (len(times), 1))
        for channel in (channel for channel in channels if channel.transform is transform):
            driven = _sampled(channel.sampler, times)
            values[:, channel.first : channel.first + driven.shape[1]] = driven
        matrices = concatenate(matrices, _as_matrices(transform.tag, values))
    return matrices


def is_sheared(matrices: Doubles) -> bool:
    axes = normalised(matrices[..., :3].swapaxes(1, 2))
    return bool(np.abs(np.triu(axes @ axes.swapaxes(1, 2), 1)).max() > _SHEAR)


def as_rows(matrices: Doubles) -> Doubles:
    """Translation, rotation and scale, side by side."""
    check_finite("a node's transform", matrices.astype(np.float32))
    linear = matrices[..., :3]
    scale = np.linalg.norm(linear, axis=1)
    scale[np.linalg.det(linear) < 0, 0] *= -1
    # The nearest rotation, which a matrix has even where it flattens or shears.
    after, _, before = np.linalg.svd(linear / np.where(scale == 0, 1, scale)[:, None])
    after[..., 2] *= np.linalg.det(after @ before)[:, None]
    return np.hstack([matrices[..., 3], Rotation.from_matrix(after @ before).as_quat(), scale])


def _sampled(sampler: Sampler, times: Doubles) -> Doubles:
    """A whole matrix turns along an arc between straight keys, as in every engine, and does not shrink."""
    values = sampler.at(times)
    if values.shape[1] == WIDTHS["matrix"]:
        before, after, t = sampler.spans(times)
        between = (t[:, 0] > 0) & ((sampler.kinds[before] == "LINEAR") | (sampler.handles is None))
        if between.any():
            a, b = (as_rows(_as_matrices("matrix", sampler.values[key[between]])) for key in (before, after))
            rows, turn = a + (b - a) * t[between], COLUMNS["rotation"]
            rows[:, turn] = slerp(a[:, turn], b[:, turn], t[between])
            values[between, :12] = compose(*(rows[:, own] for own in COLUMNS.values())).reshape(-1, 12)
    return values


def _as_matrices(tag: str, values: Doubles) -> Doubles:
    matrices = np.tile(np.eye(3, 4), (len(values), 1, 1))
    if tag == "matrix":
        return values.reshape(-1, 4, 4)[:, :3]
    if tag == "translate":
        matrices[..., 3] = values
    elif tag == "scale":
        matrices[..., :3] *= values[:, None]
    elif tag == "rotate":
        turns = Rotation.from_rotvec(normalised(values[:, :3]) * values[:, 3:], degrees=True)
        matrices[..., :3] = turns.as_matrix()
    else:
        eye, interest, up = np.split(values, 3, axis=1)
        back = normalised(eye - interest)
        right = normalised(np.cross(up, back))
        matrices = np.stack([right, np.cross(back, right), back, eye], axis=-1)
    return matrices
