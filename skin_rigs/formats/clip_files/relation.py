"""The constants that carry a clip file's bones into the model: one for the world, and one for each bone."""

from dataclasses import dataclass, field

import numpy as np

from skin_kernels.data.arrays import Doubles
from skin_rigs.errors import FEW_NAMES, listed
from skin_rigs.formats.baking import COLUMNS
from skin_rigs.formats.clip_files.axes import bone_turns
from skin_rigs.formats.clip_files.links import Link, SharedRig
from skin_rigs.formats.clip_files.poses import Poses
from skin_rigs.formats.clip_files.tree import (
    WORLD,
    Tree,
    axes_of,
    degrees_between,
    inverse,
    keys_of,
    size_of,
    square,
)

# Ratios of lengths, larger over smaller.
_SAME = 1.01
_ALIKE = 1.25
_OTHER_PROPORTIONS = 5.0
# One rig at two sizes that differ by more is in other units, such as inches for centimetres.
_OTHER_SIZE = 2.0

_UP = np.array([0.0, 1.0, 0.0])
_FROM_Z_UP = square(np.array([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]]))
_LYING_DEGREES = 60


@dataclass(frozen=True, eq=False)
class Relation:
    """A node of the model stands at `world @ W @ axes[node]`, where W is its partner's place in the clip file."""

    pairs: dict[int, int]  # From the model's nodes to the clip file's.
    world: Doubles
    axes: dict[int, Doubles]
    # These nodes keep the model's proportions: its offset unless that is keyed, and its scale unless they have one.
    proportioned: set[int]
    notes: list[str] = field(default_factory=list)


def relation_by_rests(theirs: Tree, ours: Tree, pairs: dict[int, int]) -> Relation:
    rig = SharedRig(theirs, ours, pairs)
    up = _FROM_Z_UP if _is_z_up(rig) else np.eye(4)
    turns, unproved = bone_turns(rig, up)
    length, notes = _length_factor(rig)
    world = up @ square(length * np.eye(3))
    axes = {
        bone: square(size * turns.get(bone, np.eye(3))) for bone, size in _bone_sizes(rig, length).items()
    }
    for helper in rig.helpers:  # A helper moves from its rest pose as its partner does from the clip file's.
        their_rest, our_rest = (
            world @ theirs.world[theirs.scaled(pairs[helper])],
            ours.world[ours.scaled(helper)],
        )
        axes[helper] = (
            square((inverse(their_rest) @ our_rest)[:3, :3])
            if size_of(their_rest @ our_rest) > 0
            else np.eye(4)
        )
    if turns:
        which = listed(map(ours.name, turns), FEW_NAMES)
        notes.append(f"The two rest poses relate its bones that have other axes than the model's: {which}.")
    if unproved:
        notes.append(
            "These bones are taken to have the model's axes, though no rest pose in both files proves it: "
            f"{listed(map(ours.name, unproved), FEW_NAMES)}. If one looks twisted, "
            "export the clip from the model's rig, with its skin."
        )
    if rig.tops and _lies_throughout(rig, up, axes[rig.tops[0]]):
        notes.append(
            "The character starts and ends lying or upside down, as it does in that file. If it should stand, "
            "export the file with the up axis that it declares."
        )
    proportioned = {bone for bone in set(rig.bones) - set(rig.tops) if _hangs_plainly(rig, bone)}
    holders = {ours.holders[node]: node for node in pairs if node in ours.holders}
    return Relation(
        pairs | {holder: theirs.scaled(pairs[node]) for holder, node in holders.items()},
        world,
        axes | {holder: axes[node] for holder, node in holders.items()},
        proportioned,
        notes,
    )


def _is_z_up(rig: SharedRig) -> bool:
    """Only for a format that declares no axes: its rest pose stands along Z, and no first frame rights it."""
    if rig.theirs.model.declares_axes or not rig.links:
        return False
    as_it_is, turned = (
        Poses(rig, turn @ rig.theirs.world, rig.ours.world, is_rest=True, is_bind=False)
        for turn in (np.eye(4), _FROM_Z_UP)
    )
    if not as_it_is.misfits or turned.misfits:
        return False
    top = rig.pairs[rig.tops[0]]
    standing = (inverse(rig.theirs.world[top]) @ _FROM_Z_UP.T)[:3, :3] @ _UP
    return bool(degrees_between(_at_ends(rig.theirs, top)[0, :3, :3] @ standing, _UP) > _LYING_DEGREES)


def _lies_throughout(rig: SharedRig, up: Doubles, axes: Doubles) -> bool:
    top = rig.tops[0]
    ups = axes_of(up @ _at_ends(rig.theirs, rig.pairs[top]) @ axes) @ axes_of(rig.ours.world[top]).T @ _UP
    return bool((degrees_between(ups, _UP) > _LYING_DEGREES).all())


def _at_ends(tree: Tree, node: int) -> Doubles:
    """The node in the world at the start and the end of each clip."""
    path = tree.path(WORLD, node)
    return np.concatenate(
        [tree.along(*path, keys_of(c), np.array([c.start, c.end])) for c in tree.model.clips]
    )


def _length_factor(rig: SharedRig) -> tuple[float, list[str]]:
    """The model's units in one of the clip file's. Declared units are often wrong, so the bones must agree."""
    if not rig.tops:
        return _declared(rig) or 1.0, []
    theirs, ours, top = rig.theirs, rig.ours, rig.tops[0]
    partner, declared = rig.pairs[top], _declared(rig)
    above = (
        _ratio(size_of(ours.world[ours.parents[top]]), size_of(theirs.world[theirs.parents[partner]])) or 1.0
    )
    within = _ratio(size_of(ours.world[ours.scaled(top)]), _unposed_size(rig, top)) or above
    likely = [within, *filter(None, [declared]), above]
    place = _ratio(*(float(np.linalg.norm(at[:3, 3])) for at in (ours.world[top], theirs.world[partner])))
    ratios = _world_ratios(rig) * (
        _ratio(size_of(theirs.world[theirs.scaled(partner)]), _unposed_size(rig, top)) or 1
    )
    measured = float(np.median(ratios)) if len(ratios) else place or above
    factor = min(likely, key=lambda candidate: _factor_between(candidate, measured))
    if fitting := [candidate for candidate in likely if place and _factor_between(candidate, place) < _SAME]:
        factor = fitting[0]
    elif len(ratios):
        is_one_rig = len(ratios) > 1 and _factor_between(ratios.min(), ratios.max()) < _SAME
        most = _ALIKE if not declared else _OTHER_SIZE if is_one_rig else _OTHER_PROPORTIONS
        factor = factor if _factor_between(factor, measured) < most else measured
    elif not declared and _factor_between(factor, measured) > _OTHER_PROPORTIONS**2:
        factor = measured
    notes = []
    if _factor_between(factor, above) > _SAME:
        notes.append(
            f"Its units differ from the model's, so its translations are scaled by {factor / above:.4g}."
        )
    if len(ratios) and _factor_between(factor, measured) > _ALIKE:
        notes.append(
            f"Its bones are {factor / measured:.3g} times as long as the model's, and are not retargeted."
        )
    return factor, notes


def _declared(rig: SharedRig) -> float | None:
    return _ratio(rig.theirs.model.metres_per_unit or 0, rig.ours.model.metres_per_unit or 0)


def _world_ratios(rig: SharedRig) -> Doubles:
    """How many times longer each link is in the model's world than in the clip file's."""
    links = [link for link in rig.links if link.is_fixed] or rig.links
    ours = rig.ours.world[[rig.ours.scaled(link.parent) for link in links]]
    theirs = rig.theirs.world[[rig.theirs.scaled(rig.pairs[link.parent]) for link in links]]
    ratios = size_of(ours) / size_of(theirs) / _local_ratios(links)
    return ratios[np.isfinite(ratios) & (ratios > 0)]


def _local_ratios(links: list[Link]) -> Doubles:
    """How many times longer each link is in the clip file than in the model, in the parent's local units."""
    return np.array([np.linalg.norm(link.theirs) / np.linalg.norm(link.ours) for link in links])


def _unposed_size(rig: SharedRig, top: int) -> float:
    """The scale in the world of a top bone's partner. Its local scale counts only if it converts units."""
    theirs, ours, partner = rig.theirs, rig.ours, rig.pairs[top]
    whole, outer = (
        float(size_of(theirs.world[n])) for n in (theirs.scaled(partner), theirs.parents[partner])
    )
    unposed = outer * float(size_of(ours.between(ours.parents[top], ours.scaled(top))))
    if not whole or not unposed or _factor_between(whole, outer) < _SAME:
        return whole or unposed
    if not len(ratios := _world_ratios(rig)):
        return unposed
    measured, declared = float(np.median(ratios)), _declared(rig) or 1.0
    return min(whole, unposed, key=lambda size: _factor_between(measured * whole / size, declared))


def _bone_sizes(rig: SharedRig, length: float) -> dict[int, float]:
    """The length of each bone's local unit in the model, measured in its partner's local units."""
    theirs, ours = rig.theirs, rig.ours
    sizes = {
        top: _ratio(size_of(ours.world[ours.scaled(top)]), length * _unposed_size(rig, top)) or 1.0
        for top in rig.tops
    }
    for bone in (bone for bone in rig.bones if bone not in sizes):
        parent = rig.above[bone]
        sizes[bone] = sizes[parent]
        our_size = size_of(ours.between(ours.scaled(parent), ours.scaled(bone)))
        their_size = size_of(theirs.between(theirs.scaled(rig.pairs[parent]), theirs.scaled(rig.pairs[bone])))
        change = _ratio(our_size, their_size) or 1.0
        # A scale that the children's offsets make up for is a change of units. Any other is a pose.
        if _factor_between(change, 1) > _SAME and (links := rig.links_of[bone]):
            measured = float(np.median(_local_ratios(links)))
            sizes[bone] = min(
                sizes[bone], sizes[bone] * change, key=lambda size: _factor_between(size, measured)
            )
    return sizes


def _hangs_plainly(rig: SharedRig, bone: int) -> bool:
    """Whether both files give the bone's offset in the same parent, with nothing between that could be a pose."""
    parent, partner = rig.above[bone], rig.pairs[bone]
    their_parent = rig.pairs[parent]
    if rig.theirs.parents[partner] not in (their_parent, rig.theirs.scaled(their_parent)):
        return False
    return all(
        tree.parents[child] != above
        or above not in tree.holders
        or np.allclose(tree.rest[tree.holders[above], COLUMNS["scale"]], 1)
        for tree, above, child in ((rig.theirs, their_parent, partner), (rig.ours, parent, bone))
    )


def _ratio(a: float | Doubles, b: float | Doubles) -> float | None:
    return float(a / b) if 0 < a < np.inf and 0 < b < np.inf else None


def _factor_between(a: float, b: float) -> float:
    """The factor between two positive numbers, which is at least 1."""
    return max(a / b, b / a)
