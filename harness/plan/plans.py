"""From a request to its cases."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from harness.case import Case
from harness.draw.apis import apis
from harness.errors import InputError
from harness.plan.expansion import applies, cases_of, why_not_applicable
from harness.plan.request import Request
from harness.plan.sampling_plans import Sampling, sampling_for
from harness.plan.suites import Sweep, sweeps_of, why_not_in_software, why_not_in_sweep
from harness.plan.workload_source import WorkloadSource
from reports.results.axis import AppliesTo
from reports.results.params import AXES, DEFAULT_API, FLOOR, Params
from reports.results.schema import Unmeasured
from skin_kernels.gpu.device import Adapter
from skin_kernels.spec import KernelSpec

MAX_CASES = 5_000
_MOST_POINTS = 8 * MAX_CASES  # Many points of a product give one case, where axes do not apply.
_TOO_MANY = f"these axes multiply to more than {MAX_CASES:,} cases; give fewer values"
_WHOM = {
    AppliesTo.DRAWS: "--scenarios draw",
    AppliesTo.CPU_KERNELS_DRAWS: "CPU kernels with --scenarios draw",
    AppliesTo.KERNELS_WITH_THE_OPTION: "kernels with that option",
}


@dataclass(frozen=True)
class Plan:
    cases: list[Case]  # With the floors.
    not_applicable: list[Unmeasured]
    left_out: list[Unmeasured]
    sampling: Sampling

    @property
    def crowds(self) -> set[int]:
        return {case.params.instances for case in self.cases}

    @cached_property
    def races(self) -> list[list[Case]]:
        ordered = sorted(self.cases, key=lambda case: case.race_key)
        return [list(group) for _, group in itertools.groupby(ordered, lambda case: case.race_key)]


def check_request(request: Request, workloads: WorkloadSource) -> None:
    """All that can be refused before the machine has been looked at."""
    if any(axis.applies_to is AppliesTo.BUILT_IN_CHARACTER and axis.key in request.axes for axis in AXES):
        workloads.check_reshaping()
    if len(request.raced_kernels) * math.prod(map(len, request.axes.values())) > _MOST_POINTS:
        raise InputError(_TOO_MANY)
    for size in request.axes.get("vertices", ()):
        workloads.true_vertices(int(size))


def make_plan(
    request: Request,
    workloads: WorkloadSource,
    kernels: Sequence[KernelSpec],
    adapters: Mapping[str, Adapter],
) -> Plan:
    """`adapters` has the one in use for each API that works here."""
    sweeps = sweeps_of(request.suite, workloads) if request.suite else [Sweep(request.axes)]
    usual_apis = {"api": _usual_apis(kernels, adapters)}
    cases: dict[Params, Case] = {}
    left_out: dict[Params, str] = {}
    not_applicable: dict[Params, str] = {}
    for sweep, spec in itertools.product(sweeps, kernels):
        for case in cases_of(spec, {**usual_apis, **sweep.axes}, workloads):
            adapter = adapters.get(case.api or "")
            reason = why_not_in_sweep(sweep, spec)
            if request.suite and adapter and adapter.is_software:
                reason = why_not_in_software(request.suite, case, workloads) or reason
            if impossible := why_not_applicable(case, workloads):
                not_applicable[case.params] = impossible
            elif reason:
                left_out[case.params] = reason
            else:
                cases[case.params] = case
    if len(cases) + len(not_applicable) > MAX_CASES:
        raise InputError(_TOO_MANY)
    floors = {case.params.race(FLOOR): case.size for case in cases.values() if case.is_draw}
    has_gpu = any(not adapter.is_software for adapter in adapters.values())
    return Plan(
        cases=[*cases.values(), *(Case(params, None, size) for params, size in floors.items())],
        not_applicable=[Unmeasured(params, reason) for params, reason in not_applicable.items()],
        left_out=[Unmeasured(params, reason) for params, reason in left_out.items() if params not in cases],
        sampling=sampling_for(request, cases.values(), has_gpu),
    )


def idle_flags(request: Request, kernels: Sequence[KernelSpec]) -> list[str]:
    """A note for each axis flag that means nothing to any case."""
    races = list(itertools.product(kernels, map(str, request.axes.get("scenario", ["skin"]))))
    return [
        f"--{axis.flag} changes nothing here, since it is for {_WHOM[axis.applies_to]}."
        for axis in AXES
        if axis.key in request.axes and not any(applies(axis, spec, scenario) for spec, scenario in races)
    ]


def _usual_apis(kernels: Sequence[KernelSpec], adapters: Mapping[str, Adapter]) -> list[str]:
    """Those that CPU kernels draw through unasked, so that every GPU kernel has them to race with."""
    working = [api for api in apis() if api in adapters]
    raced = [api for api in working if any(spec.api == api for spec in kernels)]
    return raced or working[:1] or [DEFAULT_API]
