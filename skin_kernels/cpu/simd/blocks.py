"""Skinning a run of blocks: morph, blend, transform, and store in the outputs' formats."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from skin_kernels.cpu.jit.flow import either, loop, when
from skin_kernels.cpu.jit.memory import Array
from skin_kernels.cpu.jit.values import Value
from skin_kernels.cpu.simd.bind_pose import NORMALS, POSITIONS, TANGENTS, BindPose
from skin_kernels.cpu.simd.blends import Blender
from skin_kernels.cpu.simd.layout import BlockedMesh, Scratch, Variant
from skin_kernels.cpu.simd.morphs import Morpher
from skin_kernels.cpu.simd.normaliser import Normaliser
from skin_kernels.cpu.simd.rows import Rows, dot, gather_vertices, interleaved, store_rows
from skin_kernels.cpu.simd.target import LANES
from skin_kernels.features import Feature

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
    layout: BlockedMesh
    scratch: Scratch
    palette: Array
    morph_weights: Array
    prefetches: Value

    def skin(self, first: Value, end: Value, destination: Destination) -> None:
        if not self.variant.has(Feature.MORPHS):
            self._skin(first, end, destination)
            return
        # An instance with no target in play gets a loop of its own, which asks nothing of each block.
        morpher = Morpher(self.variant.masks, self.layout.morphs, self.morph_weights, self.scratch)
        with either(morpher.has_targets_in_play()) as (morphing, resting):
            with morphing:
                self._skin(first, end, destination, morpher)
            with resting:
                self._skin(first, end, destination)

    def _skin(
        self, first: Value, end: Value, destination: Destination, morpher: Morpher | None = None
    ) -> None:
        blender = Blender(self.variant, self.layout, self.palette)
        normaliser = Normaliser(
            self.variant, self.layout, Array(self.scratch.waiting), first, destination.store
        )
        for block in loop(first, end):
            bind = BindPose(self.variant, self.layout, block)
            with when(self.prefetches):
                _prefetch(bind.stored, sum(self.variant.widths))
                _prefetch(blender.weights_of(block), _PREFETCHED_WEIGHTS)
            if morpher:
                morpher.morph(block, bind)
            entries = blender.matrices(block)
            lines = [entries[start : start + 4] for start in (0, 4, 8)]
            xyz = bind.xyz(POSITIONS)
            positions = [dot(line[:3], xyz, line[3]) for line in lines]
            destination.store(POSITIONS, block - first, interleaved(positions))
            for output in range(NORMALS, len(self.variant.widths)):
                xyz = bind.xyz(output)
                moved = [dot(line[:3], xyz) for line in lines]
                if self.variant.has(Feature.UNIT_NORMALS):
                    normaliser.take(output, block, moved)
                else:
                    rows = [*moved, bind.last_row()] if output == TANGENTS else moved
                    destination.store(output, block - first, interleaved(rows))
        if self.variant.has(Feature.UNIT_NORMALS):
            normaliser.finish(end)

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


def _prefetch(array: Array, rows: int) -> None:
    (array + rows * _PREFETCH_VERTICES).prefetch(rows * LANES)
