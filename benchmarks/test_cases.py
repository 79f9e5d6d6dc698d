"""The harness's cases, timed by pytest-benchmark. Its figures are seconds a step."""

import math
from typing import Any

import msgspec
import pytest

from harness.case import Case
from harness.scenarios.sampling import SAMPLE_SECONDS
from harness.scenarios.stream import evictor
from harness.scenarios.verified_case import VerifiedCase
from skin_kernels.gpu.device import FRAMES_IN_FLIGHT

from .session import PROCESS, Session

_COLD_ROUNDS = 20
_OWN_ROUNDS = 3


def test_case(benchmark: Any, skinning_session: Session, case: Case, pytestconfig: pytest.Config) -> None:
    benchmark.params = msgspec.to_builtins(case.params)
    benchmark.group = case.params.describe()
    try:
        with skinning_session.verified(case, benchmark.enabled) as verified:
            if case.params.cache == "cold":
                _time_cold_steps(
                    benchmark, verified, max(_COLD_ROUNDS, pytestconfig.option.benchmark_min_rounds)
                )
            else:
                _time_stream(benchmark, verified)
            verified.check_last_step()
            # pytest-benchmark has a wall clock only, so CPU and GPU time come from rounds like those of `run`.
            sampling = skinning_session.prepared.plan.sampling
            own_rounds = [verified.round(sampling.round_seconds) for _ in range(_OWN_ROUNDS)]
            # This checks the stream's last step, and then further ones.
            extra = verified.conclude(PROCESS, skinning_session.prepared.inventory.machine.processor)
    except BaseException:
        _withdraw_times(benchmark)
        raise
    if benchmark.stats:
        skinning_session.builder.add_unpaired(case.params, benchmark.stats.stats.data, own_rounds, extra)
    benchmark.extra_info.update(msgspec.to_builtins(extra))


def _time_stream(benchmark: Any, verified: VerifiedCase) -> None:
    """A timed call replays so many steps in compiled code that the call from Python does not show."""
    warm_step = verified.round(0).samples[-1].wall
    steps = math.ceil(SAMPLE_SECONDS / warm_step)
    if verified.scenario.device:
        verified.take_steps(FRAMES_IN_FLIGHT + 1)  # Fills the queue, which then stays full.
    benchmark(verified.take_steps, steps)
    if benchmark.stats:
        seconds = benchmark.stats.stats.data
        seconds[:] = [call / steps for call in seconds]
        benchmark.stats.iterations *= steps


def _time_cold_steps(benchmark: Any, verified: VerifiedCase, rounds: int) -> None:
    def evict() -> None:
        evictor()()

    benchmark.pedantic(verified.take_steps, (1,), setup=evict, rounds=rounds)


def _withdraw_times(benchmark: Any) -> None:
    """A kernel that is found wrong after it was timed must be in none of pytest-benchmark's tables or files."""
    benchmark.has_error = True
    benchmark.skipped = True  # Or it warns that the fixture was not used.
    if benchmark.stats:
        benchmark.stats.stats.data.clear()
