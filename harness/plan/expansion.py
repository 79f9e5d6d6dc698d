"""From axes' values to one kernel's cases."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from harness.case import Case, ScenarioKind
from harness.draw.apis import apis
from harness.plan.workload_source import WorkloadSource
from reports.results.axis import AppliesTo, Axis, Value
from reports.results.params import AXES, DEFAULTS, Params
from skin_kernels.features import Feature, joined, parse_features
from skin_kernels.spec import KernelSpec
from skin_rigs.rig import triangles_of

_USUAL = {axis.key: axis.usual for axis in AXES if axis.usual is not None}


def cases_of(
    spec: KernelSpec, axes: Mapping[str, Sequence[Value]], workloads: WorkloadSource
) -> Iterator[Case]:
    """One for each point of the product. Points that differ only in axes that do not apply give equal cases."""
    for values in itertools.product(*axes.values()):
        yield _case_at(_USUAL | dict(zip(axes, values, strict=True)), spec, workloads)


def applies(axis: Axis, spec: KernelSpec, scenario: str) -> bool:
    match axis.applies_to:
        case AppliesTo.EVERY_CASE | AppliesTo.BUILT_IN_CHARACTER:
            return True
        case AppliesTo.DRAWS:
            return scenario == ScenarioKind.DRAW
        case AppliesTo.CPU_KERNELS_DRAWS:
            return scenario == ScenarioKind.DRAW and spec.api is None
        case AppliesTo.COMPILED_KERNELS:
            return False
        case AppliesTo.KERNELS_WITH_THE_OPTION:
            return axis.key in spec.options


def why_not_applicable(case: Case, workloads: WorkloadSource) -> str:
    spec, params = case.spec, case.params
    assert spec
    if params.scenario == ScenarioKind.READBACK and not spec.stores_output:
        return f"{spec.name} stores nothing to read back"
    if lacking := case.features - spec.features:
        return f"{spec.name} does not do {joined(lacking)}"
    if params.cache == "cold" and case.api:
        return "a cold cache is measured on the processor alone"
    if params.upload == "ring" and not apis()[params.api].has_ring:
        return f"{apis()[params.api].title} has no mapped ring"
    if case.is_draw and not len(triangles_of(workloads.rig.mesh)):
        return "the model has no triangles to draw"
    return workloads.why_not(case.features)


def _case_at(point: dict[str, Any], spec: KernelSpec, workloads: WorkloadSource) -> Case:
    scenario = point["scenario"]
    values = {axis.key: _recorded_value(axis, point, spec) for axis in AXES}
    size = values["vertices"] or workloads.default_size
    values["vertices"] = workloads.true_vertices(size)
    features = parse_features(values["features"] or "plain")
    if scenario != ScenarioKind.DRAW:
        features -= {Feature.MOTION}
    elif spec.api:
        values["api"] = spec.api
    elif values["upload"] == "subdata" and not apis()[values["api"]].has_ring:
        values["upload"] = None  # It is that API's default.
    values["features"] = joined(features)
    params = Params(kernel=spec.name, character=workloads.rig.identity, clip=workloads.clip_index, **values)
    return Case(params, spec, size)


def _recorded_value(axis: Axis, point: dict[str, Any], spec: KernelSpec) -> Any:
    """A usual value that is spelled out gives the same case as no flag."""
    value = point.get(axis.key) if applies(axis, spec, point["scenario"]) else None
    if value is None or value == axis.usual:
        return DEFAULTS.get(axis.key, axis.usual)
    return value
