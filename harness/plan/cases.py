"""One kernel at one job."""

from dataclasses import dataclass
from typing import Any

from reports.results.params import Params
from skin_kernels.two_arrays import runs_on_gl


@dataclass(frozen=True)
class Case:
    params: Params
    kernel: str  # As `create` takes it: a native library with its path.
    size: int  # The vertices asked for; `params` has the true count.

    @property
    def uses_gl(self) -> bool:
        return self.params.scenario == "draw" or runs_on_gl(self.kernel)

    @property
    def work(self) -> int:
        return self.params.vertices * self.params.instances * self.params.passes

    @property
    def group(self) -> tuple[Any, ...]:
        """Cases of one group do the same job, and are interleaved. Groups sort by their mesh, small first."""
        p = self.params
        return (
            p.bones or 0,
            p.influences or 0,
            p.vertices,
            p.order,
            p.instances,
            p.scenario != "skin",
            p.scenario,
            p.passes,
            p.cache,
        )
