"""The harness's cases within one pytest process, and the results that they add up to."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from functools import cached_property, lru_cache
from pathlib import Path

import pytest

from harness.case import Case
from harness.character.workload import Workload
from harness.cli.output import ResultSaver, new_folder, publish
from harness.errors import InputError
from harness.machine.adapters import GpuChoice
from harness.machine.description import available_memory, busy_cores
from harness.plan.limits import Limits, StepTooSlow
from harness.plan.plans import idle_flags
from harness.plan.request import misreadings, parse_request
from harness.reasons import reason_for
from harness.run.preparation import load_workloads, prepare
from harness.run.result_builder import ResultBuilder, new_results
from harness.run.side_measurements import add_side_measurements, conditions
from harness.scenarios.verified_case import VerifiedCase
from harness.worker import WorkerFailed
from reports.results.schema import Results
from reports.wording.text import new_console
from skin_kernels import KernelUnavailable

PROCESS = 0  # There is only this one.


class Session:
    def __init__(self, flags: Mapping[str, str | None], clips: Sequence[str], timeout: float | None) -> None:
        request = parse_request({**flags, "timeout": timeout})
        workloads = load_workloads(flags["model"], flags["clip"], clips)
        self.prepared = prepare(request, workloads, GpuChoice(flags["gpu"], flags["backend"]))
        inventory = self.prepared.inventory
        os.environ.update(inventory.environment)  # It chooses the GPU, and no driver is loaded yet.
        self.notes = [
            *misreadings(flags),
            *idle_flags(request, self.prepared.kernels.specs),
            *inventory.notes,
        ]
        self.record = ResultBuilder(new_results(self.prepared))
        self.cases_left = 0
        self.has_timed = False  # With --benchmark-disable, cases are only verified.
        self._limits = Limits(workloads, self.prepared.plan.sampling, request.timeout, self._run_pilot)
        self._first_of_group = {group[0].race_key: group[0] for group in self.prepared.plan.races}
        self._workload = lru_cache(1)(workloads.workload)

    @contextmanager
    def verified(self, case: Case, is_timed: bool) -> Iterator[VerifiedCase]:
        """A skip or a failure, here or in the block, goes into the record."""
        self.has_timed |= is_timed
        try:
            self.prepared.check_can_run(case)
            self._limits.check_memory(case, available_memory())
            self._limits.check_forecast(case)
            with closing(self._open(case, self._workload(self._first_of_group[case.race_key]))) as verified:
                self._limits.check_step(case, verified.step_seconds)
                yield verified
        except KernelUnavailable as error:
            self.cases_left -= 1
            reason = reason_for(error).replace("--timeout", "--case-timeout")
            self.record.skip(
                case.params, reason, error.step_seconds if isinstance(error, StepTooSlow) else None
            )
            pytest.skip(reason)
        except Exception as error:
            self.cases_left -= 1
            self.record.fail(
                case.params, str(error) if isinstance(error, WorkerFailed) else reason_for(error)
            )
            raise
        self.cases_left -= 1

    @cached_property
    def results(self) -> Results:
        """Once the last case is done."""
        run = self.record.run
        run.runner = "pytest"
        run.complete = self.cases_left == 0
        run.conditions = conditions(self.prepared.inventory, [busy_cores()])
        if run.complete:
            add_side_measurements(run, self.prepared, PROCESS)
        return self.record.results

    def publish(self) -> str:
        """Write the results and the report, and give the summary."""
        console = new_console()
        with console.capture() as summary:
            try:
                ResultSaver(self.results, self._folder).save()
                publish(self.results, self._folder, console)
            except InputError as error:
                console.print(f"skinbench: {error}", soft_wrap=True)
        return summary.get()

    @cached_property
    def _folder(self) -> Path:
        return new_folder()

    def _open(self, case: Case, workload: Workload) -> VerifiedCase:
        checking = self.prepared.checking(case, PROCESS, self._folder if self.has_timed else None)
        return VerifiedCase(case, workload, checking)

    def _run_pilot(self, pilot: Case, workload: Workload) -> float:
        with closing(self._open(pilot, workload)) as verified:
            return verified.step_seconds
