"""The processor that numba compiles for, and the decorators that compile for it.

That is the host, unless NUMBA_CPU_NAME and NUMBA_CPU_FEATURES name another. numba keys its cache by both.
"""

import inspect
import zlib
from pathlib import Path
from typing import Any

from numba import njit
from numba.core import codegen, config

from skin_kernels.compiling import cached

_FEATURES = codegen.get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES

# Floats in one register. SSE and Arm's NEON have four.
LANES = 16 if "+avx512f" in _FEATURES else 8 if "+avx" in _FEATURES else 4

# Without reference counts (_nrt) passing an array is free, and nothing can allocate.
_VECTOR_CODE = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
inlined: Any = njit(forceinline=True, no_cpython_wrapper=True, **_VECTOR_CODE)


def entry_point(function: Any) -> Any:
    """Vector code that Python calls, cached between runs.

    numba watches only the function's own file, so an edit to what it calls would leave stale code to be
    timed. The cache's file name comes from the function's, so a checksum of its neighbours goes there.
    """
    folders = {Path(__file__).parent, Path(inspect.getfile(function)).parent}
    sources = b"".join(
        path.read_bytes() for folder in sorted(folders) for path in sorted(folder.glob("*.py"))
    )
    function.__qualname__ += f"_{LANES}_{zlib.crc32(sources):08x}"
    return cached(njit, nogil=True, **_VECTOR_CODE)(function)
