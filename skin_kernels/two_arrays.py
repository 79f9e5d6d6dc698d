"""The layout of positions and normals for code that does not take `Outputs` yet."""

import math

from skin_kernels.arrays import Floats, aligned_zeros
from skin_kernels.kernel import Kernel
from skin_kernels.registry import BUILT_IN

NATIVE_PREFIX = "native:"


def runs_on_gl(name: str) -> bool:
    return name in BUILT_IN and BUILT_IN[name].api == "gl"


def new_outputs(kernel: Kernel) -> tuple[Floats, Floats]:
    shape = (kernel.instances, kernel.mesh.vertices, 3)
    floats, start = math.prod(shape), normals_offset(math.prod(shape[:2])) // 4
    both = aligned_zeros((start + floats,))
    return both[:floats].reshape(shape), both[start:].reshape(shape)


def normals_offset(vertices: int) -> int:
    return -(-12 * vertices // 4096) * 4096 + 2048
