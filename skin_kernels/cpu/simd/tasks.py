"""The compiled code of a task: one span of a mesh's vertices, for a run of its instances."""

from collections.abc import Sequence
from functools import cache, partial, reduce
from operator import or_
from typing import Any, NamedTuple

import numpy as np

from skin_kernels.arrays import aligned_zeros
from skin_kernels.cpu.jit.flow import loop, when
from skin_kernels.cpu.jit.functions import compiled, subroutine
from skin_kernels.cpu.jit.memory import Array, fields
from skin_kernels.cpu.jit.values import Value, minimum, where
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
from skin_kernels.job import FLOAT_BYTES, Job


class Task(NamedTuple):
    """What stays the same in every step. `first_vertex` is a multiple of WINDOW."""

    function: Any
    member: Any  # Its mesh's place in the pool.
    layout: Any
    vertices: Any
    bones: Any
    targets: Any
    first_vertex: Any
    vertex_count: Any
    first_instance: Any
    end_instance: Any
    prefetches: Any
    bypasses_cache: Any


class Arguments(NamedTuple):
    """The arrays of one mesh's step."""

    palettes: Any
    morph_weights: Any
    positions: Any
    normals: Any
    tangents: Any


def new_scratch(meshes: Sequence[tuple[Variant, Job]]) -> Scratch:
    """One thread's working memory, large enough for a task of any of these meshes."""
    rows = max(sum(variant.widths) for variant, _ in meshes)
    window = max(
        min(job.vertices, WINDOW) * (variant.method is Method.SORTED_BLOCKS) for variant, job in meshes
    )
    padded_bones = max(job.bones * variant.pads_palette for variant, job in meshes)
    return Scratch(
        window=aligned_zeros((window + LANES + 1, rows)),  # A gather reads a little past the last vertex.
        last_block=aligned_zeros((rows, LANES)),
        padded_palette=aligned_zeros((padded_bones, PADDED_BONE_FLOATS)),
        waiting=aligned_zeros((WAITING_FLOATS,)),
        morphed=aligned_zeros((MORPH_ROWS, LANES)),
        morph_sums=aligned_zeros((MORPH_ROWS, LANES)),
        in_play=aligned_zeros((max(variant.masks for variant, _ in meshes),), np.uint64),
    )


@cache
def task_function(variant: Variant) -> int:
    """The address of a function that takes those of a `Task`, its `Arguments` and a `Scratch`."""
    return compiled(partial(_run_task, variant), 3)


def _run_task(
    variant: Variant, task_address: Value, arguments_address: Value, scratch_address: Value
) -> None:
    task, scratch, widths = fields(Task, task_address), fields(Scratch, scratch_address), variant.widths
    palettes, all_morph_weights, *addresses = fields(Arguments, arguments_address)
    skin_run = subroutine(partial(_skin_run, variant), 8 + len(widths))
    first, whole, left_over = (
        task.first_vertex // LANES,
        task.vertex_count // LANES,
        task.vertex_count % LANES,
    )
    for instance in loop(task.first_instance, task.end_instance):
        palette = Array(palettes) + instance * task.bones * BONE_FLOATS
        if variant.pads_palette:
            pad_palette(palette, task.bones, Array(scratch.padded_palette))
            palette = Array(scratch.padded_palette)
        morph_weights = Array(all_morph_weights) + instance * task.targets
        if variant.has(Feature.MORPHS):
            find_targets_in_play(morph_weights, task.targets, variant.masks, scratch)
        prefetches = where(instance.equals(0), task.prefetches, 0)  # Later instances find the span in cache.
        skin = partial(
            skin_run, task.layout, scratch_address, palette.address, morph_weights.address, prefetches
        )
        first_vertex = instance * task.vertices + task.first_vertex
        outputs = [Array(own) + first_vertex * width for own, width in zip(addresses, widths, strict=False)]
        misalignment = reduce(or_, (output.address for output in outputs)) % (LANES * FLOAT_BYTES)
        bypasses_cache = where(misalignment.equals(0), task.bypasses_cache, 0)
        skin(first, first + whole, bypasses_cache, *(output.address for output in outputs))
        with when(left_over > 0):
            spares = _outputs_in(scratch.last_block, widths, LANES)
            skin(first + whole, first + whole + 1, 0, *(spare.address for spare in spares))
            for output, spare, width in zip(outputs, spares, widths, strict=True):
                for word in loop(0, left_over * width):
                    output[whole * LANES * width + word] = spare[word]


def _skin_run(variant: Variant, layout_address: Value, scratch_address: Value, *words: Value) -> None:
    palette, morph_weights, prefetches, first, end, bypass, *addresses = words
    layout, scratch = fields(BlockedMesh, layout_address), fields(Scratch, scratch_address)
    skinner = BlockSkinner(
        variant, layout, scratch, Array(palette), Array(morph_weights), prefetches.differs(0)
    )
    outputs = [Array(address) for address in addresses]
    if variant.method is not Method.SORTED_BLOCKS:
        skinner.skin(first, end, Destination(outputs, bypass.differs(0)))
        return
    for start in loop(first, end, WINDOW // LANES):
        stop, done = minimum(start + WINDOW // LANES, end), (start - first) * LANES
        window = _outputs_in(scratch.window, variant.widths, (stop - start) * LANES)
        skinner.skin(start, stop, Destination(window))
        further = [output + done * width for output, width in zip(outputs, variant.widths, strict=True)]
        skinner.restore_order(window, start, stop, Destination(further, bypass.differs(0)))


def _outputs_in(address: Value, widths: Sequence[int], vertices: Value | int) -> list[Array]:
    return [Array(address) + sum(widths[:output]) * vertices for output in range(len(widths))]
