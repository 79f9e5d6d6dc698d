"""Medians and ratios with their intervals. docs/statistics.md explains the method.

Neighbouring samples share the machine's state, so they are never counted as independent: a round gives one
value, a process the mean of its rounds, and an interval comes from how those differ.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from statistics import NormalDist, fmean, median
from typing import Literal

import numpy as np

CONFIDENCE = 0.95
BATCHES = 5  # Samples with no rounds are cut into this many consecutive batches.
P99_SAMPLES = 200  # With fewer, the 99th percentile is just the largest sample or its neighbour.
# Three processes may agree by chance, so over many cases Student's rule alone would allow any slowdown. A
# process's noise is therefore taken to be at most this, in logarithms, or that many times the noise seen.
_WORST_NOISE = 0.3
_WORST_OVER_SEEN = 3
_WIDEST = 20.0  # A logarithm that stands for no bound at all.
_SHORTEST = 1e-12  # Seconds. It keeps the logarithm of a time of zero finite.

Rounds = Mapping[tuple[int, int], float]  # One value for each (process, round).
Basis = Literal["processes", "rounds", "batches", "none"]


@dataclass(frozen=True)
class Estimate:
    """With the basis "none" there is no interval, and `low` and `high` repeat the median."""

    median: float
    low: float
    high: float
    p99: float | None
    samples: int
    basis: Basis

    @property
    def weak(self) -> bool:
        """The interval has not seen how one process differs from the next."""
        return self.basis != "processes"


@dataclass(frozen=True)
class Mean:
    """A mean with its standard error. With no degrees of freedom nothing is known of its error."""

    value: float
    error: float
    freedom: int
    worst_error: float = math.inf  # What `error` may be at most, though few values make it uncertain.

    def margin(self, comparisons: int = 1) -> float:
        """Half the width of an interval that holds together with those of the other `comparisons`."""
        if not self.freedom:
            return math.inf
        by_worst_error = NormalDist().inv_cdf(_quantile(comparisons)) * self.worst_error
        return min(_student(self.freedom, comparisons) * self.error, by_worst_error)


@dataclass(frozen=True)
class Ratio:
    """One time over another, with its interval."""

    value: float
    low: float
    high: float

    @property
    def is_known(self) -> bool:
        """Whether there were enough rounds for the interval to say anything."""
        return math.log(self.high / self.low) < _WIDEST

    @property
    def is_noise(self) -> bool:
        return self.low <= 1 <= self.high


def estimate(samples: Sequence[float], processes: Sequence[int] = (), rounds: Sequence[int] = ()) -> Estimate:
    """The median of positive samples. `processes` and `rounds` run parallel to them, or are empty."""
    middle = float(median(samples))
    p99 = float(np.quantile(samples, 0.99)) if len(samples) >= P99_SAMPLES else None
    mean = mean_of(logarithms(round_medians(samples, processes, rounds)))
    if not mean.freedom:
        return Estimate(middle, middle, middle, p99, len(samples), "none")
    basis: Basis = "processes" if len(set(processes)) > 1 else "rounds" if len(set(rounds)) > 1 else "batches"
    # The interval belongs to the mean of the rounds; it is stretched by how far the median lies from that.
    centre = math.exp(mean.value)
    spread = math.exp(min(mean.margin(), _WIDEST))
    return Estimate(
        middle, min(middle, centre) / spread, max(middle, centre) * spread, p99, len(samples), basis
    )


def round_medians(
    samples: Sequence[float], processes: Sequence[int] = (), rounds: Sequence[int] = ()
) -> Rounds:
    """The median of each round. Consecutive batches stand in where there is only one round in all."""
    count = len(samples)
    keys = list(zip(processes or [0] * count, rounds or [0] * count, strict=True))
    if len(set(keys)) == 1:
        keys = [(keys[0][0], index * BATCHES // count) for index in range(count)]
    grouped = defaultdict(list)
    for key, sample in zip(keys, samples, strict=True):
        grouped[key].append(sample)
    return {key: median(grouped[key]) for key in sorted(grouped)}


def logarithms(rounds: Rounds) -> Rounds:
    return {key: math.log(max(value, _SHORTEST)) for key, value in rounds.items()}


def mean_of(rounds: Rounds) -> Mean:
    """The mean over processes, or over rounds where there is only one process."""
    processes = [fmean(values) for values in _by_process(rounds).values()]
    values = processes if len(processes) > 1 else list(rounds.values())
    return Mean(fmean(values), _standard_error(values), len(values) - 1)


def difference(first: Rounds, second: Rounds) -> Mean:
    """`first` less `second`, where the two are logarithms of times that were measured apart."""
    a, b = mean_of(first), mean_of(second)
    error = math.hypot(a.error, b.error)
    usual_worst = _WORST_NOISE * math.sqrt(1 / (a.freedom + 1) + 1 / (b.freedom + 1))
    worst_error = max(usual_worst, _WORST_OVER_SEEN * error)
    # Hsu's rule. With so few values, both Student's pooled test and Welch's fail when one side is noisier.
    return Mean(a.value - b.value, error, min(a.freedom, b.freedom), worst_error)


def paired_difference(first: Rounds, second: Rounds) -> Mean:
    """`first` less `second` in the rounds that they shared, which cancels the drift that both felt."""
    gaps = {key: first[key] - second[key] for key in first if key in second}
    if not gaps:
        return difference(first, second)
    by_process = _by_process(gaps)
    if len(by_process) == 1:
        return mean_of(gaps)
    # The median, since an interruption hits one side of a round only.
    return mean_of({(process, 0): median(values) for process, values in by_process.items()})


def ratio_of(gap: Mean, comparisons: int = 1) -> Ratio:
    """From a difference of logarithms."""
    margin = min(gap.margin(comparisons), _WIDEST)
    return Ratio(math.exp(gap.value), math.exp(gap.value - margin), math.exp(gap.value + margin))


def _by_process(rounds: Rounds) -> dict[int, list[float]]:
    grouped = defaultdict(list)
    for (process, _), value in rounds.items():
        grouped[process].append(value)
    return grouped


def _standard_error(values: Sequence[float]) -> float:
    mean, count = fmean(values), len(values)
    return math.sqrt(sum((value - mean) ** 2 for value in values) / (count * max(count - 1, 1)))


def _quantile(comparisons: int) -> float:
    """Two-sided, by Bonferroni's rule."""
    return 1 - (1 - CONFIDENCE) / (2 * comparisons)


@cache
def _student(freedom: int, comparisons: int) -> float:
    from scipy.special import stdtrit  # Not at the top: workers import this module and never need it.

    return float(stdtrit(freedom, _quantile(comparisons)))
