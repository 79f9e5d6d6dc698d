"""CPU kernels' steps, verified and recorded for a race."""

from dataclasses import replace
from typing import Any

from harness.character.crowd import benchmark_clip, crowd_morph_weights, crowd_palettes
from harness.character.reshape import copies_for, repeated
from harness.character.tangents_and_morphs import with_tangents_and_morphs
from skin_kernels import CpuKernel, create
from skin_kernels.accuracy import TOLERANCE, vertex_errors
from skin_kernels.features import parse_features
from skin_kernels.job import Job
from skin_kernels.outputs import Outputs
from skin_kernels.pose import Pose
from skin_kernels.registry import spec_of
from skin_kernels.replay.call_list import CYCLE, CallList
from skin_rigs.rig import Rig

SMALL = 10_000  # Vertices.
_ALL_VERIFIED_UP_TO = 100_000  # Vertices a step. Beyond that the first pose stands for the others.


def small(rig: Rig, features: str = "plain") -> Rig:
    """With the data that the features need, and repeated to about SMALL vertices."""
    rig = with_tangents_and_morphs(rig, parse_features(features))
    return replace(rig, mesh=repeated(rig.mesh, copies_for(rig.mesh, SMALL)))


def skinning(
    name: str,
    rig: Rig,
    features: str = "plain",
    *,
    instances: int = 1,
    morphs_rest: bool = False,
    **options: Any,
) -> CallList:
    """A kernel's steps, each in the next of CYCLE poses. With `morphs_rest` no target has any weight."""
    kernel = create(name, rig.mesh, rig.skeleton.bones, instances, features=features, **options)
    assert isinstance(kernel, CpuKernel)
    job = Job.of(kernel.mesh, kernel.bones, instances, kernel.features)
    clip, _ = benchmark_clip(rig, None)
    calls, outputs, poses = CallList(), Outputs(job).mark_unwritten(), []
    for step in range(CYCLE):
        weights = crowd_morph_weights(rig, clip, instances, step) if job.targets and not morphs_rest else None
        poses.append(Pose.of(job, crowd_palettes(rig, clip, instances, step), weights))
        kernel.record_skin(calls, poses[-1], outputs)
        calls.end_step()
    may_renormalise = spec_of(name).may_renormalise
    for pose in poses if job.vertices * instances <= _ALL_VERIFIED_UP_TO else poses[:1]:
        calls.run()
        errors = vertex_errors(job, kernel.mesh, pose, outputs.floats(), may_renormalise=may_renormalise)
        if (error := max(own.max() for own in errors)) > TOLERANCE:
            raise SystemExit(f"{name} is wrong in {features}: error {error:.2g}")
    return calls
