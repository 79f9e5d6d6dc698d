"""A model as a reader finds it, before any repair. The conventions are those of `skin_rigs.rig`."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skin_kernels.arrays import Doubles
from skin_rigs.errors import ModelError
from skin_rigs.rig import Clip, Track

MISSING_TEXTURE = "A texture is missing or cannot be read. Only pictures need it."


@dataclass(frozen=True, eq=False)
class Node:
    parent: int  # -1 for a root. Nodes come in any order.
    matrix: Doubles | None = None  # (3, 4); takes the place of the next three
    translation: tuple[float, float, float] = (0.0, 0.0, 0.0)
    rotation: tuple[float, float, float, float] = (0.0, 0.0, 0.0, 1.0)
    scale: tuple[float, float, float] = (1.0, 1.0, 1.0)


@dataclass(frozen=True, eq=False)
class Bone:
    node: int
    inverse_bind: Doubles  # (3, 4)


@dataclass(frozen=True, eq=False)
class Part:
    """V skinned vertices with one look."""

    positions: NDArray[Any]  # (V, 3)
    normals: NDArray[Any] | None
    texcoords: NDArray[Any] | None
    triangles: NDArray[Any]  # (T, 3), perhaps none
    joints: NDArray[Any]  # (V, K), indices into `bones`; anything under a zero weight
    weights: NDArray[Any]  # (V, K), with any sum
    bones: tuple[Bone, ...]  # Parts that share a skin share this tuple.
    anchor: Bone  # Carries the vertices that have no weight.
    colour: tuple[float, float, float] = (1.0, 1.0, 1.0)
    texture: bytes | None = None


@dataclass(eq=False)
class Model:
    nodes: list[Node] = field(default_factory=list)
    parts: list[Part] = field(default_factory=list)
    clips: list[Clip] = field(default_factory=list)
    unskinned_meshes: int = 0
    notes: list[str] = field(default_factory=list)


def clip_of(name: str, tracks: list[Track]) -> Clip:
    start = min((float(track.times[0]) for track in tracks), default=0.0)
    end = max((float(track.times[-1]) for track in tracks), default=0.0)
    return Clip(name, start, end, tuple(tracks))


def check_finite(what: str, values: NDArray[Any]) -> None:
    if not np.isfinite(values).all():
        raise ModelError(f"NaN or infinity in {what}")
