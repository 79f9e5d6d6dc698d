"""How many characters fit in a frame's budget. Nothing is claimed past the crowds that were measured."""

import math
from collections import defaultdict
from dataclasses import dataclass
from typing import Literal

from reports.analysis.readings import Readings, TimedCase
from reports.results.params import Params

Basis = Literal[
    "interpolated",
    "submission-bound",  # Interpolated from a step that submitting bounds, so at least that many fit.
    "largest-fits",  # The count is the largest crowd measured.
    "smallest-overruns",  # The count is the smallest crowd measured, and fewer fit.
]
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Budget:
    characters: int
    basis: Basis
    reading: TimedCase  # Of the kernel that fits the most, at the measured crowd that the count rests on.


def budget(readings: Readings, job: Params) -> Budget | None:
    crowds = defaultdict(list)
    for other in readings.along(job, "instances"):
        if any(reading.beats_floor for reading in readings.jobs[other]):
            continue
        for reading in readings.jobs[other]:
            if reading.can_win:
                crowds[reading.params.variant].append(reading)
    seconds = readings.run.budget_ms / 1e3
    return max((_of_kernel(own, seconds) for own in crowds.values()), key=_merit, default=None)


def _of_kernel(crowds: list[TimedCase], seconds: float) -> Budget:
    """What one kernel fits in that time, from its crowds, the smallest first."""
    overrun = next((index for index, reading in enumerate(crowds) if reading.seconds() > seconds), None)
    if overrun is None:
        return Budget(crowds[-1].params.instances, "largest-fits", crowds[-1])
    if overrun == 0:
        return Budget(crowds[0].params.instances, "smallest-overruns", crowds[0])
    fits, overruns = crowds[overrun - 1 : overrun + 1]
    part = (seconds - fits.seconds()) / (overruns.seconds() - fits.seconds())
    further = math.floor(part * (overruns.params.instances - fits.params.instances) + _ROUNDING)
    is_bound = fits.is_submission_bound or overruns.is_submission_bound
    return Budget(
        fits.params.instances + further, "submission-bound" if is_bound else "interpolated", overruns
    )


def _merit(found: Budget) -> tuple[float, ...]:
    reading = found.reading
    fitting = 0 if found.basis == "smallest-overruns" else found.characters
    return fitting, -reading.params.instances, not reading.is_naive, -reading.seconds()
