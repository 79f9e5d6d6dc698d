"""From each part's morph targets to the whole mesh's, whose weights count from the file's defaults."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skin_kernels import MorphTarget
from skin_rigs.formats.model import Deltas, MeshPart, Target, check_finite
from skin_rigs.rig import Clip, Interpolation, MorphTrack


def with_default_weights(part: MeshPart, targets: list[Target]) -> MeshPart:
    weighted = [(targets[index].default_weight, deltas) for index, deltas in part.morphs.items()]
    if not any(weight for weight, _ in weighted):
        return part
    positions = _float_copy(part.positions)
    normals = None if part.normals is None else _float_copy(part.normals)
    for weight, deltas in weighted:
        positions[deltas.vertices] += weight * deltas.positions
        if normals is not None and deltas.normals is not None:
            normals[deltas.vertices] += weight * deltas.normals
    return replace(part, positions=positions, normals=normals)


def joined_targets(parts: list[MeshPart]) -> dict[int, MorphTarget]:
    """By their index in the model, and in that order."""
    pieces: dict[int, list[Deltas]] = defaultdict(list)
    first = 0
    for part in parts:
        for index, deltas in part.morphs.items():
            pieces[index].append(replace(deltas, vertices=deltas.vertices + first))
        first += len(part.positions)
    return {index: _joined(pieces[index]) for index in sorted(pieces)}


def with_relative_weights(clip: Clip, targets: list[Target], kept: list[int]) -> Clip:
    """The tracks of the targets `kept`, numbered by their place there."""
    places = {index: place for place, index in enumerate(kept)}
    tracks = []
    for track in clip.morph_tracks:
        if track.target in places:
            values = shifted(track.interpolation, track.values, -targets[track.target].default_weight)
            check_finite("a morph target's weights", values.astype(np.float32))
            tracks.append(MorphTrack(places[track.target], track.interpolation, track.times, values))
    return replace(clip, morph_tracks=tuple(tracks))


def shifted(interpolation: Interpolation, values: NDArray[Any], offset: Any) -> NDArray[Any]:
    """A track's values with `offset` added. A cubic one's tangents stay."""
    moved = values.astype(np.float64)
    if interpolation == "CUBICSPLINE":
        moved[:, 1] += offset
    else:
        moved += offset
    return moved


def _float_copy(values: NDArray[Any]) -> NDArray[Any]:
    return values.astype(np.result_type(values, np.float32))


def _joined(pieces: list[Deltas]) -> MorphTarget:
    positions = np.concatenate([piece.positions for piece in pieces], dtype=np.float32)
    check_finite("a morph target", positions)
    normals = None
    if any(piece.normals is not None for piece in pieces):
        each = [np.zeros(p.positions.shape) if p.normals is None else p.normals for p in pieces]
        normals = np.concatenate(each, dtype=np.float32)
        check_finite("a morph target", normals)
    return MorphTarget(np.concatenate([piece.vertices for piece in pieces]), positions, normals)
