"""Race the tuned kernels against Ogre, plain C and the hardware, and print each speed target with its ratio.

    python -m benchmarks.figures.targets CesiumMan.glb Knight.glb

It needs a C and a C++ compiler, pkg-config and Ogre 1.12 (on Debian: libogre-1.12-dev).
"""

import argparse
import os
import subprocess
import sys
from collections.abc import Iterator
from enum import StrEnum
from pathlib import Path
from pkgutil import resolve_name
from tempfile import TemporaryDirectory

from benchmarks.figures import large_meshes, one_thread
from benchmarks.figures.table import HEADING
from harness.errors import InputError
from skin_kernels.cpu.simd.target import LANES
from skin_rigs import ModelError, load

AVX2_ONLY = {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx,+avx2,+fma,+bmi,+bmi2,+popcnt"}
_AVX512_LANES = 16


class Group(StrEnum):
    PLAIN = "plain"
    FEATURES = "features"
    MEMORY = "memory"
    THREADS = "threads"
    LIBRARY = "library"
    GL = "gl"
    WGPU = "wgpu"


_FOR_EACH_INSTRUCTION_SET = (Group.PLAIN, Group.FEATURES, Group.MEMORY)


def rows_of(group: Group, cesium: Path, knight: Path) -> Iterator[str]:
    match group:
        case Group.PLAIN | Group.FEATURES:
            rows = one_thread.plain_rows if group is Group.PLAIN else one_thread.feature_rows
            with TemporaryDirectory() as folder:
                yield from rows(load(cesium).rig, load(knight).rig, Path(folder))
        case Group.MEMORY:
            yield from large_meshes.memory_rows()
        case Group.THREADS:
            yield from large_meshes.thread_rows()
        case Group.LIBRARY:
            yield from resolve_name("benchmarks.figures.library:rows")(knight)
        case Group.GL | Group.WGPU:  # Imported only now, so that the other groups need no GPU's library.
            yield from resolve_name(f"benchmarks.figures.{group}_steps:rows")()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("models", nargs=2, type=Path, metavar="MODEL", help="CesiumMan.glb, then Knight.glb")
    parser.add_argument(
        "--rows", nargs="+", type=Group, choices=list(Group), default=list(Group), help="all by default"
    )
    arguments = parser.parse_args()
    print(f"With {32 * LANES}-bit vectors. Medians of interleaved rounds, with quartiles.\n\n{HEADING}")
    try:
        for group in arguments.rows:
            for line in rows_of(group, *arguments.models):
                print(line, flush=True)
    except (InputError, ModelError) as error:
        parser.exit(2, f"{error}\n")
    again = [group for group in arguments.rows if group in _FOR_EACH_INSTRUCTION_SET]
    if again and LANES == _AVX512_LANES:
        print(flush=True)
        command = [sys.executable, "-m", "benchmarks.figures.targets", *arguments.models, "--rows", *again]
        parser.exit(subprocess.run(command, env=os.environ | AVX2_ONLY).returncode)


if __name__ == "__main__":
    main()
