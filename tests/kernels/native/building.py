"""Compiling C and C++ for tests."""

import os
import subprocess

from skin_kernels.cpu import isa
from tests.conftest import ROOT, program

EXAMPLES = ROOT / "examples/native"
INCLUDE = ROOT / "skin_kernels/include"
SANITIZERS = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
_ISA_FLAGS = {
    "plain": ["-DSKIN_BLOCKS_PLAIN_C"],
    "sse2": [],
    "avx2": ["-mavx2", "-mfma"],
    "avx512": ["-mavx512f"],
    "neon": [],
}
# The flags for each instruction set of skin_blocks.h that this processor runs.
ISAS = {name: _ISA_FLAGS[name] for name in ("plain", *isa.supported())}


def compiled(output, *arguments, compiler="cc"):
    """Run a compiler, and give its output's path."""
    output.parent.mkdir(parents=True, exist_ok=True)
    command = [program(compiler), "-I", INCLUDE, *arguments, "-o", output, "-lm"]
    done = subprocess.run(list(map(os.fspath, command)), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return output


def library(output, source, *flags):
    compiler = "c++" if source.suffix == ".cpp" else "cc"
    return compiled(output, "-O2", "-shared", "-fPIC", source, *flags, compiler=compiler)


def edited(source, to, edits):
    """Write `source` to the path `to`, with each key of `edits` replaced by its value."""
    text = source.read_text()
    for old, new in edits.items():
        assert old in text
        text = text.replace(old, new)
    to.parent.mkdir(parents=True, exist_ok=True)
    to.write_text(text)
    return to
