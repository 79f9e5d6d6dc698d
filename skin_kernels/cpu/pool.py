"""Recording the steps of a frame's CPU kernels together."""

from collections.abc import Sequence

from skin_kernels.kernel import CpuKernel, Kernel
from skin_kernels.outputs import Outputs
from skin_kernels.pose import Pose
from skin_kernels.replay.call_list import CallList


def record_steps(calls: CallList, steps: Sequence[tuple[CpuKernel, Pose, Outputs]]) -> None:
    """Record one step of each kernel."""
    for kernel, pose, outputs in steps:
        kernel.record_skin(calls, pose, outputs)


def threads_of(kernels: Sequence[Kernel]) -> int:
    """The threads that `record_steps` uses for these kernels."""
    return max(kernel.choices_made().threads for kernel in kernels)
