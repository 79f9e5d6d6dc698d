"""One kernel at one job."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from reports.results.axis import Axis, Changes, Value
from reports.results.params import AXES, DEFAULTS, Params
from skin_kernels.features import PLAIN, Features, parse_features
from skin_kernels.spec import KernelSpec

# A run goes through the workloads, small first, and through each one's jobs.
_GROUPED_BY = [
    axis for changes in (Changes.WORKLOAD, Changes.JOB) for axis in AXES if axis.changes is changes
]


class ScenarioKind(StrEnum):
    SKIN = "skin"  # Into the kernel's own memory.
    DRAW = "draw"  # And on to the screen, in one or more passes.
    READBACK = "readback"  # Into host memory.


@dataclass(frozen=True)
class Case:
    params: Params
    spec: KernelSpec | None  # None for the floor.
    size: int  # The vertices asked for; `params` has the true count.

    @property
    def is_draw(self) -> bool:
        return self.params.scenario == ScenarioKind.DRAW

    @property
    def api(self) -> str | None:
        """The GPU API that it draws or skins through, if any."""
        if self.is_draw:
            return self.params.api
        return self.spec.api if self.spec else None

    @property
    def features(self) -> Features:
        return parse_features(self.params.features) if self.params.features else PLAIN

    @property
    def options(self) -> dict[str, Any]:
        """For `registry.build`: the axes that the kernel takes as options, where they are not at their defaults."""
        taken = self.spec.options if self.spec else ()
        values = {axis.key: getattr(self.params, axis.key) for axis in AXES if axis.key in taken}
        return {key: value for key, value in values.items() if key in DEFAULTS and value != DEFAULTS[key]}

    @property
    def work(self) -> int:
        return self.params.vertices * self.params.instances * self.params.passes

    @property
    def race_key(self) -> tuple[Value, ...]:
        """Cases of one group do the same job on the same workload, and are interleaved. Groups sort by this."""
        return tuple(_rank(axis, getattr(self.params, axis.key)) for axis in _GROUPED_BY)


def _rank(axis: Axis, value: Value | None) -> Value:
    if value is None:
        return -1
    return axis.choices.index(str(value)) if axis.choices else value
