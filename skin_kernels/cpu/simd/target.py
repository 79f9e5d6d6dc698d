"""The vector width of the processor that code is compiled for.

That is the host, unless NUMBA_CPU_NAME and NUMBA_CPU_FEATURES name another.
"""

from numba.core import codegen, config

_FEATURES = codegen.get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES

# Floats in one register. SSE and Arm's NEON have four.
LANES = 16 if "+avx512f" in _FEATURES else 8 if "+avx" in _FEATURES else 4
