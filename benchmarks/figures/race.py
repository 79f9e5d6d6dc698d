"""CPU kernels' steps, verified and raced in interleaved rounds."""

import math
import time
from collections.abc import Callable
from statistics import median
from typing import Any

from harness.character.crowd import benchmark_clip, crowd_morph_weights, crowd_palettes
from skin_kernels import CpuKernel, create
from skin_kernels.accuracy import TOLERANCE, vertex_errors
from skin_kernels.outputs import Outputs
from skin_kernels.pose import Pose
from skin_kernels.registry import spec_of
from skin_kernels.replay.call_list import CYCLE, CallList
from skin_rigs.rig import Rig

# Recorded calls are timed by their compiled loop. A function is timed with the call that Python makes to it.
Step = CallList | Callable[[], object]
_ROUND_SECONDS = 0.005
_SHORTEST_STEP = 1e-7  # Seconds. A coarse clock may read a step as no time at all.
_ALL_VERIFIED_UP_TO = 100_000  # Vertices a step. Beyond that the first pose stands for the others.


def skinning(
    name: str, rig: Rig, features: str = "plain", instances: int = 1, *, morphs: bool = True, **options: Any
) -> CallList:
    """A kernel's verified steps, each in the next of CYCLE poses. Without `morphs` no target has any weight."""
    kernel = create(name, rig.mesh, rig.skeleton.bones, instances, features=features, **options)
    assert isinstance(kernel, CpuKernel)
    job, (clip, _) = kernel.job, benchmark_clip(rig, None)
    calls, outputs, poses = CallList(), Outputs(job).mark_unwritten(), []
    for step in range(CYCLE):
        weights = crowd_morph_weights(rig, clip, instances, step) if job.targets and morphs else None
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


def time_ratio(first: Step, second: Step, rounds: int) -> float:
    """The median time of `first` over that of `second`. They take turns, and swap who goes first."""
    ratios = []
    for number in range(rounds):
        seconds = {step: _step_seconds(step) for step in ((first, second) if number % 2 else (second, first))}
        ratios.append(seconds[first] / seconds[second])
    return median(ratios)


def _step_seconds(step: Step) -> float:
    """A step's mean time in one round. A first step, which takes the cache back from the other side, is left out."""
    if isinstance(step, CallList):
        steps = math.ceil(_ROUND_SECONDS / max(step.run(samples=2).wall[1], _SHORTEST_STEP))
        return float(step.run(steps).wall[0]) / steps
    step()
    start, steps = time.perf_counter(), 0
    while (elapsed := time.perf_counter() - start) < _ROUND_SECONDS or not steps:
        step()
        steps += 1
    return elapsed / steps
