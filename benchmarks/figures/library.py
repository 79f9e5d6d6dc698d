"""The speed of `skin_rigs`, beside the kernel that it calls."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.figures.race import time_ratio
from benchmarks.figures.steps import skinning
from benchmarks.figures.table import row
from harness.character.crowd import benchmark_clip
from skin_kernels.accuracy import TOLERANCE, relative_error
from skin_rigs import hierarchy, load

FRAMES = 1000
_UNIT = "time over `simd`'s for a crowd of 1,000"


def rows(knight: Path) -> Iterator[str]:
    hero = load(knight)
    clip, _ = benchmark_clip(hero.rig, None)
    times = np.linspace(clip.start, clip.end, FRAMES)
    arrays = hero.skin(clip, times)
    if (
        error := relative_error(hero.mesh, hierarchy.pose(hero.rig.skeleton, clip, times), *arrays)
    ) > TOLERANCE:
        raise SystemExit(f"the library's frames are wrong: error {error:.2g}")
    crowd = skinning("simd", hero.rig, instances=FRAMES)
    work = f"1,000 frames of {knight.stem} posed and skinned"
    yield row(f"{work}, into new arrays", _UNIT, time_ratio(partial(hero.skin, clip, times), crowd), most=3)
    yield row(f"{work}, with `out`", _UNIT, time_ratio(partial(hero.skin, clip, times, out=arrays), crowd))
