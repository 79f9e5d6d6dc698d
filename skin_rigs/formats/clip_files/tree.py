"""One file's nodes as 4x4 matrices, which act on column vectors."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from skin_kernels.data.arrays import Doubles
from skin_rigs.formats.baking import COLUMNS, matrices_of, rows_of
from skin_rigs.formats.model import Model
from skin_rigs.formats.skeleton import local_matrices, parents_first, with_ancestors, world_matrices
from skin_rigs.hierarchy import sample_track
from skin_rigs.rig import Channel, Clip, Track
from skin_rigs.transforms import nearest_rotation, normalised

WORLD = -1  # The parent of every root.
Keys = dict[Channel, Track]  # One node's, in one clip.
_STILL = 1e-6  # Of a track's largest value.
_FRAMES = 33
_QUARTER_TURNS = Rotation.create_group("O").as_matrix()
_SAME_TURN = np.cos(np.radians(1))  # Between two quaternions, so 2 degrees of rotation.


class Tree:
    """The nodes of a model in which all inherit plainly. Arrays end with a row for WORLD."""

    def __init__(self, model: Model) -> None:
        self.model, self.order = model, parents_first(model.nodes)
        self.parents = [node.parent for node in model.nodes]
        self.local, self.world = (
            square(np.concatenate([matrices(model.nodes), np.eye(3, 4)[None]]))
            for matrices in (local_matrices, world_matrices)
        )
        self.rest = rows_of(self.local)
        for index, node in enumerate(model.nodes):
            if node.matrix is None:
                self.rest[index] = [*node.translation, *node.rotation, *node.scale]
        self.rest[:, COLUMNS["rotation"]] = normalised(self.rest[:, COLUMNS["rotation"]])
        self.holders = {node.parent: index for index, node in enumerate(model.nodes) if node.holds_scale}
        self._depths = {WORLD: 0}
        for index in self.order:
            self._depths[index] = self._depths[self.parents[index]] + 1

    def name(self, node: int) -> str:
        found = self.model.nodes[node]
        return self.name(found.parent) if found.holds_scale else found.name or f"unnamed node {node}"

    def scaled(self, node: int) -> int:
        """The node that has this one's whole transform, its scale included."""
        return self.holders.get(node, node)

    def path(self, start: int, end: int) -> tuple[list[int], list[int]]:
        """The nodes that are left on the way up from `start`, and those entered on the way down to `end`."""
        up, down = [], []
        while start != end:
            if self._depths[start] > self._depths[end]:
                up.append(start)
                start = self.parents[start]
            else:
                down.append(end)
                end = self.parents[end]
        return up, down[::-1]

    def between(self, start: int, end: int) -> Doubles:
        """The rest transform of `end` in the axes of `start`."""
        return self.along(*self.path(start, end), {}, np.zeros(1))[0]

    def along(self, up: list[int], down: list[int], keys: dict[int, Keys], times: Doubles) -> Doubles:
        """(times, 4, 4): the product of the transforms on a path."""
        product = np.tile(np.eye(4), (len(times), 1, 1))
        for node in up:
            product = product @ inverse(self._at(node, keys, times))
        for node in down:
            product = product @ self._at(node, keys, times)
        return product

    def _at(self, node: int, keys: dict[int, Keys], times: Doubles) -> Doubles:
        if node not in keys:
            return self.local[node]
        rows = np.tile(self.rest[node], (len(times), 1))
        for channel, track in keys[node].items():
            rows[:, COLUMNS[channel]] = sample_track(track, times)
        return square(matrices_of(rows))

    def throughout(self, up: list[int], down: list[int]) -> Doubles:
        """`along`, at evenly spaced times in every clip, from its start to its end."""
        return np.concatenate([self.along(up, down, keys, times) for keys, times in self._frames])

    @cached_property
    def _frames(self) -> list[tuple[dict[int, Keys], Doubles]]:
        return [(keys_of(clip), np.linspace(clip.start, clip.end, _FRAMES)) for clip in self.model.clips]

    @cached_property
    def holds_a_frame(self) -> bool:
        """Whether the nodes hold a moment of a clip, as some exporters leave them, and so perhaps no rest pose."""
        # Beside clips that move, one that stands still is often the rest pose itself.
        moving = [clip for clip in self.model.clips if any(map(varies, clip.tracks))]
        for clip in moving or self.model.clips:
            if not (tracks := [track for track in clip.tracks if track.channel == "rotation"]):
                continue
            times = max((track.times for track in tracks), key=len).astype(np.float64)
            for track in tracks:
                cosines = np.abs(sample_track(track, times) @ self.rest[track.node, COLUMNS["rotation"]])
                if not len(times := times[cosines > _SAME_TURN]):
                    break
            else:
                return True
        return not any(track.channel == "rotation" for clip in self.model.clips for track in clip.tracks)

    @cached_property
    def weighted(self) -> set[int]:
        """The nodes to which a skin gives some weight."""
        found: set[int] = set()
        for part in self.model.parts:
            if not part.is_rigid:
                used = np.isin(np.arange(len(part.bones)), part.joints[part.weights > 0])
                found.update(part.bones[joint].node for joint in np.flatnonzero(used))
        return found

    @cached_property
    def carriers(self) -> set[int]:
        """The nodes that move a vertex."""
        anchors = {p.anchor.node for p in self.model.parts if p.is_rigid or not p.weights.any(axis=1).all()}
        return with_ancestors(self.model.nodes, self.weighted | anchors)

    @cached_property
    def binds(self) -> dict[int, Doubles]:
        """Where in the world each bone was when the mesh was bound to it."""
        found: dict[int, Doubles] = {}
        for bones, anchor in {p.bones: p.anchor for p in self.model.parts if not p.is_rigid}.items():
            mesh = self.world[anchor.node] @ square(anchor.inverse_bind)
            # The anchor may be posed, and a mesh is bound along the world's axes.
            turn = nearest_rotation(np.nan_to_num(mesh[:3, :3]))
            mesh = square(max(_QUARTER_TURNS, key=lambda other: np.vdot(other, turn)) @ turn.T) @ mesh
            matrices = mesh @ inverse(square(np.array([bone.inverse_bind for bone in bones])))
            found = dict(zip((bone.node for bone in bones), matrices, strict=True)) | found
        return found

    @cached_property
    def bind_pose(self) -> Doubles:
        """`world`, but with every bone where it was bound."""
        pose = self.world.copy()
        for node in self.order:
            pose[node] = (
                self.binds[node] if node in self.binds else pose[self.parents[node]] @ self.local[node]
            )
        return pose


def keys_of(clip: Clip) -> dict[int, Keys]:
    keys: dict[int, Keys] = {}
    for track in clip.tracks:
        keys.setdefault(track.node, {})[track.channel] = track
    return keys


def key_values(track: Track) -> NDArray[np.floating]:
    return track.values[:, 1] if track.interpolation == "CUBICSPLINE" else track.values


def varies(track: Track, least: float = _STILL) -> bool:
    still = track.values[0] * [[0], [1], [0]] if track.interpolation == "CUBICSPLINE" else track.values[0]
    return bool(np.abs(track.values - still).max() > least * np.abs(still).max())


def square(matrices: Doubles) -> Doubles:
    """4x4 matrices from 3x4 ones, or from 3x3 ones with no translation."""
    result = np.tile(np.eye(4), (*matrices.shape[:-2], 1, 1))
    result[..., :3, : matrices.shape[-1]] = matrices
    return result


def inverse(matrices: Doubles) -> Doubles:
    try:
        return np.linalg.inv(matrices).astype(np.float64, copy=False)
    except np.linalg.LinAlgError:  # A scale of zero hides a bone, and all beneath it.
        return np.linalg.pinv(np.nan_to_num(matrices))


def size_of(matrices: Doubles) -> Doubles:
    """The geometric mean of each matrix's scales."""
    return np.abs(np.cbrt(np.linalg.det(matrices[..., :3, :3])))


def axes_of(matrices: Doubles) -> Doubles:
    """(..., 3, 3): the nearest rotation, or the nearest reflection to a matrix that mirrors."""
    after, _, before = np.linalg.svd(np.nan_to_num(matrices[..., :3, :3]))
    return after @ before


def degrees_between(a: Doubles, b: Doubles) -> Doubles:
    return np.degrees(np.arccos(np.sum(normalised(a) * normalised(b), axis=-1).clip(-1, 1)))


def degrees_of(turns: Doubles) -> Doubles:
    return np.degrees(np.arccos(np.clip((np.trace(turns, axis1=-2, axis2=-1) - 1) / 2, -1, 1)))


def yaw(radians: float) -> Doubles:
    """(3, 3): a turn about the up axis."""
    return Rotation.from_rotvec([0, radians, 0]).as_matrix()
