"""COLLADA's animations as clips."""

import math
import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from xml.etree.ElementTree import Element

import numpy as np

from skin_kernels.arrays import Doubles
from skin_rigs.errors import ModelError
from skin_rigs.formats.baking import COLUMNS, Baker, Curve, track_of
from skin_rigs.formats.collada.document import Document, numbers
from skin_rigs.formats.collada.samplers import read_sampler
from skin_rigs.formats.collada.stacks import WIDTHS, Channel, as_rows, is_sheared, local_matrices
from skin_rigs.formats.model import Model, clip_of
from skin_rigs.rig import Clip

_TARGET = re.compile(
    r"(?P<path>.*?)(?:\.(?P<member>X|Y|Z|ANGLE)|\((?P<i>\d{1,2})\)(?:\((?P<j>\d)\))?)?", re.S
)
_ROUNDING = 1e-4
_MEMBERS = ("X", "Y", "Z", "ANGLE")


@dataclass(frozen=True, eq=False)
class _Range:
    name: str
    channels: list[Channel]
    start: float
    end: float
    zero: float  # The file's time at the clip's time 0.


def add_clips(model: Model, document: Document) -> None:
    """The model's nodes still have Assimp's names, which are their ids."""
    _Animations(model, document).add()


class _Animations:
    def __init__(self, model: Model, document: Document) -> None:
        self._model, self._document, self._notes = model, document, model.clip_notes
        self._channel = cache(self._read_channel)
        self._by_sid = {node.get("sid"): node for node in document.root.iter("node")}
        self._places = defaultdict(list)  # A node of a library may be placed many times.
        for index, node in enumerate(model.nodes):
            self._places[node.name].append(index)

    def add(self) -> None:
        stated = self._document.root.iterfind("library_animation_clips/animation_clip")
        ranges = [own for clip in stated if (own := self._stated_range(clip))] or self._implied_ranges()
        baker = Baker(sum(len({c.node for c in own.channels}) * (own.end - own.start) for own in ranges))
        self._model.clips = [self._clip(own, baker) for own in ranges]

    def _stated_range(self, clip: Element) -> _Range | None:
        urls = [instance.get("url", "") for instance in clip.iterfind("instance_animation")]
        channels = [own for url in urls for own in self._channels(self._document.referred("animation", url))]
        if not channels:
            return None
        name = clip.get("name") or clip.get("id") or ""
        start = float([*numbers(clip.get("start")), 0.0][0])
        end = max(start, float([*numbers(clip.get("end")), _span(channels)[1]][0]))
        first, last = _span(channels)
        if first == 0 and start > 0 and math.isclose(last, end - start, rel_tol=_ROUNDING):
            return _Range(name, channels, 0.0, last, 0.0)  # Godot's exporter has moved the keys to 0 already.
        if start:
            self._notes.append(
                f"The animation clip {name!r} has the range {start:.4g} to {end:.4g} s in the file. "
                "Its own times count from that start."
            )
        return _Range(name, channels, start, end, start)

    def _implied_ranges(self) -> list[_Range]:
        """With no clips, all animations play at once, unless two drive the same value."""
        groups: list[tuple[list[Element], dict[tuple[Element, int], Channel]]] = []
        for animation in self._document.root.iterfind("library_animations/animation"):
            for own in self._without_clashes(animation):
                driven = {(channel.transform, channel.first): channel for channel in self._channels(own)}
                group = next((group for group in groups if group[1].keys().isdisjoint(driven)), None)
                if driven and group:
                    group[0].append(own)
                    group[1].update(driven)
                elif driven:
                    groups.append(([own], driven))
        ranges = []
        for number, (animations, driven) in enumerate(groups):
            name = (
                animations[0].get("name") or "animation" if len(animations) == 1 else f"combinedAnim_{number}"
            )
            channels = list(driven.values())
            ranges.append(_Range(name, channels, *_span(channels), zero=0.0))
        return ranges

    def _without_clashes(self, animation: Element) -> list[Element]:
        """The animation, or those within it where it only holds several takes."""
        driven = [(channel.transform, channel.first) for channel in self._channels(animation)]
        if len(set(driven)) == len(driven) or animation.find("channel") is not None:
            return [animation]
        return [own for child in animation.iterfind("animation") for own in self._without_clashes(child)]

    def _channels(self, animation: Element) -> list[Channel]:
        return [own for element in animation.iter("channel") if (own := self._channel(element))]

    def _read_channel(self, element: Element) -> Channel | None:
        target = element.get("target", "")
        parts = _TARGET.fullmatch(target)
        assert parts
        found = self._transform(parts["path"])
        if found is None:
            self._notes.append("Left out the tracks of things that are no part of a node's transform.")
            return None
        sampler = read_sampler(self._document, self._document.referred("sampler", element.get("source", "")))
        if sampler is None:
            return None
        first = _MEMBERS.index(parts["member"]) if parts["member"] else int(parts["i"] or 0)
        if parts["j"]:
            # Exporters write (column)(row), so that (3)(0) is the x translation.
            first += 4 * int(parts["j"])
        if first + sampler.values.shape[1] > WIDTHS[found[1].tag]:
            raise ModelError(f"the track of {target[:80]!r} has more values than its target")
        for kind in sorted(sampler.straightened_kinds):
            reason = ", since they have no tangents" if kind in ("BEZIER", "HERMITE") else ""
            self._notes.append(f"{kind} keys play as linear{reason}.")
        return Channel(*found, first, sampler)

    def _transform(self, path: str) -> tuple[Element, Element] | None:
        """The node and its transform, from the node's id and then sids."""
        first, *sids = path.split("/")
        node = self._document.find("node", first)
        node = self._by_sid.get(first) if node is None else node
        if node is None or not sids:
            return None
        for sid in sids:
            scope = node.iter("node")
            pairs = ((owner, child) for owner in scope for child in owner if child.get("sid") == sid)
            if (pair := next(pairs, None)) is None:
                return None
            node = pair[1]
        return pair if pair and node.tag in WIDTHS else None

    def _clip(self, span: _Range, baker: Baker) -> Clip:
        by_node = defaultdict(list)
        for channel in span.channels:
            by_node[channel.node].append(channel)
        tracks = []
        for node, channels in by_node.items():
            times, rows = baker.baked(self._curve(node, channels, span))
            for index in self._places[node.get("id") or node.get("sid") or ""]:
                tracks += [
                    track_of(index, name, times - span.zero, rows[:, own]) for name, own in COLUMNS.items()
                ]
        return clip_of(span.name, tracks)

    def _curve(self, node: Element, channels: list[Channel], span: _Range) -> Curve:
        def evaluate(times: Doubles) -> Doubles:
            return as_rows(local_matrices(node, channels, times))

        keys = np.concatenate([[span.start, span.end], *(channel.sampler.times for channel in channels)])
        keys = np.unique(keys.clip(span.start, span.end))
        if is_sheared(local_matrices(node, channels, keys)) or node.find("skew") is not None:
            self._notes.append("Left out the shear of animated nodes.")
        jumps = np.concatenate([channel.sampler.jumps for channel in channels])
        return Curve(evaluate, keys, jumps, is_transform=True)


def _span(channels: list[Channel]) -> tuple[float, float]:
    return min(c.sampler.times[0] for c in channels), max(c.sampler.times[-1] for c in channels)
