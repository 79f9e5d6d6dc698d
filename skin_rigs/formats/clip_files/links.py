"""The bones that two rigs share, and the offsets between them, which are all the evidence of how they relate.

Throughout this package `theirs` is the clip file, `ours` is the model, and a node's partner is its match in the other.
"""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from skin_kernels.data.arrays import Doubles
from skin_rigs.formats.clip_files.tree import WORLD, Tree, varies
from skin_rigs.formats.skeleton import with_ancestors, with_descendants

_NO_LENGTH = 1e-4  # Of the rig's reach from the origin.
_SLIDE = 0.05  # Of an offset. Baked keys wobble by less.


@dataclass(frozen=True, eq=False)
class Link:
    """A child's offset in its parent's local axes, which no pose of the parent changes. Nodes are the model's."""

    parent: int
    child: int
    theirs: Doubles
    ours: Doubles
    is_fixed: bool  # It joins two joints, and no clip moves it.


class SharedRig:
    """The matched nodes, by their number in the model.

    Helpers are those above the bones, such as an armature's node or a root at the origin. Each exporter gives
    them other axes and units, so they are no evidence. Tops are the bones with no other bone above them.
    """

    def __init__(self, theirs: Tree, ours: Tree, pairs: dict[int, int]) -> None:
        self.theirs, self.ours, self.pairs = theirs, ours, pairs
        self.above: dict[int, int] = {}  # Each node's nearest matched ancestor.
        for node in ours.order:
            parent = ours.parents[node]
            self.above[node] = parent if parent == WORLD or parent in pairs else self.above[parent]
        tracks = [track for clip in theirs.model.clips for track in clip.tracks]
        self._moves = {(t.node, t.channel) for t in tracks if varies(t)}
        self._slides = {t.node for t in tracks if t.channel == "translation" and varies(t, _SLIDE)}
        joints = ours.model.joints | {node for node in pairs if pairs[node] in theirs.model.joints}
        self._skeleton = with_ancestors(ours.model.nodes, joints)
        moving = {node for node, _ in self._moves}
        # Not every file marks a joint that has no weights.
        self._joints = with_descendants(
            ours.model.nodes, joints | {n for n in pairs if pairs[n] in moving and n in self._skeleton}
        )
        self._joints -= {mesh.node for mesh in ours.model.meshes} - joints
        self._no_length = [_NO_LENGTH * np.abs(tree.world[:, :3, 3]).max() for tree in (theirs, ours)]
        self._classify(ours.weighted)
        if not self.links:  # A joint at the origin is then better evidence than none.
            self._classify(ours.weighted | ours.model.joints)

    def offsets(self, bone: int) -> Doubles:
        """(2, links, 3): of the bone's fixed links or, with none, of all. The clip file's come first."""
        links = [link for link in self.links_of[bone] if link.is_fixed] or self.links_of[bone]
        return np.array([[link.theirs for link in links], [link.ours for link in links]])

    def is_bound_in_both(self, bone: int) -> bool:
        return (
            self.ours.scaled(bone) in self.ours.binds
            and self.theirs.scaled(self.pairs[bone]) in self.theirs.binds
        )

    def from_bone_down(self, bone: int) -> list[int]:
        """The bone and those beneath it, the nearest first."""
        found = [bone]
        for above in found:
            found += [link.child for link in self.links_of[above]]
        return found

    def _classify(self, known_bones: set[int]) -> None:
        in_skeleton = {WORLD: False}
        for node in self.ours.order:
            is_placed = node in self.pairs and node in self._skeleton and not self._is_at_origin(node)
            in_skeleton[node] = (
                in_skeleton[self.ours.parents[node]] or is_placed or self.ours.scaled(node) in known_bones
            )
        self.bones = [node for node in self.ours.order if node in self.pairs and in_skeleton[node]]
        self.helpers = [node for node in self.pairs if not in_skeleton[node]]
        self.tops = [node for node in self.bones if not in_skeleton[self.above[node]]]
        self.links = list(
            filter(None, (self._link(node) for node in self.bones if in_skeleton[self.above[node]]))
        )
        self.links_of: dict[int, list[Link]] = defaultdict(list)
        for link in self.links:
            self.links_of[link.parent].append(link)

    def _is_at_origin(self, node: int) -> bool:
        places = self.theirs.world[self.pairs[node], :3, 3], self.ours.world[node, :3, 3]
        return any(np.abs(place).max() <= least for place, least in zip(places, self._no_length, strict=True))

    def _link(self, child: int) -> Link | None:
        parent = self.above[child]
        up, down = self.theirs.path(self.pairs[parent], self.pairs[child])
        ends = (self.theirs, self.pairs[parent], self.pairs[child]), (self.ours, parent, child)
        lengths = [np.abs(tree.world[a, :3, 3] - tree.world[b, :3, 3]).max() for tree, a, b in ends]
        offsets = [tree.between(tree.scaled(a), b)[:3, 3] for tree, a, b in ends]
        if up or not (np.greater(lengths, self._no_length).all() and np.any(offsets, axis=1).all()):
            return None
        turns = any((node, "rotation") in self._moves for node in down[:-1])
        slides = not self._slides.isdisjoint(down)
        is_fixed = {parent, child} <= self._joints and not (turns or slides)
        return Link(parent, child, offsets[0], offsets[1], is_fixed)
