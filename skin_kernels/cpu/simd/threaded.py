"""The registry's name for `simd-threads`."""

from skin_kernels.cpu.simd.kernel import ThreadedSimdKernel

__all__ = ["ThreadedSimdKernel"]
