"""The rows of the posers' matrices."""

from typing import TypeAlias

from skin_kernels.cpu.simd.vector import Vector

Row: TypeAlias = tuple[Vector, Vector, Vector, Vector]
