"""The usual mistakes of a skinning kernel, each known by where it is wrong or by what it gives."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from skin_kernels import Mesh
from skin_kernels.arrays import Floats
from skin_kernels.features import Feature
from skin_kernels.job import Job
from skin_kernels.pose import Pose
from skin_kernels.reference import reference_outputs

_LONGEST_TAIL = 128  # Vertices: more than a vector or a work group holds.
_ALIKE, _ALIKE_PACKED = 1e-4, 5e-3  # Of the largest value. It only names a mistake, so it can be loose.


@dataclass(frozen=True, eq=False)
class Fault:
    """One output that is wrong."""

    job: Job
    mesh: Mesh
    pose: Pose
    previous_pose: Pose
    nudged_bone: int | None  # The one whose matrix is new at every step of a stream.
    output: int  # Its place among the job's.
    wanted: Floats  # (instances, V, components)
    got: Floats
    is_wrong: NDArray[np.bool_]  # (instances, V)

    @property
    def is_wrong_vertex(self) -> NDArray[np.bool_]:
        """In any instance."""
        return np.asarray(self.is_wrong.any(axis=0))

    def gives(self, values: Floats, where: NDArray[np.bool_] | None = None) -> bool:
        """Whether x, y and z are those values, by default wherever they are wrong."""
        where = self.is_wrong if where is None else where
        share = _ALIKE_PACKED if self.job.outputs[self.output].is_packed else _ALIKE
        got, values = self.got[where][:, :3], values[where][:, :3]
        return bool(where.any() and np.abs(got - values).max() <= share * np.abs(values).max())


def pattern_of(fault: Fault) -> str:
    """What the mistake looks like and where it lies, or no text."""
    kinds = (_stale, _translated, _length, _missing_sign_flip, _morph_target, _dropped_influences)
    kind = next(filter(None, (find(fault) for find in kinds)), None)
    return "; ".join(filter(None, [kind, _tail(fault), _later_instances(fault)]))


def _stale(fault: Fault) -> str | None:
    mesh = fault.mesh
    is_nudged = ((mesh.joints == fault.nudged_bone) & (mesh.weights != 0)).any(axis=1)
    previous = reference_outputs(fault.job, mesh, fault.previous_pose, np.float32)[fault.output]
    if fault.gives(previous) or fault.gives(previous, fault.is_wrong & ~is_nudged):
        return "it holds the previous pose, as if the step were skipped"
    if fault.output == 0 and _is_just(fault.is_wrong_vertex, is_nudged):
        return (
            f"it holds an earlier pose that differs in bone {fault.nudged_bone}, as from a cache of results"
        )
    return None


def _translated(fault: Fault) -> str | None:
    directions = fault.mesh.normals if fault.output == 1 else fault.mesh.tangents
    if fault.output == 0 or directions is None:
        return None
    origins = fault.mesh.replace(positions=np.zeros((fault.mesh.vertices, 3)))
    raw = fault.job.without(Feature.UNIT_NORMALS, Feature.PACKED)
    translations = reference_outputs(raw.without(Feature.MORPHS), origins, fault.pose, np.float32)[0]
    values = reference_outputs(raw, fault.mesh, fault.pose, np.float32)[fault.output][..., :3] + translations
    if fault.gives(values) or fault.gives(_unit(values)):
        return f"translated {fault.job.outputs[fault.output].name}: a direction takes no translation"
    return None


def _length(fault: Fault) -> str | None:
    if fault.output == 0:
        return None
    if fault.output == 2 and fault.gives(fault.wanted):
        return "x, y and z are right, but w must pass through"
    if not fault.job.has(Feature.UNIT_NORMALS):
        return (
            "they are at unit length, which needs unit-normals" if fault.gives(_unit(fault.wanted)) else None
        )
    raw = fault.job.without(Feature.UNIT_NORMALS, Feature.PACKED)
    if fault.gives(reference_outputs(raw, fault.mesh, fault.pose, np.float32)[fault.output]):
        return "they are not brought to unit length"
    return None


def _missing_sign_flip(fault: Fault) -> str | None:
    if not fault.job.has(Feature.DUAL_QUATERNION):
        return None
    weights, rotations = fault.mesh.weights, fault.pose.palettes[:, fault.mesh.joints, 0]
    heaviest = rotations[:, np.arange(len(weights)), weights.argmax(axis=1), None]
    is_opposed = (((rotations * heaviest).sum(axis=-1) < 0) & (weights != 0)).any(axis=-1)
    if _is_just(fault.is_wrong, is_opposed):
        return "only where quaternions have opposite signs: turn each towards the heaviest influence's"
    return None


def _morph_target(fault: Fault) -> str | None:
    instance = int(fault.is_wrong.any(axis=1).argmax())
    for number in np.flatnonzero(fault.pose.morph_weights[instance]):
        pose = fault.pose.of_instances([instance])
        pose.morph_weights[0, number] = 0
        without = reference_outputs(fault.job, fault.mesh, pose, np.float32)[fault.output][0]
        where = np.zeros_like(fault.is_wrong)
        where[instance] = fault.is_wrong[instance]
        error = np.abs(fault.got - fault.wanted)[where].max()
        if np.abs(fault.got[where] - without[where[instance]]).max() < error / 10:
            return f"morph target {number} is left out"
    if fault.job.targets:
        is_morphed = np.zeros(fault.mesh.vertices, bool)
        for target in fault.mesh.morphs:
            is_morphed[target.vertices] = True
        if _is_just(fault.is_wrong_vertex, is_morphed):
            return "only vertices that morph targets move"
    return None


def _dropped_influences(fault: Fault) -> str | None:
    for slot in range(fault.mesh.influences - 1, 0, -1):
        if _is_just(fault.is_wrong_vertex, fault.mesh.weights[:, slot:].max(axis=1) > 0):
            return f"only vertices with more influences than {slot}"
    return None


def _tail(fault: Fault) -> str | None:
    first = int(fault.is_wrong_vertex.argmax())
    if fault.mesh.vertices - first <= min(_LONGEST_TAIL, fault.mesh.vertices // 2):
        return f"only the tail, from vertex {first} of {fault.mesh.vertices}"
    return None


def _later_instances(fault: Fault) -> str | None:
    first = int(fault.is_wrong.any(axis=1).argmax())
    return f"only later instances, from instance {first}" if first else None


def _is_just(is_wrong: NDArray[np.bool_], suspects: NDArray[np.bool_]) -> bool:
    """No value but a suspect is wrong, and most suspects are. That says nothing if all are suspects."""
    return bool(not suspects.all() and suspects[is_wrong].all() and is_wrong[suspects].mean() > 0.5)


def _unit(vectors: Floats) -> Floats:
    lengths = np.linalg.norm(vectors[..., :3], axis=-1, keepdims=True)
    return vectors[..., :3] / np.maximum(lengths, np.finfo(np.float32).tiny)
