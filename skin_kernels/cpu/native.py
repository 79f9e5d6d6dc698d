"""A user's shared library, through the C interface in `include/skinbench.h`."""

import ctypes
import weakref
from collections.abc import Iterable
from typing import Any

import numpy as np

from skin_kernels.arrays import ALIGNMENT, Floats, aligned_copy, checked_count
from skin_kernels.cpu.c_interface import JobForC, declared_features, load_library
from skin_kernels.cpu.compiled import CompiledKernel
from skin_kernels.features import Feature, Features
from skin_kernels.job import BONE_SHAPE
from skin_kernels.kernel import KernelUnavailable
from skin_kernels.mesh import Mesh
from skin_kernels.pose import Pose
from skin_kernels.replay.call_list import address_of
from skin_kernels.replay.loop import Words

_INT32_MAX = 2**31 - 1
_PROBE_SCALE = 4


def library_features(path: str) -> Features:
    """Any library may renormalise without saying so. A step shows whether it does, once it has a mesh."""
    return declared_features(load_library(path)) | {Feature.UNIT_NORMALS}


class NativeKernel(CompiledKernel):
    def __init__(
        self, mesh: Mesh, bones: int, instances: int, features: Iterable[str] = (), *, file: str
    ) -> None:
        super().__init__(mesh, bones, instances, features)
        checked_count("instances", instances, _INT32_MAX)
        library = load_library(file)
        inputs: Any = mesh
        if declared := self.features & declared_features(library):
            inputs = JobForC(self._skinning_job, self.mesh, declared)
            opener, step = library.skinbench_open_job, library.skinbench_skin_job
            state = opener(inputs.address)
        else:
            opener, step = library.skinbench_open, library.skinbench_skin
            arrays = mesh.positions, mesh.normals, mesh.joints, mesh.weights
            state = opener(mesh.vertices, mesh.influences, self.bones, *(own.ctypes.data for own in arrays))
        if not state:
            raise KernelUnavailable(f"the library declined this mesh: {opener.__name__} returned NULL")
        self._release = weakref.finalize(self, _close, library, state, inputs)
        self._enter_at(address_of(step), state)
        if Feature.UNIT_NORMALS in self.features - declared and not self._renormalises():
            self.close()
            raise KernelUnavailable(
                "the library does not do unit-normals: it leaves normals as they are blended"
            )

    def close(self) -> None:
        self._release()
        super().close()

    @staticmethod
    def _step(call: Words, palettes: Floats, morph_weights: Floats) -> None:
        CompiledKernel._step(call, _aligned(palettes), _aligned(morph_weights))

    def _renormalises(self) -> bool:
        """If it does not, larger bones give longer normals."""
        job, lengths = self._skinning_job, []
        for scale in (1, _PROBE_SCALE):
            pose = Pose.of(job, np.broadcast_to(scale * np.eye(*BONE_SHAPE), job.palette_shape))
            self._skin(pose.palettes, pose.morph_weights)
            lengths.append(np.nansum(np.abs(self._read()[1][0])))
        return not lengths[1] > lengths[0] * _PROBE_SCALE / 2


def _aligned(array: Floats) -> Floats:
    return aligned_copy(array) if array.size and array.ctypes.data % ALIGNMENT else array


def _close(library: ctypes.CDLL, state: int, inputs: object) -> None:
    """Takes the inputs because they must outlive the state."""
    library.skinbench_close(state)
