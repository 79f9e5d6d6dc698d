"""The real sampler on the simulated device's clock. Expected times are arithmetic."""

from dataclasses import replace
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.scenarios.sampling import ColdSampler, PipelineSampler, Sampler, copy_seconds
from skin_kernels.replay import clock
from skin_kernels.replay.call_list import CYCLE, CallList, Stage
from tests.simulated.device import TIME, SimulatedDevice
from tests.simulated.machines import MACHINES

MS = 1e-3
FREE_DRIVER = replace(MACHINES["desktop"], submit=0.0)


@pytest.fixture(autouse=True, scope="module")
def _virtual_time():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(clock, "CLOCK", TIME.clock)
        yield


def pipelined(cpu, gpu, machine=FREE_DRIVER, host_stages=(Stage.SKIN,)):
    device, calls = SimulatedDevice(machine), CallList()
    for turn in range(CYCLE):
        with calls.stage(Stage.SKIN):
            calls.call_python(partial(TIME.spend, cpu))
        with calls.stage(Stage.DRAW):
            device.record_command(calls, gpu)
        device.record_end_of_step(calls, turn)
        calls.end_step()
    sampler = PipelineSampler(calls, device, host_stages)
    sampler.lone_step()
    return sampler


def test_3_ms_beside_3_ms_is_3_ms_a_step_and_a_lone_step_takes_6():
    sampler = pipelined(3 * MS, 3 * MS, replace(FREE_DRIVER, ramp=0))
    taken = sampler.round(0.02)
    assert [sample.wall for sample in taken.samples] == pytest.approx([3 * MS] * len(taken.samples))
    assert taken.gpu.seconds == pytest.approx(3 * MS)
    assert sampler.lone_step() == pytest.approx(6 * MS)


@given(cpu=st.floats(0.05, 30), gpu=st.floats(0.05, 30))
def test_a_step_takes_the_longer_of_the_two_and_each_is_recovered(cpu, gpu):
    taken = pipelined(cpu * MS, gpu * MS).round(0.008)
    for sample in taken.samples:
        assert (sample.wall, sample.caller) == pytest.approx((max(cpu, gpu) * MS, cpu * MS), rel=0.02)
    assert (taken.gpu.seconds, taken.gpu.by_timer) == (pytest.approx(gpu * MS, rel=0.02), True)
    assert not taken.gpu.is_bound


@given(submit=st.floats(0.05, 3), share=st.floats(0.1, 3))
def test_a_step_that_submitting_bounds_says_so(submit, share):
    machine = replace(FREE_DRIVER, submit=submit * MS)
    taken = pipelined(0, share * submit * MS, machine, host_stages=()).round(0.008)
    assert taken.gpu.seconds == pytest.approx(max(1, share) * submit * MS, rel=0.05)
    assert taken.gpu.is_bound if share < 1 else share < 1.3 or not taken.gpu.is_bound


@pytest.mark.parametrize("scale", [0.0, 0.4, 0.9, 1.2])
def test_a_timer_that_lies_is_not_believed(scale):
    gpu = pipelined(MS, 2 * MS, replace(FREE_DRIVER, timer_scale=scale)).round(0.008).gpu
    assert (gpu.seconds, gpu.by_timer) == (pytest.approx(2 * MS), False)


def test_a_slow_ramp_is_waited_for():
    taken = pipelined(0, 0.1 * MS, replace(FREE_DRIVER, ramp=0.2)).round(0.008)
    assert taken.samples[0].wall == pytest.approx(0.1 * MS, rel=0.01)


def test_a_copy_gives_the_bandwidth():
    seconds = copy_seconds(SimulatedDevice(FREE_DRIVER), 150_000_000, 5)
    assert seconds == pytest.approx([MS] * 5)


def on_the_host(seconds):
    calls = CallList()
    calls.call_python(partial(TIME.spend, seconds))
    calls.end_step()
    return calls


def test_short_steps_are_sampled_many_at_a_time():
    calls = on_the_host(0.01 * MS)
    sampler = Sampler(calls)
    sampler.lone_step()
    assert [sample.wall for sample in sampler.round(0.008).samples] == pytest.approx([0.01 * MS] * 4)
    assert calls.steps_taken == pytest.approx(1_000, abs=10)


def test_evicting_the_cache_is_not_timed():
    calls = on_the_host(4 * MS)
    samples = ColdSampler(calls, partial(TIME.spend, 1)).round(3).samples
    assert [sample.wall for sample in samples] == pytest.approx([4 * MS] * 3)
    assert calls.steps_taken == 3
