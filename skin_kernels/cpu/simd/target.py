"""The vector width that this process compiles for."""

from skin_kernels.cpu import isa

LANES = isa.lanes()
