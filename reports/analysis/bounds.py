"""A gate's bounds on a ratio, from the ranks of its processes. docs/method.md explains the method.

Student's interval would not do: one wild process widens it downwards too, and so could excuse a slow kernel.
"""

import math
from collections.abc import Sequence
from functools import cache
from itertools import accumulate
from statistics import median

from reports.analysis.statistics import Ratio, beyond_all

_PAIRED_NOISE = 0.03  # What a gate assumes of a process's ratio, where too few processes can tell.
_GATE_ERROR = 0.05  # The chance that a gate's bound is on the wrong side of the truth.
# The machine's own interruptions land on one kernel or the other. A mean may gain this much from them in every
# process, and that much over all processes together.
_INTERRUPTIONS, _RARE_INTERRUPTIONS = 1.05, 1.2


def ranked_ratio(ratios: Sequence[float], comparisons: int = 1) -> Ratio:
    """The median of independent ratios, with a gate's bounds. They are ranks, so a worse value lowers neither.

    One case suffices to trip a gate, so the lower bound holds together with those of the other `comparisons`.
    All must pass, so the upper needs no such allowance.
    """
    ranked = sorted(ratios)
    if len(ranked) == 1:
        return Ratio(ranked[0], 0.0, math.inf)
    low_rank, low_reach = _bounding_rank(len(ranked), _GATE_ERROR / comparisons)
    high_rank, high_reach = _bounding_rank(len(ranked), _GATE_ERROR)
    return Ratio(median(ranked), ranked[low_rank] / low_reach, ranked[-1 - high_rank] * high_reach)


def mean_ratio(usual: float, least: float, overall: float) -> Ratio:
    """A gate's bounds on a ratio of mean steps: from that of the usual process, a lower bound, and that of all."""
    return Ratio(usual, least / _INTERRUPTIONS, max(usual, overall / _RARE_INTERRUPTIONS))


@cache
def _bounding_rank(count: int, error: float) -> tuple[int, float]:
    """By the sign test, how many values a bound on the median may pass over, and the factor to go on past the next."""
    chances = accumulate(math.comb(count, passed) / 2**count for passed in range(count))
    rank = sum(chance <= error for chance in chances) - 1
    return max(rank, 0), math.exp(_PAIRED_NOISE * beyond_all(count, error))
