"""Both pose methods as vector code, with one character in each lane. `posers` lays out their data."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from harness.posing.vector import (
    Row,
    Vector,
    copysign,
    gather_rows,
    load,
    load_index,
    load_scalar,
    minimum,
    scatter_rows,
    splat,
    store,
)
from harness.posing.vector_compiling import entry_point, inlined
from skin_kernels.arrays import Floats, Indices
from skin_kernels.cpu.simd.target import LANES

Matrix: TypeAlias = tuple[Row, Row, Row]
FRAME_FLOATS = 8  # A bone in a baked frame: its offset, a spare, its rotation.
KEY_FLOATS = 12  # A node's key: translation and time; rotation; scale and the angle to the next rotation.


@entry_point
def pose_two_frame(
    frames: Floats, places: Floats, offsets: Indices, shares: Floats, palettes: Floats
) -> None:
    """`places` counts frames from the start. `offsets` and `shares` are scratch, a lane each."""
    count, bones, _ = frames.shape
    for first in range(0, len(places), LANES):
        for lane in range(LANES):
            before = min(int(places[first + lane]), count - 2)
            offsets[lane], shares[lane] = before * bones * FRAME_FLOATS, places[first + lane] - before
        t = load(shares, 0)
        for bone in range(bones):
            a, b = bone * FRAME_FLOATS, (bone + bones) * FRAME_FLOATS
            offset = _mix(gather_rows(frames, offsets, 0, a), 1 - t, gather_rows(frames, offsets, 0, b), t)
            p, q = gather_rows(frames, offsets, 0, a + 4), gather_rows(frames, offsets, 0, b + 4)
            rotation = _mix(p, 1 - t, q, copysign(t, _dot(p, q)))
            one = splat(1)
            _write(palettes, first, bone, _compose(offset, rotation, (one, one, one, one)))


@entry_point
def pose_hierarchy(
    keys: Floats,
    buckets: Indices,
    first_buckets: Indices,
    parents: NDArray[np.int32],
    bone_nodes: NDArray[np.int32],
    inverse_binds: Floats,
    phases: Floats,
    offsets: Indices,
    worlds: Floats,
    palettes: Floats,
) -> None:
    """`phases` run from 0 to 1 over the clip, as the keys' times do. `offsets` and `worlds` are scratch."""
    for first in range(0, len(phases), LANES):
        now = load(phases, first)
        for node in range(len(parents)):
            # A table of even steps in time gives a key at or just before the one wanted.
            table = load_index(first_buckets, node)
            steps = np.float32(load_index(first_buckets, node + 1) - table - 1)
            for lane in range(LANES):
                phase = load_scalar(phases, first + lane)
                key = load_index(buckets, table + int(phase * steps))
                while load_scalar(keys, key + KEY_FLOATS + 3) <= phase:
                    key += KEY_FLOATS
                offsets[lane] = key
            matrix = _sample(keys, offsets, now)
            if parents[node] >= 0:
                matrix = _concatenate(_load_matrix(worlds, parents[node]), matrix)
            for row in range(3):
                for column in range(4):
                    store(worlds, (12 * node + 4 * row + column) * LANES, matrix[row][column])
        for bone in range(len(bone_nodes)):
            at = 12 * bone
            bind = (
                _splat_row(inverse_binds, at),
                _splat_row(inverse_binds, at + 4),
                _splat_row(inverse_binds, at + 8),
            )
            _write(palettes, first, bone, _concatenate(_load_matrix(worlds, bone_nodes[bone]), bind))


@inlined
def _sample(keys: Floats, offsets: Indices, now: Vector) -> Matrix:
    before, after = gather_rows(keys, offsets, 0, 0), gather_rows(keys, offsets, 0, KEY_FLOATS)
    t = minimum((now - before[3]) / (after[3] - before[3]), 1)
    s = 1 - t
    scale = gather_rows(keys, offsets, 0, 8)
    # Slerp's weights are sin(t * angle) / sin(angle). `_compose` normalises, so the divisor can go.
    p, q, angle = gather_rows(keys, offsets, 0, 4), gather_rows(keys, offsets, 0, KEY_FLOATS + 4), scale[3]
    rotation = _mix(p, s * _sinc(s * angle), q, t * _sinc(t * angle))
    return _compose(
        _mix(before, s, after, t), rotation, _mix(scale, s, gather_rows(keys, offsets, 0, KEY_FLOATS + 8), t)
    )


@inlined
def _sinc(x: Vector) -> Vector:
    """sin(x) / x by its series, to float32's precision up to a quarter turn."""
    u = x * x
    return 1 + u * (-1 / 6 + u * (1 / 120 + u * (-1 / 5040 + u * (1 / 362880 - u * (1 / 39916800)))))


@inlined
def _mix(a: Row, s: Vector, b: Row, t: Vector) -> Row:
    return a[0] * s + b[0] * t, a[1] * s + b[1] * t, a[2] * s + b[2] * t, a[3] * s + b[3] * t


@inlined
def _dot(a: Row, b: Row) -> Vector:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3]


@inlined
def _compose(translation: Row, rotation: Row, scale: Row) -> Matrix:
    """T * R * S, from a quaternion of any length."""
    x, y, z, w = rotation
    sx, sy, sz, _ = scale
    two = 2 / _dot(rotation, rotation)
    x2, y2, z2 = x * two, y * two, z * two
    return (
        ((1 - y * y2 - z * z2) * sx, (x * y2 - w * z2) * sy, (x * z2 + w * y2) * sz, translation[0]),
        ((x * y2 + w * z2) * sx, (1 - x * x2 - z * z2) * sy, (y * z2 - w * x2) * sz, translation[1]),
        ((x * z2 - w * y2) * sx, (y * z2 + w * x2) * sy, (1 - x * x2 - y * y2) * sz, translation[2]),
    )


@inlined
def _concatenate(outer: Matrix, inner: Matrix) -> Matrix:
    return _times(outer[0], inner), _times(outer[1], inner), _times(outer[2], inner)


@inlined
def _times(row: Row, matrix: Matrix) -> Row:
    (x, y, z, w), (a, b, c) = row, matrix
    return (
        x * a[0] + y * b[0] + z * c[0],
        x * a[1] + y * b[1] + z * c[1],
        x * a[2] + y * b[2] + z * c[2],
        w + x * a[3] + y * b[3] + z * c[3],
    )


@inlined
def _load_matrix(worlds: Floats, node: int) -> Matrix:
    return _load_row(worlds, 12 * node), _load_row(worlds, 12 * node + 4), _load_row(worlds, 12 * node + 8)


@inlined
def _load_row(worlds: Floats, element: int) -> Row:
    at = element * LANES
    return (
        load(worlds, at),
        load(worlds, at + LANES),
        load(worlds, at + 2 * LANES),
        load(worlds, at + 3 * LANES),
    )


@inlined
def _splat_row(values: Floats, at: int) -> Row:
    x, y = splat(load_scalar(values, at)), splat(load_scalar(values, at + 1))
    return x, y, splat(load_scalar(values, at + 2)), splat(load_scalar(values, at + 3))


@inlined
def _write(palettes: Floats, first: int, bone: int, matrix: Matrix) -> None:
    stride = 12 * palettes.shape[1]
    at = first * stride + 12 * bone
    scatter_rows(palettes, at, stride, *matrix[0])
    scatter_rows(palettes, at + 4, stride, *matrix[1])
    scatter_rows(palettes, at + 8, stride, *matrix[2])
