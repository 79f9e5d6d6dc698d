"""Compiled code's instruction set, and its cache between runs."""

import os
import subprocess
import sys

import pytest

from skin_kernels.cpu import isa
from tests.conftest import ROOT

STORE_A_NUMBER = """
import ctypes, sys
import numpy as np
from skin_kernels.cpu.jit.functions import compiled
from skin_kernels.cpu.jit.memory import Array

def store(address):
    Array(address, np.int64)[0] = int(sys.argv[1])

word = np.zeros(1, np.int64)
ctypes.CFUNCTYPE(None, ctypes.c_void_p)(compiled(store, 1))(word.ctypes.data)
print(word[0])
"""


def output_of(script, *arguments, **environment):
    command = [sys.executable, "-c", script, *arguments]
    return subprocess.check_output(command, cwd=ROOT, env=os.environ | environment, text=True).split()


def test_cached_code_is_reused_but_never_stale_or_damaged(tmp_path):
    def stored(number):
        return output_of(STORE_A_NUMBER, number, NUMBA_CACHE_DIR=str(tmp_path))

    assert stored("7") == ["7"]
    (file,) = tmp_path.rglob("*.nbc")
    written = file.stat().st_mtime_ns
    assert stored("7") == ["7"]
    assert file.stat().st_mtime_ns == written
    assert stored("8") == ["8"]
    file.write_bytes(file.read_bytes()[:-100])
    assert stored("7") == ["7"]


@pytest.mark.parametrize("name", isa.supported())
def test_a_process_compiles_only_the_instructions_that_it_is_given(name):
    script = (
        "import numba, numpy as np\n"
        "from skin_kernels.cpu import isa\n"
        "add = numba.njit(lambda a: a * a + a)\n"
        "add(np.ones(9, np.float32))\n"
        "code = add.inspect_asm(add.signatures[0])\n"
        "print(isa.current(), isa.lanes(), *[own for own in ('ymm', 'zmm') if own in code])"
    )
    current, lanes, *registers = output_of(script, **isa.environment_for(name))
    assert (current, int(lanes)) == (name, {"sse2": 4, "avx2": 8, "avx512": 16, "neon": 4}[name])
    assert set(registers) <= {"avx2": {"ymm"}, "avx512": {"ymm", "zmm"}}.get(name, set())
    assert bool(registers) == name.startswith("avx")


def test_a_set_that_the_processor_lacks_is_refused():
    lacking = "sse2" if "neon" in isa.supported() else "neon"
    with pytest.raises(ValueError, match=f"lacks {lacking}"):
        isa.environment_for(lacking)
