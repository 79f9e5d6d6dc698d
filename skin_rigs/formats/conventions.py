"""One rig's tracks in the axes and units of another file of the same rig.

Exporters put their change of axes and units in different nodes above the bones, or into the bones themselves.
What files declare is often wrong, so a conversion is made only where it brings the two rest poses closer.
"""

from dataclasses import dataclass, replace

import numpy as np

from skin_kernels.arrays import Doubles
from skin_rigs.formats.model import Model, Node
from skin_rigs.formats.morphs import shifted
from skin_rigs.formats.skeleton import decomposed, parents_first
from skin_rigs.rig import Track
from skin_rigs.transforms import compose, multiply, normalised

_NO_TURN = np.array([0.0, 0.0, 0.0, 1.0])
_INVERSE = np.array([-1.0, -1.0, -1.0, 1.0])
_ALIKE = 0.01
_UNLIKE_LENGTHS = 1.25


@dataclass(frozen=True, eq=False)
class _Rest:
    """A node's own transform, and the turn and the mean scale of all above it."""

    translation: Doubles
    rotation: Doubles
    scale: Doubles
    outer_rotation: Doubles
    outer_scale: float


class Conversion:
    def __init__(self, source: Model, model: Model, matches: dict[int, int], bones: set[int]) -> None:
        self._matches = matches
        self._theirs, self._ours = _rests(source.nodes), _rests(model.nodes)
        self._units = (source.metres_per_unit or 1) / (model.metres_per_unit or 1)
        within: set[int] = set()
        for node in parents_first(model.nodes):
            if node in bones or model.nodes[node].parent in within:
                within.add(node)
        self._bones = {node for node, own in matches.items() if own in within}
        roots = [node for node in self._bones if model.nodes[matches[node]].parent not in within]
        self._turns = {root: self._turn_of_root(root) for root in roots}
        self.notes: list[str] = []
        self._length = self._length_factor(roots)
        self._differs_above = (
            self._length != 1
            or any(turn is not _NO_TURN for turn in self._turns.values())
            or any(abs(self._outer_scale(root) - 1) > _ALIKE for root in roots)
        )

    def converted(self, track: Track) -> Track:
        values = track.values.astype(np.float64)
        if track.node in self._bones:
            turn = self._turns.get(track.node, _NO_TURN)
            if track.channel == "translation":
                values = self._length * _turned(turn, values)
            elif track.channel == "rotation":
                values = multiply(turn, values)
        elif self._differs_above:
            values = self._as_change_from_rest(track)
        return replace(track, node=self._matches[track.node], values=values)

    def _as_change_from_rest(self, track: Track) -> Doubles:
        """For a node above the bones, whose rest transform holds its exporter's axes and units."""
        theirs, ours = self._theirs[track.node], self._ours[self._matches[track.node]]
        turn = self._outer_turn(track.node)
        if track.channel == "scale":
            return track.values * ours.scale / np.where(theirs.scale == 0, 1, theirs.scale)
        if track.channel == "rotation":
            back = multiply(multiply(turn, theirs.rotation) * _INVERSE, ours.rotation)
            return multiply(multiply(turn, track.values.astype(np.float64)), back)
        # A step that is one bone long must stay so.
        root = min(self._turns)
        length = self._length * self._outer_scale(track.node) / self._outer_scale(root)
        moves = length * _turned(turn, shifted(track.interpolation, track.values, -theirs.translation))
        return shifted(track.interpolation, moves, ours.translation)

    def _outer_turn(self, node: int) -> Doubles:
        ours = self._ours[self._matches[node]]
        return multiply(ours.outer_rotation * _INVERSE, self._theirs[node].outer_rotation)

    def _outer_scale(self, node: int) -> float:
        return self._theirs[node].outer_scale / self._ours[self._matches[node]].outer_scale

    def _turn_of_root(self, root: int) -> Doubles:
        theirs, ours, turn = self._theirs[root], self._ours[self._matches[root]], self._outer_turn(root)
        as_given, turned = (abs(ours.rotation @ multiply(q, theirs.rotation)) for q in (_NO_TURN, turn))
        return turn if turned > as_given + _ALIKE else _NO_TURN

    def _length_factor(self, roots: list[int]) -> float:
        """1, or the ratio of the declared units where the bones' lengths bear it out."""
        ratios = self._length_ratios(self._bones - set(roots)) or self._length_ratios(set(roots))
        if not ratios or not roots:
            return 1.0
        measured, declared = float(np.median(ratios)), self._units * self._outer_scale(min(roots))
        factor = 1.0
        if declared > 0 and abs(np.log(measured / declared)) + _ALIKE < abs(np.log(measured)):
            factor = declared
            self.notes.append(
                f"Its units differ from the model's, so its translations are scaled by {factor:.4g}."
            )
        if self._bones - set(roots) and abs(np.log(measured / factor)) > np.log(_UNLIKE_LENGTHS):
            self.notes.append(
                f"Its bones are {factor / measured:.3g} times as long as the model's, and are not retargeted."
            )
        return factor

    def _length_ratios(self, nodes: set[int]) -> list[float]:
        pairs = [(self._ours[self._matches[node]], self._theirs[node]) for node in nodes]
        lengths = [[float(np.linalg.norm(rest.translation)) for rest in pair] for pair in pairs]
        return [ours / theirs for ours, theirs in lengths if ours > 0 and theirs > 0]


def _rests(nodes: list[Node]) -> dict[int, _Rest]:
    rests: dict[int, _Rest] = {}
    for index in parents_first(nodes):
        node = nodes[index]
        own = node if node.matrix is None else decomposed(node.matrix)[0]
        rotation, scale = _NO_TURN, 1.0
        if parent := rests.get(node.parent):
            rotation = multiply(parent.outer_rotation, parent.rotation)
            scale = parent.outer_scale * float(np.abs(parent.scale).mean()) or 1.0
        own_rotation = normalised(np.array(own.rotation, np.float64))
        rests[index] = _Rest(np.array(own.translation), own_rotation, np.array(own.scale), rotation, scale)
    return rests


def _turned(rotation: Doubles, vectors: Doubles) -> Doubles:
    return vectors @ compose(np.zeros(3), rotation, np.ones(3))[:, :3].T
