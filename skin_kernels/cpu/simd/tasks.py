"""A step as tasks that any number of threads share. A task is one span of one instance's vertices."""

from collections.abc import Iterator, Sequence
from functools import cache, partial, reduce
from operator import or_
from typing import Any, NamedTuple

import numpy as np

from skin_kernels.arrays import aligned_zeros
from skin_kernels.cpu.compiled import STEP_ARGUMENTS
from skin_kernels.cpu.jit.flow import Variable, as_long_as, choose, loop, when
from skin_kernels.cpu.jit.functions import compiled, subroutine
from skin_kernels.cpu.jit.memory import Array, fence, fields
from skin_kernels.cpu.jit.values import Value, maximum, minimum, where
from skin_kernels.cpu.simd.blends import pad_palette
from skin_kernels.cpu.simd.blocks import BlockSkinner, Destination
from skin_kernels.cpu.simd.layout import (
    BONE_FLOATS,
    MORPH_ROWS,
    PADDED_BONE_FLOATS,
    WINDOW,
    BlockedMesh,
    Method,
    Scratch,
    Variant,
)
from skin_kernels.cpu.simd.morphs import find_targets_in_play
from skin_kernels.cpu.simd.normaliser import WAITING_FLOATS
from skin_kernels.cpu.simd.target import LANES
from skin_kernels.features import Feature
from skin_kernels.job import FLOAT_BYTES

SPAN = 4 * WINDOW  # Every instance takes a span in turn while it is in the second-level cache.
COUNTER_STRIDE = 16  # Keeps each thread's counter off the others' cache lines.


class Share(NamedTuple):
    """What one thread needs for its part of every step."""

    layout: Any
    scratch: Any
    vertices: Any
    bones: Any
    targets: Any
    prefetches: Any
    bypasses_cache: Any
    thread: Any
    threads: Any
    counters: Any  # How many tasks have been taken from each thread's share. One thread alone needs none.


def new_scratch(variant: Variant, bones: int) -> Scratch:
    rows = sum(variant.widths)
    return Scratch(
        window=aligned_zeros((rows * WINDOW + LANES,)),  # A gather reads a little past the last vertex.
        last_block=aligned_zeros((rows, LANES)),
        padded_palette=aligned_zeros((bones, PADDED_BONE_FLOATS)) if variant.pads_palette else None,
        waiting=aligned_zeros((WAITING_FLOATS,)),
        morphed=aligned_zeros((MORPH_ROWS, LANES)),
        morph_sums=aligned_zeros((MORPH_ROWS, LANES)),
        in_play=aligned_zeros((variant.masks,), np.uint64),
    )


@cache
def step_function(variant: Variant) -> int:
    """As `CompiledKernel` calls it, with a `Share` as its state."""
    return compiled(partial(_step, variant), STEP_ARGUMENTS)


def _step(variant: Variant, state: Value, instances: Value, palettes: Value, *more: Value) -> None:
    *addresses, all_morph_weights = more
    share = fields(Share, state)
    scratch, widths = fields(Scratch, share.scratch), variant.widths
    skin_run = subroutine(partial(_skin_run, variant), 6 + len(widths))
    for start, instance in _tasks(share, instances):
        palette = Array(palettes) + instance * share.bones * BONE_FLOATS
        if variant.pads_palette:
            pad_palette(palette, share.bones, Array(scratch.padded_palette))
            palette = Array(scratch.padded_palette)
        morph_weights = Array(all_morph_weights) + instance * share.targets
        if variant.has(Feature.MORPHS):
            find_targets_in_play(morph_weights, share.targets, variant.masks, scratch)
        skin = partial(skin_run, state, palette.address, morph_weights.address)
        first_vertex = instance * share.vertices + start
        outputs = [Array(own) + first_vertex * width for own, width in zip(addresses, widths, strict=False)]
        count = minimum(share.vertices - start, SPAN)
        whole, first = count // LANES, start // LANES
        misalignment = reduce(or_, (output.address for output in outputs)) % (LANES * FLOAT_BYTES)
        bypasses_cache = where(misalignment.equals(0), share.bypasses_cache, 0)
        skin(first, first + whole, bypasses_cache, *(output.address for output in outputs))
        with when(count % LANES > 0):
            spares = _outputs_in(scratch.last_block, widths, LANES)
            skin(first + whole, first + whole + 1, 0, *(spare.address for spare in spares))
            for output, spare, width in zip(outputs, spares, widths, strict=True):
                for word in loop(0, count % LANES * width):
                    output[whole * LANES * width + word] = spare[word]
    with when(share.bypasses_cache.differs(0)):
        fence()


def _tasks(share: Share, instances: Value) -> Iterator[tuple[Value, Value]]:
    """A loop over first vertices and instances.

    First comes this thread's share, which its cache may hold from the last step, then what is left of the others'.
    """
    tasks = (share.vertices + SPAN - 1) // SPAN * instances
    for turn in loop(0, share.threads):
        for task in _taken_from(share, (share.thread + turn) % share.threads, tasks):
            yield task // instances * SPAN, task % instances


def _taken_from(share: Share, owner: Value, tasks: Value) -> Iterator[Value]:
    begin, end = tasks * owner // share.threads, tasks * (owner + 1) // share.threads
    is_alone = share.threads.equals(1)
    batch = where(is_alone, tasks, maximum(SPAN // share.vertices, 1))
    counter = Array(share.counters, np.int64) + owner * COUNTER_STRIDE
    reached = Variable(begin)
    for _ in as_long_as(lambda: reached.get() < end):
        (taken,) = choose(is_alone, lambda: [begin], lambda: [begin + counter.fetch_add(0, batch)])
        reached.set(taken + batch)
        yield from loop(taken, minimum(taken + batch, end))


def _skin_run(variant: Variant, state: Value, palette: Value, morph_weights: Value, *run: Value) -> None:
    first, end, bypass, *addresses = run
    share = fields(Share, state)
    layout, scratch = fields(BlockedMesh, share.layout), fields(Scratch, share.scratch)
    skinner = BlockSkinner(
        variant, layout, scratch, Array(palette), Array(morph_weights), share.prefetches.differs(0)
    )
    outputs = [Array(address) for address in addresses]
    if variant.method is not Method.SORTED_BLOCKS:
        skinner.skin(first, end, Destination(outputs, bypass.differs(0)))
        return
    window = _outputs_in(scratch.window, variant.widths, WINDOW)
    for start in loop(first, end, WINDOW // LANES):
        stop, done = minimum(start + WINDOW // LANES, end), (start - first) * LANES
        skinner.skin(start, stop, Destination(window))
        further = [output + done * width for output, width in zip(outputs, variant.widths, strict=True)]
        skinner.restore_order(window, start, stop, Destination(further, bypass.differs(0)))


def _outputs_in(address: Value, widths: Sequence[int], vertices: int) -> list[Array]:
    return [Array(address) + sum(widths[:output]) * vertices for output in range(len(widths))]
