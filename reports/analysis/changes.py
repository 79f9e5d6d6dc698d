"""One case in two runs. docs/statistics.md explains the method."""

import math
from dataclasses import dataclass
from typing import Literal

from msgspec.structs import replace

from reports.analysis.drift import levelled
from reports.analysis.readings import Readings, TimedCase
from reports.analysis.statistics import Ratio, difference, logarithms, ratio_of
from reports.results.params import Params

SAME_WITHIN = 1.05
_NOTABLE_DRIFT = 0.05  # Of the probe's time.
_NOTABLE_WIDENING = 1.005  # Less would not show in a printed interval.
_USUAL_UPLOAD = "ring"

Outcome = Literal["same", "slower", "faster", "inconclusive"]


@dataclass(frozen=True)
class Change:
    """New time over old, with an interval that holds together with those of all the other cases."""

    old: TimedCase
    new: TimedCase
    ratio: float  # Of the two medians, with no allowance for drift.
    raw_low: float
    raw_high: float
    low: float  # The raw interval, widened to allow for drift.
    high: float
    drifted: bool  # The probe ran at another speed.

    @property
    def verdict(self) -> Outcome:
        return _outcome(self.low, self.high)

    @property
    def is_widened(self) -> bool:
        return max(self.raw_low / self.low, self.high / self.raw_high) > _NOTABLE_WIDENING

    @property
    def blurred_by_drift(self) -> bool:
        return self.drifted and self.verdict == "inconclusive"


def change_between(old: TimedCase, new: TimedCase, cases: int, *, level: bool) -> Change:
    """With `level`, the interval also covers every ratio that the machine's drift could be hiding."""
    raw = raw_ratio(old, new, cases)
    low, high, drifted = raw.low, raw.high, False
    if level and (found := levelled(old, new)):
        allowed = ratio_of(found.change, cases)
        low = min(low, allowed.low * math.exp(found.least - found.change.value))
        high = max(high, allowed.high * math.exp(found.most - found.change.value))
        drifted = abs(found.probe) > _NOTABLE_DRIFT
    return Change(old, new, raw.value, raw.low, raw.high, low, high, drifted)


def raw_ratio(old: TimedCase, new: TimedCase, cases: int = 1) -> Ratio:
    """The ratio of the medians of two cases that shared no rounds."""
    of_medians = new.seconds() / old.seconds()
    of_rounds = ratio_of(difference(logarithms(new.rounds()), logarithms(old.rounds())), cases)
    # The interval belongs to the mean of the rounds; it is stretched by how far the medians lie from that.
    shift = of_medians / of_rounds.value
    return Ratio(of_medians, of_rounds.low * min(shift, 1), of_rounds.high * max(shift, 1))


def paired(old: Readings, new: Readings) -> list[tuple[TimedCase, TimedCase]]:
    """The cases that both runs timed. An upload that one run named pairs with a default that used it."""
    by_params = {reading.params: reading for reading in new.all}
    by_method = {_as_done(reading): reading for reading in new.all}
    matches = ((one, by_params.get(one.params) or by_method.get(_as_done(one))) for one in old.all)
    return [(before, after) for before, after in matches if after]


def spellings(reading: TimedCase) -> list[Params]:
    """The params under which another run may list this case, though it has no time there."""
    found = [reading.params, _as_done(reading)]
    if reading.upload == _USUAL_UPLOAD:
        found.append(replace(reading.params, upload=None))
    return found


def _as_done(reading: TimedCase) -> Params:
    return replace(reading.params, upload=reading.upload)


def _outcome(low: float, high: float) -> Outcome:
    if low >= 1 / SAME_WITHIN and high <= SAME_WITHIN:
        return "same"
    if low > 1:
        return "slower"
    return "faster" if high < 1 else "inconclusive"
