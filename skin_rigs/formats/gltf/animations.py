"""Animations as clips."""

import re
from dataclasses import replace
from functools import cache
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from skin_rigs.errors import ModelError
from skin_rigs.formats.gltf.accessors import Accessors
from skin_rigs.formats.gltf.schema import Document, Target, pick
from skin_rigs.formats.model import Model, check_finite, clip_of
from skin_rigs.rig import Channel, Track

_KINDS = {"translation": "VEC3", "rotation": "VEC4", "scale": "VEC3"}


def add_clips(model: Model, document: Document, accessors: Accessors) -> None:
    @cache
    def key_times(index: int) -> NDArray[Any]:
        times = accessors.read(index, "SCALAR")[:, 0]
        check_finite(f"the key times of accessor {index}", times)
        if not len(times) or (times[1:] < times[:-1]).any():
            raise ModelError(f"the key times of accessor {index} are missing or out of order")
        return times

    outputs = {}
    for animation in document.animations:
        tracks = []
        for channel in animation.channels:
            node, path = _target(channel.target)
            if path == "weights":
                model.notes.append("Left out animated morph targets; their default weights are applied.")
            elif node is not None and path not in _KINDS:
                model.notes.append(
                    f"Left out the tracks of {path[:40]!r}, which is no part of a node's transform."
                )
            if node is None or path not in _KINDS:
                continue
            pick(document.nodes, node, "node")
            sampler = pick(animation.samplers, channel.sampler, "animation sampler")
            times = key_times(sampler.input)
            values = outputs[sampler.output] = accessors.read(sampler.output, _KINDS[path])
            cubic = sampler.interpolation == "CUBICSPLINE"
            if len(values) != len(times) * (3 if cubic else 1):
                raise ModelError(
                    f"a {sampler.interpolation} track has {len(times)} times and {len(values)} values"
                )
            values = values.reshape(len(times), 3, -1) if cubic else values
            tracks.append(Track(node, cast(Channel, path), sampler.interpolation, times, values))
        clip = clip_of(animation.name, tracks)
        # glTF plays from zero, however late the first key comes.
        model.clips.append(replace(clip, start=min(clip.start, 0.0)) if clip.end > clip.start else clip)
    if outputs:  # All at once, since a character can have ten thousand tracks.
        check_finite("an animation's keys", np.concatenate(list(outputs.values()), axis=None))


def _target(target: Target) -> tuple[int | None, str]:
    pointer = target.extensions and target.extensions.pointer
    if pointer and (match := re.fullmatch(r"/nodes/(\d{1,9})/(\w+)", pointer.pointer)):
        return int(match[1]), match[2]
    return target.node, target.path
