"""A block's bind pose, with its morphs.

A block holds whole rows of deltas for each target that moves it, and a bit for each such target. So a target
that is not in play, or that moves other blocks, costs it nothing.
"""

from functools import reduce
from operator import or_

import numpy as np

from skin_kernels.cpu.jit.flow import Sums, Variable, choose, loop, set_bits, when
from skin_kernels.cpu.jit.memory import Array
from skin_kernels.cpu.jit.values import Value, count_ones, minimum, where
from skin_kernels.cpu.simd.layout import MASK_BITS, MORPH_ROWS, Layout, Scratch, Variant
from skin_kernels.cpu.simd.rows import Rows, load_rows, store_rows
from skin_kernels.cpu.simd.target import LANES
from skin_kernels.features import Feature

POSITIONS, NORMALS, TANGENTS = range(3)
DIRECTION_BITS = 10
_WORD_BITS = 32


def find_targets_in_play(weights: Array, targets: Value, masks: int, scratch: Scratch) -> None:
    for mask in loop(0, masks):
        bits, first = Variable(0), mask * MASK_BITS
        for bit in loop(0, minimum(targets - first, MASK_BITS)):
            bits.set(bits.get() | where(weights[first + bit].differs(0), 1 << bit, 0))
        Array(scratch.in_play, np.uint64)[mask] = bits.get()


class BindPose:
    """Rows are loaded only when they are asked for, since the blend needs most registers."""

    def __init__(self, variant: Variant, layout: Layout, block: Value) -> None:
        self._variant, self._layout, self._block = variant, layout, block
        self._morphed: tuple[Value, Array] | None = None
        self.stored = Array(layout.binds) + block * (sum(variant.widths) * LANES)

    def morph(self, weights: Array, scratch: Scratch) -> None:
        count, layout = self._variant.masks, self._layout
        masks = Array(layout.morph_masks, np.uint64) + self._block * count
        starts = Array(layout.morph_starts, np.uint32) + self._block * count
        in_play, morphed = Array(scratch.in_play, np.uint64), Array(scratch.morphed)
        is_moved = reduce(or_, (masks[mask] & in_play[mask] for mask in range(count))).differs(0)
        with when(is_moved):
            sums = Sums([*self.xyz(POSITIONS), *self.xyz(NORMALS)])
            for mask in loop(0, count):
                present, start = masks[mask], starts[mask]
                for bit in set_bits(present & in_play[mask]):
                    entry = start + count_ones(present & ((1 << bit) - 1))
                    deltas = load_rows(Array(layout.deltas) + entry * (MORPH_ROWS * LANES), MORPH_ROWS)
                    weight = weights[mask * MASK_BITS + bit]
                    sums.add([weight * delta for delta in deltas])
            store_rows(morphed, sums.get())
        self._morphed = is_moved, morphed

    def xyz(self, output: int) -> Rows:
        """A packed direction comes as its whole numbers."""
        if self._morphed is None or output == TANGENTS:
            return self._stored_xyz(output)
        is_moved, morphed = self._morphed
        return choose(
            is_moved, lambda: load_rows(morphed + 3 * output * LANES, 3), lambda: self._stored_xyz(output)
        )

    def last_row(self) -> Value:
        """The tangents' w, or their packed words."""
        return self.stored.vector((sum(self._variant.widths) - 1) * LANES, LANES)

    def _stored_xyz(self, output: int) -> Rows:
        rows = self.stored + sum(self._variant.widths[:output]) * LANES
        if output == POSITIONS or not self._variant.has(Feature.PACKED):
            return load_rows(rows, 3)
        words = rows.vector(0, LANES).bits()
        at_the_top = [words << (_WORD_BITS - DIRECTION_BITS * (axis + 1)) for axis in range(3)]
        return [(field >> (_WORD_BITS - DIRECTION_BITS)).to_floats() for field in at_the_top]
