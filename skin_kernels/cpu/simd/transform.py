"""The name under which the posers import `Row`."""

from skin_kernels.cpu.simd.vector import Row

__all__ = ["Row"]
