"""Starting a round on the core where the round before it ended.

Cores differ: by design, or because a virtual one shares its hardware with another guest. A worker wakes where
it last slept, so two kernels could keep a core each, and their ratio would be that of the cores.
"""

import os
import sys
from contextlib import suppress

import psutil


def current_core() -> int | None:
    """None where a thread cannot be moved without binding its process."""
    if sys.platform == "linux":
        return int(psutil.Process().cpu_num())
    return None


def move_to(core: int | None) -> None:
    """The thread is not bound there. A kernel's own threads would inherit that, and the core may become busy."""
    if sys.platform == "linux" and core in (allowed := os.sched_getaffinity(0)):
        with suppress(OSError):  # A sandbox may refuse.
            os.sched_setaffinity(0, {core})
            os.sched_setaffinity(0, allowed)
