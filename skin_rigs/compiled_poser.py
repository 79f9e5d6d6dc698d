"""`hierarchy.pose` as one compiled loop, for many times at once. It too works in float64."""

from typing import Any, NamedTuple, get_args

import numpy as np
from numba import njit
from numpy.typing import NDArray

from skin_kernels.arrays import Doubles, Floats, aligned_zeros
from skin_kernels.compiling import cached
from skin_rigs.rig import Channel, Clip, Interpolation, Skeleton, Track
from skin_rigs.transforms import normalised

Value = tuple[float, float, float, float]  # A translation's or a scale's fourth is not used.
_CHANNELS: tuple[Channel, ...] = get_args(Channel)
_TRANSLATION, _ROTATION, _SCALE = range(3)
_STEP, _LINEAR, _CUBIC = range(3)
_KINDS: dict[Interpolation, int] = {"STEP": _STEP, "LINEAR": _LINEAR, "CUBICSPLINE": _CUBIC}
# Without reference counts, passing an array costs nothing.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False, "nogil": True}
_inlined: Any = njit(forceinline=True, **_OPTIONS)


class _Tracks(NamedTuple):
    """Three for each node, in the order of its channels. One that is constant has one key."""

    kinds: NDArray[np.int64]
    first_keys: NDArray[np.int64]  # One more, which ends the last track.
    times: Doubles  # (K,)
    values: Doubles  # (K, 4)
    # (K, 2, 4): a cubic key's two tangents. A straight rotation has the angle to its next key first.
    shapes: Doubles


class CompiledPoser:
    def __init__(self, skeleton: Skeleton, clip: Clip | None) -> None:
        self._skeleton = skeleton
        given = {(track.node, track.channel): track for track in (clip.tracks if clip else ())}
        rests = dict(
            zip(_CHANNELS, (skeleton.translations, skeleton.rotations, skeleton.scales), strict=True)
        )
        tracks = [
            given.get((node, channel))
            or Track(node, channel, "STEP", np.zeros(1), rests[channel][node, None])
            for node in range(len(skeleton.parents))
            for channel in _CHANNELS
        ]
        times, values, shapes = zip(*map(_keys, tracks), strict=True)
        self._tracks = _Tracks(
            np.array([_KINDS[track.interpolation] for track in tracks], np.int64),
            np.cumsum([0, *map(len, times)], dtype=np.int64),
            *map(np.concatenate, (times, values, shapes)),
        )

    def pose(self, times: Doubles) -> Floats:
        """(len(times), bones, 3, 4). What overflows float32 is infinite."""
        skeleton = self._skeleton
        palettes = aligned_zeros((len(times), skeleton.bones, 3, 4))
        worlds = np.empty((len(skeleton.parents), 3, 4))
        bones = skeleton.parents, skeleton.bone_nodes, np.ascontiguousarray(skeleton.inverse_binds)
        cursors = self._tracks.first_keys.copy()
        _pose(self._tracks, *bones, times, np.argsort(times), cursors, worlds, palettes)
        return palettes


def _keys(track: Track) -> tuple[Doubles, Doubles, Doubles]:
    given = track.values.astype(np.float64)
    count, width = len(given), given.shape[-1]
    values, shapes = np.zeros((count, 4)), np.zeros((count, 2, 4))
    if track.interpolation == "CUBICSPLINE":
        values[:, :width], shapes[..., :width] = given[:, 1], given[:, [0, 2]]
        return track.times.astype(np.float64), values, shapes
    if (given == given[0]).all():
        count = 1
    values[:, :width] = given
    if track.channel == "rotation":
        values = normalised(values)
        cosines = np.sum(values[:-1] * values[1:], axis=1)
        values[1:] *= np.cumprod(np.where(cosines < 0, -1, 1))[:, None]  # So each arc is the shorter one.
        shapes[:-1, 0, 0] = np.arccos(np.minimum(np.abs(cosines), 1))
    return track.times[:count].astype(np.float64), values[:count], shapes[:count]


@cached(njit, **_OPTIONS)
def _pose(
    tracks: _Tracks,
    parents: NDArray[np.int32],
    bone_nodes: NDArray[np.int32],
    inverse_binds: Doubles,
    times: Doubles,
    order: NDArray[np.intp],
    cursors: NDArray[np.int64],
    worlds: Doubles,
    palettes: Floats,
) -> None:
    """The times are taken in rising `order`, so that each track's cursor only moves on."""
    for frame in order:
        now = times[frame]
        for node in range(len(parents)):
            tx, ty, tz, _ = _sample(tracks, node, _TRANSLATION, cursors, now)
            x, y, z, w = _sample(tracks, node, _ROTATION, cursors, now)
            sx, sy, sz, _ = _sample(tracks, node, _SCALE, cursors, now)
            square = x * x + y * y + z * z + w * w
            two = 2 / square if square > 0 else 0.0
            x2, y2, z2 = x * two, y * two, z * two
            local = (
                ((1 - y * y2 - z * z2) * sx, (x * y2 - w * z2) * sy, (x * z2 + w * y2) * sz, tx),
                ((x * y2 + w * z2) * sx, (1 - x * x2 - z * z2) * sy, (y * z2 - w * x2) * sz, ty),
                ((x * z2 - w * y2) * sx, (y * z2 + w * x2) * sy, (1 - x * x2 - y * y2) * sz, tz),
            )
            _store(worlds[node], local if parents[node] < 0 else _product(worlds[parents[node]], local))
        for bone in range(len(bone_nodes)):
            bind = inverse_binds[bone]
            rows = _row(bind, 0), _row(bind, 1), _row(bind, 2)
            _store(palettes[frame, bone], _product(worlds[bone_nodes[bone]], rows))


@_inlined
def _sample(tracks: _Tracks, node: int, channel: int, cursors: NDArray[np.int64], now: float) -> Value:
    """A rotation comes out at any length."""
    track = 3 * node + channel
    key, last = cursors[track], tracks.first_keys[track + 1] - 1
    while key < last and tracks.times[key + 1] <= now:
        key += 1
    cursors[track] = key
    a = _row(tracks.values, key)
    if key == last or tracks.kinds[track] == _STEP or now <= tracks.times[key]:
        return a
    b, interval = _row(tracks.values, key + 1), tracks.times[key + 1] - tracks.times[key]
    t = (now - tracks.times[key]) / interval
    s = 1 - t
    if tracks.kinds[track] == _CUBIC:
        ease, bend = t * t * (3 - 2 * t), t * s * interval
        tangents = _mix(_row(tracks.shapes[key], 1), s, _row(tracks.shapes[key + 1], 0), -t)
        return _mix(_mix(a, 1 - ease, b, ease), 1.0, tangents, bend)
    if channel == _ROTATION:
        angle = tracks.shapes[key, 0, 0]
        return _mix(a, s * _sinc(s * angle), b, t * _sinc(t * angle))
    return _mix(a, s, b, t)


@_inlined
def _sinc(x: float) -> float:
    """sin(x) / x by its series, to 5e-10 up to a quarter turn."""
    u = x * x
    tail = 1 / 362880 + u * (-1 / 39916800 + u * (1 / 6227020800))
    return 1 + u * (-1 / 6 + u * (1 / 120 + u * (-1 / 5040 + u * tail)))


@_inlined
def _mix(a: Value, s: float, b: Value, t: float) -> Value:
    return a[0] * s + b[0] * t, a[1] * s + b[1] * t, a[2] * s + b[2] * t, a[3] * s + b[3] * t


@_inlined
def _row(values: Doubles, row: int) -> Value:
    return values[row, 0], values[row, 1], values[row, 2], values[row, 3]


@_inlined
def _product(outer: Doubles, inner: tuple[Value, Value, Value]) -> tuple[Value, Value, Value]:
    return _times(_row(outer, 0), inner), _times(_row(outer, 1), inner), _times(_row(outer, 2), inner)


@_inlined
def _times(row: Value, matrix: tuple[Value, Value, Value]) -> Value:
    x, y, z, w = _mix(_mix(matrix[0], row[0], matrix[1], row[1]), 1.0, matrix[2], row[2])
    return x, y, z, w + row[3]


@_inlined
def _store(matrix: NDArray[Any], rows: tuple[Value, Value, Value]) -> None:
    matrix[0, 0], matrix[0, 1], matrix[0, 2], matrix[0, 3] = rows[0]
    matrix[1, 0], matrix[1, 1], matrix[1, 2], matrix[1, 3] = rows[1]
    matrix[2, 0], matrix[2, 1], matrix[2, 2], matrix[2, 3] = rows[2]
