"""The rows of each table in docs/performance.md, for this process's instruction set."""

import json
import os
import shlex
import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from zlib import crc32

import numpy as np

from benchmarks.figures.ratios import Step, skinning, time_ratio
from harness.character.crowd import benchmark_clip, crowd_palettes, crowd_times
from harness.character.humanoid import build_humanoid
from harness.character.reshape import copies_for, repeated, shuffled, sorted_by_bones
from harness.character.tangents_and_morphs import with_tangents_and_morphs
from harness.posing.posers import POSERS
from harness.run.side_measurements import copy_buffers
from skin_kernels import Mesh, create
from skin_kernels.cpu import isa
from skin_kernels.data.features import parse_features
from skin_kernels.data.job import Job
from skin_kernels.replay.call_list import CallList
from skin_rigs import load
from skin_rigs.rig import Rig

Rows = Iterator[tuple[str, list[float]]]  # What is measured, and its ratios.
_HERE = Path(__file__).parent
_EXAMPLES = _HERE.parents[1] / "examples/native"
_INCLUDE = _HERE.parents[1] / "skin_kernels/include"
_ISA_FLAGS = {"avx2": ["-march=x86-64-v3"], "avx512": ["-march=x86-64-v4"]}
_VERTICES = 10_000  # A character of this size stays in a core's own cache.
_OGRES_VERTEX_BYTES = (
    24  # A position and a normal: the only interleaved vertex that Ogre's fast routine writes.
)


@dataclass(frozen=True)
class Bench:
    """What the tables share."""

    models: list[Path]  # The first is used for features, and the last for the library.
    folder: Path  # For the libraries that are built.
    rounds: int
    shrink: int  # To try the scripts, large sizes are divided by this, and C is not optimised.

    def ratio(self, first: Step, second: Step) -> float:
        return time_ratio(first, second, self.rounds)

    def characters(self, features: str = "plain") -> Iterator[Rig]:
        """The models and the built-in character, with the features' data and about _VERTICES vertices."""
        named = [replace(load(model).rig, name=model.stem) for model in self.models]
        for rig in (*named, replace(build_humanoid(), name="built-in")):
            rig = with_tangents_and_morphs(rig, parse_features(features))
            yield replace(rig, mesh=repeated(rig.mesh, copies_for(rig.mesh, _VERTICES)))

    def build(self, source: Path, *flags: str) -> str:
        """Compile a library once, and give its name as a kernel."""
        compiler = os.environ.get("CXX", "c++") if source.suffix == ".cpp" else os.environ.get("CC", "cc")
        flags = (*_ISA_FLAGS.get(isa.current(), []), *flags, *(["-O0"] if self.shrink > 1 else []))
        library = self.folder / f"{source.stem}-{crc32(' '.join(flags).encode())}.so"
        if not library.exists():
            command = [compiler, "-shared", "-fPIC", f"-I{_INCLUDE}", str(source), "-o", str(library)]
            subprocess.run([*command, *flags, "-lm"], check=True)
        return f"native:{library}"

    def strided_header(self, stride: int, *, unit_length: bool) -> str:
        defines = f"-DSTRIDE={stride}", f"-DUNIT_LENGTH={unit_length:d}"
        return self.build(_HERE / "strided_blocks.c", "-O2", *defines)


def _speeds_over_ogre(bench: Bench, ours: list[str], *ogres_flags: str) -> Rows:
    linking = subprocess.check_output(["pkg-config", "--cflags", "--libs", "OGRE"], text=True)
    rival = bench.build(_HERE / "ogre.cpp", "-O3", *ogres_flags, *shlex.split(linking))
    for rig in bench.characters():
        for order, mesh in {
            "as authored": rig.mesh,
            "sorted by bones": sorted_by_bones(rig.mesh),
            "shuffled": shuffled(rig.mesh),
        }.items():
            theirs, *steps = (
                skinning(name, replace(rig, mesh=mesh), "unit-normals") for name in (rival, *ours)
            )
            yield f"{rig.name}, {order}", [bench.ratio(theirs, step) for step in steps]


def ogre(bench: Bench) -> Rows:
    """Speed of `skin_blocks.h` over Ogre, into interleaved vertices"""
    ours = bench.strided_header(_OGRES_VERTEX_BYTES, unit_length=True)
    return _speeds_over_ogre(bench, [ours], f"-DSTRIDE={_OGRES_VERTEX_BYTES}")


def ogre_tight(bench: Bench) -> Rows:
    """Speed over Ogre, into tight arrays: `simd` / `skin_blocks.h`"""
    return _speeds_over_ogre(bench, ["simd", bench.build(_EXAMPLES / "blocks.c", "-O2")])


def header(bench: Bench) -> Rows:
    """Time of `skin_blocks.h` over `simd`'s"""
    tight, whole = (bench.build(_EXAMPLES / file, "-O2") for file in ("blocks.c", "blocks_vertex.c"))
    rigs = list(bench.characters("game"))

    def ratios(
        name: str, job: str = "plain", instances: int = 1, order: Callable[[Mesh], Mesh] = sorted_by_bones
    ) -> list[float]:
        ordered = (replace(rig, mesh=order(rig.mesh)) for rig in rigs)
        return [
            bench.ratio(skinning(name, rig, job, instances), skinning("simd", rig, job, instances))
            for rig in ordered
        ]

    for features in ("plain", "unit-normals", "tangents+unit-normals", "game"):
        yield f"`{features}`, tight arrays", ratios(tight, features)
    yield "`plain`, whole 32-byte vertices", ratios(whole)
    yield "`unit-normals`, whole 32-byte vertices", ratios(whole, "unit-normals")
    yield "`plain`, strided into 32-byte vertices", ratios(bench.strided_header(32, unit_length=False))
    yield "`plain`, tight arrays, a crowd of 256", ratios(tight, "plain", max(256 // bench.shrink, 2))
    yield "`plain`, tight arrays, as authored", ratios(tight, order=lambda mesh: mesh)
    yield "`plain`, tight arrays, shuffled", ratios(tight, order=shuffled)


def features(bench: Bench) -> Rows:
    """Time over `simd`'s plain step"""
    rig = next(bench.characters("game"))
    plain = skinning("simd", rig)
    for job in ("unit-normals", "tangents", "morphs", "packed", "dual-quaternion", "game"):
        yield f"`{job}`", [bench.ratio(skinning("simd", rig, job), plain)]
    yield "`morphs`, none in play", [bench.ratio(skinning("simd", rig, "morphs", morphs=False), plain)]
    clip, _ = benchmark_clip(rig, None)
    for job in ("plain", "dual-quaternion"):
        with create("simd", rig.mesh, rig.skeleton.bones, features=[job]) as kernel:
            call = partial(kernel.skin, crowd_palettes(rig, clip, 1, 0))
            yield f"`{job}` through `Kernel.skin`", [bench.ratio(call, plain)]
    yield "`numba`", [bench.ratio(skinning("numba", rig), plain)]
    loop = bench.build(_EXAMPLES / "plain.c", "-O3")
    yield "`plain.c`", [bench.ratio(skinning(loop, rig), plain)]
    yield "`plain.c` in `game`", [bench.ratio(skinning(loop, rig, "game"), plain)]
    times = crowd_times(clip, 1000, 0)
    for method, poser_class in POSERS.items():
        poser, posing = poser_class(rig.skeleton, clip, len(times)), CallList()
        poser.verify(times)
        poser.record(posing, times)
        posing.end_step()
        yield f"posing 1,000 characters, `{method}`", [bench.ratio(posing, plain)]


def threads(bench: Bench) -> Rows:
    """`simd-threads` on two threads, speed over `simd`"""

    def speed(vertices: int, instances: int = 1) -> list[float]:
        rig = build_humanoid(max(vertices // bench.shrink, _VERTICES))
        instances = max(instances // bench.shrink, 1)
        alone = skinning("simd", rig, instances=instances)
        return [bench.ratio(alone, skinning("simd-threads", rig, instances=instances, team=2))]

    for vertices in (10_000, 130_000, 1_000_000):
        yield f"{vertices:,} vertices", speed(vertices)
    yield "a crowd of 256", speed(_VERTICES, 256)
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as hog:
        try:
            yield "1,000,000 vertices, one core busy", speed(1_000_000)
        finally:
            hog.kill()


def large(bench: Bench) -> Rows:
    """Large meshes: the first's time over the second's"""
    rig = build_humanoid(8_000_000 // bench.shrink)
    job = Job.of(rig.mesh, rig.skeleton.bones, 1)
    moved = job.input_bytes_per_vertex + job.output_bytes_per_vertex
    copying = partial(np.copyto, *copy_buffers(moved // 2 * job.vertices))
    yield (
        f"8 million vertices; a copy that moves {moved} bytes a vertex",
        [bench.ratio(skinning("simd", rig), copying)],
    )
    steps = (skinning("simd-threads", rig, job) for job in ("packed", "unit-normals"))
    yield "8 million vertices on all cores, `packed`; `unit-normals`", [bench.ratio(*steps)]

    rig = build_humanoid(1_000_000 // bench.shrink)
    set_up = partial(create, "simd", rig.mesh, rig.skeleton.bones)
    yield "set-up at 1 million vertices; a step of `numpy`", [bench.ratio(set_up, skinning("numpy", rig))]


def library(bench: Bench) -> Rows:
    """The library: the first's time over the second's"""
    model, frames = bench.models[-1], max(1000 // bench.shrink, 2)
    hero = load(model)
    clip, _ = benchmark_clip(hero.rig, None)
    skin = partial(hero.skin, clip, np.linspace(clip.start, clip.end, frames))
    crowd = skinning("simd", hero.rig, instances=frames)
    yield "`Character.skin`, 1,000 frames; `simd` on a crowd of 1,000", [bench.ratio(skin, crowd)]
    yield "the same with `out`", [bench.ratio(partial(skin, out=skin()), crowd)]
    content = model.read_bytes()
    parsing = partial(json.loads, content[20 : 20 + int.from_bytes(content[12:16], "little")])
    yield "`load`; `json.loads` of the file's JSON", [bench.ratio(partial(load, model), parsing)]


FOR_EACH_ISA = (ogre, ogre_tight, header, features)
TABLES = {table.__name__: table for table in (*FOR_EACH_ISA, threads, large, library)}


def cells(table: str, bench: Bench) -> dict[str, str]:
    """One column of a table, by its rows' names. A table's heading is its function's docstring."""
    return {work: " / ".join(f"{ratio:.2f}" for ratio in ratios) for work, ratios in TABLES[table](bench)}
