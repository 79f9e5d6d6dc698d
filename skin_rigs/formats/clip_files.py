"""Clips from another file, matched to the model by name. Nothing is retargeted, so the rigs must agree."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from skin_rigs.errors import ModelError
from skin_rigs.formats.conventions import Conversion
from skin_rigs.formats.model import Model, Target
from skin_rigs.formats.skeleton import parents_first, with_ancestors

T = TypeVar("T")
_MOST_NAMES = 80
# A name as it stands; without punctuation, which formats spell differently; without its namespace.
_SPELLINGS: tuple[Callable[[str], str], ...] = (
    str,
    lambda name: re.sub(r"[\s:|._]", "", name),
    lambda name: re.sub(r"^mixamorig\d*_?|[\s._]", "", re.split("[:|]", name)[-1]),
)
_TARGET_KEYS: tuple[Callable[[Target], Hashable], ...] = (
    lambda target: target.name and (target.node_name, target.name),
    lambda target: target.name,
)


def add_clips_from(source: Model, path: Path, model: Model) -> None:
    if not source.clips:
        raise ModelError("it has no clips")
    bones = {bone.node for skin in {part.bones for part in model.parts} for bone in skin}
    skeleton = with_ancestors(model.nodes, bones | {part.anchor.node for part in model.parts})
    nodes = _matched_nodes(source, model, skeleton)
    targets = _matched_targets(source.targets, model.targets)
    animated = list(dict.fromkeys(track.node for clip in source.clips for track in clip.tracks))
    weighted = list(dict.fromkeys(track.target for clip in source.clips for track in clip.morph_tracks))
    strangers = [source.nodes[node].name or f"unnamed node {node}" for node in animated if node not in nodes]
    odd_targets = [_called(source.targets[target]) for target in weighted if target not in targets]
    moves_bones = any(nodes.get(node) in skeleton for node in animated)
    if strangers and not bones & set(nodes.values()):
        moves_bones = False  # Unrelated rigs often share the name of a node above them, such as Armature.
    if not moves_bones and len(odd_targets) == len(weighted):
        own = (model.nodes[node].name or f"unnamed node {node}" for node in sorted(bones))
        raise ModelError(
            f"none of its bones matches one of the model's by name. It animates {_listed(strangers + odd_targets)}; "
            f"the model's bones are {_listed(own)}"
        )
    conversion = Conversion(source, model, nodes, bones)
    taken = {clip.name for clip in model.clips}
    for number, clip in enumerate(source.clips):
        name = clip.name
        if len(source.clips) == 1:
            name = path.stem
        elif not name or name in taken:
            name = f"{path.stem}/{name or number}"
        tracks = tuple(conversion.converted(track) for track in clip.tracks if track.node in nodes)
        morph_tracks = tuple(
            replace(t, target=own) for t in clip.morph_tracks for own in targets.get(t.target, ())
        )
        model.clips.append(replace(clip, name=name, tracks=tracks, morph_tracks=morph_tracks))
    absent = [
        model.nodes[node].name or f"unnamed node {node}" for node in sorted(bones - set(nodes.values()))
    ]
    unmatched = {
        "Left out the tracks of bones that find no match in the model": strangers,
        "Left out the tracks of morph targets that find no match in the model": odd_targets,
        "These bones of the model find no match in it, and keep their rest pose": absent if animated else [],
    }
    notes = [f"{words}: {_listed(names)}." for words, names in unmatched.items() if names]
    model.clip_notes += [f"{path.name}: {note}" for note in notes + conversion.notes + source.clip_notes]


def _matched_nodes(source: Model, model: Model, skeleton: set[int]) -> dict[int, int]:
    """From the source's nodes to the model's. Namesakes pair up in order, bones before other nodes."""
    moving = with_ancestors(source.nodes, {track.node for clip in source.clips for track in clip.tracks})
    theirs = sorted(parents_first(source.nodes), key=lambda node: node not in moving)
    ours = sorted(parents_first(model.nodes), key=lambda node: node not in skeleton)
    matches: dict[int, int] = {}
    for spelled in _SPELLINGS:
        taken = set(matches.values())
        given = _grouped((spelled(source.nodes[node].name), node) for node in theirs if node not in matches)
        free = _grouped((spelled(model.nodes[node].name), node) for node in ours if node not in taken)
        for name, group in given.items():
            if spelled is str or len(group) == len(free.get(name, ())) == 1:
                matches.update(zip(group, free.get(name, ()), strict=False))
    return matches


def _matched_targets(theirs: Sequence[Target], ours: Sequence[Target]) -> dict[int, list[int]]:
    """By name or, where either has none, by its node's name and its place there."""
    matches: dict[int, list[int]] = {}
    taken: set[int] = set()
    for key in _TARGET_KEYS:
        free = _grouped((key(target), index) for index, target in enumerate(ours) if index not in taken)
        for index, target in enumerate(theirs):
            if index not in matches and key(target) in free:
                matches[index] = free.pop(key(target))
                taken.update(matches[index])
    places = {
        (t.node_name, t.number): index for index, t in enumerate(ours) if t.node_name and index not in taken
    }
    for index, target in enumerate(theirs):
        own = places.get((target.node_name, target.number))
        if index not in matches and own is not None and not (target.name and ours[own].name):
            matches[index] = [own]
    return matches


def _grouped(pairs: Iterable[tuple[T, int]]) -> dict[T, list[int]]:
    """Without those that have no name."""
    groups = defaultdict(list)
    for key, index in pairs:
        if key:
            groups[key].append(index)
    return dict(groups)


def _called(target: Target) -> str:
    return target.name or f"target {target.number} of {target.node_name or 'an unnamed node'}"


def _listed(names: Iterable[str]) -> str:
    each = list(names)
    more = f" and {len(each) - _MOST_NAMES:,} more" if len(each) > _MOST_NAMES else ""
    return ", ".join(each[:_MOST_NAMES]) + more if each else "no bone"
