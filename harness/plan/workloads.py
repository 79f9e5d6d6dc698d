"""The character that a run measures, and the workloads made from it."""

from functools import lru_cache

import numpy as np

from harness.draw.ordering import cache_ordered
from harness.errors import InputError
from harness.plan.cases import Case
from harness.poses import humanoid
from harness.poses.crowd import benchmark_clip, crowd_palettes
from harness.poses.reshape import copies_for, repeated, shuffled
from harness.poses.statistics import bones_per_block
from harness.scenarios.workload import Workload
from reports.results.schema import Character
from skin_kernels import Mesh
from skin_kernels.arrays import Floats
from skin_rigs.rig import Rig, triangles_of

_POSES, _POSE_BYTES = 8, 2**26


class Subject:
    def __init__(self, model: Rig | None = None, clip: str | None = None) -> None:
        self.is_built_in = model is None
        self.rig = model or humanoid.build_humanoid()
        self.default_size = model.mesh.vertices if model else humanoid.VERTICES
        self.clip, self._poses = benchmark_clip(self.rig, None)
        self.clip_index = None  # Stays None for the default clip, however it was named.
        if clip is not None and self.rig.clips[index := self.rig.clip_index(clip)] is not self.clip:
            self.clip, self._poses = benchmark_clip(self.rig, index)
            self.clip_index = index
        self._built = lru_cache(1)(humanoid.build_humanoid)
        self._crowd = lru_cache(2)(self._pose_crowd)

    def true_vertices(self, size: int) -> int:
        if self.is_built_in:
            humanoid.check_shape(size)
            return humanoid.true_vertices(size)
        return self.rig.mesh.vertices * copies_for(self.rig.mesh, size)

    def check_reshaping(self) -> None:
        if not self.is_built_in:
            raise InputError(
                "--bones and --influences shape the built-in character, so they cannot go with --model"
            )

    def bones_and_slots(self, case: Case) -> tuple[int, int]:
        return (
            case.params.bones or self.rig.skeleton.bones,
            case.params.influences or self.rig.mesh.influences,
        )

    def workload(self, case: Case) -> Workload:
        params, (bones, slots) = case.params, self.bones_and_slots(case)
        if self.is_built_in:
            mesh = self._built(case.size, bones, slots).mesh
        else:
            mesh = repeated(self.rig.mesh, copies_for(self.rig.mesh, case.size))
        if mesh.vertices > 2_000_000:  # Too large to keep beside the workers' copies.
            self._built.cache_clear()
        if params.order == "shuffled":
            mesh = shuffled(mesh)
        triangles = cache_ordered(triangles_of(mesh)) if params.scenario == "draw" else None
        bare = Mesh(mesh.positions, mesh.normals, mesh.joints, mesh.weights, triangles=triangles)
        return Workload(bare, self._crowd(bones, params.instances))

    def _pose_crowd(self, bones: int, instances: int) -> tuple[Floats, ...]:
        rig, clip = self.rig, self.clip
        if bones != rig.skeleton.bones:
            rig = humanoid.build_humanoid(bones=bones)
            clip = rig.clips[self.clip_index or 0]
        count = min(_POSES, max(2, _POSE_BYTES // (48 * bones * instances)))
        return tuple(crowd_palettes(rig, clip, instances, step) for step in range(count))

    def describe(self) -> Character:
        mesh = self.rig.mesh
        return Character(
            name=self.rig.name,
            vertices=mesh.vertices,
            triangles=len(triangles_of(mesh)),
            bones=self.rig.skeleton.bones,
            influences=mesh.influences,
            mean_influences=int(np.count_nonzero(mesh.weights)) / mesh.vertices,
            bones_per_block=float(bones_per_block(mesh.joints, mesh.weights)),
            poses=self._poses,
            notes=list(self.rig.notes),
        )
