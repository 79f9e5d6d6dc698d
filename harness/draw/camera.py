"""Where the instances of a crowd stand, and views that hold them all."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from harness.character.reshape import thinned
from skin_kernels import Mesh
from skin_kernels.arrays import Doubles, Floats
from skin_kernels.features import PLAIN, Feature, Features
from skin_kernels.job import Job
from skin_kernels.pose import Pose
from skin_kernels.reference import reference_outputs

_SAMPLED_VERTICES, _SAMPLED_INSTANCES = 2_000, 4


@dataclass(frozen=True, eq=False)
class CrowdGrid:
    """Instances stand in a square grid on the ground, `spacing` apart."""

    centre: Doubles  # Of the whole crowd.
    radius: float
    columns: int
    spacing: float

    def view(self, yaw: float, pitch: float, zoom: float = 1.0, aspect: float = 1.0) -> Floats:
        """An orthographic (4, 4) matrix from world to clip space. Angles are in radians; zero looks along -Z."""
        scale = np.array([zoom / max(aspect, 1), zoom * min(aspect, 1), -0.5]) / self.radius
        matrix = np.eye(4)
        matrix[:3, :3] = scale[:, None] * orbit(yaw, pitch)
        matrix[:3, 3] = -matrix[:3, :3] @ self.centre
        return matrix.astype(np.float32)


def orbit(yaw: float, pitch: float) -> Doubles:
    """The camera's right, up and backward directions, as rows."""
    right = np.array([math.cos(yaw), 0, -math.sin(yaw)])
    back = np.array([math.sin(yaw) * math.cos(pitch), math.sin(pitch), math.cos(yaw) * math.cos(pitch)])
    return np.array([right, np.cross(back, right), back])


def pass_views(layout: CrowdGrid, count: int) -> tuple[Floats, ...]:
    """None is along an axis, where a flat model would vanish."""
    return tuple(layout.view(0.4 + number * math.pi / 4, 0.5) for number in range(count))


def layout_for(mesh: Mesh, poses: Sequence[Floats], instances: int, features: Features = PLAIN) -> CrowdGrid:
    """Fitted to the posed mesh, which may be nowhere near its bind pose. `poses` are palettes of a `Pose`."""
    sample = thinned(mesh, _SAMPLED_VERTICES)
    palettes = np.concatenate([own[:_SAMPLED_INSTANCES] for own in poses])
    job = Job.of(sample, palettes.shape[1], len(palettes), features & {Feature.DUAL_QUATERNION})
    positions, _ = reference_outputs(job, sample, Pose(palettes, Pose.blank(job).morph_weights))
    low, high = positions.min(axis=(0, 1)), positions.max(axis=(0, 1))
    size, columns = high - low, math.isqrt(instances - 1) + 1
    spacing = float(max(size[0], size[2], 0.5 * size[1]))
    grid = spacing * np.array([columns - 1, 0, (instances - 1) // columns])
    own_radius = np.linalg.norm(positions - (low + high) / 2, axis=-1).max()
    radius = 1.05 * float(own_radius + np.linalg.norm(grid) / 2)
    return CrowdGrid((low + high + grid) / 2, radius or 1.0, columns, spacing)
