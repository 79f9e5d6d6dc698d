"""A logarithmic axis."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

_STEPS = (1, 2, 5)
_LEAST_RANGE = 4.0  # A narrower one would make noise look like a trend.
_MOST_TICKS = 8


@dataclass(frozen=True)
class LogScale:
    """Maps `low` to `start` and `high` to `end`."""

    low: float
    high: float
    start: float
    end: float

    def at(self, value: float) -> float:
        """A value beyond the scale stays at its edge."""
        within = min(max(value, self.low), self.high)
        share = math.log(within / self.low) / math.log(self.high / self.low)
        return round(self.start + share * (self.end - self.start), 2)


def ticks_around(values: Iterable[float]) -> list[float]:
    """Round numbers, the first at or below every value and the last at or above."""
    ordered = sorted(values)
    widening = max(1.0, math.sqrt(_LEAST_RANGE * ordered[0] / ordered[-1]))
    low = ordered[0] / widening
    high = ordered[-1] * widening
    powers = range(math.floor(math.log10(low)) - 1, math.ceil(math.log10(high)) + 2)
    fine = _enclosing([step * 10.0**power for power in powers for step in _STEPS], low, high)
    return fine if len(fine) <= _MOST_TICKS else _enclosing([10.0**power for power in powers], low, high)


def _enclosing(ticks: list[float], low: float, high: float) -> list[float]:
    first = max(tick for tick in ticks if tick <= low)
    last = min(tick for tick in ticks if tick >= high)
    return [tick for tick in ticks if first <= tick <= last]
