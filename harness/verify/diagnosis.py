"""Telling a kernel's author what is wrong."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harness.verify.patterns import Fault, pattern_of
from skin_kernels import Mesh
from skin_kernels.accuracy import TOLERANCE
from skin_kernels.arrays import Floats
from skin_kernels.outputs import UNWRITTEN, Outputs
from skin_kernels.pose import Pose
from skin_kernels.reference import reference_outputs

_MOST_INFLUENCES_SHOWN = 8


@dataclass(frozen=True, eq=False)
class Mismatch:
    mesh: Mesh
    pose: Pose
    previous_pose: Pose
    nudged_bone: int | None
    outputs: Outputs
    errors: list[Floats]  # As `vertex_errors` gives them.
    right_steps: int  # Checked before this one.


def describe_stray_store(outputs: Outputs) -> str | None:
    """The guard bytes on both sides of each output must be as they were marked."""
    names, spans = zip(*outputs.job.writable_spans.items(), strict=True)
    starts = [0, *(span.stop for span in spans)]
    ends = [*(span.start for span in spans), outputs.job.buffer_bytes]
    for number, (start, end) in enumerate(zip(starts, ends, strict=True)):
        if not len(stray := np.flatnonzero(outputs.buffer[start:end] != UNWRITTEN)):
            continue
        is_overrun = number == len(spans) or (number > 0 and stray[0] < end - start - 1 - stray[-1])
        if is_overrun:
            place = f"{stray[-1] + 1} bytes past the end of {names[number - 1]}"
        else:
            place = f"{end - start - stray[0]} bytes before the start of {names[number]}"
        return f"wrong result: it wrote outside its output, up to {place}. Is a store wider than a vertex?"
    return None


def describe_mismatch(mismatch: Mismatch, evidence: Path | None) -> str:
    """About the first output that is wrong. Both arrays of every output go to `evidence`."""
    job = mismatch.outputs.job
    wanted, got = reference_outputs(job, mismatch.mesh, mismatch.pose, np.float32), mismatch.outputs.floats()
    number, *others = (number for number, errors in enumerate(mismatch.errors) if errors.max() > TOLERANCE)
    errors = mismatch.errors[number]
    fault = Fault(
        job=job,
        mesh=mismatch.mesh,
        pose=mismatch.pose,
        previous_pose=mismatch.previous_pose,
        nudged_bone=mismatch.nudged_bone,
        output=number,
        wanted=wanted[number],
        got=got[number],
        is_wrong=errors > TOLERANCE,
    )
    first, worst = (np.unravel_index(values.argmax(), errors.shape) for values in (fault.is_wrong, errors))
    stored = np.ascontiguousarray(mismatch.outputs.arrays[number])
    stored_bytes = stored.view(np.uint8).reshape(*errors.shape, -1, stored.itemsize)
    is_unwritten = np.broadcast_to((stored_bytes == UNWRITTEN).all(axis=-1), fault.got.shape)
    sentences = [f"wrong result in {job.outputs[number].name}: {_counts(fault, errors, is_unwritten)}."]
    if not is_unwritten.all() and (pattern := pattern_of(fault)):
        sentences.append(f"Pattern: {pattern}.")
    sentences.append(f"First: {_vertex(fault, *first)}.")
    sentences.append(
        f"Worst: {'the same' if worst == first else _vertex(fault, *worst)}{_size(errors[worst])}."
    )
    if others:
        sentences.append(f"Also wrong: {' and '.join(job.outputs[other].name for other in others)}.")
    if mismatch.right_steps:
        sentences.append(
            f"The steps checked before this one were right ({mismatch.right_steps:,} of them), "
            "so look for a race, or for work that is skipped or cached."
        )
    if evidence:
        names = [output.name for output in job.outputs]
        arrays = {f"wanted_{name}": array for name, array in zip(names, wanted, strict=True)}
        arrays |= {f"got_{name}": array for name, array in zip(names, got, strict=True)}
        sentences.append(_saved(evidence, arrays | vars(mismatch.pose)))
    return " ".join(sentences)


def _counts(fault: Fault, errors: Floats, is_unwritten: NDArray[np.bool_]) -> str:
    differences = np.abs(fault.got[fault.is_wrong] - fault.wanted[fault.is_wrong])
    vertex_errors = errors[fault.is_wrong][:, None]
    # A vertex's error is its largest difference over its scale, which so gives the scale for its other values.
    with np.errstate(invalid="ignore"):
        scales = differences.max(axis=1, keepdims=True) / vertex_errors
    scales[~np.isfinite(vertex_errors)] = np.abs(fault.wanted).max()
    is_right = differences <= TOLERANCE * scales
    wrong = np.count_nonzero(~is_right & ~is_unwritten[fault.is_wrong])
    return f"of {fault.got.size:,} values, {wrong:,} wrong and {np.count_nonzero(is_unwritten):,} unwritten"


def _vertex(fault: Fault, instance: Any, vertex: Any) -> str:
    shown = vertex, slice(_MOST_INFLUENCES_SHOWN)
    influences = (
        f"joints {_listed(fault.mesh.joints[shown])}, weights {_listed(fault.mesh.weights[shown], 3)}"
    )
    values = f"wanted {_listed(fault.wanted[instance, vertex])}, got {_listed(fault.got[instance, vertex])}"
    return f"instance {instance}, vertex {vertex}, with {influences}; {values}"


def _size(error: float) -> str:
    if not np.isfinite(error):
        return ", which is not finite"
    return f", off by {error:.2g} of the output's scale, where {TOLERANCE:g} is allowed"


def _listed(values: NDArray[Any], digits: int = 7) -> str:
    return f"({', '.join(f'{value:.{digits}g}' for value in values.tolist())})"


def _saved(path: Path, arrays: dict[str, Any]) -> str:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        np.savez(path, **arrays)
    except OSError as error:
        return f"The arrays could not be saved: {error.strerror}."
    return f"Both arrays are in {path.name}, beside the results."
