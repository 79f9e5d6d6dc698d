"""The decorators that compile the posers' vector code."""

import zlib
from pathlib import Path
from typing import Any

from numba import njit

from skin_kernels.compiling import cached
from skin_kernels.cpu.simd.target import LANES

# Without reference counts (_nrt) passing an array is free, and nothing can allocate.
_VECTOR_CODE = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
inlined: Any = njit(forceinline=True, no_cpython_wrapper=True, **_VECTOR_CODE)


def entry_point(function: Any) -> Any:
    """Vector code that Python calls, cached between runs.

    numba watches only the function's own file, so an edit to what it calls would leave stale code to be
    timed. The cache's file name comes from the function's, so a checksum of its neighbours goes there.
    """
    sources = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    function.__qualname__ += f"_{LANES}_{zlib.crc32(sources):08x}"
    return cached(njit, nogil=True, **_VECTOR_CODE)(function)
