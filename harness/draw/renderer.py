"""What the harness needs from a GPU API in order to draw: buffers of vertices, and a frame's passes."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from harness.draw.camera import Placement
from skin_kernels.arrays import Floats, Indices
from skin_kernels.features import Feature
from skin_kernels.gpu.batches import Batch
from skin_kernels.gpu.device import Device
from skin_kernels.gpu.kernel import GpuKernel
from skin_kernels.job import Job
from skin_kernels.outputs import Outputs
from skin_kernels.pose import Pose
from skin_kernels.replay.call_list import CallList

if TYPE_CHECKING:
    from harness.draw.sources import VertexSource


class Upload(StrEnum):
    """How a CPU kernel's vertices reach the GPU."""

    RING = "ring"  # It skins into a mapped buffer, from which the passes draw.
    RING_COPY = "ring-copy"  # It skins into a mapped buffer, which the GPU copies once to its own memory.
    SUBDATA = "subdata"  # It skins into host memory, which the driver copies.


@dataclass(frozen=True, eq=False)
class DrawJob:
    """One crowd's part of a frame. It is drawn in as many passes as it has placements."""

    job: Job
    triangles: Indices  # (T, 3). Those that are clockwise on screen are culled.
    placements: tuple[Placement, ...]
    batch: Batch = Batch.CROWD


@dataclass(frozen=True, eq=False)
class Drawable:
    draw_job: DrawJob
    source: "VertexSource"


@dataclass(frozen=True, eq=False)
class Image:
    """A frame's targets, with rows from the bottom. What no triangle covers has a depth of 1, and zeros otherwise."""

    # (height, width, 4): 0.5 + 0.5 * the unit normal, and 1. With tangents, the mean of the unit normal and
    # w * the unit tangent stands for the normal.
    colour: NDArray[np.uint8]
    depth: Sequence[Floats]  # For each pass (height, width), from 0 to 1.
    motion: Floats | None = None  # (height, width, 2): clip-space x and y now, less those of the last step.


@dataclass(frozen=True)
class Place:
    """Where one of a job's outputs starts on the GPU."""

    buffer: Any  # The API's own name or object.
    offset: int


class VertexBuffer(ABC):
    """A GPU buffer that is laid out as a job's `Outputs`. It is filled in `parts`, which are ranges of bytes."""

    handle: Any
    start = 0  # Where the layout begins in it.

    @abstractmethod
    def record_write(self, calls: CallList, host: Outputs, parts: Sequence[range]) -> None: ...

    @abstractmethod
    def record_copy(self, calls: CallList, source: "VertexBuffer", parts: Sequence[range]) -> None: ...

    @abstractmethod
    def read(self) -> Outputs: ...

    @abstractmethod
    def mark_unwritten(self) -> None: ...

    @abstractmethod
    def close(self) -> None: ...


class MappedBuffer(VertexBuffer):
    """A buffer that the host writes through `outputs`. Where it cannot stay mapped, it changes hands.

    Any stage may be left out of a replay, so each handover does nothing if it has happened already.
    """

    outputs: Outputs

    def record_request(self, calls: CallList) -> None:
        """Ask for it back, once the GPU has done the steps that are submitted."""

    def record_acquire(self, calls: CallList) -> None:
        """Wait until the host may write."""

    def record_release(self, calls: CallList) -> None:
        """Hand it to the GPU."""


class Frame(ABC):
    """Targets, and the passes that draw a list of drawables into them. It owns none of their sources.

    The first pass is shaded by the normals and any tangents. The others read positions only, each into a depth
    target of its own, as shadow maps do. Depth is float32.
    """

    def __init__(self, size: tuple[int, int], drawables: Sequence[Drawable]) -> None:
        self.size = size  # Width and height.
        self.passes = max(len(own.draw_job.placements) for own in drawables)
        self.has_motion = any(own.draw_job.job.has(Feature.MOTION) for own in drawables)

    @abstractmethod
    def record_passes(self, calls: CallList, turn: int) -> None:
        """Clear and draw every pass. It relies on no state that another stage has bound."""

    @abstractmethod
    def image(self) -> Image:
        """The latest step's targets, after the device's `finish`."""

    @abstractmethod
    def close(self) -> None: ...

    def shader_runs(self, calls: CallList) -> int | None:
        """The vertex shader's invocations in a replay of one step's draw, where the driver counts them."""
        return None


class Renderer(ABC):
    """A GPU API's side of drawing. It raises `KernelUnavailable` for what the device cannot do."""

    def __init__(self, device: Device) -> None:
        self.device = device

    @property
    @abstractmethod
    def uploads(self) -> tuple[Upload, ...]:
        """The uploads to try by default, the best first."""

    @abstractmethod
    def frame(self, size: tuple[int, int], drawables: Sequence[Drawable]) -> Frame: ...

    @abstractmethod
    def fixed_buffer(self, vertices: Outputs) -> VertexBuffer: ...

    @abstractmethod
    def buffer(self, job: Job, upload: Upload) -> VertexBuffer:
        """A buffer in the GPU's own memory, which that upload fills at every step."""

    @abstractmethod
    def mapped_buffer(self, job: Job, upload: Upload) -> MappedBuffer: ...

    @abstractmethod
    def places_of(self, kernel: GpuKernel, turn: int) -> tuple[Place, ...]:
        """Where a pre-pass stores each of its outputs in that step."""

    @abstractmethod
    def record_pose_upload(self, calls: CallList, kernel: GpuKernel, pose: Pose, turn: int) -> None:
        """Record all that a vertex shader's kernel does before the passes."""
