"""Timing work that is no kernel's step, by repeating it."""

import math
import time
from collections.abc import Callable

SAMPLES = 5
_WARM_UP_SAMPLES = 2
_SAMPLE_SECONDS = 0.003


def repeat(work: Callable[[], object], count: int) -> None:
    for _ in range(count):
        work()


def seconds_of_one(run: Callable[[int], object]) -> list[float]:
    """Samples of one repeat's time, where `run(count)` does that many."""
    seconds = []
    count = 1
    for _ in range(_WARM_UP_SAMPLES + SAMPLES):
        start = time.perf_counter()
        run(count)
        seconds.append((time.perf_counter() - start) / count)
        count = math.ceil(_SAMPLE_SECONDS / seconds[-1])
    return seconds[_WARM_UP_SAMPLES:]
