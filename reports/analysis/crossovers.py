"""Where along an axis one way of skinning overtakes another."""

from dataclasses import dataclass
from typing import Literal

from reports.analysis.ranking import is_faster, winners
from reports.analysis.readings import Readings, TimedCase
from reports.results.params import Params
from reports.results.schema import Way

Axis = Literal["vertices", "instances", "passes"]
Contest = Literal["gpu-over-cpu", "pre-pass-over-vertex-shader"]

_SIDES: dict[Contest, tuple[set[Way], set[Way]]] = {
    "gpu-over-cpu": ({"vertex-shader", "pre-pass"}, {"cpu"}),
    "pre-pass-over-vertex-shader": ({"pre-pass"}, {"vertex-shader"}),
}


@dataclass(frozen=True)
class Crossover:
    """Where a challenger overtakes: between `behind` and `ahead`. The sides tie at any value between those."""

    contest: Contest
    axis: Axis
    measured: list[int]
    behind: int | None  # The last value at which the challenger loses.
    ahead: int | None  # The value from which it leads for good.
    passing_leads: list[int]  # Values at which it leads, only to fall back at a larger one.
    may_be_earlier: bool  # Where the challenger last failed to lead, submitting bound its step.
    may_be_later: bool  # Where it takes the lead, submitting bound the other side's.


def gpu_crossover(readings: Readings, job: Params, axis: Axis = "vertices") -> Crossover | None:
    return _crossover(readings, job, axis, "gpu-over-cpu")


def pre_pass_crossover(readings: Readings, job: Params) -> Crossover | None:
    return _crossover(readings, job, "passes", "pre-pass-over-vertex-shader")


def _crossover(readings: Readings, job: Params, axis: Axis, contest: Contest) -> Crossover | None:
    """A contest's crossover along an axis, or None unless the two sides met at several values."""
    races = _races(readings, job, axis, contest)
    measured = sorted(races)
    if len(measured) < 2:
        return None
    leads = [value for value in measured if is_faster(*races[value])]
    behind = max((value for value in measured if is_faster(races[value][1], races[value][0])), default=None)
    last_without_lead = max((value for value in measured if value not in leads), default=0)
    ahead = min((value for value in leads if value > last_without_lead), default=None)
    return Crossover(
        contest,
        axis,
        measured,
        behind,
        ahead,
        passing_leads=[value for value in leads if value < last_without_lead],
        may_be_earlier=last_without_lead in races
        and races[behind or last_without_lead][0].is_submission_bound,
        may_be_later=ahead is not None and races[ahead][1].is_submission_bound,
    )


def _races(
    readings: Readings, job: Params, axis: Axis, contest: Contest
) -> dict[int, tuple[TimedCase, TimedCase]]:
    """The best challenger and the best holder at each value."""
    races = {}
    for other in readings.along(job, axis):
        challengers, holders = (
            winners([reading for reading in readings.jobs[other] if reading.way in ways])
            for ways in _SIDES[contest]
        )
        if challengers and holders:
            races[getattr(other, axis)] = challengers[0], holders[0]
    return races
