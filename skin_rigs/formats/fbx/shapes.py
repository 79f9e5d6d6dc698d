"""Blend shapes as morph targets. A channel with in-betweens has one target for each of its shapes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skin_kernels.arrays import Doubles
from skin_rigs.errors import ModelError
from skin_rigs.formats import limits
from skin_rigs.formats.fbx.binding import array
from skin_rigs.formats.model import Deltas, Model, Target


@dataclass(frozen=True, eq=False)
class BlendChannel:
    element: Any
    targets: range  # In the model.
    full_weights: Doubles  # The channel's weight at which each target shows whole.

    def target_weights(self, weights: Doubles) -> Doubles:
        """(K, targets) for K of the channel's weights. Past its last shape, the last blend goes on."""
        stops, shapes = np.unique(np.append(self.full_weights, 0), return_index=True)
        shares = np.zeros((len(weights), len(self.targets) + 1))  # The last column is the mesh itself.
        if len(stops) > 1:
            before = np.clip(np.searchsorted(stops, weights) - 1, 0, len(stops) - 2)
            t = (weights - stops[before]) / np.diff(stops)[before]
            rows = np.arange(len(weights))
            shares[rows, shapes[before]] = 1 - t
            shares[rows, shapes[before + 1]] = t
        return shares[:, :-1]


class Shapes:
    def __init__(self, model: Model) -> None:
        self._targets = model.targets
        self.channels: dict[int, BlendChannel] = {}  # By element id.

    def deltas_of(self, node: Any) -> dict[int, Deltas]:
        """By target, over the control points of the node's mesh."""
        deltas: dict[int, Deltas] = {}
        for deformer in node.mesh.blend_deformers:
            for element in deformer.channels:
                channel = self._channel(element, node.name, len(deltas), deformer.name)
                for target, key in zip(channel.targets, element.keyframes, strict=False):
                    deltas[target] = _deltas(key.shape, node.mesh.num_vertices)
        return deltas

    def add_the_rest(self, scene: Any) -> None:
        """Channels of no skinned mesh may still drive another file's."""
        for deformer in scene.blend_deformers:
            for element in deformer.channels:
                self._channel(element, "", 0, deformer.name)
        for element in scene.blend_channels:
            self._channel(element, "", 0, "")

    def _channel(self, element: Any, node_name: str, number: int, deformer: str) -> BlendChannel:
        if element.element_id not in self.channels:
            full_weights = np.array([key.target_weight for key in element.keyframes] or [1.0])
            first = len(self._targets)
            limits.check("morph targets", first + len(full_weights), limits.MORPH_TARGETS)
            channel = BlendChannel(element, range(first, first + len(full_weights)), full_weights)
            name = element.name
            for offset, default in enumerate(channel.target_weights(np.array([element.weight]))[0]):
                is_last = offset == len(full_weights) - 1
                own_name = name if is_last else f"{name} at {full_weights[offset]:.0%}"
                self._targets.append(Target(node_name, number + offset, own_name, float(default), deformer))
            self.channels[element.element_id] = channel
        return self.channels[element.element_id]


def _deltas(shape: Any, points: int) -> Deltas:
    listed = array(shape.offset_vertices, np.intp)
    if listed.max(initial=0) >= points:
        raise ModelError(f"the blend shape {shape.name!r} moves vertex {listed.max()} of {points}")
    shares = array(shape.offset_weights, np.float64, 1) if len(shape.offset_weights) == len(listed) else 1.0
    vertices, rows = np.unique(listed, return_inverse=True)

    def summed(offsets: Any) -> NDArray[Any]:
        sums = np.zeros((len(vertices), 3), np.float32)
        if len(offsets) == len(listed):
            np.add.at(sums, rows, shares * array(offsets, np.float64, 3))
        return sums

    positions, normals = summed(shape.position_offsets), summed(shape.normal_offsets)
    moved = positions.any(axis=1) | normals.any(axis=1)
    return Deltas(vertices[moved], positions[moved], normals[moved] if normals.any() else None)
