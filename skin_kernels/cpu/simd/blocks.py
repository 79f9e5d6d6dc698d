"""Skinning a run of blocks: morph, blend, transform, and store in the outputs' formats."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from skin_kernels.cpu.jit.flow import either, loop, when
from skin_kernels.cpu.jit.memory import Array
from skin_kernels.cpu.jit.values import Value, maximum, sqrt
from skin_kernels.cpu.simd.bind_pose import DIRECTION_BITS, POSITIONS, TANGENTS, BindPose
from skin_kernels.cpu.simd.blends import Blender
from skin_kernels.cpu.simd.layout import Layout, Scratch, Variant
from skin_kernels.cpu.simd.rows import Rows, dot, gather_vertices, interleaved, store_rows
from skin_kernels.cpu.simd.target import LANES
from skin_kernels.features import Feature
from skin_kernels.packed import DIRECTION_STEPS

_SMALLEST_SQUARE = float(np.finfo(np.float32).tiny)
# Adding this rounds a small float to a whole number, which then lies in the sum's lowest bits.
_ROUNDER = 1.5 * 2**23
_PREFETCH_VERTICES = 64  # How far ahead.
_PREFETCHED_WEIGHTS = 5  # Rows, as many as a typical block has.


@dataclass(frozen=True)
class Destination:
    """Where the first block of a run goes."""

    outputs: Sequence[Array]
    bypasses_cache: Value | None = None

    def store(self, output: int, block: Value, vectors: Rows) -> None:
        array = self.outputs[output] + block * (len(vectors) * LANES)
        if self.bypasses_cache is None:
            store_rows(array, vectors)
            return
        with either(self.bypasses_cache) as (bypassing, cached):
            with bypassing:
                for number, vector in enumerate(vectors):
                    array.stream(number * LANES, vector)
            with cached:
                store_rows(array, vectors)


@dataclass(frozen=True)
class BlockSkinner:
    """For one instance."""

    variant: Variant
    layout: Layout
    scratch: Scratch
    palette: Array
    morph_weights: Array
    prefetches: Value

    def skin(self, first: Value, end: Value, destination: Destination) -> None:
        blender = Blender(self.variant, self.layout, self.palette)
        for block in loop(first, end):
            bind = BindPose(self.variant, self.layout, block)
            with when(self.prefetches):
                for array, rows in (
                    (bind.stored, sum(self.variant.widths)),
                    (blender.weights_of(block), _PREFETCHED_WEIGHTS),
                ):
                    (array + rows * _PREFETCH_VERTICES).prefetch(rows * LANES)
            if self.variant.has(Feature.MORPHS):
                bind.morph(self.morph_weights, self.scratch)
            entries = blender.matrices(block)
            lines = [entries[start : start + 4] for start in (0, 4, 8)]
            for output in range(len(self.variant.widths)):
                destination.store(output, block - first, interleaved(self._transformed(lines, bind, output)))

    def restore_order(
        self, window: Sequence[Array], first: Value, end: Value, destination: Destination
    ) -> None:
        """Copy blocks that were skinned in sorted order to the outputs."""
        for block in loop(first, end):
            own = Array(self.layout.places, np.uint16) + block * LANES
            places = [own[vertex] for vertex in range(LANES)]
            gathered = [
                gather_vertices(array, places, width)
                for array, width in zip(window, self.variant.widths, strict=True)
            ]
            for output, vectors in enumerate(gathered):
                destination.store(output, block - first, vectors)

    def _transformed(self, lines: Sequence[Rows], bind: BindPose, output: int) -> Rows:
        xyz = bind.xyz(output)
        if output == POSITIONS:
            return [dot(line[:3], xyz, line[3]) for line in lines]
        moved = [dot(line[:3], xyz) for line in lines]
        if self.variant.has(Feature.PACKED):
            words = _packed(_with_length(moved, DIRECTION_STEPS))
            return [
                words | (bind.last_row().bits() & -(1 << 3 * DIRECTION_BITS)) if output == TANGENTS else words
            ]
        if self.variant.has(Feature.UNIT_NORMALS):
            moved = _with_length(moved, 1)
        return [*moved, bind.last_row()] if output == TANGENTS else moved


def _with_length(xyz: Rows, length: int) -> list[Value]:
    """A vector of no length stays zero."""
    factor = length / sqrt(maximum(dot(xyz, xyz), _SMALLEST_SQUARE))
    return [factor * row for row in xyz]


def _packed(xyz: Rows) -> Value:
    x, y, z = ((row + _ROUNDER).bits() & (2**DIRECTION_BITS - 1) for row in xyz)
    return x | y << DIRECTION_BITS | z << 2 * DIRECTION_BITS
