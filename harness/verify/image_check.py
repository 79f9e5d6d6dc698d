"""Holding a frame's image to the reference's."""

import numpy as np

from harness.draw.renderer import Image
from harness.errors import WrongResult

_PIXELS_ALLOWED_TO_DIFFER = 0.01  # Of those covered. Rounding can move an edge across a pixel's centre.
_COLOUR_LEVELS, _DEPTH = 2, 2e-4
_MOTION, _MOTION_SHARE = 2e-4, 2e-3  # In clip space, and of the motion itself, which may be stored as a half.


def check_not_empty(image: Image) -> None:
    covered = (image.depth < 1).sum(axis=(1, 2))
    if not covered.all() or not image.colour.any():
        raise WrongResult(f"wrong image: pass {covered.argmin() + 1} is empty")


def check_image(image: Image, reference: Image) -> None:
    covered = (image.depth < 1).sum(axis=(1, 2))
    differs = ~(np.abs(image.depth - reference.depth) <= _DEPTH)
    differs[0] |= np.abs(image.colour.astype(np.int16) - reference.colour).max(axis=-1) > _COLOUR_LEVELS
    for number, wrong in enumerate(differs.sum(axis=(1, 2))):
        _check_count(f"in pass {number + 1}", wrong, covered[number])
    if reference.motion is not None and image.motion is not None:
        is_right = np.isclose(image.motion, reference.motion, _MOTION_SHARE, _MOTION).all(axis=-1)
        place = "in the motion since the last step, which may be stale"
        _check_count(place, int((~is_right & ~differs[0]).sum()), covered[0])
    elif reference.motion is not None:
        raise WrongResult("wrong image: it has no motion")


def _check_count(place: str, wrong: int, covered: int) -> None:
    if wrong > 1 + _PIXELS_ALLOWED_TO_DIFFER * covered:
        raise WrongResult(
            f"wrong image: {place}, {wrong} pixels differ from the reference, with {covered} drawn"
        )
