"""A run: every group of cases in shuffled, interleaved rounds, and all of that again in fresh processes."""

import random
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from statistics import median
from typing import Any, TypeVar

from harness.machine import description as machine
from harness.machine.survey import PATIENCE, Survey
from harness.plan import costs
from harness.plan.cases import Case
from harness.plan.suites import Plan
from harness.plan.workloads import Subject
from harness.run import in_worker as bench
from harness.run.record import Record, Round
from harness.run.side_measurements import add_extras, conditions
from harness.run.worker import Worker, WorkerFailed
from harness.scenarios.workload import Workload
from skin_kernels import KernelUnavailable

T = TypeVar("T")
_SHARED_MEMORY = 0.5  # Of what is available, the share that interleaved cases may fill together.


class Runner:
    def __init__(self, plan: Plan, subject: Subject, survey: Survey, record: Record, timeout: float) -> None:
        self._plan, self._subject, self._survey, self._record = plan, subject, survey, record
        self._timeout, self._sampling = timeout, plan.sampling
        self._workers: dict[str, Worker] = {}
        self._admission = costs.Admission(subject, plan.sampling, timeout, self._run_pilot)

    def steps(self) -> Generator[str, None, None]:
        """Names each step before taking it. Between two steps the record is whole, and can be saved."""
        record, run, busy = self._record, self._record.run, []
        try:
            for process in range(self._sampling.processes):
                yield "starting workers"
                if waiting := [case for case in self._plan.cases if record.awaits(case.params, process)]:
                    self._start_workers(waiting)
                    busy.append(machine.busy_cores())
                    run.conditions = conditions(self._survey, busy)
                for group in self._plan.groups():
                    yield group[0].params.describe()
                    while cases := [case for case in group if record.awaits(case.params, process)]:
                        self._measure(self._that_fit_together(cases), process)
                self._stop_workers()
                yield "posing and bandwidth"
                has_extras = any(process in series.processes for series in run.bandwidth)
                if process < self._sampling.with_extras and not has_extras:
                    add_extras(run, self._subject, self._survey, self._plan.crowds, process)
            run.complete = True
        finally:
            self._stop_workers()

    @property
    def step_count(self) -> int:
        return self._sampling.processes * (len(self._plan.groups()) + 2)

    def _start_workers(self, cases: list[Case]) -> None:
        """All at once, before anything is timed."""
        kernels = [
            kernel for kernel in dict.fromkeys(case.kernel for case in cases) if kernel not in self._workers
        ]
        for kernel in kernels:
            self._workers[kernel] = Worker(self._survey.environment)
        # simd-threads waits, to find simd's code in the cache and not compile it again.
        for wave in (
            [k for k in kernels if k != "simd-threads"],
            [k for k in kernels if k == "simd-threads"],
        ):
            for kernel in wave:
                uses_gl = any(case.uses_gl for case in self._plan.cases if case.kernel == kernel)
                self._workers[kernel].send(bench.load, kernel, uses_gl and not self._survey.why_no_gl)
            for kernel in wave:
                try:
                    self._workers[kernel].receive(PATIENCE)
                except WorkerFailed:  # Each case meets the cause again, in a worker that has loaded nothing.
                    self._workers[kernel] = Worker(self._survey.environment)

    def _stop_workers(self) -> None:
        while self._workers:
            self._workers.popitem()[1].close()

    def _call(self, case: Case, function: Callable[..., T], *arguments: Any) -> T:
        return self._workers[case.kernel].call(self._timeout, function, case, *arguments)

    def _revive(self, case: Case) -> None:
        if case.kernel in self._workers and not self._workers[case.kernel].alive:
            del self._workers[case.kernel]
        self._start_workers([case])

    @contextmanager
    def _containing(self, case: Case) -> Iterator[None]:
        try:
            yield
        except KernelUnavailable as error:
            self._record.skip(case.params, str(error))
        except WorkerFailed as error:
            self._record.fail(case.params, str(error))

    def _that_fit_together(self, cases: list[Case]) -> list[Case]:
        """Skips those that cannot run at all. The rest that are left out come in a later batch."""
        available, batch, filled = machine.available_memory(), list[Case](), 0
        for case in cases:
            with self._containing(case):
                if case.uses_gl and self._survey.why_no_gl:
                    raise KernelUnavailable(self._survey.why_no_gl)
                needed = self._admission.check_memory(case, available)
                if not self._record.is_timed(case.params):
                    self._admission.check_forecast(case)
                if not batch or filled + needed <= _SHARED_MEMORY * available:
                    batch.append(case)
                    filled += needed
        return batch

    def _run_pilot(self, pilot: Case, workload: Workload) -> float:
        self._revive(pilot)
        seconds = self._call(pilot, bench.open_trial, workload)
        self._call(pilot, bench.close_trial)
        return seconds

    def _open(self, case: Case, workload: Workload) -> None:
        step = self._call(case, bench.open_trial, workload)
        if not self._record.is_timed(case.params):
            try:
                self._admission.check_step(case, step)
            except KernelUnavailable:
                self._call(case, bench.close_trial)
                raise

    def _measure(self, cases: list[Case], process: int) -> None:
        if not cases:
            return
        for case in cases:
            self._revive(case)
        rounds: dict[Case, list[Round]] = {case: [] for case in cases}

        def live() -> Iterator[Case]:
            """In a new order. A case whose worker fell with another is left for the next batch."""
            for case in random.sample(cases, len(cases)):
                if self._workers[case.kernel].alive and self._record.awaits(case.params, process):
                    yield case

        workload = self._subject.workload(cases[0])
        for case in live():
            with self._containing(case):
                self._open(case, workload)
        del workload
        for _ in range(self._sampling.rounds):
            for case in live():
                with self._containing(case):
                    rounds[case].append(self._call(case, bench.run_round, self._sampling.round_seconds))
        for case in live():
            with self._containing(case):
                extra = self._call(case, bench.conclude, process, self._survey.machine.processor)
                self._record.add(case.params, process, rounds[case], extra)
        self._note_probe([probe for taken in rounds.values() for _, probe in taken], process)

    def _note_probe(self, seconds: list[float], process: int) -> None:
        if seconds:
            probe, began = self._record.run.probe, datetime.fromisoformat(self._record.results.datetime)
            probe.seconds.append(median(seconds))
            probe.processes.append(process)
            probe.elapsed.append(round((datetime.now(UTC) - began).total_seconds(), 2))
