"""A CPU kernel in `skin` and in `readback`, which are one job for it."""

import numpy as np

from harness.scenarios.scenario import Scenario, checked_error
from harness.scenarios.workload import Workload
from skin_kernels import CpuKernel
from skin_kernels.arrays import Floats
from skin_kernels.two_arrays import new_outputs


class CpuSkin(Scenario):
    def __init__(self, kernel: CpuKernel, workload: Workload) -> None:
        super().__init__(workload)
        self._kernel = kernel
        self._positions, self._normals = new_outputs(kernel)

    def step(self, palettes: Floats) -> None:
        self._kernel.skin_into(palettes, self._positions, self._normals)

    def verify(self, palettes: Floats) -> float:
        self._positions[:] = self._normals[:] = np.nan  # So that a value left unwritten cannot pass.
        self.step(palettes)
        return checked_error(self._kernel, palettes, self._positions, self._normals)
