"""A case that is set up and ready to step. `skinbench run` and `pytest --benchmark` both time these."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Literal

from harness.errors import WrongResult
from harness.scenarios.workload import Workload
from skin_kernels import Kernel
from skin_kernels.accuracy import TOLERANCE, relative_error
from skin_kernels.arrays import Floats


@dataclass(frozen=True)
class Breakdown:
    """What a scenario can tell of one step beyond its wall time. `reports.results.schema` describes the fields."""

    stages: dict[str, float] = field(default_factory=dict)
    gpu: float | None = None
    shader_runs_per_vertex: float | None = None


class Scenario(ABC):
    """One kernel doing one scenario's job. It does not own the kernel."""

    method: str = ""  # What the scenario chose here, such as its way to upload.
    renderer: Literal["gpu", "software"] | None = None  # Where a step uses GL.

    def __init__(self, workload: Workload) -> None:
        self.workload = workload

    @property
    def waited(self) -> float:
        """Seconds spent so far waiting on the GPU, in `step` and `finish`."""
        return 0.0

    @abstractmethod
    def step(self, palettes: Floats) -> None:
        """One step of a steady stream. A GL step may return with its work still in flight."""

    def finish(self) -> None:  # noqa: B027
        """Wait until every step's work is done."""

    @abstractmethod
    def verify(self, palettes: Floats) -> float:
        """Take one `step` and return the error of what it produced, or raise `WrongResult`."""

    def driver_messages(self) -> list[str]:
        """Take a step, and give the driver's performance warnings."""
        return []

    def breakdown(self, repeats: int) -> Breakdown:
        """Measure the parts of a step, each as the median of that many steps."""
        return Breakdown()

    def close(self) -> None:  # noqa: B027
        """Free what the scenario holds."""


def checked_error(kernel: Kernel, palettes: Floats, positions: Floats, normals: Floats) -> float:
    """The error of a kernel's output, which must be within the tolerance."""
    error = relative_error(
        kernel.mesh, palettes, positions, normals, may_renormalise=type(kernel).__name__ == "NativeKernel"
    )
    if not error <= TOLERANCE:
        raise WrongResult(f"wrong result: error {error:.2g} against the reference, limit {TOLERANCE:g}")
    return error
