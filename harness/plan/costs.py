"""Estimates of what a case will take, before it takes it. They decide what runs, and are never reported as times."""

from collections import defaultdict
from collections.abc import Callable

from harness.plan.cases import Case
from harness.plan.suites import Plan, Sampling
from harness.plan.workloads import Subject
from harness.scenarios.sampling import GPU_WARM_UP_SECONDS
from harness.scenarios.workload import Workload
from reports.results.params import Params
from reports.wording.units import duration, size_in_bytes
from skin_kernels import KernelUnavailable
from skin_kernels.two_arrays import runs_on_gl

_PROCESS_BYTES = 250 * 2**20
_VERIFY_SECONDS = 3 * 0.25e-6  # For each vertex and process.
_OTHER_STEPS = 8  # In each process beside the rounds: set-up, verification, latency and stages.
_SURE_SECONDS = 0.002  # A shorter step may be mostly overhead, and says little of a larger case.
_TOO_SLOW = "too slow for the time budget"
_LARGEST_PILOT = 2_000_000
_SMALL_WORK = 50_000  # Even `python` does this much in under a second.


def memory_bytes(case: Case, bones: int, slots: int) -> int:
    """The peak of the case's worker, and of its mesh in the parent. GL buffers count, as they may be host memory."""
    params = case.params
    mesh = 24 + 6 * slots + (16 if params.scenario == "draw" else 0)
    own = 800 + 70 * slots if case.kernel == "python" else 0
    outputs = 7 if params.scenario == "draw" else 3 if case.uses_gl else 2
    each_instance = params.vertices * 24 * outputs + bones * 48 * 12
    return _PROCESS_BYTES + params.vertices * (4 * mesh + own) + params.instances * each_instance


def longest_step(case: Case, sampling: Sampling, timeout: float) -> float:
    """The longest step with which the case keeps to both the timeout and its suite's time."""
    left = timeout / sampling.processes - _fixed_seconds(case, sampling)
    within_timeout = left / (sampling.rounds + _OTHER_STEPS)
    return min(within_timeout, sampling.longest_step(case))


def _fixed_seconds(case: Case, sampling: Sampling) -> float:
    """What a process spends on a case however short its step."""
    verifying = _VERIFY_SECONDS * case.params.vertices * case.params.instances
    return sampling.rounds * sampling.round_seconds + verifying + (0.15 if case.uses_gl else 0.02)


class Admission:
    """Skips, by raising `KernelUnavailable`, the cases that would not fit in the memory or the time."""

    def __init__(
        self,
        subject: Subject,
        sampling: Sampling,
        timeout: float,
        run_pilot: Callable[[Case, Workload], float],
    ) -> None:
        """`run_pilot` sets a case up, and gives the time of a step."""
        self._subject, self._sampling, self._timeout, self._run_pilot = subject, sampling, timeout, run_pilot
        self._seen: dict[tuple[str, str], dict[int, float]] = defaultdict(dict)

    def check_memory(self, case: Case, available: int) -> int:
        """The bytes that it needs."""
        needed = memory_bytes(case, *self._subject.bones_and_slots(case))
        if needed > available:
            sizes = size_in_bytes(needed), size_in_bytes(available)
            raise KernelUnavailable(
                "too large for the memory: it needs about {}, and {} is available".format(*sizes)
            )
        return needed

    def check_forecast(self, case: Case) -> None:
        limit = longest_step(case, self._sampling, self._timeout)
        if limit <= 0:
            raise KernelUnavailable(
                f"{_TOO_SLOW}: setting up and verifying would overrun --timeout {self._timeout:g}"
            )
        self._check(case, self._predicted(case, limit), "would take about")

    def check_step(self, case: Case, seconds: float) -> None:
        self._seen[case.kernel, case.params.scenario][case.work] = seconds
        self._check(case, seconds, "took")

    def _check(self, case: Case, step: float, verb: str) -> None:
        if step > (limit := longest_step(case, self._sampling, self._timeout)):
            by_suite = limit == self._sampling.longest_step(case)
            remedy = "ask for it with --vertices or another axis flag" if by_suite else "raise --timeout"
            raise KernelUnavailable(
                f"{_TOO_SLOW}: a step {verb} {duration(step)}, past {duration(limit)}; {remedy}"
            )

    def _predicted(self, case: Case, limit: float) -> float:
        """By proportion from the kernel's smaller cases, or from pilots on the built-in character. Zero if unknown."""
        seen = self._seen[case.kernel, case.params.scenario]
        while True:
            smaller = {work: seconds for work, seconds in seen.items() if work <= case.work}
            if smaller:
                predicted = case.work * min(seconds / work for work, seconds in smaller.items())
                if predicted <= limit or max(smaller.values()) >= _SURE_SECONDS:
                    return predicted
            size = 10 * max(smaller, default=100)
            if case.work <= _SMALL_WORK or size >= min(case.work, _LARGEST_PILOT):
                return 0.0
            size, subject = max(size, 1_000), Subject()
            params = Params(
                kernel=case.params.kernel,
                scenario=case.params.scenario,
                vertices=subject.true_vertices(size),
                instances=1,
                passes=1,
                character="pilot",
            )
            pilot = Case(params, case.kernel, size)
            try:
                seen[size] = self._run_pilot(pilot, subject.workload(pilot))
            except KernelUnavailable:  # It may yet take the real mesh.
                return 0.0


def expected_seconds(plan: Plan, timeout: float, *, software: bool) -> float:
    """From rough rates of a small machine, so that the user knows whether to wait."""
    sampling = plan.sampling
    rates = {"python": 6e-6, "numpy": 2e-7, "numba": 2e-8}
    gl_rate, total = 1e-7 if software else 1e-9, 4.0
    for group in plan.groups():
        total += 1.2e-6 * group[0].params.vertices
        for case in group:
            vertices = case.params.vertices * case.params.instances
            step = vertices * (gl_rate if runs_on_gl(case.kernel) else rates.get(case.kernel, 4e-9))
            step += case.work * gl_rate if case.params.scenario == "draw" else 0
            if step <= longest_step(case, sampling, timeout):
                warm_up = GPU_WARM_UP_SECONDS if case.uses_gl and not software else 0.005
                total += (
                    _fixed_seconds(case, sampling) + sampling.rounds * (warm_up + step) + _OTHER_STEPS * step
                )
    return sampling.processes * total
