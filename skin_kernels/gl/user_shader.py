"""A user's whole compute shader, over the plain arrays that docs/shaders.md lists."""

import math
from enum import IntEnum
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skin_kernels.gl.api import block_limit, gl, integer, most_work_groups, refuse_past
from skin_kernels.gl.calls import GlCalls
from skin_kernels.gl.kernel import PrePassKernel
from skin_kernels.gl.mesh_arrays import MeshArrays
from skin_kernels.gl.pose_buffers import BufferRing, most_in_a_batch
from skin_kernels.gl.program import Program
from skin_kernels.gl.shader import Glsl, constants_of, users_shader
from skin_kernels.gpu.mesh import MorphTables
from skin_kernels.job import BONE_BYTES, FLOAT_BYTES, GUARD_BYTES
from skin_kernels.kernel import KernelUnavailable
from skin_kernels.pose import Pose


class Binding(IntEnum):
    BIND_POSITIONS = 0
    BIND_NORMALS = 1
    JOINTS = 2
    WEIGHTS = 3
    PALETTES = 4
    POSITIONS = 5
    NORMALS = 6
    BIND_TANGENTS = 7
    TANGENTS = 8
    MORPH_STARTS = 9
    MORPH_TARGETS = 10
    MORPH_DELTAS = 11
    MORPH_WEIGHTS = 12


_BIND_POSE = (Binding.BIND_POSITIONS, Binding.BIND_NORMALS, Binding.BIND_TANGENTS)
_OUTPUTS = (Binding.POSITIONS, Binding.NORMALS, Binding.TANGENTS)


class UsersCompute:
    def __init__(self, kernel: PrePassKernel, file: str) -> None:
        objects, job = kernel.objects, kernel.job
        self._job, self._output = job, kernel.output
        source = Glsl(version=430) + constants_of(job) + users_shader(file, kernel.context.version)
        self._program = Program(objects, {gl.GL_COMPUTE_SHADER: source})
        across, down = most_work_groups()
        self._groups = math.ceil(job.vertices / self._group_size(source.users_file))
        refuse_past("GL_MAX_COMPUTE_WORK_GROUP_COUNT", self._groups, across, "work groups")
        self._batch_size = min(most_in_a_batch(job, kernel.batch), down)
        if self._batch_size < job.instances and not self._program.uses("firstInstance"):
            raise KernelUnavailable(
                f"this crowd takes several dispatches, so {source.users_file} must add "
                "`uniform int firstInstance` to its instance"
            )
        arrays = _fixed_arrays(kernel)
        pose_sizes = {Binding.PALETTES: job.instances * job.bones * BONE_BYTES}
        if job.targets:
            pose_sizes[Binding.MORPH_WEIGHTS] = job.instances * job.targets * FLOAT_BYTES
        sizes = [*(values.nbytes for values in arrays.values()), *pose_sizes.values()]
        _check_limits(
            max(*sizes, *(output.size + GUARD_BYTES for output in job.outputs)),
            max(*arrays, *pose_sizes, *_OUTPUTS[: len(job.outputs)]),
        )
        self._fixed = {binding: objects.buffer(_in_whole_words(values)) for binding, values in arrays.items()}
        self._rings = {
            binding: BufferRing(objects, job, kernel.batch, size) for binding, size in pose_sizes.items()
        }

    def record_upload(self, record: GlCalls, pose: Pose, turn: int) -> None:
        for ring, values in zip(self._rings.values(), (pose.palettes, pose.morph_weights), strict=False):
            ring.record_upload(record, values, turn)

    def record_dispatches(self, record: GlCalls, turn: int) -> None:
        storage, instances = gl.GL_SHADER_STORAGE_BUFFER, self._job.instances
        record.glUseProgram(self._program.name)
        for binding, buffer in self._fixed.items():
            record.glBindBufferBase(storage, binding, buffer)
        for binding, ring in self._rings.items():
            record.glBindBufferBase(storage, binding, ring.buffer(turn))
        for binding, output, offset in zip(
            _OUTPUTS, self._job.outputs, self._output.offsets(turn), strict=False
        ):
            # With its guard, where a store past the end shows. Outside the range some drivers would drop it.
            record.glBindBufferRange(storage, binding, self._output.name, offset, output.size + GUARD_BYTES)
        for first in range(0, instances, self._batch_size):
            if self._batch_size < instances:
                record.glUniform1i(self._program["firstInstance"], first)
            record.glDispatchCompute(self._groups, min(self._batch_size, instances - first), 1)

    def _group_size(self, file: str) -> int:
        size = np.zeros(3, np.int32)
        gl.glGetProgramiv(self._program.name, gl.GL_COMPUTE_WORK_GROUP_SIZE, size)
        if (size[1:] != 1).any():
            raise ValueError(f"{file}: local_size_y and local_size_z must be 1, not {size[1]} and {size[2]}")
        return int(size[0])


def _fixed_arrays(kernel: PrePassKernel) -> dict[Binding, NDArray[Any]]:
    mesh = MeshArrays.of(kernel.job, kernel.mesh)
    arrays = dict(zip(_BIND_POSE, mesh.bind_pose, strict=False))
    arrays |= {Binding.JOINTS: mesh.joints, Binding.WEIGHTS: mesh.weights}
    if kernel.job.targets:
        tables = MorphTables.of(kernel.mesh)
        arrays[Binding.MORPH_STARTS] = tables.starts
        arrays[Binding.MORPH_TARGETS] = tables.targets
        arrays[Binding.MORPH_DELTAS] = tables.deltas
    return arrays


def _check_limits(largest_bytes: int, highest_binding: int) -> None:
    limit = "GL_MAX_SHADER_STORAGE_BLOCK_SIZE"
    refuse_past(limit, largest_bytes, block_limit(limit), "bytes")
    most = integer(gl.GL_MAX_SHADER_STORAGE_BUFFER_BINDINGS)
    refuse_past("GL_MAX_SHADER_STORAGE_BUFFER_BINDINGS", highest_binding + 1, most, "bindings")


def _in_whole_words(values: NDArray[Any]) -> NDArray[np.uint8]:
    return np.pad(values.ravel().view(np.uint8), (0, -values.nbytes % FLOAT_BYTES))
