"""The harness's cases within one pytest process, and the results that they add up to."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property, lru_cache

import pytest

from harness.cli.output import RESULTS, new_folder, publish
from harness.machine import description as machine
from harness.machine.survey import Survey, survey
from harness.plan.cases import Case
from harness.plan.costs import Admission
from harness.plan.request import Request
from harness.plan.suites import make_plan
from harness.plan.workloads import Subject
from harness.run.record import Record, new_results
from harness.run.side_measurements import add_extras, conditions
from harness.run.worker import reason_for
from harness.scenarios.verified_case import Trial
from harness.scenarios.workload import Workload
from reports.results import result_file
from reports.results.schema import Results
from reports.wording.text import new_console
from skin_kernels import KernelUnavailable
from skin_rigs.formats.load import load_model


class Session:
    def __init__(self, suite: str, model: str | None) -> None:
        self._subject = Subject(load_model(model) if model else None)
        self._request = Request(suite=suite, character=self._subject.rig.identity)
        self.plan, self.has_run = make_plan(self._request, self._subject), False
        self._admission = Admission(self._subject, self.plan.sampling, self._request.timeout, _run_pilot)
        self._first_of = {group[0].group: group[0] for group in self.plan.groups()}
        self._workload = lru_cache(1)(self._subject.workload)

    @cached_property
    def survey(self) -> Survey:
        return survey()

    @cached_property
    def record(self) -> Record:
        return Record(new_results(self._request, self._subject, self.plan, self.survey.machine))

    @contextmanager
    def trial(self, case: Case) -> Iterator[Trial]:
        """A verified case. A skip or a failure, here or in the test, goes into the record."""
        record, self.has_run = self.record, True
        try:
            self._admission.check_memory(case, machine.available_memory())
            self._admission.check_forecast(case)
            trial = Trial(case, self._workload(self._first_of[case.group]))
            try:
                self._admission.check_step(case, trial.step_seconds)
                yield trial
            finally:
                trial.close()
        except KernelUnavailable as error:
            record.skip(case.params, reason_for(error))
            pytest.skip(str(error))
        except Exception as error:
            record.fail(case.params, reason_for(error))
            raise

    @cached_property
    def results(self) -> Results:
        """Once the last case is done."""
        run = self.record.run
        run.runner, run.complete = "pytest", True
        run.conditions = conditions(self.survey, [machine.busy_cores()])
        add_extras(run, self._subject, self.survey, self.plan.crowds, 0)
        return self.record.results

    def publish(self) -> str:
        """Write the results and the report into a new folder, and give the summary."""
        folder, console = new_folder(), new_console()
        result_file.save(self.results, folder / RESULTS)
        with console.capture() as summary:
            publish(self.results, folder, console)
        return summary.get()


def _run_pilot(case: Case, workload: Workload) -> float:
    trial = Trial(case, workload)
    trial.close()
    return trial.step_seconds
