"""The tuned path on one thread."""

from collections.abc import Iterable

import numpy as np

from skin_kernels.arrays import aligned_zeros
from skin_kernels.cpu.compiled import CompiledKernel
from skin_kernels.cpu.jit.memory import Struct
from skin_kernels.cpu.simd.layout import Method, Variant
from skin_kernels.cpu.simd.packing import cheapest_method, pack
from skin_kernels.cpu.simd.tasks import COUNTER_STRIDE, Share, new_scratch, step_function
from skin_kernels.kernel import Choices
from skin_kernels.mesh import Mesh

NEAR_BYTES = 2**21  # A larger mesh is in no core's own cache, so it is prefetched.
# A step that touches more than this evicts its own output, which is therefore stored past the cache.
CACHED_BYTES = 32 * 2**20


class SimdKernel(CompiledKernel):
    """`method` is one of blocks, sorted-blocks and per-vertex. By default the mesh's structure decides."""

    def __init__(
        self,
        mesh: Mesh,
        bones: int,
        instances: int,
        features: Iterable[str] = (),
        *,
        method: str | None = None,
    ) -> None:
        super().__init__(mesh, bones, instances, features)
        if method is not None and method not in list(Method):
            raise ValueError(f"method must be one of {', '.join(Method)}, not {method!r}")
        chosen = cheapest_method(self.mesh) if method is None else Method(method)
        self._variant = Variant.of(self._skinning_job, chosen)
        layout = pack(self.mesh, self._variant)
        self._layout = Struct(layout)
        self._mesh_bytes = sum(array.nbytes for array in layout if isinstance(array, np.ndarray))
        (self._whole_step,) = self._shares(1)
        self._enter_at(step_function(self._variant), self._whole_step.address)

    def bytes_moved(self) -> int:
        """A crowd reads the mesh once, since all instances take each span while it is in cache.

        Morph targets are not counted, since the pose decides which are read.
        """
        job = self._skinning_job
        each = job.vertices * job.output_bytes_per_vertex + job.pose_bytes_per_instance
        return self._mesh_bytes + job.instances * each

    def choices_made(self) -> Choices:
        return Choices(self._variant.method.value)

    def _shares(self, threads: int) -> list[Struct]:
        job, counters = self._skinning_job, aligned_zeros((threads, COUNTER_STRIDE), np.int64)
        return [
            Struct(
                Share(
                    layout=self._layout,
                    scratch=Struct(new_scratch(self._variant, job.bones)),
                    vertices=job.vertices,
                    bones=job.bones,
                    targets=job.targets,
                    prefetches=self._mesh_bytes > NEAR_BYTES,
                    bypasses_cache=self.bytes_moved() > CACHED_BYTES,
                    thread=thread,
                    threads=threads,
                    counters=counters,
                )
            )
            for thread in range(threads)
        ]
