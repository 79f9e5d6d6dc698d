"""A run's results as they grow."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import TypeVar

import msgspec

from harness.plan.request import Request
from harness.plan.suites import Plan
from harness.plan.workloads import Subject
from harness.scenarios.sampling import Sample
from reports.results.params import FLOOR, Params
from reports.results.schema import (
    FORMAT_VERSION,
    Benchmark,
    Extra,
    Machine,
    Results,
    Run,
    Series,
    Stats,
    Unmeasured,
)

Round = tuple[list[Sample], float]  # The samples, and the probe's time around them.
S = TypeVar("S", bound=Series)


def new_results(request: Request, subject: Subject, plan: Plan, machine: Machine) -> Results:
    run = Run(
        format_version=FORMAT_VERSION,
        complete=False,
        request=request.recorded(),
        machine=machine,
        characters={subject.rig.identity: subject.describe()},
        not_applicable=plan.not_applicable,
    )
    return Results(datetime=datetime.now(UTC).isoformat(timespec="seconds"), skinbench=run)


class Record:
    def __init__(self, results: Results) -> None:
        self.results, self.run = results, results.skinbench
        self._timed = {case.params: case for case in (*results.benchmarks, *self.run.floors)}
        self._settled = {case.params for case in (*self.run.skipped, *self.run.failed)}

    def is_timed(self, params: Params) -> bool:
        return params in self._timed

    def awaits(self, params: Params, process: int) -> bool:
        timed = self._timed.get(params)
        return params not in self._settled and not (timed and process in timed.extra_info.sample_processes)

    def add(self, params: Params, process: int, rounds: Sequence[Round], extra: Extra) -> None:
        if params in self._timed:
            case = self._timed[params]
            case.extra_info.profiles += extra.profiles
            case.extra_info.error = max(case.extra_info.error, extra.error)
        else:
            case = self._timed[params] = Benchmark(params=params, stats=Stats([]), extra_info=extra)
            self._list_of(params).append(case)
        info = case.extra_info
        for number, (samples, probe) in enumerate(rounds):
            for sample in samples:
                case.stats.data.append(_rounded(sample.wall))
                info.caller_seconds.append(_rounded(sample.caller))
                info.all_cores_seconds.append(_rounded(sample.all_cores))
                info.probe_seconds.append(_rounded(probe))
                info.sample_processes.append(process)
                info.sample_rounds.append(number)

    def add_plain(self, params: Params, seconds: Sequence[float], extra: Extra) -> None:
        """Samples from another timer, which has no rounds."""
        self.add(params, 0, [], extra)
        self._timed[params].stats.data += seconds

    def skip(self, params: Params, reason: str) -> None:
        self._settle(params, reason, self.run.skipped)

    def fail(self, params: Params, reason: str) -> None:
        self._settle(params, reason, self.run.failed)

    def _settle(self, params: Params, reason: str, cases: list[Unmeasured]) -> None:
        """A case that fails in a later process loses the times of the earlier ones too."""
        if timed := self._timed.pop(params, None):
            self._list_of(params).remove(timed)
        self._settled.add(params)
        cases.append(Unmeasured(params, reason))

    def _list_of(self, params: Params) -> list[Benchmark]:
        return self.run.floors if params.kernel == FLOOR else self.results.benchmarks


def extend_series(known: list[S], new: Sequence[S]) -> None:
    """Add each new series to the one that measured the same thing."""

    def subject_of(series: S) -> S:
        return msgspec.structs.replace(series, seconds=[], processes=[])

    for series in new:
        if same := [other for other in known if subject_of(other) == subject_of(series)]:
            same[0].seconds += series.seconds
            same[0].processes += series.processes
        else:
            known.append(series)


def _rounded(seconds: float) -> float:
    """Five digits are past any clock's truth, and keep the file small."""
    return float(f"{seconds:.5g}")
