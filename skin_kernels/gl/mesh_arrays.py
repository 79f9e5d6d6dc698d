"""A mesh's arrays in the formats that a job gives the GPU."""

import ctypes
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skin_kernels.features import Feature
from skin_kernels.gl.api import gl
from skin_kernels.job import Job, Output
from skin_kernels.mesh import Mesh
from skin_kernels.packed import pack_directions, pack_weights

SET = 4  # Influences in one attribute.


@dataclass(frozen=True, eq=False)
class MeshArrays:
    bind_pose: tuple[NDArray[Any], ...]  # For each of the job's outputs, in its format.
    joints: NDArray[Any]  # (V, K)
    weights: NDArray[Any]  # (V, K)

    @classmethod
    def of(cls, job: Job, mesh: Mesh) -> "MeshArrays":
        streams: list[Any] = [mesh.positions, mesh.normals, mesh.tangents]
        bind_pose = tuple(
            pack_directions(values) if output.is_packed else values
            for output, values in zip(job.outputs, streams, strict=False)
        )
        joints = mesh.joints.astype(f"u{job.joint_bytes}", copy=False)
        weights: NDArray[Any] = pack_weights(mesh.weights) if job.has(Feature.PACKED) else mesh.weights
        if job.has(Feature.DUAL_QUATERNION):  # The shader then need not look for the heaviest.
            order = np.argsort(-mesh.weights, axis=1, kind="stable")
            joints, weights = (np.take_along_axis(values, order, axis=1) for values in (joints, weights))
        return cls(bind_pose, joints, weights)

    def sets(self) -> list[tuple[NDArray[Any], NDArray[Any]]]:
        """Joints and weights, each (V, SET). The last set is filled with zeros."""
        return [
            (_set_from(self.joints, first), _set_from(self.weights, first))
            for first in range(0, self.joints.shape[1], SET)
        ]


def _set_from(values: NDArray[Any], first: int) -> NDArray[Any]:
    own = values[:, first : first + SET]
    return np.ascontiguousarray(np.pad(own, [(0, 0), (0, SET - own.shape[1])]))


def bytes_per_influence(job: Job) -> int:
    return (job.input_bytes_per_vertex - job.output_bytes_per_vertex) // job.influences


def stream_attribute(location: int, output: Output, offset: int = 0) -> None:
    """Feed an attribute of the bound vertex array from the bound array buffer, which has the output's format."""
    gl.glEnableVertexAttribArray(location)
    if output.is_packed:  # Shaders unpack it: before 4.2, OpenGL's own rule for signed values cannot give 0.
        gl.glVertexAttribIPointer(location, 1, gl.GL_UNSIGNED_INT, 0, ctypes.c_void_p(offset))
    else:
        gl.glVertexAttribPointer(location, output.components, gl.GL_FLOAT, False, 0, ctypes.c_void_p(offset))
