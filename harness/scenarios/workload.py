"""What a case works on: the same mesh and poses for every kernel."""

from dataclasses import dataclass

from skin_kernels import Mesh
from skin_kernels.arrays import Floats, aligned_copy


@dataclass(frozen=True, eq=False)
class Workload:
    mesh: Mesh  # For draw, with triangles ordered for the vertex cache.
    poses: tuple[Floats, ...]  # At least two, each (instances, bones, 3, 4). Steps take them in turn.

    @property
    def instances(self) -> int:
        return self.poses[0].shape[0]

    @property
    def bones(self) -> int:
        return self.poses[0].shape[1]

    def __setstate__(self, state: dict) -> None:
        # Unpickled arrays are not aligned, and the C interface promises that palettes are.
        vars(self).update(state, poses=tuple(map(aligned_copy, state["poses"])))
