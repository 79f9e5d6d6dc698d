"""What a step may compute beyond the plain blend. docs/features.md defines each."""

from collections.abc import Iterable
from enum import StrEnum


class Feature(StrEnum):
    TANGENTS = "tangents"
    UNIT_NORMALS = "unit-normals"
    MORPHS = "morphs"
    PACKED = "packed"
    DUAL_QUATERNION = "dual-quaternion"
    MOTION = "motion"


Features = frozenset[Feature]
PLAIN: Features = frozenset()
EVERY_FEATURE: Features = frozenset(Feature)
PRESETS = {"plain": PLAIN, "game": EVERY_FEATURE - {Feature.DUAL_QUATERNION}}


def parse_features(names: str | Iterable[str]) -> Features:
    """Features and presets, each of which may join several by `+`, with all that they imply."""
    if isinstance(names, str):
        names = [names]
    features: set[Feature] = set()
    for name in (part.strip() for text in names for part in str(text).split("+")):
        if name in PRESETS:
            features |= PRESETS[name]
        elif name in EVERY_FEATURE:
            features.add(Feature(name))
        else:
            raise ValueError(f"unknown feature {name!r}; choose from {', '.join([*Feature, *PRESETS])}")
    if Feature.PACKED in features:
        features.add(Feature.UNIT_NORMALS)
    return frozenset(features)


def joined(features: Features) -> str:
    """As a result file spells them. The plain job gives no text."""
    return "+".join(sorted(features))
