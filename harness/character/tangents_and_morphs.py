"""Tangents and morph targets for a character that has none. docs/models.md describes them."""

from dataclasses import replace

import numpy as np

from harness.character.shapes import IN_PLAY, shapes_of
from skin_kernels import Mesh, MorphTarget
from skin_kernels.data.arrays import Doubles
from skin_kernels.data.features import Feature, Features
from skin_kernels.reference import skin_reference
from skin_rigs.hierarchy import pose
from skin_rigs.normals import any_tangents
from skin_rigs.rig import Rig
from skin_rigs.transforms import normalised, sine

TARGETS = 52  # As many as ARKit's face has.
_FACE_SHARE = 1 / 8  # Of the vertices. Each target moves half of these.
_BULGE = 0.03  # Of the face's size.
_TILT = 0.15  # Of a normal's length.


def with_tangents_and_morphs(rig: Rig, features: Features) -> Rig:
    """The rig with what the features need, and a note on each thing that was generated."""
    rig = replace(rig, notes=(*rig.notes, *notes_on_generated(rig, features)))
    if Feature.TANGENTS in features and rig.mesh.tangents is None:
        rig = replace(rig, mesh=rig.mesh.replace(tangents=_tangents(rig.mesh)))
    if Feature.MORPHS in features and not shapes_of(rig):
        rig = replace(rig, mesh=rig.mesh.replace(morphs=(*rig.mesh.morphs, *_morph_targets(rig))))
    return rig


def notes_on_generated(rig: Rig, features: Features) -> list[str]:
    notes = []
    if Feature.TANGENTS in features and rig.mesh.tangents is None:
        notes.append("It has no tangents, so they are generated from its normals.")
    if Feature.MORPHS in features and not shapes_of(rig):
        notes.append(
            f"It has no morph targets that move it, so {TARGETS} are generated over the top eighth of its vertices, "
            f"with {IN_PLAY} in play at a time."
        )
    return notes


def _tangents(mesh: Mesh) -> Doubles:
    """At right angles to the normal. The handedness changes across the middle, as under a mirrored texture."""
    handedness = np.where(mesh.positions[:, 0] < np.median(mesh.positions[:, 0]), -1.0, 1.0)
    return np.column_stack([-any_tangents(mesh.normals.astype(np.float64))[:, :3], handedness])


def _morph_targets(rig: Rig) -> list[MorphTarget]:
    """Bulges on the highest vertices, which stand for a face."""
    mesh = rig.mesh
    heights = skin_reference(mesh, pose(rig.skeleton, None, 0.0))[0][0, :, 1].astype(np.float32)
    face = np.sort(np.argsort(-heights, kind="stable")[: max(1, round(_FACE_SHARE * mesh.vertices))])
    positions, normals = mesh.positions[face].astype(np.float64), mesh.normals[face].astype(np.float64)
    size = np.ptp(positions, axis=0).max() or np.ptp(mesh.positions, axis=0).max() or 1.0
    random = np.random.RandomState(3)  # The one generator whose stream numpy promises to keep.
    targets = []
    for number, centre in enumerate(random.randint(len(face), size=TARGETS)):
        squares = np.square(positions - positions[centre]).sum(axis=1)
        moved = np.sort(np.argsort(squares, kind="stable")[: -(-len(face) // 2)])
        strength = (1 - 0.9 * squares[moved] / (squares[moved].max() or 1.0))[:, None]
        tilt = sine(number * np.array([0.37, 0.59, 0.83]) + 0.1)
        deltas = _BULGE * size * strength * (normalised(normals[moved]) + tilt / 2)
        lengths = np.linalg.norm(normals[moved], axis=1, keepdims=True)
        targets.append(MorphTarget(face[moved], deltas, _TILT * strength * lengths * tilt))
    return targets
