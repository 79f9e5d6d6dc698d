"""What a kernel's worker does for the runner. The parent imports this too, so numba is imported late."""

import gc
import math
import time
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from harness.draw.apis import apis
from harness.machine.probe import probe_seconds
from harness.plan.cases import Case
from harness.scenarios.checking import Checking
from harness.scenarios.workload import Workload
from reports.results.schema import Extra
from skin_kernels import KernelUnavailable, Mesh, MorphTarget
from skin_kernels.job import BONE_SHAPE, Job
from skin_kernels.registry import build
from skin_kernels.spec import KernelSpec

if TYPE_CHECKING:
    from harness.scenarios.sampling import Round
    from harness.scenarios.verified_case import VerifiedCase

_open_cases: dict[Case, "VerifiedCase"] = {}
_loading_seconds: float | None = None


@dataclass(frozen=True)
class ProbedRound:
    taken: "Round"
    probe_seconds: float  # Around it.


def load(spec: KernelSpec | None, jobs: Collection[Job], api_names: Collection[str]) -> None:
    """Import and compile our own code for jobs like these, which no case's timeout should pay for."""
    global _loading_seconds
    start = time.process_time()
    if spec and spec.is_ours:
        for job in jobs:
            with suppress(KernelUnavailable):  # Each case will say so.
                _skin_one_vertex(spec, job)
            if _loading_seconds is None:
                _loading_seconds = time.process_time() - start
    from harness.scenarios import verified_case  # noqa: F401

    for name in api_names:
        with suppress(KernelUnavailable):
            apis()[name].open_renderer()
    gc.collect()
    gc.freeze()  # Otherwise a full collection of the libraries' objects could land in a sample.


def open_case(case: Case, workload: Workload, checking: Checking) -> float:
    """Set up and verify, and give the time of a step."""
    from harness.scenarios.verified_case import VerifiedCase

    _open_cases[case] = VerifiedCase(case, workload, checking)
    return _open_cases[case].step_seconds


def run_round(case: Case, seconds: float) -> ProbedRound:
    before = probe_seconds()
    taken = _open_cases[case].round(seconds)
    return ProbedRound(taken, math.sqrt(before * probe_seconds()))


def conclude(case: Case, process: int, processor: str) -> Extra:
    try:
        return _open_cases[case].conclude(process, processor, _loading_seconds)
    finally:
        close_case(case)


def close_case(case: Case) -> None:
    _open_cases.pop(case).close()
    gc.collect()  # A kernel in a cycle would keep its arrays.


def _skin_one_vertex(spec: KernelSpec, job: Job) -> None:
    up = [[0, 1, 0]]
    joints = np.zeros((1, job.influences), int)
    weights = np.full((1, job.influences), 1 / job.influences)
    mesh = Mesh(up, up, joints, weights, tangents=[[1, 0, 0, 1]], morphs=[MorphTarget([0], up, up)])
    with build(spec, mesh, job.bones, 1, job.features, {}) as kernel:
        kernel.skin(np.tile(np.eye(*BONE_SHAPE), (1, job.bones, 1, 1)))
