"""A model as a reader finds it, before any repair. The conventions are those of `skin_rigs.rig`."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skin_kernels.arrays import Doubles
from skin_rigs.errors import ModelError
from skin_rigs.rig import Clip, MorphTrack, Track

MISSING_TEXTURE = "A texture is missing or cannot be read. Only pictures need it."
DUAL_QUATERNIONS = "It is bound with dual quaternions; we blend linearly."
WHITE = (1.0, 1.0, 1.0)


class Inheritance(Enum):
    """How a parent's scale reaches a node. In each, it scales the node's translation."""

    PLAIN = auto()  # Matrices multiply.
    BY_AXIS = auto()  # It multiplies the node's own scale, so nothing shears.
    NONE = auto()  # Maya's segment scale compensation.


@dataclass(frozen=True, eq=False)
class Node:
    parent: int  # -1 for a root. Nodes come in any order.
    matrix: Doubles | None = None  # (3, 4); takes the place of the next three
    translation: tuple[float, float, float] = (0.0, 0.0, 0.0)
    rotation: tuple[float, float, float, float] = (0.0, 0.0, 0.0, 1.0)
    scale: tuple[float, float, float] = (1.0, 1.0, 1.0)
    name: str = ""
    inheritance: Inheritance = Inheritance.PLAIN


@dataclass(frozen=True, eq=False)
class Bone:
    node: int
    inverse_bind: Doubles  # (3, 4)


@dataclass(frozen=True)
class Target:
    """A morph target's weight. One may move several parts, or none."""

    node_name: str
    number: int  # Among its node's.
    name: str
    default_weight: float


@dataclass(frozen=True, eq=False)
class Deltas:
    """What a target adds to n of a part's vertices."""

    vertices: NDArray[Any]  # (n,)
    positions: NDArray[Any]  # (n, 3)
    normals: NDArray[Any] | None


@dataclass(frozen=True, eq=False)
class MeshPart:
    """V skinned vertices with one look."""

    positions: NDArray[Any]  # (V, 3)
    normals: NDArray[Any] | None
    texcoords: NDArray[Any] | None
    triangles: NDArray[Any]  # (T, 3), perhaps none
    joints: NDArray[Any]  # (V, K), indices into `bones`; anything under a zero weight
    weights: NDArray[Any]  # (V, K), with any sum
    bones: tuple[Bone, ...]  # Parts that share a skin share this tuple.
    anchor: Bone  # Carries the vertices that have no weight.
    colour: tuple[float, float, float] = WHITE
    texture: bytes | None = None
    tangents: NDArray[Any] | None = None  # (V, 4)
    morphs: dict[int, Deltas] = field(default_factory=dict)  # By index into the model's targets.


@dataclass(eq=False)
class Model:
    """Its morph tracks hold the file's own weights, and index `targets`."""

    nodes: list[Node] = field(default_factory=list)
    parts: list[MeshPart] = field(default_factory=list)
    clips: list[Clip] = field(default_factory=list)
    targets: list[Target] = field(default_factory=list)
    unskinned_meshes: int = 0
    notes: list[str] = field(default_factory=list)
    clip_notes: list[str] = field(default_factory=list)  # These hold too where only its clips are used.
    metres_per_unit: float = 1.0  # As the file declares it.
    front_yaw: float = 0.0


def clip_of(name: str, tracks: Sequence[Track], morph_tracks: Sequence[MorphTrack] = ()) -> Clip:
    times = [track.times for track in tracks] + [track.times for track in morph_tracks]
    start = min((float(own[0]) for own in times), default=0.0)
    end = max((float(own[-1]) for own in times), default=0.0)
    return Clip(name, start, end, tuple(tracks), tuple(morph_tracks))


def check_finite(what: str, values: NDArray[Any]) -> None:
    if not np.isfinite(values).all():
        raise ModelError(f"NaN or infinity in {what}")
