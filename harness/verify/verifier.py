"""Checking the steps of the very stream that is timed, outside the clock."""

import zlib
from pathlib import Path

import numpy as np

from harness.character.workload import Workload
from harness.errors import WrongResult
from harness.verify.diagnosis import Mismatch, describe_mismatch, describe_stray_store
from harness.verify.moving_poses import MovingPoses
from skin_kernels import Mesh
from skin_kernels.accuracy import TOLERANCE, vertex_errors
from skin_kernels.features import Feature
from skin_kernels.outputs import Outputs

# A spot check takes this many vertices, evenly spread and with the last ones, in this many instances.
_SPOT_VERTICES, _TAIL_VERTICES, _SPOT_INSTANCES = 512, 16, 8


class Verifier:
    """Make it before the kernel, which may damage the mesh. Its checks raise `WrongResult`."""

    def __init__(
        self, workload: Workload, poses: MovingPoses, may_renormalise: bool, evidence: Path | None
    ) -> None:
        """`evidence` is the file for a wrong kernel's arrays."""
        self._job, self._mesh, self._poses = workload.job, workload.mesh, poses
        self._may_renormalise, self._evidence = may_renormalise, evidence
        self._mesh_checksums = _checksums(workload.mesh)
        count = workload.mesh.vertices
        self._spots = np.union1d(_spread(count, _SPOT_VERTICES), np.arange(count)[-_TAIL_VERTICES:])
        self._spot_mesh = workload.mesh.take(self._spots)
        self._proven: set[tuple[int, float, int]] = set()
        self.worst_error = 0.0
        self.checked_steps = 0
        self.has_renormalised = False  # Unasked, which is more work than the others do.

    def check(self, outputs: Outputs, turn: int) -> None:
        """Every value against the reference."""
        self._check_pose_and_guards(outputs)
        for name, checksum in _checksums(self._mesh).items():
            if checksum != self._mesh_checksums[name]:
                raise WrongResult(f"wrong result: it changed the mesh's {name}, which it may only read")
        pose, arrays = self._poses.expected(turn), outputs.floats()
        errors = vertex_errors(outputs.job, self._mesh, pose, arrays, may_renormalise=self._may_renormalise)
        error = max(float(own.max()) for own in errors)
        if error > TOLERANCE:
            previous = self._poses.expected(turn - 1)
            mismatch = Mismatch(
                self._mesh, pose, previous, self._poses.bone, outputs, errors, self.checked_steps
            )
            raise WrongResult(describe_mismatch(mismatch, self._evidence))
        if self._may_renormalise and not self._job.has(Feature.UNIT_NORMALS):
            self.has_renormalised = self._spot_error(outputs, turn, may_renormalise=False) > TOLERANCE
        self.worst_error = max(self.worst_error, error)
        self._proven.add(self._fingerprint(outputs, turn))
        self.checked_steps += 1

    def spot_check(self, outputs: Outputs, turn: int) -> None:
        """A sample of the values, which takes about a millisecond at any size. In doubt, all."""
        self._check_pose_and_guards(outputs)
        if self._spot_error(outputs, turn, may_renormalise=self._may_renormalise) > TOLERANCE:
            self.check(outputs, turn)
        else:
            self.checked_steps += 1

    def check_repeat(self, outputs: Outputs, turn: int) -> None:
        """Every value, for a pose that has been checked before: the same bytes need no reference."""
        if self._fingerprint(outputs, turn) in self._proven:
            self.checked_steps += 1
        else:
            self.check(outputs, turn)

    def _spot_error(self, outputs: Outputs, turn: int, *, may_renormalise: bool) -> float:
        instances = _spread(self._job.instances, _SPOT_INSTANCES)
        pose = self._poses.expected(turn).of_instances(instances)
        arrays = outputs.floats(np.ix_(instances, self._spots))
        errors = vertex_errors(outputs.job, self._spot_mesh, pose, arrays, may_renormalise=may_renormalise)
        return max(float(own.max()) for own in errors)

    def _fingerprint(self, outputs: Outputs, turn: int) -> tuple[int, float, int]:
        number = turn % len(self._poses.given)
        return number, float(self._poses.nudges[number]), zlib.crc32(outputs.buffer.data)

    def _check_pose_and_guards(self, outputs: Outputs) -> None:
        if name := self._poses.changed_array():
            raise WrongResult(f"wrong result: it changed its {name}, which it may only read")
        if stray := describe_stray_store(outputs):
            raise WrongResult(stray)


def _spread(count: int, most: int) -> np.ndarray:
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.intp)


def _checksums(mesh: Mesh) -> dict[str, int]:
    checksums = {
        name: zlib.crc32(array.data) for name, array in vars(mesh).items() if isinstance(array, np.ndarray)
    }
    checksums["morph targets"] = 0
    for target in mesh.morphs:
        for array in vars(target).values():
            if array is not None:
                checksums["morph targets"] = zlib.crc32(array.data, checksums["morph targets"])
    return checksums
