"""What a kernel's worker does for the runner. The parent imports this too, so numba is imported late."""

import gc
import math
import time
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from harness.case import Case, RacedOptions
from harness.character.workload import Workload
from harness.machine.probe import probe_seconds
from harness.plan.expansion import case_at
from harness.plan.workload_source import WorkloadSource
from harness.run.shared_core import current_core, move_to
from harness.verify.checking import Checking
from reports.results.schema import Measurements
from skin_kernels import KernelUnavailable, Mesh
from skin_kernels.features import PLAIN
from skin_kernels.job import BONE_SHAPE
from skin_kernels.registry import build
from skin_kernels.spec import KernelSpec

if TYPE_CHECKING:
    from harness.scenarios.sampling import Round
    from harness.scenarios.verified_case import VerifiedCase

_FIRST_DRAW_VERTICES = 300
_COMPILING_VERTICES = 16_384  # Enough of a mesh to tell which code suits it.

_workloads: dict[Case, Sequence[Workload]] = {}  # Of the cases that are about to be opened.
_open_cases: dict[Case, "VerifiedCase"] = {}
_loading_seconds: float | None = None


@dataclass(frozen=True)
class ProbedRound:
    taken: "Round"
    probe_seconds: float  # Around it.
    core: int | None = None  # Where it ended.


def load(specs: Sequence[KernelSpec], drawing_apis: Collection[str]) -> None:
    """Import and compile our own code, which no case's timeout or set-up time should pay for.

    What is unavailable is passed over, since each case will say so.
    """
    global _loading_seconds
    start = time.process_time()
    gc.disable()  # Importing makes many objects and no garbage.
    for spec in specs:
        if spec.is_ours:
            mesh = Mesh([[0, 0, 0]], [[0, 1, 0]], [[0]], [[1]])
            with suppress(KernelUnavailable), build(spec, mesh, 1, 1, PLAIN, {}) as kernel:
                kernel.skin(np.zeros((1, 1, *BONE_SHAPE)))
                _loading_seconds = time.process_time() - start
    from harness.scenarios.verified_case import VerifiedCase
    from skin_kernels.replay.call_list import CallList

    nothing = CallList()
    nothing.end_step()
    nothing.run()  # It compiles the loop that replays every step.
    for api in drawing_apis:  # A binding may do much of its work on its first calls.
        source = WorkloadSource()
        floor = case_at({"scenario": "draw", "vertices": _FIRST_DRAW_VERTICES, "api": api}, None, source)
        with suppress(KernelUnavailable):
            VerifiedCase(floor, [source.workload(floor)], Checking(is_brief=True)).close()
    gc.collect()
    gc.freeze()  # Otherwise a full collection of the libraries' objects could land in a sample.
    gc.enable()


def receive(case: Case, workloads: Sequence[Workload]) -> None:
    """Take a case's meshes and poses. Nothing is measured yet, so other workers may be busy."""
    _workloads[case] = workloads
    _compile_for(case)


def _compile_for(case: Case) -> None:
    """Compile ahead for our CPU kernels, which specialise their code for the features and the mesh."""
    for member, workload in zip(case.members, _workloads[case], strict=True):
        if member.spec and member.spec.is_ours and member.spec.compiles_for_isa:
            part = workload.mesh.take(np.arange(min(workload.mesh.vertices, _COMPILING_VERTICES)))
            with suppress(KernelUnavailable):
                build(member.spec, part, workload.job.bones, 1, workload.job.features, member.options).close()


def race_options(case: Case, racer: Case, candidates: Sequence[RacedOptions]) -> RacedOptions:
    """The fastest options for `racer`, which has the workloads of `case`."""
    from harness.scenarios.option_race import fastest_options

    return fastest_options(_workloads[case], racer, candidates)


def open_case(case: Case, checking: Checking) -> float:
    """Set up and verify a case that was received, and give the time of a step."""
    from harness.scenarios.verified_case import VerifiedCase

    if any(member.raced for member in case.members):
        _compile_for(case)
    _open_cases[case] = VerifiedCase(case, _workloads.pop(case), checking)
    return _open_cases[case].step_seconds


def run_round(case: Case, seconds: float, core: int | None = None) -> ProbedRound:
    move_to(core)
    before = probe_seconds()
    taken = _open_cases[case].round(seconds)
    return ProbedRound(taken, math.sqrt(before * probe_seconds()), current_core())


def check_last_step(case: Case) -> None:
    _open_cases[case].check_last_step()


def conclude(case: Case, process: int, processor: str) -> Measurements:
    try:
        return _open_cases[case].conclude(process, processor, _loading_seconds)
    finally:
        close_case(case)


def close_case(case: Case) -> None:
    _open_cases.pop(case).close()
    gc.collect()  # A kernel in a cycle would keep its arrays.
