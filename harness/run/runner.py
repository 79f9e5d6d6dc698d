"""A run: every group of cases in shuffled, interleaved rounds, and all of that again in fresh processes."""

import random
from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from harness.case import Case
from harness.character.workload import Workload
from harness.interrupts import uninterrupted
from harness.machine.description import available_memory, busy_cores
from harness.plan.limits import Limits, StepTooSlow
from harness.run import in_worker
from harness.run.kernel_workers import KernelWorkers
from harness.run.preparation import Preparation
from harness.run.result_builder import ResultBuilder
from harness.run.side_measurements import add_side_measurements, conditions
from harness.worker import WorkerFailed
from skin_kernels import KernelUnavailable

_SHARED_MEMORY = 0.5  # Of what is available, the share that interleaved cases may fill together.


class Runner:
    """The record is whole, and can be saved, between two tasks and after Ctrl-C."""

    def __init__(self, prepared: Preparation, record: ResultBuilder, folder: Path | None) -> None:
        """A wrong kernel's arrays are saved in `folder`."""
        self._prepared = prepared
        self._plan = prepared.plan
        self._sampling = prepared.plan.sampling
        self._record = record
        self._folder = folder
        self._workers = KernelWorkers(prepared)
        self._limits = Limits(prepared.workloads, self._sampling, prepared.request.timeout, self._run_pilot)

    def races_left(self) -> int:
        """Counted once for each process that they wait for."""
        processes = range(self._sampling.processes)
        return sum(bool(self._waiting(group, process)) for process in processes for group in self._plan.races)

    def tasks(self) -> Generator[tuple[str, int], None, None]:
        """Before each task: its name, and the count of groups done. What the record holds is not done again."""
        run = self._record.run
        busy = []
        done = 0
        try:
            for process in range(self._sampling.processes):
                if waiting := self._waiting(self._plan.cases, process):
                    yield "starting workers", done
                    self._workers.expect(waiting)
                    self._workers.start(filter(self._prepared.can_run, waiting))
                    busy.append(busy_cores())
                    run.conditions = conditions(self._prepared.inventory, busy)
                for group in self._plan.races:
                    if self._waiting(group, process):
                        yield group[0].params.describe(), done
                        while cases := self._waiting(group, process):
                            self._measure(self._that_fit_together(cases), process)
                        done += 1
                self._workers.close()
                is_measured = any(process in series.processes for series in run.bandwidth)
                if process < self._sampling.side_processes and not is_measured:
                    yield "posing and bandwidth", done
                    add_side_measurements(run, self._prepared, process)
        finally:
            self._workers.close()

    def _waiting(self, cases: Iterable[Case], process: int) -> list[Case]:
        return [
            case
            for case in cases
            if process < self._sampling.processes_for(case) and self._record.awaits(case.params, process)
        ]

    @contextmanager
    def _containing(self, case: Case) -> Iterator[None]:
        """What goes wrong in the block costs this case its time, and no other."""
        try:
            yield
        except KernelUnavailable as error:
            step_seconds = error.step_seconds if isinstance(error, StepTooSlow) else None
            with uninterrupted():
                self._record.skip(case.params, str(error), step_seconds)
        except WorkerFailed as error:
            if self._workers.is_to_blame(case):
                with uninterrupted():
                    self._record.fail(case.params, str(error))

    def _that_fit_together(self, cases: list[Case]) -> list[Case]:
        """It skips those that cannot run at all. Any others that it leaves wait for a later turn."""
        available = available_memory()
        together: list[Case] = []
        filled = 0
        for case in cases:
            with self._containing(case):
                self._prepared.check_can_run(case)
                needed = self._limits.check_memory(case, available)
                if not self._record.is_timed(case.params):
                    self._limits.check_forecast(case)
                if not together or filled + needed <= _SHARED_MEMORY * available:
                    together.append(case)
                    filled += needed
        return together

    def _run_pilot(self, pilot: Case, workload: Workload) -> float:
        self._workers.start([pilot])
        checking = self._prepared.checking(pilot, 0, self._folder)
        seconds = self._workers.open_case(pilot, workload, checking)
        self._workers.call(in_worker.close_case, pilot)
        return seconds

    def _measure(self, cases: list[Case], process: int) -> None:
        if not cases:
            return
        self._workers.start(cases)
        self._open(cases, process)
        rounds: dict[Case, list[in_worker.ProbedRound]] = {case: [] for case in cases}
        core = None
        for _ in range(self._sampling.rounds):
            for case in self._live(cases, process):
                with self._containing(case):
                    probed = self._workers.call(in_worker.run_round, case, self._sampling.round_seconds, core)
                    rounds[case].append(probed)
                    core = probed.core
        extras = {}
        for case in self._live(cases, process):
            with self._containing(case):
                processor = self._prepared.inventory.machine.processor
                extras[case] = self._workers.call(in_worker.conclude, case, process, processor)
        # All or none, or a resumed run would pair rounds that were never shared.
        with uninterrupted():
            for case, extra in extras.items():
                self._record.add(case.params, process, rounds[case], extra)
            if probes := [probed.probe_seconds for own in rounds.values() for probed in own]:
                self._record.add_probe(probes, process)

    def _open(self, cases: list[Case], process: int) -> None:
        try:
            workload = self._prepared.workloads.workload(cases[0])
        except KernelUnavailable as error:
            with uninterrupted():
                for case in cases:
                    self._record.skip(case.params, str(error))
            return
        for case in self._live(cases, process):
            with self._containing(case):
                checking = self._prepared.checking(case, process, self._folder)
                step_seconds = self._workers.open_case(case, workload, checking)
                try:
                    if not self._record.is_timed(case.params):
                        self._limits.check_step(case, step_seconds)
                except KernelUnavailable:
                    self._workers.call(in_worker.close_case, case)
                    raise

    def _live(self, cases: list[Case], process: int) -> Iterator[Case]:
        """In a new order. A case whose worker fell with another case waits for a later turn."""
        for case in random.sample(cases, len(cases)):
            if self._workers.is_alive(case) and self._record.awaits(case.params, process):
                yield case
