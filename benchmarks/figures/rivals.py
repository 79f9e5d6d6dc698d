"""The native code that simd is raced against, built from source."""

import shlex
import subprocess
from pathlib import Path

from harness.errors import InputError
from skin_kernels.cpu.simd.target import LANES

ROOT = Path(__file__).parents[2]
_SHARED_LIBRARY = ["-O3", "-shared", "-fPIC", "-I", str(ROOT / "skin_kernels/include")]


def build_ogre(folder: Path) -> str:
    """Gives the kernel's name."""
    library, source = folder / "ogre.so", Path(__file__).parent / "ogre/adapter.cpp"
    flags = shlex.split(_output(["pkg-config", "--cflags", "--libs", "OGRE"]))
    _output(["c++", *_SHARED_LIBRARY, str(source), "-o", str(library), *flags])
    return f"native:{library}"


def build_plain_loop(folder: Path) -> str:
    """The C example, with vectors no wider than simd's."""
    library, source = folder / "plain.so", ROOT / "examples/native/plain.c"
    narrower = ["-mno-avx512f"] if LANES == 8 else []
    _output(["cc", *_SHARED_LIBRARY, "-march=native", *narrower, str(source), "-o", str(library), "-lm"])
    return f"native:{library}"


def _output(command: list[str]) -> str:
    try:
        return subprocess.check_output(command, text=True)
    except (OSError, subprocess.CalledProcessError) as error:
        raise InputError(
            f"{command[0]} failed; install g++, pkg-config and libogre-1.12-dev: {error}"
        ) from error
