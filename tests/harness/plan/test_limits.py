"""Skipping what would not fit, before it is tried."""

import pytest

from harness.plan.costs import expected_seconds
from harness.plan.limits import Limits, StepTooSlow
from skin_kernels import KernelUnavailable
from tests.harness.plan.planning import BUILT_IN_CHARACTER, plan_for


def admission_for(seconds_per_vertex=0.0, overhead=0.0, timeout=120, **flags):
    plan = plan_for(**{"kernels": "numpy", "vertices": "5M"} | flags)

    def run_pilot(pilot, workload):
        return overhead + seconds_per_vertex * pilot.work

    return Limits(BUILT_IN_CHARACTER, plan.sampling, timeout, run_pilot), plan.cases[0]


def test_a_pilot_skips_a_slow_case_but_overhead_is_not_taken_for_slowness():
    limits, case = admission_for(1e-5)
    with pytest.raises(StepTooSlow, match=r"would take about 50\.0 s.*raise --timeout") as skip:
        limits.check_forecast(case)
    assert skip.value.step_seconds == pytest.approx(1e-5 * case.params.vertices, rel=0.03)
    limits, case = admission_for(1e-10, overhead=1e-3)
    limits.check_forecast(case)


def test_a_case_too_large_for_the_memory_is_skipped_with_the_estimate():
    limits, case = admission_for()
    with pytest.raises(KernelUnavailable, match=r"needs about 1\.\d+ GiB, and 512 MiB is available"):
        limits.check_memory(case, 2**29)


def test_a_timeout_too_short_for_any_kernel_skips_and_blames_none():
    limits, case = admission_for(timeout=0.01, vertices=1_000)
    with pytest.raises(KernelUnavailable, match=r"overrun --timeout 0\.01"):
        limits.check_forecast(case)


def test_verifying_a_crowd_counts_even_if_its_step_takes_no_time():
    limits, case = admission_for(timeout=20, vertices=1_000, instances=20_000)
    with pytest.raises(KernelUnavailable, match=r"posing, setting up and verifying .* raise --timeout"):
        limits.check_forecast(case)


def test_the_forecast_includes_three_checks_of_every_vertex_in_each_process():
    plan = plan_for(kernels="simd", instances=1_000)
    checks = plan.sampling.processes * 3 * 1_000 * 9_975 * 0.2e-6
    assert checks < expected_seconds(plan, BUILT_IN_CHARACTER, {}, 120) < 3 * checks
