"""From a case to its kernel, its scenario, its recorded steps and its sampler."""

from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import cache, partial

import numpy as np

from harness.case import Case, ScenarioKind
from harness.character.workload import POSES, Workload
from harness.draw.apis import apis
from harness.draw.renderer import Upload
from harness.machine.description import last_level_cache
from harness.scenarios.drawing import Draw, DrawMember
from harness.scenarios.sampling import ColdSampler, PipelineSampler, Sampler
from harness.scenarios.scenario import InHostMemory, OnDevice, ReadBack, Scenario
from harness.verify.moving_poses import MovingPoses
from skin_kernels import CpuKernel
from skin_kernels.gpu.kernel import Batch, GpuKernel
from skin_kernels.registry import build
from skin_kernels.replay.call_list import CYCLE, CallList

_CACHE_LINE = 64


def kernel_for(case: Case, workload: Workload, stack: ExitStack) -> CpuKernel | GpuKernel | None:
    if case.spec is None:
        return None
    job = workload.job
    kernel = stack.enter_context(
        build(case.spec, workload.mesh, job.bones, job.instances, job.features, case.options)
    )
    if not isinstance(kernel, CpuKernel | GpuKernel):
        raise TypeError("to be timed, a kernel must derive from skin_kernels.CpuKernel")
    return kernel


def scenario_for(
    case: Case, kernel: CpuKernel | GpuKernel | None, workload: Workload, stack: ExitStack
) -> Scenario:
    params = case.params
    if kernel and params.scenario != ScenarioKind.DRAW:
        if isinstance(kernel, CpuKernel):
            return InHostMemory(kernel, workload.job)
        return OnDevice(kernel) if params.scenario == ScenarioKind.SKIN else ReadBack(kernel)
    upload = Upload(params.upload) if params.upload else None
    member = DrawMember(workload, kernel, params.passes, Batch(params.batch), upload)
    return stack.enter_context(closing(Draw(apis()[params.api].open_renderer(), [member])))


def recorded(scenario: Scenario, poses: MovingPoses) -> CallList:
    calls = CallList()
    for turn in range(CYCLE if scenario.device else POSES):
        scenario.record(calls, [poses.record_nudge(calls, turn)], turn)
        calls.end_step()
    return calls


def sampler_for(case: Case, scenario: Scenario, calls: CallList) -> Sampler:
    if scenario.device and scenario.is_pipelined:
        return PipelineSampler(calls, scenario.device, scenario.host_stages)
    return ColdSampler(calls, evictor()) if case.params.cache == "cold" else Sampler(calls, scenario.device)


@cache
def evictor() -> Callable[[], object]:
    """Stands for the rest of a frame: it writes to every line of twice the last-level cache."""
    lines = np.ones((2 * last_level_cache() // _CACHE_LINE, _CACHE_LINE), np.uint8)[:, 0]
    return partial(np.add, lines, 1, lines)
