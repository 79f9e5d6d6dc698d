"""How thoroughly a run samples its cases."""

import math
from collections.abc import Collection
from dataclasses import dataclass, replace

from harness.case import Case, ScenarioKind
from harness.plan.request import Request, Suite

_LARGE_WORK = 900_000  # Vertices. Verifying so many takes most of a suite's time.
_FEW_CASES = 12  # So few can afford more processes and rounds.
_FEWEST_CASES = 3
_SHORT_STEP = 0.0025  # Seconds. Further processes of such a case are far from any timeout.


@dataclass(frozen=True, kw_only=True)
class Sampling:
    processes: int
    rounds: int  # In each process.
    round_seconds: float
    side_processes: int = 1  # After so many of the processes, posing and bandwidth are timed too.
    gpu_processes: int | None = None  # For the cases that use a GPU API, if they get fewer.
    only_proved: tuple[ScenarioKind, ...] = ()  # In these, they get one round of one process.
    # For the other cases of large work or naive kernels, if they get fewer.
    large_processes: int | None = None
    # A suite skips longer steps to keep to its own time. A step on a GPU costs more to set up and to verify.
    longest_cpu_step: float = math.inf
    longest_gpu_step: float = math.inf

    def processes_for(self, case: Case) -> int:
        if self._is_only_proved(case):
            return 1
        if case.api:
            return self.gpu_processes or self.processes
        if case.work >= _LARGE_WORK or case.params.scene or any(spec.is_naive for spec in case.specs):
            return self.large_processes or self.processes
        return self.processes

    def rounds_for(self, case: Case) -> int:
        return 1 if self._is_only_proved(case) else self.rounds

    def _is_only_proved(self, case: Case) -> bool:
        return case.api is not None and case.params.scenario in self.only_proved

    def longest_step(self, case: Case) -> float:
        return self.longest_gpu_step if case.api else self.longest_cpu_step


_MANY = Sampling(processes=3, rounds=3, round_seconds=0.02)
_FEW = Sampling(processes=4, rounds=10, round_seconds=0.012)
# Between two runs only processes count as evidence, so the same 40 rounds tell more when spread over more.
_FEWEST = replace(_FEW, processes=8, rounds=5)
# A ratio comes from the rounds that two kernels share. The shorter they are, the less drift parts the two.
_GATE = Sampling(processes=5, rounds=40, round_seconds=0.004, side_processes=0)
_SCENE = Sampling(processes=3, rounds=4, round_seconds=0.008)
# Of three processes, one that had lost a core would make a tie of a twofold gain.
_SMALL_SCENE = replace(_SCENE, processes=5)
_SUITES = {
    Suite.QUICK: Sampling(
        processes=3, rounds=3, round_seconds=0.008, longest_cpu_step=0.12, longest_gpu_step=0.05
    ),
    Suite.FULL: Sampling(
        processes=4,
        rounds=3,
        round_seconds=0.02,
        side_processes=3,
        longest_cpu_step=0.3,
        longest_gpu_step=0.15,
    ),
}
_PROCESSES_WITH_NO_GPU = {Suite.QUICK: 4, Suite.FULL: 6}
_SOFTWARE_PROCESSES = 2


def sampling_for(request: Request, cases: Collection[Case], has_gpu: bool) -> Sampling:
    if request.suite is None:
        if request.is_gate:
            return _GATE
        if request.scene:
            scene = _SMALL_SCENE if len(cases) <= _FEW_CASES else _SCENE
            # A software renderer is slow to prove a whole frame, and its times decide nothing.
            return scene if has_gpu else replace(scene, only_proved=tuple(ScenarioKind))
        if len(cases) <= _FEWEST_CASES and all(map(_is_short_on_cpu, cases)):
            return _FEWEST
        return _FEW if len(cases) <= _FEW_CASES else _MANY
    sampling = _SUITES[request.suite]
    if request.is_gate:
        return replace(sampling, processes=_GATE.processes, rounds=_FEW.rounds, side_processes=0)
    if has_gpu:
        return sampling
    # A software renderer's times decide nothing, and the CPU's intervals narrow with each further process.
    return replace(
        sampling,
        processes=_PROCESSES_WITH_NO_GPU[request.suite],
        gpu_processes=_SOFTWARE_PROCESSES,
        only_proved=(ScenarioKind.DRAW, ScenarioKind.READBACK) if request.suite is Suite.QUICK else (),
        large_processes=sampling.processes,
        longest_gpu_step=sampling.longest_cpu_step,
    )


def _is_short_on_cpu(case: Case) -> bool:
    return case.spec is not None and not case.api and case.spec.seconds_per_vertex * case.work <= _SHORT_STEP
