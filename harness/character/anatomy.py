"""The built-in character's plan: its bones and the tubes around them. Metres, facing +Z, arms out."""

from collections.abc import Iterator
from dataclasses import dataclass

Point = tuple[float, float, float]
Outline = tuple[Point, ...]  # (share of the length, half width, half depth)

# Bands of the texture.
FACE, SKIN, ARM, SHIRT, TROUSERS, SHOES = range(6)
_FINGERS = {"thumb": 0.07, "index": 0.036, "middle": 0.012, "ring": -0.012, "little": -0.036}  # Their z.


@dataclass(frozen=True)
class Segment:
    """A bone. It turns about `head`."""

    name: str
    parent: str
    head: Point
    tail: Point


@dataclass(frozen=True)
class Tube:
    """A straight, closed piece of surface. Its weights favour `bone` and that bone's ancestors."""

    start: Point
    end: Point
    across: Point  # The unit direction of its width; its depth is at right angles.
    outline: Outline
    bone: str
    band: int
    detail: float  # Its share of the vertices, relative to the others'.


def segments() -> list[Segment]:
    """Parents first and the least important last, so that any leading run is a skeleton."""
    heights = {"hips": 0.92, "spine": 1.04, "chest": 1.17, "shoulders": 1.31, "neck": 1.47, "head": 1.56}
    trunk = _chain("", list(heights), [(0.0, y, 0.0) for y in (*heights.values(), 1.78)])
    left, right = _limb_segments("left", 1), _limb_segments("right", -1)
    return trunk + [segment for pair in zip(left, right, strict=True) for segment in pair]


def tubes() -> list[Tube]:
    torso: Outline = (
        (0, 0, 0),
        (0.05, 0.13, 0.09),
        (0.16, 0.175, 0.115),
        (0.42, 0.14, 0.1),
        (0.72, 0.175, 0.12),
    )
    torso += ((0.86, 0.185, 0.095), (0.94, 0.06, 0.055), (1, 0, 0))
    head: Outline = ((0, 0.045, 0.045), (0.22, 0.045, 0.05), (0.34, 0.075, 0.085), (0.55, 0.095, 0.105))
    head += ((0.78, 0.095, 0.105), (0.93, 0.06, 0.07), (1, 0, 0))
    return [
        Tube((0, 0.83, 0), (0, 1.53, 0), (1, 0, 0), torso, "neck", SHIRT, 18),
        Tube((0, 1.46, 0), (0, 1.81, 0), (1, 0, 0), head, "head", FACE, 14),
        *_limb_tubes("left", 1),
        *_limb_tubes("right", -1),
    ]


def _chain(parent: str, names: list[str], points: list[Point]) -> list[Segment]:
    return list(map(Segment, names, [parent, *names], points, points[1:]))


def _finger_start(finger: str) -> float:
    return 0.73 if finger == "thumb" else 0.79


def _limb_segments(side: str, sign: int) -> list[Segment]:
    def named(*names: str) -> list[str]:
        return [f"{side} {name}" for name in names]

    x = 0.09 * sign
    leg_points: list[Point] = [(x, 0.92, 0), (x, 0.5, 0), (x, 0.07, 0), (x, 0.04, 0.11), (x, 0.04, 0.19)]
    arm_points: list[Point] = [(sign * reach, 1.41, 0) for reach in (0.04, 0.19, 0.46, 0.7, 0.79)]
    limbs = _chain("hips", named("thigh", "shin", "foot", "toes"), leg_points)
    limbs += _chain("shoulders", named("clavicle", "arm", "forearm", "hand"), arm_points)
    for finger, z in _FINGERS.items():
        points: list[Point] = [(sign * (_finger_start(finger) + 0.03 * joint), 1.41, z) for joint in range(4)]
        limbs += _chain(f"{side} hand", named(*(f"{finger} {joint}" for joint in (1, 2, 3))), points)
    return limbs


def _limb_tubes(side: str, sign: int) -> Iterator[Tube]:
    x = 0.09 * sign
    leg: Outline = (
        (0, 0, 0),
        (0.07, 0.085, 0.095),
        (0.2, 0.088, 0.095),
        (0.52, 0.055, 0.06),
        (0.68, 0.06, 0.065),
    )
    leg += ((0.95, 0.04, 0.042), (1, 0, 0))
    yield Tube((x, 1.0, 0), (x, 0.04, 0), (1, 0, 0), leg, f"{side} foot", TROUSERS, 11)
    foot = ((0, 0, 0), (0.1, 0.042, 0.042), (0.4, 0.047, 0.047), (0.85, 0.047, 0.03), (1, 0, 0))
    yield Tube((x, 0.047, -0.07), (x, 0.03, 0.2), (1, 0, 0), foot, f"{side} toes", SHOES, 4)
    arm: Outline = (
        (0, 0, 0),
        (0.1, 0.062, 0.062),
        (0.3, 0.052, 0.052),
        (0.52, 0.04, 0.04),
        (0.62, 0.043, 0.041),
    )
    arm += ((0.83, 0.028, 0.024), (0.89, 0.06, 0.02), (0.97, 0.052, 0.016), (1, 0, 0))
    yield Tube((0.1 * sign, 1.41, 0), (0.81 * sign, 1.41, 0), (0, 0, 1), arm, f"{side} hand", ARM, 11)
    digit = ((0, 0.012, 0.012), (0.85, 0.01, 0.009), (1, 0, 0))
    for finger, z in _FINGERS.items():
        start = _finger_start(finger)
        ends: list[Point] = [(sign * (start - 0.02), 1.41, min(z, 0.04)), (sign * (start + 0.09), 1.41, z)]
        yield Tube(ends[0], ends[1], (0, 1, 0), digit, f"{side} {finger} 3", SKIN, 1.6)
