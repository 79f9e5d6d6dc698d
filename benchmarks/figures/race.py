"""Ratios from interleaved rounds, for the speed targets."""

import math
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass

from skin_kernels.replay.call_list import CallList

# A recording is timed by its compiled loop. A function is timed with the call that Python makes to it.
Step = CallList | Callable[[], object]
_SHORTEST_STEP = 1e-7  # Seconds. A coarse clock may read a step as no time at all.


@dataclass(frozen=True)
class Ratio:
    median: float
    low: float  # The quartiles of the rounds.
    high: float

    def __mul__(self, factor: float) -> "Ratio":
        return Ratio(self.median * factor, self.low * factor, self.high * factor)

    def inverse(self) -> "Ratio":
        return Ratio(1 / self.median, 1 / self.high, 1 / self.low)

    def __str__(self) -> str:
        return f"{self.median:.2f} ({self.low:.2f} to {self.high:.2f})"


def time_ratio(first: Step, second: Step, rounds: int = 41, seconds: float = 0.02) -> Ratio:
    """The time of `first` over that of `second`. They take turns, and swap who goes first."""
    ratios = []
    for number in range(rounds):
        times = {
            step: step_seconds(step, seconds) for step in ((first, second) if number % 2 else (second, first))
        }
        ratios.append(times[first] / times[second])
    low, median, high = statistics.quantiles(ratios)
    return Ratio(median, low, high)


def step_seconds(step: Step, seconds: float = 0.02) -> float:
    """The mean over about that long. A first step, which takes the cache back from the other side, is left out."""
    if isinstance(step, CallList):
        steps = math.ceil(seconds / max(step.run(samples=2).wall[1], _SHORTEST_STEP))
        return float(step.run(steps).wall[0]) / steps
    step()
    start, steps = time.perf_counter(), 0
    while (elapsed := time.perf_counter() - start) < seconds or not steps:
        step()
        steps += 1
    return elapsed / steps
