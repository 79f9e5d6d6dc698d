"""Skipping the cases that would not fit in the memory or the time."""

from collections import defaultdict
from collections.abc import Callable
from functools import cached_property

from harness.case import Case
from harness.character.workload import Workload
from harness.plan import costs
from harness.plan.sampling_plans import Sampling
from harness.plan.workload_source import WorkloadSource
from reports.results.params import Params
from reports.wording.units import duration, size_in_bytes
from skin_kernels import KernelUnavailable

TOO_SLOW = "too slow for the time budget"
_SURE_SECONDS = 0.002  # A shorter step may be mostly overhead, and says little of a larger case.
_SMALL_WORK = 50_000  # Even an interpreter does this much in under a second.
_SMALLEST_PILOT = 1_000
_LARGEST_PILOT = 2_000_000
_PILOT_GROWTH = 10

RunPilot = Callable[[Case, Workload], float]  # Sets a case up, and gives the time of a step.


class StepTooSlow(KernelUnavailable):
    def __init__(self, reason: str, step_seconds: float) -> None:
        super().__init__(reason)
        self.step_seconds = step_seconds


class Limits:
    """Each check raises `KernelUnavailable`, with the estimate and the remedy."""

    def __init__(
        self, workloads: WorkloadSource, sampling: Sampling, timeout: float, run_pilot: RunPilot
    ) -> None:
        self._workloads = workloads
        self._sampling = sampling
        self._timeout = timeout
        self._run_pilot = run_pilot
        self._steps_by_work: dict[tuple[str, str, str], dict[int, float]] = defaultdict(dict)

    def check_memory(self, case: Case, available: int) -> int:
        """The bytes that it needs."""
        needed = costs.memory_bytes(case, self._workloads.job_of(case))
        if needed > available:
            raise KernelUnavailable(
                f"too large for the memory: it needs about {size_in_bytes(needed)}, and "
                f"{size_in_bytes(available)} is available; ask for fewer vertices or instances"
            )
        return needed

    def check_forecast(self, case: Case) -> None:
        limit = self._longest_step(case)
        if limit <= 0:
            job = self._workloads.job_of(case)
            each_process = costs.posing_seconds(job) + costs.fixed_seconds(case, job, self._sampling)
            needed = duration(each_process * self._sampling.processes_for(case))
            raise KernelUnavailable(
                f"{TOO_SLOW}: posing, setting up and verifying would take about {needed}, and overrun "
                f"--timeout {self._timeout:g}; raise --timeout"
            )
        self._check(case, self._predicted_step(case, limit), "would take about")

    def check_step(self, case: Case, seconds: float) -> None:
        self._steps_like(case)[case.work] = seconds
        self._check(case, seconds, "took")

    def _check(self, case: Case, step: float, verb: str) -> None:
        limit = self._longest_step(case)
        if step > limit:
            is_suites_limit = limit == self._sampling.longest_step(case)
            remedy = (
                "ask for it with --vertices or another axis flag" if is_suites_limit else "raise --timeout"
            )
            raise StepTooSlow(
                f"{TOO_SLOW}: a step {verb} {duration(step)}, past {duration(limit)}; {remedy}", step
            )

    def _longest_step(self, case: Case) -> float:
        return costs.longest_step(case, self._workloads.job_of(case), self._sampling, self._timeout)

    def _steps_like(self, case: Case) -> dict[int, float]:
        return self._steps_by_work[case.params.kernel, case.params.scenario, case.params.api]

    def _predicted_step(self, case: Case, limit: float) -> float:
        """By proportion from the kernel's smaller cases, or from pilots on the built-in character. Zero if unknown."""
        steps = self._steps_like(case)
        while True:
            smaller = {work: seconds for work, seconds in steps.items() if work <= case.work}
            if smaller:
                predicted = case.work * min(seconds / work for work, seconds in smaller.items())
                if predicted <= limit or max(smaller.values()) >= _SURE_SECONDS:
                    return predicted
            size = max(_PILOT_GROWTH * max(smaller, default=0), _SMALLEST_PILOT)
            if case.work <= _SMALL_WORK or size >= min(case.work, _LARGEST_PILOT):
                return 0.0
            try:
                steps[size] = self._pilot_step(case, size)
            except KernelUnavailable:  # It may yet take the real mesh.
                return 0.0

    @cached_property
    def _built_in(self) -> WorkloadSource:
        return WorkloadSource()

    def _pilot_step(self, case: Case, size: int) -> float:
        params = Params(
            kernel=case.params.kernel,
            scenario=case.params.scenario,
            vertices=self._built_in.true_vertices(size),
            instances=1,
            passes=1,
            character="pilot",
            api=case.params.api,
        )
        pilot = Case(params, case.spec, size)
        return self._run_pilot(pilot, self._built_in.workload(pilot))
