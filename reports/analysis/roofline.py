"""How near a kernel comes to the copy bandwidth that the same run measured."""

from statistics import median

import numpy as np

from reports.analysis.readings import Reading
from reports.results.schema import Run


def bandwidth(reading: Reading) -> float | None:
    """Bytes a second, for a step that does nothing but skin."""
    return (
        reading.case.extra_info.bytes_moved / reading.seconds() if reading.params.scenario == "skin" else None
    )


def limit(run: Run, reading: Reading) -> float | None:
    """The best copy of the kernel's own size, on its device and with as many threads."""
    extra = reading.case.extra_info
    copies = [
        c
        for c in run.bandwidth
        if c.device == extra.device.kind and c.seconds and (extra.threads > 1 or c.threads == 1)
    ]
    if not copies or not extra.bytes_moved:
        return None
    # A library's copy is not equally good at every size, and what a larger copy reached a smaller one can.
    sizes = sorted({copy.bytes_moved for copy in copies})
    rates = [
        max(c.bytes_moved / median(c.seconds) for c in copies if c.bytes_moved >= size) for size in sizes
    ]
    moved = sizes[-1] if reading.params.cache == "cold" else extra.bytes_moved
    return float(np.exp(np.interp(np.log(moved), np.log(sizes), np.log(rates))))


def share(run: Run, reading: Reading) -> float | None:
    rate, most = bandwidth(reading), limit(run, reading)
    return rate / most if rate and most else None
