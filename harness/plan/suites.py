"""The jobs of the quick and the full suite."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from harness.case import Case
from harness.plan.request import Suite
from harness.plan.workload_source import WorkloadSource
from reports.results.axis import Value
from reports.results.params import DEFAULT_API
from skin_kernels.cpu.cores import available_threads
from skin_kernels.features import Feature
from skin_kernels.spec import KernelSpec

_SMALL_CROWD = 16
_LARGE_CROWD = 256  # Enough to load a real GPU.
_SLOW_SECONDS_PER_VERTEX = 1e-7
_REMEDY = "ask for it with the axis flags"


@dataclass(frozen=True)
class Sweep:
    """It stands for the product of its axes' values."""

    axes: Mapping[str, Sequence[Value]]  # By the axis's key.
    slowest_baseline: float = math.inf  # In seconds a vertex. Slower ones are left out.


def sweeps_of(suite: Suite, workloads: WorkloadSource) -> list[Sweep]:
    quick = list(_quick(workloads.default_size))
    return quick if suite is Suite.QUICK else [*quick, *_beyond_quick(workloads)]


def why_not_in_sweep(sweep: Sweep, spec: KernelSpec) -> str:
    if spec.is_naive and spec.seconds_per_vertex > sweep.slowest_baseline:
        return f"the suite times the slow baselines on its main jobs only; {_REMEDY}"
    return ""


def why_not_in_software(suite: Suite, case: Case, workloads: WorkloadSource) -> str:
    """For a case that would run on a software renderer."""
    is_own_size = case.size == workloads.default_size or (
        case.params.vertices == workloads.true_vertices(workloads.default_size)
    )
    if suite is Suite.QUICK:
        if case.spec and case.spec.is_naive and case.api != DEFAULT_API:
            return (
                f"on a software renderer the quick suite draws the baselines through one API only; {_REMEDY}"
            )
        is_small = case.params.instances == case.params.passes == 1
    else:
        is_small = case.params.instances <= _SMALL_CROWD
    if is_own_size and is_small:
        return ""
    return f"a software renderer says nothing of a GPU, so the suite times it at one size only; {_REMEDY}"


def _all(**axes: Sequence[Value]) -> Sweep:
    return Sweep(axes)


def _fast(**axes: Sequence[Value]) -> Sweep:
    return Sweep(axes, slowest_baseline=_SLOW_SECONDS_PER_VERTEX)


def _tuned(**axes: Sequence[Value]) -> Sweep:
    return Sweep(axes, slowest_baseline=0)


def _quick(own_size: int) -> Iterator[Sweep]:
    sizes = [own_size, 1_000, 10_000, 100_000]
    yield _all(vertices=[*sizes, 1_000_000])
    yield _all(scenario=["draw", "readback"])
    yield _fast(scenario=["draw", "readback"], vertices=sizes)
    yield _fast(scenario=["draw"], vertices=[own_size, 100_000], passes=[4])
    yield _fast(scenario=["skin", "draw"], instances=[_SMALL_CROWD])
    yield _tuned(scenario=["skin", "draw"], instances=[_LARGE_CROWD])
    yield _tuned(scenario=["draw"], instances=[1, _LARGE_CROWD], upload=["subdata"])
    yield _all(scenario=["draw"], features=["game"])


def _beyond_quick(workloads: WorkloadSource) -> Iterator[Sweep]:
    """One axis at a time from the defaults, apart from vertices by passes, and the ways that need a crowd."""
    sizes = [workloads.default_size, 1_000, 10_000, 100_000, 1_000_000]
    yield _all(vertices=[3_000, 30_000, 300_000, 8_000_000])
    yield _fast(scenario=["draw", "readback"], vertices=sizes, passes=[1, 2, 4, 8])
    yield _fast(scenario=["skin", "draw"], instances=[4, 64, _LARGE_CROWD, 1_000])
    yield _all(order=["shuffled"])
    yield _all(cache=["cold"])
    yield _fast(scenario=["draw"], upload=["subdata"])
    yield _all(order=["by-bones"])
    yield _fast(scenario=["draw"], order=["by-bones"])
    yield _all(features=[*Feature, "game"])
    yield _fast(scenario=["draw"], features=list(Feature))
    yield _fast(scenario=["skin", "draw"], instances=[_SMALL_CROWD], batch=["character"])
    palettes = ["uniform-array", "uniform-buffer", "storage-buffer"]
    yield _fast(scenario=["draw"], instances=[1, _SMALL_CROWD], palette=palettes)
    powers_of_two = [2**power for power in range((available_threads() - 1).bit_length())]
    yield _fast(vertices=[1_000_000], threads=powers_of_two)
    if workloads.is_built_in:
        yield _all(influences=[1, 2, 8])
        yield _all(bones=[16, 256, 1_024])
