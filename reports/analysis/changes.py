"""One case in two runs, by its quiet time. docs/method.md explains the method."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, geometric_mean, median
from typing import Literal

from msgspec.structs import replace

from reports.analysis.bounds import mean_ratio
from reports.analysis.quiet import SENSITIVITY, Quiet
from reports.analysis.readings import Readings, TimedCase
from reports.analysis.statistics import Ratio, normal_bound
from reports.results.params import Params

SAME_WITHIN = 1.05
# A run's quiet probe over another's, from which the first is said never to have got quiet.
NEVER_QUIET = 1.15
_PROBE_NOISE = 1.08  # The quiet probes of two quiet runs differ by up to this.
_CONFIRMING_PROCESSES = 3  # An upper bound on a quiet time is one that so many processes reached.
_NOTABLE_WIDENING = 1.005  # Less would not show in a printed interval.

Outcome = Literal["same", "slower", "faster", "inconclusive"]


@dataclass(frozen=True)
class Change:
    """New quiet time over old, with an interval that holds together with those of all the other cases."""

    old: TimedCase
    new: TimedCase
    ratio: float  # As measured. The probe never corrects it.
    raw_low: float
    raw_high: float
    low: float  # The raw interval, widened where one of the runs never got as quiet as the other.
    high: float
    drifted: bool  # By the probe, one of the runs never got quiet in this case.

    @property
    def interval(self) -> Ratio:
        return Ratio(self.ratio, self.low, self.high)

    @property
    def mean(self) -> Ratio:
        """The same ratio with the hitches counted in."""
        old, new = self.old.quiet, self.new.quiet
        quarter = len(new.means) // 4, -1 - len(old.means) // 4
        return mean_ratio(
            usual=median(new.means) / median(old.means),
            least=new.means[quarter[0]] / old.means[quarter[1]] * self.low / self.ratio,
            overall=fmean(new.means) / fmean(old.means),
        )

    @property
    def verdict(self) -> Outcome:
        if self.low >= 1 / SAME_WITHIN and self.high <= SAME_WITHIN:
            return "same"
        if self.low > 1:
            return "slower"
        return "faster" if self.high < 1 else "inconclusive"

    @property
    def is_widened(self) -> bool:
        return self.raw_low > _NOTABLE_WIDENING * self.low or self.high > _NOTABLE_WIDENING * self.raw_high


@dataclass(frozen=True)
class Overall:
    """All the cases that two runs share."""

    ratio: Ratio  # The geometric means of their ratios, and of their intervals' ends.
    slower: int  # How many are surely slower.
    faster: int
    cases: int


def change_between(old: TimedCase, new: TimedCase, cases: int, *, level: bool) -> Change:
    """With `level`, both runs had one probe on one machine, so the interval allows for a run that was never quiet.

    Each end grows with every sample of `new`, so no outlier there can make it look better.
    """
    before, after = old.quiet, new.quiet
    confirming = _CONFIRMING_PROCESSES + int(math.log(cases, 4))
    wander = math.exp(normal_bound(cases) * before.wander)
    low = after.seconds / before.confirmed_by(confirming) / wander
    high = after.confirmed_by(confirming) / before.seconds * wander
    probe = _probe_ratio(before, after) if level else 1.0
    return Change(
        old,
        new,
        after.seconds / before.seconds,
        low,
        high,
        low / _explained_by(probe),
        high * _explained_by(1 / probe),
        drifted=max(probe, 1 / probe) > NEVER_QUIET,
    )


def overall(changes: Sequence[Change]) -> Overall:
    """The cases share the machine's state, so their number does not narrow the interval."""
    known = [change for change in changes if change.low > 0 and change.high < math.inf]
    value = geometric_mean(change.ratio for change in changes)
    ratio = Ratio(value, 0.0, math.inf)
    if known:
        low = geometric_mean(change.low / change.ratio for change in known)
        high = geometric_mean(change.high / change.ratio for change in known)
        ratio = Ratio(value, value * low, value * high)
    verdicts = [change.verdict for change in changes]
    return Overall(ratio, verdicts.count("slower"), verdicts.count("faster"), len(changes))


def paired(old: Readings, new: Readings) -> list[tuple[TimedCase, TimedCase]]:
    """The cases that both runs timed. An upload that one run named pairs with a default that used it."""
    by_params = {reading.params: reading for reading in new.all}
    by_upload = {reading.params_as_done: reading for reading in new.all}
    matches = ((one, by_params.get(one.params) or by_upload.get(one.params_as_done)) for one in old.all)
    return [(before, after) for before, after in matches if after]


def spellings(reading: TimedCase) -> list[Params]:
    """The params under which another run may list this case, though it has no time there."""
    return [reading.params, reading.params_as_done, replace(reading.params, upload=None)]


def _probe_ratio(old: Quiet, new: Quiet) -> float:
    return new.probe / old.probe if old.probe and new.probe else 1.0


def _explained_by(probe: float) -> float:
    """The slowdown that a probe so much slower could explain. It sets in gently, past the probe's own noise."""
    return float(max(1.0, min(probe, (probe / _PROBE_NOISE) ** 2)) ** SENSITIVITY)
