"""The jobs of the quick and the full suite."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from harness.case import Case, ScenarioKind
from harness.plan.request import Request, Suite
from harness.plan.workload_source import WorkloadSource
from reports.results.axis import Value
from reports.results.schema import Cause, Unmeasured
from skin_kernels.cpu.cores import available_threads
from skin_kernels.features import Feature
from skin_kernels.gpu.device import Adapter

_SMALL_CROWD = 16
_LARGE_CROWD = 256  # Enough to load a real GPU.
_SLOW_SECONDS_PER_VERTEX = 1e-7
_PALETTES = ["uniform-array", "uniform-buffer", "storage-buffer"]  # Beside the usual one.


@dataclass(frozen=True)
class Sweep:
    """Every combination of the given values of some axes."""

    axes: Mapping[str, Sequence[Value]]  # By the axis's key.
    slowest_naive: float = math.inf  # In seconds a vertex. Slower ones are left out.
    is_of_scene: bool = False  # Each combination is then a whole frame, with its groups.


def has_standard_scene(request: Request, source: WorkloadSource) -> bool:
    """A suite on a user's model measures that model alone."""
    return request.suite is not None and source.is_built_in


def sweeps_of(request: Request, source: WorkloadSource, has_gpu: bool) -> list[Sweep]:
    if request.scene:
        slowest = math.inf if request.kernels else 0
        return [Sweep({**request.axes, "scenario": request.scenarios}, slowest, is_of_scene=True)]
    if request.suite is None:
        return [Sweep(request.axes)]
    sweeps = list(_quick(source.default_size))
    has_scene = has_standard_scene(request, source)
    if has_scene:
        sweeps.append(Sweep({"scenario": ["skin", "draw"] if has_gpu else ["skin"]}, 0, is_of_scene=True))
    if request.suite is Suite.FULL or not (has_scene and has_gpu):
        sweeps += _covered_by_the_scene()
    return sweeps if request.suite is Suite.QUICK else [*sweeps, *_beyond_quick(source)]


def why_left_out(
    case: Case, sweep: Sweep, suite: Suite | None, source: WorkloadSource, adapters: Mapping[str, Adapter]
) -> Unmeasured | None:
    """`adapters` has the one in use for each API that works here."""
    assert case.spec
    if suite and (reason := _why_not_in_software(suite, case, source, adapters)):
        return Unmeasured(case.params, f"{reason}; {_remedy(case)}", cause=Cause.SOFTWARE.value)
    if case.spec.is_naive and case.spec.seconds_per_vertex > sweep.slowest_naive:
        reason = f"the slow, naive kernels are timed on the main jobs only; {_remedy(case)}"
        return Unmeasured(case.params, reason, cause=Cause.SLOW_KERNEL.value)
    return None


def _remedy(case: Case) -> str:
    return f"ask for it with {'--scene and --kernels' if case.params.scene else 'the axis flags'}"


def _why_not_in_software(
    suite: Suite, case: Case, source: WorkloadSource, adapters: Mapping[str, Adapter]
) -> str:
    params, is_naive = case.params, any(spec.is_naive for spec in case.specs)
    is_own_size = not params.scene and params.vertices == source.true_vertices(source.default_size)
    if case.api is None:
        is_needless = params.scenario == ScenarioKind.READBACK and (is_naive or not is_own_size)
        if is_needless and suite is Suite.QUICK and all(own.is_software for own in adapters.values()):
            return "a CPU kernel's readback is the same work as its skin, and here has no GPU to race with"
        return ""
    if case.api not in adapters or not adapters[case.api].is_software:
        return ""
    if suite is Suite.QUICK and is_naive:
        return "on a software renderer the quick suite does not draw the naive kernels"
    is_small = (
        params.instances == params.passes == 1 if suite is Suite.QUICK else params.instances <= _SMALL_CROWD
    )
    if is_own_size and is_small:
        return ""
    return "a software renderer says nothing of a GPU, so the suite times it at one size only"


def _all(**axes: Sequence[Value]) -> Sweep:
    return Sweep(axes)


def _fast(**axes: Sequence[Value]) -> Sweep:
    return Sweep(axes, slowest_naive=_SLOW_SECONDS_PER_VERTEX)


def _tuned(**axes: Sequence[Value]) -> Sweep:
    return Sweep(axes, slowest_naive=0)


def _quick(own_size: int) -> Iterator[Sweep]:
    sizes = [own_size, 1_000, 10_000, 100_000]
    yield _all(vertices=[*sizes, 1_000_000])
    yield _all(scenario=["draw", "readback"])
    yield _fast(scenario=["draw", "readback"], vertices=sizes)
    yield _fast(scenario=["draw"], vertices=[own_size, 100_000], passes=[4])
    yield _tuned(scenario=["skin", "draw"], instances=[_LARGE_CROWD])
    yield _tuned(scenario=["draw"], instances=[1, _LARGE_CROWD], upload=["subdata"])
    yield _tuned(scenario=["draw"], instances=[_LARGE_CROWD], upload=["ring", "ring-copy"])
    yield _tuned(scenario=["draw"], instances=[_LARGE_CROWD], palette=_PALETTES)


def _covered_by_the_scene() -> Iterator[Sweep]:
    """The standard scene has a small crowd and a `game` hero of its own."""
    yield _fast(scenario=["skin", "draw"], instances=[_SMALL_CROWD])
    yield _all(scenario=["draw"], features=["game"])


def _beyond_quick(source: WorkloadSource) -> Iterator[Sweep]:
    """One axis at a time from the defaults, apart from vertices by passes, and the ways that need a crowd."""
    sizes = [source.default_size, 1_000, 10_000, 100_000, 1_000_000]
    yield _all(vertices=[3_000, 30_000, 300_000, 8_000_000])
    yield _fast(scenario=["draw", "readback"], vertices=sizes, passes=[1, 2, 4, 8])
    yield _fast(scenario=["skin", "draw"], instances=[4, 64, _LARGE_CROWD, 1_000])
    yield _all(order=["shuffled"])
    yield _all(cache=["cold"])
    yield _fast(scenario=["draw"], upload=["ring-copy", "subdata"])
    yield _all(order=["by-bones"])
    yield _fast(scenario=["draw"], order=["by-bones"])
    yield _all(features=[*Feature, "game"])
    yield _fast(scenario=["draw"], features=list(Feature))
    yield _fast(scenario=["skin", "draw"], instances=[_SMALL_CROWD], batch=["character"])
    yield _fast(scenario=["draw"], instances=[1, _SMALL_CROWD], palette=_PALETTES)
    powers_of_two = [2**power for power in range((available_threads() - 1).bit_length())]
    yield _fast(vertices=[1_000_000], threads=powers_of_two)
    if source.is_built_in:
        yield _all(influences=[1, 2, 8])
        yield _all(bones=[16, 256, 1_024])
