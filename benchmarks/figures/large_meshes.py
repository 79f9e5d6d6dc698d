"""Threads, set-up and memory bandwidth."""

import subprocess
import sys
from collections.abc import Iterator
from functools import partial

import numpy as np

from benchmarks.figures.race import Ratio, time_ratio
from benchmarks.figures.steps import skinning
from benchmarks.figures.table import row
from harness.character.crowd import crowd_palettes
from harness.character.humanoid import build_humanoid
from skin_kernels import create
from skin_kernels.job import Job
from skin_rigs.rig import Rig

_SPEED, _TIME = "speed over `simd`", "time over `simd`"


def thread_rows() -> Iterator[str]:
    little, large = build_humanoid(), build_humanoid(1_000_000)
    middling = build_humanoid(130_000)  # About the least for which a second thread is woken.
    yield row("2 threads, 1 million vertices", _SPEED, _two_threads(large), least=1.6)
    yield row("2 threads, a crowd of 256", _SPEED, _two_threads(little, 256), least=1.6)
    yield row("2 threads, 10,000 vertices", _TIME, _two_threads(little).inverse(), most=1.2)
    yield row("2 threads, 130,000 vertices", _TIME, _two_threads(middling).inverse(), most=1.2)
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as hog:
        try:
            for size, rig in (("130,000", middling), ("1 million", large)):
                yield row(
                    f"2 threads, {size} vertices, one core busy", _TIME, _two_threads(rig).inverse(), most=1.2
                )
        finally:
            hog.kill()
    palettes = crowd_palettes(large, large.clips[0], 1, 0)

    def set_up() -> None:
        create("simd", large.mesh, bones=large.skeleton.bones).skin(palettes)

    ratio = time_ratio(set_up, skinning("numpy", large), rounds=7)
    yield row("set-up at 1 million vertices", "steps of `numpy`", ratio, most=10)


def memory_rows() -> Iterator[str]:
    rig = build_humanoid(8_000_000)
    ratio = time_ratio(*(skinning("simd-threads", rig, job) for job in ("packed", "unit-normals")))
    yield row("`packed`, 8 million vertices, all cores", "time over `unit-normals`", ratio, most=0.8)
    job = Job.of(rig.mesh, rig.skeleton.bones, 1)
    moved = job.input_bytes_per_vertex + job.output_bytes_per_vertex
    source, destination = np.ones((2, moved // 2 * job.vertices), np.uint8)
    ratio = time_ratio(skinning("simd", rig), partial(np.copyto, destination, source))
    yield row("8 million vertices", f"time over a copy of {moved} bytes a vertex", ratio, most=1.15)


def _two_threads(rig: Rig, instances: int = 1) -> Ratio:
    alone = skinning("simd", rig, instances=instances)
    return time_ratio(alone, skinning("simd-threads", rig, instances=instances, threads=2))
