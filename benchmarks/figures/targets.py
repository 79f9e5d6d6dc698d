"""Race the tuned kernels against Ogre and the hardware, and print the speed targets with measured ratios.

    python -m benchmarks.figures.targets CesiumMan.glb Knight.glb

It needs a C++ compiler, pkg-config and Ogre 1.12 (on Debian: libogre-1.12-dev).
"""

import argparse
import os
import shlex
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.figures.race import Ratio, skinning, time_ratio
from benchmarks.figures.table import row
from harness.errors import InputError
from harness.machine.description import describe_machine
from harness.poses.crowd import crowd_palettes, crowd_times
from harness.poses.humanoid import build_humanoid
from harness.poses.posers import POSERS
from harness.poses.reshape import copies_for, repeated, shuffled
from skin_kernels import KernelUnavailable, Mesh, create
from skin_kernels.cpu.simd.target import LANES
from skin_rigs.errors import ModelError
from skin_rigs.formats.load import load_model
from skin_rigs.rig import Rig

ROOT = Path(__file__).parents[2]
AVX2_ONLY = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx,+avx2,+fma,+bmi,+bmi2"}


def build_ogre(folder: str) -> str:
    library = Path(folder, "ogre.so")
    try:
        flags = shlex.split(subprocess.check_output(["pkg-config", "--cflags", "--libs", "OGRE"], text=True))
        source = ["-I", ROOT / "skin_kernels/include", ROOT / "benchmarks/figures/ogre/adapter.cpp"]
        subprocess.run(["c++", "-O3", "-shared", "-fPIC", *source, "-o", library, *flags], check=True)
    except (OSError, subprocess.CalledProcessError) as error:
        raise InputError(
            f"cannot build the Ogre adapter; install g++, pkg-config and libogre-1.12-dev: {error}"
        ) from error
    return f"native:{library}"


def small(rig: Rig) -> Mesh:
    return repeated(rig.mesh, copies_for(rig.mesh, 10_000))


def speed_over(other: str, rig: Rig, mesh: Mesh) -> Ratio:
    return time_ratio(skinning(other, rig, mesh), skinning("simd", rig, mesh))


def avx2_rows(ogre: str, models: list[Rig]) -> Iterator[str]:
    for rig in models:
        yield row(
            f"{rig.name}, compiled for AVX2 only",
            "speed over Ogre",
            speed_over(ogre, rig, small(rig)),
            least=3,
        )


def in_cache_rows(ogre: str, cesium: Rig, knight: Rig) -> Iterator[str]:
    built_in, unit = build_humanoid(), "speed over Ogre"
    yield row(cesium.name, "speed over `numba`", speed_over("numba", cesium, small(cesium)), least=6)
    for rig, least in ((cesium, 4.5), (built_in, 4.5), (knight, 6)):
        yield row(rig.name, unit, speed_over(ogre, rig, small(rig)), least=least)
    for rig in (cesium, built_in, knight):
        ratio = speed_over(ogre, rig, shuffled(small(rig)))
        yield row(f"{rig.name}, shuffled", unit, ratio, least=3.5)
    mesh, random = built_in.mesh, np.random.default_rng(0)
    joints, weights = (
        random.integers(64, size=(mesh.vertices, 4)),
        random.dirichlet(np.ones(4), mesh.vertices),
    )
    ratio = speed_over(ogre, built_in, Mesh(mesh.positions, mesh.normals, joints, weights))
    yield row("random joints among 64", unit, ratio, least=2.7)
    clip, step = built_in.clips[0], skinning(ogre, built_in, mesh)
    for method, poser_class in POSERS.items():
        poser, times = poser_class(built_in.skeleton, clip, 1000), crowd_times(clip, 1000, 0)
        poser.verify(times)
        ratio = time_ratio(partial(poser.pose, times), step) * (
            mesh.vertices / (1000 * built_in.skeleton.bones)
        )
        yield row(f"posing 1,000 characters, {method}", "Ogre's vertices a bone", ratio, most=2)


def thread_rows() -> Iterator[str]:
    def race(rig: Rig, instances: int = 1) -> Ratio:
        kernels = (
            skinning("simd", rig, rig.mesh, instances),
            skinning("simd-threads", rig, rig.mesh, instances, threads=2),
        )
        return time_ratio(*kernels)

    little, large = build_humanoid(), build_humanoid(1_000_000)
    middling = build_humanoid(130_000)  # About the least for which a second thread is woken.
    yield row("2 threads, 1 million vertices", "speed over `simd`", race(large), least=1.6)
    yield row("2 threads, a crowd of 256", "speed over `simd`", race(little, 256), least=1.6)
    yield row("2 threads, 10,000 vertices", "time over `simd`", race(little).inverse(), most=1.2)
    yield row("2 threads, 130,000 vertices", "time over `simd`", race(middling).inverse(), most=1.2)
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as hog:
        try:
            for name, rig in (("130,000", middling), ("1 million", large)):
                yield row(
                    f"2 threads, {name} vertices, one core busy",
                    "time over `simd`",
                    race(rig).inverse(),
                    most=1.2,
                )
        finally:
            hog.kill()
    palettes = crowd_palettes(large, large.clips[0], 1, 0)

    def set_up() -> None:
        create("simd", large.mesh, bones=large.skeleton.bones).skin(palettes)

    yield row(
        "set-up at 1 million vertices",
        "steps of `numpy`",
        time_ratio(set_up, skinning("numpy", large, large.mesh), 7),
        most=10,
    )


def bandwidth_rows() -> Iterator[str]:
    rig = build_humanoid(8_000_000)
    source, destination = np.ones((2, 9 * rig.mesh.vertices), np.float32)
    ratio = time_ratio(skinning("simd", rig, rig.mesh), partial(np.copyto, destination, source))
    yield row("8 million vertices", "time over a copy of 72 bytes a vertex", ratio, most=1.15)
    yield row(
        "`compute` at 8 million vertices", "share of a buffer copy's bandwidth", gpu_share(rig), least=0.8
    )


def gpu_share(rig: Rig) -> Ratio | str:
    try:
        from harness.scenarios.gl_scenarios import BufferCopy, GlSkin
        from harness.scenarios.workload import Workload
        from skin_kernels.gl.context import ensure_context

        if ensure_context().is_software:
            return "no GPU"
        kernel = create("compute", rig.mesh, bones=rig.skeleton.bones)
    except KernelUnavailable:
        return "no GPU with GL 4.3"
    poses = tuple(crowd_palettes(rig, rig.clips[0], 1, step) for step in range(2))
    skin, copy = GlSkin(kernel, Workload(rig.mesh, poses)), BufferCopy(kernel.bytes_moved())
    for palettes in poses:
        skin.verify(palettes)

    def skin_batch() -> None:
        for palettes in poses * 16:
            skin.step(palettes)
        skin.finish()

    return time_ratio(partial(copy.run, 32), skin_batch)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("models", nargs=2, metavar="MODEL", help="CesiumMan.glb, then Knight.glb")
    parser.add_argument("--avx2-rows-with", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    try:
        models = [load_model(path) for path in arguments.models]
        if arguments.avx2_rows_with:
            print(*avx2_rows(arguments.avx2_rows_with, models), sep="\n")
            return
        with TemporaryDirectory() as folder:
            ogre, machine = build_ogre(folder), describe_machine(None)
            print(f"{machine.processor}, {machine.threads} threads, {machine.vector_bits}-bit vectors.")
            print("Medians of interleaved rounds, with quartiles. Ogre renormalises normals; we do not.\n")
            print("| work | ratio | target | measured | |\n|---|---|---|---|---|")
            for rows in (in_cache_rows(ogre, *models), thread_rows(), bandwidth_rows()):
                for line in rows:
                    print(line, flush=True)
            if LANES >= 8:
                command = [
                    sys.executable,
                    "-m",
                    "benchmarks.figures.targets",
                    *arguments.models,
                    "--avx2-rows-with",
                    ogre,
                ]
                subprocess.run(command, env=os.environ | AVX2_ONLY, check=True)
    except (InputError, ModelError) as error:
        parser.exit(2, f"{error}\n")


if __name__ == "__main__":
    main()
