"""Who wins a job, where one way overtakes another, and how many characters fit in a budget."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from reports.analysis.readings import Metric, Reading, Readings
from reports.analysis.statistics import difference, logarithms
from reports.results.params import Params

_NEGLIGIBLE = 0.03  # A smaller difference is a tie, however well it is known.


@dataclass(frozen=True)
class Crossover:
    """`behind` is the last value measured at which the challenger does not lead, `ahead` the next."""

    behind: int | None
    ahead: int | None


def is_faster(a: Reading, b: Reading, metric: Metric = "wall") -> bool:
    """Beyond the noise of the rounds that the two shared."""
    gap = difference(logarithms(b.rounds(metric)), logarithms(a.rounds(metric)))
    return gap.value > max(gap.margin(), _NEGLIGIBLE) and a.seconds(metric) < b.seconds(metric)


def winners(readings: Sequence[Reading], metric: Metric = "wall") -> list[Reading]:
    """The fastest that can win, then those that tie with it."""
    ranked = sorted((r for r in readings if r.can_win and r.rounds(metric)), key=lambda r: r.seconds(metric))
    return ranked[:1] + [other for other in ranked[1:] if not is_faster(ranked[0], other, metric)]


def gpu_metric(readings: Sequence[Reading]) -> Metric:
    """The timer's figures where every case has them, and otherwise the wall clock's."""
    return "gpu" if all(reading.rounds("gpu") for reading in readings) else "wall"


def crossover(
    readings: Readings,
    job: Params,
    axis: str,
    challenges: Callable[[Reading], bool],
    holds: Callable[[Reading], bool],
    metric: Metric = "wall",
) -> Crossover | None:
    """From where on `axis` the best challenger leads the best holder for good. None if they never met."""
    leads = {}
    for other in readings.along(job, axis):
        challengers, holders = (
            winners([*filter(side, readings.jobs[other])], metric) for side in (challenges, holds)
        )
        if challengers and holders:
            leads[getattr(other, axis)] = is_faster(challengers[0], holders[0], metric)
    if not leads:
        return None
    behind = max((value for value, lead in leads.items() if not lead), default=None)
    return Crossover(
        behind, min((value for value in leads if behind is None or value > behind), default=None)
    )


def gpu_crossover(readings: Readings, scenario: str) -> Crossover | None:
    return crossover(
        readings, readings.headline(scenario), "vertices", lambda r: r.on_gpu, lambda r: not r.on_gpu
    )


def characters_within(seconds: float, crowds: dict[int, float]) -> int:
    """Between the crowds that were measured, or at the rate of the nearest one."""
    sizes = sorted(crowds)
    times = np.maximum.accumulate([crowds[size] for size in sizes])
    if seconds >= times[-1]:
        return math.floor(sizes[-1] * seconds / times[-1] + 1e-9)
    return math.floor(np.interp(seconds, [0, *times], [0, *sizes]) + 1e-9)
