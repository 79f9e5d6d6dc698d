"""A run's timed cases, indexed by their work, with their statistics."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from statistics import median
from typing import Literal

from msgspec.structs import replace

from reports.analysis.statistics import Estimate, Rounds, estimate, round_medians
from reports.results.params import Params
from reports.results.schema import Benchmark, Results

Metric = Literal["wall", "caller", "gpu"]
SETTINGS = ("bones", "influences", "order", "cache")
_CALL_BOUND = 0.7  # The share of a step that Python's GL calls take when they are what bounds it.


@dataclass(frozen=True, eq=False)
class Reading:
    case: Benchmark
    on_software: bool  # A software renderer did the skinning or the drawing.

    @property
    def params(self) -> Params:
        return self.case.params

    @property
    def label(self) -> str:
        return self.params.variant + " [software]" * self.on_software

    @property
    def on_gpu(self) -> bool:
        return self.case.extra_info.device.kind == "gpu"

    @property
    def can_win(self) -> bool:
        """A software renderer is no GPU, and vertex-shader's `skin` stores nothing."""
        return not self.on_software and (self.params.kernel, self.params.scenario) != (
            "vertex-shader",
            "skin",
        )

    @cached_property
    def time(self) -> Estimate:
        extra = self.case.extra_info
        return estimate(self.case.stats.data, extra.sample_processes, extra.sample_rounds)

    @property
    def call_bound(self) -> bool:
        return (self.profiled("call_overhead") or 0) >= _CALL_BOUND * self.time.median

    def profiled(self, name: str) -> float | None:
        """The median over the processes that measured it."""
        values = [value for p in self.case.extra_info.profiles if (value := getattr(p, name)) is not None]
        return median(values) if values else None

    def stages(self) -> dict[str, float]:
        known = [profile.stages for profile in self.case.extra_info.profiles if profile.stages]
        return {
            name: median(own[name] for own in known if name in own) for name in (known[0] if known else ())
        }

    def rounds(self, metric: Metric = "wall") -> Rounds:
        """Empty where the metric was not measured."""
        extra = self.case.extra_info
        if metric == "gpu":
            return {(p.process, 0): p.gpu for p in extra.profiles if p.gpu is not None}
        samples = self.case.stats.data if metric == "wall" else extra.caller_seconds
        return round_medians(samples, extra.sample_processes, extra.sample_rounds) if samples else {}

    def seconds(self, metric: Metric = "wall") -> float:
        return self.time.median if metric == "wall" else median(self.rounds(metric).values())


class Readings:
    def __init__(self, results: Results) -> None:
        self.results, self.run = results, results.skinbench
        graphics = self.run.machine.graphics

        def reading(case: Benchmark) -> Reading:
            drawn_in_software = case.params.scenario == "draw" and bool(
                graphics and graphics.kind == "software"
            )
            return Reading(case, drawn_in_software or case.extra_info.device.kind == "software")

        self.all = sorted(map(reading, results.benchmarks), key=lambda r: (_order(r.params), r.time.median))
        self.floors = {case.params.job(): reading(case) for case in self.run.floors}
        by_job = defaultdict(list)
        for item in self.all:
            by_job[item.params.job()].append(item)
        self.jobs: dict[Params, list[Reading]] = dict(by_job)  # Each fastest first.

    @property
    def scenarios(self) -> list[str]:
        return list(dict.fromkeys(job.scenario for job in self.jobs))

    def headline(self, scenario: str) -> Params:
        """The job nearest to the defaults: one character of its own size, in one pass."""

        def distance(job: Params) -> tuple[float, ...]:
            character = self.run.characters.get(job.character)
            own = max(character.vertices, 1) if character else job.vertices
            return len(job.settings()), job.instances, max(job.vertices / own, own / job.vertices), job.passes

        return min((job for job in self.jobs if job.scenario == scenario), key=distance)

    def along(self, job: Params, *axes: str) -> list[Params]:
        """The jobs that differ from this one on those axes alone, in order."""
        return [other for other in self.jobs if replace(other, **{a: getattr(job, a) for a in axes}) == job]


def _order(p: Params) -> tuple[object, ...]:
    setting = (
        len(p.settings()),
        p.order,
        p.cache,
        p.bones or 0,
        p.influences or 0,
        p.character,
        p.clip or 0,
        p.unknown,
    )
    return p.scenario != "skin", p.scenario, *setting, p.instances, p.vertices, p.passes
