"""A fixed piece of processor work. Its time shows how the machine drifts, and nothing else."""

import time
from statistics import median

import numpy as np

from skin_kernels.arrays import aligned_zeros

_SAMPLES = 5
_REPEATS = 100
_A, _B, _SUM = aligned_zeros((3, 2048))
_A[:] = 1.5
_B[:] = 0.5


def probe_seconds() -> float:
    """Interpreter and vector work within the first-level cache, as most kernels are a mix of the two."""
    times = []
    for _ in range(_SAMPLES):
        start = time.perf_counter()
        for _ in range(_REPEATS):
            np.multiply(_A, _B, _SUM)
            np.add(_SUM, _A, _SUM)
        times.append(time.perf_counter() - start)
    return median(times)
