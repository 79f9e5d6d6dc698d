"""Makes a built-in kernel 1.5 times slower, for `benchmarks.error_rates`: it skins half of the mesh again."""

import pkgutil

from skin_kernels import CpuKernel, Mesh
from skin_kernels.registry import BUILT_IN
from skin_kernels.two_arrays import new_outputs


def slow_down(name: str) -> None:
    Slowed.original, BUILT_IN[name] = BUILT_IN[name], "benchmarks.slowed:Slowed"


class Slowed(CpuKernel):
    original: str

    def __init__(self, mesh, bones, instances):
        super().__init__(mesh, bones, instances)
        kernel_class, arrays = (
            pkgutil.resolve_name(self.original),
            (mesh.positions, mesh.normals, mesh.joints, mesh.weights),
        )
        self._whole = kernel_class(mesh, bones, instances)
        self._half = kernel_class(
            Mesh(*(values[: (mesh.vertices + 1) // 2] for values in arrays)), bones, instances
        )
        self._spare = new_outputs(self._half)

    def skin_into(self, palettes, positions, normals):
        self._whole.skin_into(palettes, positions, normals)
        self._half.skin_into(palettes, *self._spare)
