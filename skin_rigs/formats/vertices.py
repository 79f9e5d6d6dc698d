"""From the lists that FBX and Assimp keep to a vertex buffer."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from skin_kernels.arrays import Floats, Indices
from skin_rigs.errors import ModelError
from skin_rigs.formats import limits


def influences(lists: Sequence[tuple[ArrayLike, ArrayLike]], vertices: int) -> tuple[Indices, Floats]:
    """From each bone's vertices and their weights to each vertex's joints and weights."""
    weighed = [np.asarray(ids, np.intp) for ids, _ in lists]
    vertex = np.concatenate(weighed)
    weight = np.concatenate([np.asarray(values, np.float32) for _, values in lists])
    joint = np.repeat(np.arange(len(lists)), list(map(len, weighed)))
    order = np.flatnonzero(weight)[np.argsort(vertex[weight != 0], kind="stable")]
    vertex, weight, joint = vertex[order], weight[order], joint[order]
    if len(vertex) and vertex[-1] >= vertices:
        raise ModelError(f"a bone weighs vertex {vertex[-1]} of {vertices}")
    slot = np.arange(len(vertex)) - np.searchsorted(vertex, vertex)
    shape = vertices, int(slot.max(initial=0)) + 1
    limits.check("influence slots", shape[0] * shape[1], limits.INFLUENCE_SLOTS)
    joints, weights = np.zeros(shape, np.uint32), np.zeros(shape, np.float32)
    joints[vertex, slot], weights[vertex, slot] = joint, weight
    return joints, weights


def distinct(attributes: Sequence[NDArray[Any] | None]) -> tuple[NDArray[np.intp], Indices]:
    """The first of each set of identical vertices, in order, and every vertex's place among those."""
    rows = np.hstack(
        [values for values in attributes if values is not None], dtype=np.float32, casting="unsafe"
    )
    _, firsts, inverse = np.unique(
        rows.view(f"V{rows[0].nbytes}")[:, 0], return_index=True, return_inverse=True
    )
    kept = np.sort(firsts)
    return kept, np.searchsorted(kept, firsts[inverse]).astype(np.uint32)
