"""The base class of kernels whose step is one call to a C function."""

import ctypes
from functools import cached_property
from typing import Any

from numpy.typing import NDArray

from skin_kernels.arrays import Floats
from skin_kernels.kernel import CpuKernel
from skin_kernels.outputs import Outputs
from skin_kernels.pose import Pose
from skin_kernels.recording import Recording

STEP_ARGUMENTS = 7
_STEP = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * STEP_ARGUMENTS)


class CompiledKernel(CpuKernel):
    """The function is declared like `skinbench_skin_job` in skinbench.h, and may leave out the last arguments:

    `(state, instances, palettes, positions, normals, tangents, morph_weights)`
    """

    def _enter_at(self, function: int, state: int) -> None:
        self._function, self._state = function, state
        self._call = _STEP(function)

    def skin_into(self, palettes: Floats, positions: Floats, normals: NDArray[Any], **more: Any) -> None:
        outputs = address(positions), address(normals), address(more.get("tangents"))
        self._step(palettes, outputs, more.get("morph_weights"))

    def record_skin(self, calls: Recording, pose: Pose, outputs: Outputs) -> None:
        calls.keep(self)
        arrays = (*outputs.arrays, None)[:3]
        calls.call(self._function, self._state, self.instances, pose.palettes, *arrays, pose.morph_weights)

    @cached_property
    def _own_addresses(self) -> tuple[int, ...]:
        return (*map(address, self._own_outputs.arrays), 0)[:3]

    def _skin(self, palettes: Floats, morph_weights: Floats | None = None) -> None:
        self._step(palettes, self._own_addresses, morph_weights)

    def _step(self, palettes: Floats, outputs: tuple[int, ...], morph_weights: Floats | None) -> None:
        self._call(self._state, self.instances, address(palettes), *outputs, address(morph_weights))


def address(array: NDArray[Any] | None) -> int:
    if array is None:
        return 0
    try:  # A third of the time of `array.ctypes.data`, which shows on a small mesh.
        return ctypes.addressof(ctypes.c_char.from_buffer(array))  # type: ignore[arg-type]
    except (TypeError, ValueError):  # It is read-only, or empty.
        return array.ctypes.data
