"""Animations as clips."""

import re
from dataclasses import replace
from functools import cache
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from skin_rigs.errors import ModelError
from skin_rigs.formats import limits
from skin_rigs.formats.gltf.accessors import Accessors
from skin_rigs.formats.gltf.primitives import Targets
from skin_rigs.formats.gltf.schema import Animation, Document, Sampler, Target, pick
from skin_rigs.formats.model import Model, check_finite, clip_of
from skin_rigs.rig import Channel, Clip, MorphTrack, Track

_KINDS = {"translation": "VEC3", "rotation": "VEC4", "scale": "VEC3"}
_POINTER = re.compile(r"/nodes/(\d{1,9})/(\w+|weights/\d{1,9})")


def add_clips(model: Model, document: Document, accessors: Accessors, targets: Targets) -> None:
    animations = _Animations(model, document, accessors, targets)
    model.clips = [animations.clip(animation) for animation in document.animations]
    if animations.outputs:  # All at once, since a character can have ten thousand tracks.
        check_finite("an animation's keys", np.concatenate(list(animations.outputs.values()), axis=None))


class _Animations:
    def __init__(self, model: Model, document: Document, accessors: Accessors, targets: Targets) -> None:
        self._model, self._document, self._accessors, self._targets = model, document, accessors, targets
        self._skinned_targets = {target for part in model.parts for target in part.morphs}
        self._key_times = cache(self._read_key_times)
        self._morph_tracks = self._morph_keys = 0
        self.outputs: dict[int, NDArray[Any]] = {}

    def clip(self, animation: Animation) -> Clip:
        tracks, morph_tracks = [], []
        for channel in animation.channels:
            node, path = _target(channel.target)
            if node is None:
                continue
            if path not in _KINDS and path.partition("/")[0] != "weights":
                note = f"Left out the tracks of {path[:40]!r}, which is no part of a node's transform."
                self._model.clip_notes.append(note)
                continue
            pick(self._document.nodes, node, "node")
            sampler = pick(animation.samplers, channel.sampler, "animation sampler")
            if path in _KINDS:
                tracks.append(self._track(node, cast(Channel, path), sampler))
            else:
                morph_tracks += self._weights(node, path.partition("/")[2], sampler)
        clip = clip_of(animation.name, tracks, morph_tracks)
        # glTF plays from zero, however late the first key comes.
        return replace(clip, start=min(clip.start, 0.0)) if clip.end > clip.start else clip

    def _track(self, node: int, channel: Channel, sampler: Sampler) -> Track:
        times = self._key_times(sampler.input)
        values = self.outputs[sampler.output] = self._accessors.read(sampler.output, _KINDS[channel])
        return Track(node, channel, sampler.interpolation, times, _by_key(sampler, times, values))

    def _weights(self, node: int, only: str, sampler: Sampler) -> list[MorphTrack]:
        """`only` is the number of the one target that a pointer drives, or no text."""
        if self._model.parts and self._skinned_targets.isdisjoint(self._targets.of(node)):
            self._model.notes.append("The animated morph targets of meshes that were left out do not play.")
            return []
        times = self._key_times(sampler.input)
        values = self.outputs[sampler.output] = self._accessors.read(sampler.output, "SCALAR")
        rows = len(times) * (3 if sampler.interpolation == "CUBICSPLINE" else 1)
        targets = self._targets.of(node, int(only) + 1 if only else len(values) // rows)
        if only:
            targets = targets[int(only) : int(only) + 1]
        if not targets:
            return []
        if len(values) != rows * len(targets):
            raise ModelError(
                f"a track of {len(targets)} morph weights has {len(times)} times and {len(values)} values"
            )
        self._morph_tracks += len(targets)
        self._morph_keys += len(values)
        limits.check("tracks", self._morph_tracks, limits.TRACKS)
        limits.check("bytes of decoded data", 8 * self._morph_keys, limits.DECODED_BYTES)
        weights = _by_key(sampler, times, values.reshape(rows, -1))
        return [
            MorphTrack(target, sampler.interpolation, times, weights[..., number])
            for number, target in enumerate(targets)
        ]

    def _read_key_times(self, index: int) -> NDArray[Any]:
        times = self._accessors.read(index, "SCALAR")[:, 0]
        check_finite(f"the key times of accessor {index}", times)
        if not len(times) or (times[1:] < times[:-1]).any():
            raise ModelError(f"the key times of accessor {index} are missing or out of order")
        return times


def _by_key(sampler: Sampler, times: NDArray[Any], values: NDArray[Any]) -> NDArray[Any]:
    cubic = sampler.interpolation == "CUBICSPLINE"
    if len(values) != len(times) * (3 if cubic else 1):
        raise ModelError(f"a {sampler.interpolation} track has {len(times)} times and {len(values)} values")
    return values.reshape(len(times), 3, -1) if cubic else values


def _target(target: Target) -> tuple[int | None, str]:
    pointer = target.extensions and target.extensions.pointer
    if pointer and (match := _POINTER.fullmatch(pointer.pointer)):
        return int(match[1]), match[2]
    return target.node, target.path.partition("/")[0]
