"""What a `wgpu-compute` step costs the calling thread, recorded and through wgpu's Python API."""

import statistics
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING

from benchmarks.figures.race import Ratio
from benchmarks.figures.table import row
from harness.character.crowd import benchmark_clip, crowd_palettes
from harness.character.humanoid import build_humanoid
from harness.character.reshape import thinned
from skin_kernels import KernelUnavailable, create
from skin_kernels.accuracy import TOLERANCE, vertex_errors
from skin_kernels.pose import Pose
from skin_kernels.replay.call_list import CYCLE, CallList

if TYPE_CHECKING:  # It needs wgpu.
    from skin_kernels.wgpu.compute import WgpuComputeKernel

_WORK = "`wgpu-compute` on ten vertices, the calling thread's time"
_UNIT = "of the same step through wgpu's Python"
_VERTICES = 10  # So few that even a software renderer keeps up, and both sides only submit.
_ROUNDS = 21
_STEPS = 100 * CYCLE  # In a round. On Windows a thread's clock ticks only every 16 ms.


def rows() -> Iterator[str]:
    try:
        recorded, in_python = _thread_seconds()
    except KernelUnavailable as error:
        yield row(_WORK, _UNIT, str(error), most=0.35)
        return
    low, median, high = statistics.quantiles(
        own / other for own, other in zip(recorded, in_python, strict=True)
    )
    times = f"{1e6 * statistics.median(recorded):.0f} us against {1e6 * statistics.median(in_python):.0f}"
    yield row(f"{_WORK} ({times})", _UNIT, Ratio(median, low, high), most=0.35)


def _thread_seconds() -> tuple[list[float], list[float]]:
    """A step's, in each round. The two sides take turns, and swap who goes first."""
    rig = build_humanoid()
    clip, _ = benchmark_clip(rig, None)
    kernel: WgpuComputeKernel
    with create("wgpu-compute", thinned(rig.mesh, _VERTICES), rig.skeleton.bones) as kernel:
        poses = [Pose.of(kernel.job, crowd_palettes(rig, clip, 1, step)) for step in range(CYCLE)]
        calls = CallList()
        for turn, pose in enumerate(poses):
            kernel.record_skin(calls, pose, turn)
            kernel.device.record_end_of_step(calls, turn)
            calls.end_step()
        sides = partial(calls.run, _STEPS), partial(_steps_in_python, kernel, poses)
        seconds: dict[object, list[float]] = {side: [] for side in sides}
        for number in range(_ROUNDS):
            for side in sides if number % 2 else reversed(sides):
                seconds[side].append(_verified_round(kernel, side, poses[-1]))
    return seconds[sides[0]], seconds[sides[1]]


def _steps_in_python(kernel: "WgpuComputeKernel", poses: list[Pose]) -> None:
    """The same objects and the same calls, but for the wait that paces frames, which only the recording pays."""
    gpu, (launch,), (palettes,) = (
        kernel.device.gpu,
        kernel.launches.at(0),
        kernel.inputs.pose_buffers.values(),
    )
    queue, offsets = gpu.queue, [launch.offset]
    for step in range(_STEPS):
        queue.write_buffer(palettes, 0, poses[step % CYCLE].palettes)
        encoder = gpu.create_command_encoder()
        skinning = encoder.begin_compute_pass()
        skinning.set_pipeline(kernel.pipeline)
        skinning.set_bind_group(0, launch.group, offsets)
        skinning.dispatch_workgroups(1)
        skinning.end()
        queue.submit([encoder.finish()])


def _verified_round(kernel: "WgpuComputeKernel", steps: Callable[[], object], last_pose: Pose) -> float:
    kernel.mark_unwritten()
    start = time.thread_time()
    steps()
    seconds = (time.thread_time() - start) / _STEPS
    kernel.device.finish()
    errors = vertex_errors(kernel.job, kernel.mesh, last_pose, kernel.fetch(0).floats())
    if (error := max(own.max() for own in errors)) > TOLERANCE:
        raise SystemExit(f"wgpu-compute is wrong: error {error:.2g}")
    return seconds
