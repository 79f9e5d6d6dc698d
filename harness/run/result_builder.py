"""A run's results as they grow."""

from collections.abc import Sequence
from datetime import UTC, datetime
from statistics import median
from typing import Any, TypeVar

import msgspec

from harness.run.in_worker import ProbedRound
from harness.run.preparation import Preparation
from reports.results.params import FLOOR, Params
from reports.results.schema import (
    DRAWING,
    FORMAT_VERSION,
    TIMING,
    Benchmark,
    GpuRound,
    KernelFacts,
    Measurements,
    Results,
    Run,
    Series,
    Stats,
    Unmeasured,
)

S = TypeVar("S", bound=Series)


def new_results(prepared: Preparation) -> Results:
    workloads, plan = prepared.workloads, prepared.plan
    request: dict[str, Any] = prepared.request.recorded() | {"character": workloads.rig.identity}
    if workloads.clip_index is not None:
        request["clip"] = workloads.clip_index
    run = Run(
        format_version=FORMAT_VERSION,
        complete=False,
        timing=TIMING,
        drawing=DRAWING,
        kernels={
            spec.name: KernelFacts(way=spec.way.value, api=spec.api, is_naive=spec.is_naive)
            for spec in prepared.kernels.specs
        },
        baseline=prepared.request.baseline,
        request=request,
        machine=prepared.inventory.machine,
        characters={workloads.rig.identity: workloads.describe({case.features for case in plan.cases})},
        not_applicable=plan.not_applicable,
        left_out=plan.left_out,
    )
    return Results(datetime=datetime.now(UTC).isoformat(timespec="seconds"), skinbench=run)


class ResultBuilder:
    def __init__(self, results: Results) -> None:
        self.results = results
        self.run = results.skinbench
        self._timed = {case.params: case for case in (*results.benchmarks, *self.run.floors)}
        self._without_time = {case.params for case in (*self.run.skipped, *self.run.failed)}

    def is_timed(self, params: Params) -> bool:
        return params in self._timed

    def awaits(self, params: Params, process: int) -> bool:
        if params in self._timed:
            return process not in self._timed[params].extra_info.sample_processes
        return params not in self._without_time

    def add(self, params: Params, process: int, rounds: Sequence[ProbedRound], extra: Measurements) -> None:
        case = self._merged(params, extra)
        info = case.extra_info
        for number, probed in enumerate(rounds):
            for sample in probed.taken.samples:
                case.stats.data.append(_rounded(sample.wall))
                info.caller_seconds.append(_rounded(sample.caller))
                info.all_cores_seconds.append(_rounded(sample.all_cores))
                info.probe_seconds.append(_rounded(probed.probe_seconds))
                info.sample_processes.append(process)
                info.sample_rounds.append(number)
            if gpu := probed.taken.gpu:
                info.gpu_rounds.append(
                    GpuRound(
                        process=process,
                        round=number,
                        seconds=_rounded(gpu.seconds),
                        by_timer=gpu.by_timer,
                        is_bound=gpu.is_bound,
                    )
                )

    def add_plain(self, params: Params, seconds: Sequence[float], extra: Measurements) -> None:
        """Samples from another timer, which has no rounds."""
        self._merged(params, extra).stats.data += seconds

    def add_probe(self, seconds: Sequence[float], process: int) -> None:
        elapsed = datetime.now(UTC) - datetime.fromisoformat(self.results.datetime)
        self.run.probe.seconds.append(_rounded(median(seconds)))
        self.run.probe.processes.append(process)
        self.run.probe.elapsed.append(round(elapsed.total_seconds(), 2))

    def skip(self, params: Params, reason: str, step_seconds: float | None = None) -> None:
        """`step_seconds` is for a case that is too slow, so that a gate can tell how slow."""
        self._take_time_from(params)
        self.run.skipped.append(Unmeasured(params, reason, step_seconds))

    def fail(self, params: Params, reason: str) -> None:
        self._take_time_from(params)
        self.run.failed.append(Unmeasured(params, reason))

    def _merged(self, params: Params, extra: Measurements) -> Benchmark:
        if params not in self._timed:
            self._timed[params] = Benchmark(params=params, stats=Stats([]), extra_info=extra)
            self._list_of(params).append(self._timed[params])
            return self._timed[params]
        info = self._timed[params].extra_info
        info.profiles += extra.profiles
        info.error = max(info.error, extra.error)
        info.checked_steps += extra.checked_steps
        return self._timed[params]

    def _take_time_from(self, params: Params) -> None:
        """A case that fails in a later process loses the times of the earlier ones too."""
        if timed := self._timed.pop(params, None):
            self._list_of(params).remove(timed)
        self._without_time.add(params)

    def _list_of(self, params: Params) -> list[Benchmark]:
        return self.run.floors if params.kernel == FLOOR else self.results.benchmarks


def extend_series(known: list[S], new: Sequence[S]) -> None:
    """Add each new series to the one that measured the same thing."""

    def without_samples(series: S) -> S:
        return msgspec.structs.replace(series, seconds=[], processes=[])

    for series in new:
        if same := [other for other in known if without_samples(other) == without_samples(series)]:
            same[0].seconds += series.seconds
            same[0].processes += series.processes
        else:
            known.append(series)


def _rounded(seconds: float) -> float:
    """Five digits are past any clock's truth, and keep the file small."""
    return float(f"{seconds:.5g}")
