"""simd on about 10,000 vertices, which stay in the core's own cache."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.figures.race import Ratio, time_ratio
from benchmarks.figures.rivals import build_ogre, build_plain_loop
from benchmarks.figures.steps import skinning, small
from benchmarks.figures.table import row
from harness.character.crowd import crowd_times
from harness.character.humanoid import build_humanoid
from harness.character.reshape import shuffled, sorted_by_bones
from harness.posing.posers import POSERS
from skin_kernels.cpu.simd.target import LANES
from skin_rigs.rig import Rig

_OVER_OGRE = "speed over Ogre"
_POSED = 1000  # Characters.


def plain_rows(cesium: Rig, knight: Rig, folder: Path) -> Iterator[str]:
    ogre, built_in = build_ogre(folder), build_humanoid()
    cesium, knight = small(cesium), small(knight)
    yield row(cesium.name, "speed over `numba`", _speed_over("numba", cesium), least=6)
    for rig, least in ((cesium, _target(3, 4.5)), (built_in, _target(0, 4.5)), (knight, _target(3, 6))):
        yield row(rig.name, _OVER_OGRE, _speed_over(ogre, rig), least=least)
    for rig in (cesium, built_in, knight):
        mixed = replace(rig, mesh=shuffled(rig.mesh))
        yield row(f"{rig.name}, shuffled", _OVER_OGRE, _speed_over(ogre, mixed), least=_target(0, 3.5))
        in_order = replace(rig, mesh=sorted_by_bones(mixed.mesh))
        yield row(f"{rig.name}, `by-bones`", _OVER_OGRE, _speed_over(ogre, in_order), least=_target(3.6, 6))
    random, count = np.random.default_rng(0), built_in.mesh.vertices
    joints, weights = random.integers(64, size=(count, 4)), random.dirichlet(np.ones(4), count)
    scattered = replace(built_in, mesh=built_in.mesh.replace(joints=joints, weights=weights))
    yield row("random joints among 64", _OVER_OGRE, _speed_over(ogre, scattered), least=_target(0, 2.7))
    yield from _posing_rows(built_in, ogre)


def feature_rows(cesium: Rig, knight: Rig, folder: Path) -> Iterator[str]:
    ogre, rig = build_ogre(folder), small(cesium, "game")
    for own in (rig, build_humanoid(), small(knight)):
        yield row(f"{own.name}, `unit-normals`", _OVER_OGRE, _speed_over(ogre, own, "unit-normals"))
    plain = skinning("simd", rig)
    for work, step, most in (
        ("`unit-normals`", skinning("simd", rig, "unit-normals"), 1.2),
        ("`tangents`", skinning("simd", rig, "tangents"), 1.45),
        ("`morphs`, 8 of 52 in play", skinning("simd", rig, "morphs"), 1.35),
        ("`morphs`, none in play", skinning("simd", rig, "morphs", morphs_rest=True), 1.05),
        ("`dual-quaternion`", skinning("simd", rig, "dual-quaternion"), 2.5),
        ("`packed`", skinning("simd", rig, "packed"), 0),
        ("`game`", skinning("simd", rig, "game"), 0),
    ):
        yield row(f"{rig.name}, {work}", "time over the plain step", time_ratio(step, plain), most=most)
    ratio = _speed_over(build_plain_loop(folder), rig, "game")
    yield row(f"{rig.name}, `game`", "speed over a plain C loop", ratio, least=4)


def _posing_rows(rig: Rig, ogre: str) -> Iterator[str]:
    clip, step = rig.clips[0], skinning(ogre, rig)
    for method, poser_class in POSERS.items():
        poser, times = poser_class(rig.skeleton, clip, _POSED), crowd_times(clip, _POSED, 0)
        poser.verify(times)
        ratio = time_ratio(partial(poser.pose, times), step) * (
            rig.mesh.vertices / (_POSED * rig.skeleton.bones)
        )
        yield row(f"posing {_POSED:,} characters, {method}", "Ogre's vertices a bone", ratio, most=2)


def _target(with_avx2: float, with_avx512: float) -> float:
    """0 is no target."""
    return {8: with_avx2, 16: with_avx512}.get(LANES, 0)


def _speed_over(other: str, rig: Rig, features: str = "plain") -> Ratio:
    return time_ratio(skinning(other, rig, features), skinning("simd", rig, features))
