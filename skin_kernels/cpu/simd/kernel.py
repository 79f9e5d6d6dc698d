"""The tuned path on one thread."""

from functools import partial

from skin_kernels.arrays import Floats
from skin_kernels.cpu.simd.packing import METHODS, cheapest_method, pack
from skin_kernels.cpu.simd.tasks import new_counters, new_scratch, work
from skin_kernels.kernel import CpuKernel
from skin_kernels.mesh import Mesh

NEAR_BYTES = 2**21  # A larger mesh is in no core's own cache, so it is prefetched.
# A step that touches more than this evicts its own output, which is therefore stored past the cache.
CACHED_BYTES = 32 * 2**20


class SimdKernel(CpuKernel):
    """`method` is one of blocks, sorted-blocks and per-vertex. By default the mesh's structure decides."""

    def __init__(self, mesh: Mesh, bones: int, instances: int, *, method: str | None = None) -> None:
        super().__init__(mesh, bones, instances)
        if method is not None and method not in METHODS:
            raise ValueError(f"method must be one of {', '.join(METHODS)}, not {method!r}")
        layout = pack(mesh, cheapest_method(mesh) if method is None else METHODS.index(method))
        self._method = METHODS[layout.method]
        self._packed_bytes = layout.nbytes
        arrays = layout.packed, layout.bones, layout.starts, layout.offsets
        prefetching, beyond_cache = layout.nbytes > NEAR_BYTES, self.bytes_moved() > CACHED_BYTES
        self._work = partial(work, layout.method, *arrays, layout.slots, prefetching, beyond_cache)
        self._work_alone = partial(self._work, new_counters(1), 0, new_scratch(self.bones))

    def skin_into(self, palettes: Floats, positions: Floats, normals: Floats) -> None:
        self._work_alone(palettes, positions, normals)

    def bytes_moved(self) -> int:
        """A crowd reads the mesh once, since all instances take each span while it is in cache."""
        each = self.mesh.vertices * self._skinning_job.output_bytes_per_vertex + self.bones * 48
        return self._packed_bytes + self.instances * each
