"""What the harness needs from a GPU API in order to draw: a frame's passes, and its image."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
from numpy.typing import NDArray

from harness.draw.camera import CrowdGrid
from skin_kernels import CpuKernel, Mesh
from skin_kernels.arrays import Floats
from skin_kernels.gpu.device import Device
from skin_kernels.gpu.kernel import Batch, GpuKernel
from skin_kernels.job import Job
from skin_kernels.outputs import Outputs
from skin_kernels.pose import Pose
from skin_kernels.replay.call_list import CallList

TILE = 128  # Pixels a side: the raster work is small, and the same for every kernel.


class Upload(StrEnum):
    """How a CPU kernel's vertices reach the GPU."""

    RING = "ring"  # It skins straight into a mapped buffer.
    SUBDATA = "subdata"  # It skins into host memory, which the driver copies.


@dataclass(frozen=True, eq=False)
class DrawJob:
    """One pass shaded by the normals and any tangents, and further passes that read positions only.

    Each pass has its own view and its own tile. Instance n stands at
    `layout.spacing * (n % layout.columns, 0, n // layout.columns)`. No face is culled.
    """

    job: Job
    mesh: Mesh  # With triangles.
    layout: CrowdGrid
    views: tuple[Floats, ...]  # For each pass a (4, 4) matrix to clip space, whose depth runs from -1 to 1.
    batch: Batch = Batch.CROWD


@dataclass(frozen=True, eq=False)
class Image:
    """Rows run from the bottom. What no triangle covers has a depth of 1, and zeros otherwise."""

    # (TILE, TILE, 4): 0.5 + 0.5 * the unit normal, and 1. With tangents, the mean of the unit normal and
    # w * the unit tangent stands for the normal.
    colour: NDArray[np.uint8]
    depth: Floats  # (passes, TILE, TILE), from 0 to 1
    motion: Floats | None = None  # (TILE, TILE, 2): clip-space x and y now, less those of the last step


class Frame(ABC):
    """A scene, with one way to get its vertices. It does not own the kernel."""

    upload: Upload | None = None  # The one in use, for a CPU kernel.

    @abstractmethod
    def record(self, calls: CallList, pose: Pose, turn: int) -> None:
        """One step, in the stages skin, upload and draw. The device's `record_end_of_step` follows.

        Any of the stages may be left out of a replay, so none relies on state that another has bound. A CPU
        kernel's stage skin holds its own call and nothing else.
        """

    @abstractmethod
    def image(self) -> Image:
        """Of the latest step, after the device's `finish`."""

    @abstractmethod
    def fetch(self, turn: int) -> Outputs:
        """Likewise the vertices that it drew, as the GPU has them, guards included."""

    @abstractmethod
    def mark_unwritten(self) -> None:
        """Fill every buffer that the kernel writes, as `Outputs.mark_unwritten` does."""

    @abstractmethod
    def close(self) -> None: ...

    def shader_runs(self, calls: CallList) -> int | None:
        """The vertex shader's invocations in a replay of one step's draw, where the driver counts them."""
        return None


class Renderer(ABC):
    """Its frames raise `KernelUnavailable` for what the device cannot do."""

    def __init__(self, device: Device) -> None:
        self.device = device

    @abstractmethod
    def of_gpu_kernel(self, scene: DrawJob, kernel: GpuKernel) -> Frame: ...

    @abstractmethod
    def of_cpu_kernel(self, scene: DrawJob, kernel: CpuKernel, upload: Upload | None) -> Frame:
        """With no `upload`: the ring where the device has one."""

    @abstractmethod
    def of_fixed_vertices(self, scene: DrawJob, vertices: Outputs, previous: Outputs | None) -> Frame:
        """A frame that skins nothing. `previous` gives the last step's positions, for `motion`.

        Vertices of one instance are drawn for all, which is the floor. Those of a whole crowd are the reference.
        """
