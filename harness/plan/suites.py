"""From a request to its cases, and how thoroughly they are sampled."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from harness.errors import InputError
from harness.plan.cases import Case
from harness.plan.request import AXES, Request, recorded_name
from harness.plan.workloads import Subject
from harness.poses import humanoid
from reports.results.params import FLOOR, Params
from reports.results.schema import Unmeasured
from skin_kernels import kernel_names
from skin_kernels.cpu.cores import available_threads
from skin_kernels.two_arrays import runs_on_gl
from skin_rigs.rig import triangles_of

MAX_CASES = 5_000
_SHORT_RUN = 12  # Cases. So few can afford more processes and rounds.
_SLOW_BASELINES = ("python", "numpy")

Sweep = dict[str, Sequence[Any]]  # Axis to values. It stands for their product.


@dataclass(frozen=True)
class Sampling:
    processes: int
    rounds: int  # In each process.
    round_seconds: float
    with_extras: int  # The processes after which posing and bandwidth are timed too.
    # A suite skips longer steps to keep to its own time. A step in GL costs more to set up and to verify.
    longest_cpu_step: float = math.inf
    longest_gl_step: float = math.inf

    def longest_step(self, case: Case) -> float:
        return self.longest_gl_step if case.uses_gl else self.longest_cpu_step


_QUICK = Sampling(3, 3, 0.008, 1, 0.12, 0.03)
_FULL = Sampling(4, 3, 0.02, 4, 0.3, 0.15)
_CUSTOM, _SHORT = Sampling(3, 3, 0.02, 1), Sampling(4, 10, 0.012, 1)


@dataclass(frozen=True)
class Plan:
    cases: list[Case]
    not_applicable: list[Unmeasured]
    sampling: Sampling

    @property
    def crowds(self) -> set[int]:
        return {case.params.instances for case in self.cases}

    def groups(self) -> list[list[Case]]:
        ordered = sorted(self.cases, key=lambda case: case.group)
        return [list(group) for _, group in itertools.groupby(ordered, lambda case: case.group)]


def make_plan(request: Request, subject: Subject) -> Plan:
    kernels = request.kernels or tuple(kernel_names())
    if request.bones or request.influences:
        subject.check_reshaping()
    if request.has_axes:
        sweeps = [
            {axis: values for axis in AXES if (values := getattr(request, axis))} | {"kernels": kernels}
        ]
        if math.prod(map(len, sweeps[0].values())) > 8 * MAX_CASES:
            raise InputError(f"these axes multiply to more than {MAX_CASES:,} cases; give fewer values")
    else:
        sweeps = list((_quick if request.suite == "quick" else _full)(kernels, subject))
    cases = {case.params: case for sweep in sweeps for case in _expanded(sweep, subject)}
    if len(cases) > MAX_CASES:
        raise InputError(f"these axes multiply to more than {MAX_CASES:,} cases; give fewer values")
    reasons = {params: _why_not(case, subject) for params, case in cases.items()}
    applicable = [case for params, case in cases.items() if not reasons[params]]
    drawn = [case for case in applicable if case.params.scenario == "draw"]
    floors = {floor.params: floor for floor in map(_floor_of, drawn)}
    if request.has_axes:
        sampling = _SHORT if len(applicable) <= _SHORT_RUN else _CUSTOM
    else:
        sampling = _QUICK if request.suite == "quick" else _FULL
    not_applicable = [Unmeasured(params, reason) for params, reason in reasons.items() if reason]
    return Plan([*applicable, *floors.values()], not_applicable, sampling)


def _quick(kernels: Sequence[str], subject: Subject) -> Iterator[Sweep]:
    tuned = [kernel for kernel in kernels if kernel not in _SLOW_BASELINES]
    sizes = [subject.default_size, 1_000, 10_000, 100_000]
    yield {"kernels": kernels, "vertices": [*sizes, 1_000_000]}
    yield {"kernels": kernels, "scenarios": ["draw", "readback"]}
    yield {"kernels": tuned, "scenarios": ["draw", "readback"], "vertices": sizes}
    yield {
        "kernels": tuned,
        "scenarios": ["draw"],
        "vertices": [subject.default_size, 100_000],
        "passes": [4],
    }
    yield {"kernels": tuned, "scenarios": ["skin", "draw"], "instances": [16]}


def _full(kernels: Sequence[str], subject: Subject) -> Iterator[Sweep]:
    """One axis at a time from the defaults, apart from vertices by passes."""
    yield from _quick(kernels, subject)
    tuned = [kernel for kernel in kernels if kernel not in _SLOW_BASELINES]
    sizes = [subject.default_size, 1_000, 10_000, 100_000, 1_000_000]
    yield {"kernels": kernels, "vertices": [3_000, 30_000, 300_000, 8_000_000]}
    yield {"kernels": tuned, "scenarios": ["draw", "readback"], "vertices": sizes, "passes": [1, 2, 4, 8]}
    yield {"kernels": tuned, "scenarios": ["skin", "draw"], "instances": [4, 64, 256, 1_000]}
    yield {"kernels": kernels, "order": ["shuffled"]}
    yield {"kernels": kernels, "cache": ["cold"]}
    yield {"kernels": tuned, "scenarios": ["draw"], "upload": ["subdata"]}
    palettes = ["uniform-array", "uniform-buffer", "storage-buffer"]
    yield {"kernels": tuned, "scenarios": ["draw"], "instances": [1, 16], "palette": palettes}
    counts = [2**power for power in range(available_threads().bit_length()) if 2**power < available_threads()]
    yield {"kernels": tuned, "vertices": [1_000_000], "threads": counts}
    if subject.is_built_in:
        yield {"kernels": kernels, "influences": [1, 2, 8]}
        yield {"kernels": kernels, "bones": [16, 256, 1_024]}


def _expanded(sweep: Sweep, subject: Subject) -> Iterator[Case]:
    """An axis that means nothing to a kernel or a scenario leaves it at its default, still in the race."""
    for values in itertools.product(*sweep.values()):
        point = dict(zip(sweep, values, strict=True))
        kernel, scenario = point["kernels"], point.get("scenarios", "skin")
        size = point.get("vertices", subject.default_size)
        has = {
            "bones": point.get("bones") != humanoid.BONES,
            "influences": point.get("influences") != humanoid.INFLUENCES,
            "order": True,
            "cache": True,
            "threads": kernel == "simd-threads",
            "upload": scenario == "draw" and not runs_on_gl(kernel),
            "palette": kernel == "vertex-shader" and point.get("palette") != "texture-buffer",
        }
        params = Params(
            kernel=recorded_name(kernel),
            scenario=scenario,
            vertices=subject.true_vertices(size),
            instances=point.get("instances", 1),
            passes=point.get("passes", 1) if scenario == "draw" else 1,
            character=subject.rig.identity,
            clip=subject.clip_index,
            **{key: point[key] for key, applies in has.items() if applies and key in point},
        )
        yield Case(params, kernel, size)


def _floor_of(case: Case) -> Case:
    return Case(case.params.job(FLOOR), FLOOR, case.size)


def _why_not(case: Case, subject: Subject) -> str:
    params = case.params
    if params.kernel == "vertex-shader" and params.scenario == "readback":
        return "vertex-shader stores nothing to read back"
    if params.cache == "cold" and case.uses_gl:
        return "a cold cache is measured on the processor alone"
    if params.scenario == "draw" and not len(triangles_of(subject.rig.mesh)):
        return "the model has no triangles to draw"
    return ""
