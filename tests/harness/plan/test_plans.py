"""Requests, suites, estimates and timing, none of which needs a process."""

from types import SimpleNamespace

import pytest

from harness.errors import InputError
from harness.machine import devices as gpus
from harness.plan.costs import Admission
from harness.plan.request import Request, parse_list
from harness.plan.suites import make_plan
from harness.plan.workloads import Subject
from harness.run.worker import shareable
from harness.scenarios.sampling import GPU_WARM_UP_SECONDS, Stream
from reports.results.params import FLOOR
from skin_kernels import KernelUnavailable
from tests.reports import made_up

SUBJECT = Subject()


def test_counts_as_people_type_them():
    assert parse_list("vertices", " 1000, 10k,1M,2_000,1e3,1.5K,") == (1_000, 10_000, 1_000_000, 2_000, 1_500)
    with pytest.raises(InputError, match="not 10,000"):
        parse_list("vertices", "10,000")


def test_axes_multiply_and_passes_apply_to_draw_alone():
    request = Request(
        kernels=("simd", "vertex-shader"),
        scenarios=("skin", "draw", "readback"),
        passes=(1, 4),
        instances=(1, 16),
    )
    plan = make_plan(request, SUBJECT)
    timed = [case.params for case in plan.cases if case.kernel != FLOOR]
    assert len(timed) == 2 * (2 + 2 * 2 + 1)
    assert len(plan.cases) - len(timed) == 4
    assert {(case.params.kernel, case.params.scenario) for case in plan.not_applicable} == {
        ("vertex-shader", "readback")
    }
    assert {params.passes for params in timed if params.scenario != "draw"} == {1}


def test_a_default_that_is_spelled_out_is_the_same_case():
    spelled = Request(
        bones=(64,), influences=(4,), order=("authored",), cache=("warm",), palette=("texture-buffer",)
    )
    assert make_plan(spelled, Subject(clip="Walk")).cases == make_plan(Request(passes=(1,)), SUBJECT).cases


def test_the_full_suite_sweeps_every_axis_one_at_a_time():
    cases = [case.params for case in make_plan(Request(suite="full"), SUBJECT).cases]
    for axis in ("instances", "bones", "influences", "order", "cache", "upload", "palette"):
        assert len({getattr(params, axis) for params in cases}) > 1
    for p in cases:
        assert (
            sum(
                [
                    p.vertices != 9_975 or p.passes > 1,
                    p.instances > 1,
                    bool(p.bones),
                    bool(p.influences),
                    p.order != "authored",
                    p.cache != "warm",
                ]
            )
            <= 1
        )


def admission_for(seconds_a_vertex, overhead=0.0):
    plan = make_plan(Request(kernels=("numpy",), vertices=(5_000_000,)), SUBJECT)
    return Admission(
        SUBJECT, plan.sampling, 120, lambda pilot, _: overhead + seconds_a_vertex * pilot.work
    ), plan.cases[0]


def test_a_pilot_skips_a_slow_case_but_overhead_is_not_taken_for_slowness():
    admission, case = admission_for(1e-5)
    with pytest.raises(KernelUnavailable, match=r"would take about 50\.0 s"):
        admission.check_forecast(case)
    admission, case = admission_for(1e-10, overhead=1e-3)
    admission.check_forecast(case)


def test_a_case_too_large_for_the_memory_is_skipped_with_the_estimate():
    admission, case = admission_for(0)
    with pytest.raises(KernelUnavailable, match=r"needs about 1\.\d+ GiB, and 512 MiB is available"):
        admission.check_memory(case, 2**29)


class FakeGpu:
    """A step takes 1 ms to submit, and 3 ms more are waited for at the end."""

    workload = SimpleNamespace(poses="abc")

    def __init__(self, renderer=None):
        self.renderer, self.now, self.waited, self.pending, self.seen = renderer, 0.0, 0.0, 0, ""

    def step(self, pose):
        self.now, self.pending, self.seen = self.now + 0.001, self.pending + 1, self.seen + pose

    def finish(self):
        self.now, self.waited, self.pending = (
            self.now + 0.003 * self.pending,
            self.waited + 0.003 * self.pending,
            0,
        )


def test_a_sample_includes_finishing_and_every_step_has_a_new_pose():
    gpu = FakeGpu("gpu")
    samples = Stream(gpu, clock=lambda: gpu.now).round(0.02)
    assert [(sample.wall, sample.caller) for sample in samples] == [pytest.approx((0.004, 0.001))] * len(
        samples
    )
    assert gpu.seen == ("abc" * 99)[: len(gpu.seen)]
    assert gpu.now >= GPU_WARM_UP_SECONDS + 0.02


def test_evicting_the_cache_is_not_timed():
    gpu = FakeGpu()

    def evict():
        gpu.now += 1

    samples = Stream(gpu, evict, lambda: gpu.now).round(3)
    assert [sample.wall for sample in samples] == pytest.approx([0.004] * 3)
    assert gpu.seen == "abc"


@pytest.mark.parametrize(
    ("text", "shared"),
    [
        ("cannot open /home/ada/lib/x.so: bad", "cannot open x.so: bad"),
        (r"No file: 'C:\Users\Ada Lovelace\x.dll'", "No file: 'x.dll'"),
        ("1/2 of I/O\nfailed", "1/2 of I/O failed"),
    ],
)
def test_a_reason_names_no_path(text, shared):
    assert shareable(text) == shared


def test_a_faster_gpu_is_noticed_and_can_be_picked(monkeypatch):
    names = {"Mesa Intel(R) UHD Graphics": "gpu", "NVIDIA GeForce RTX 4060": "gpu", "llvmpipe": "software"}
    listed = dict(enumerate(made_up.machine(kind, renderer=name).graphics for name, kind in names.items()))
    assert [len(gpus.faster_unused(gpu, listed)) for gpu in listed.values()] == [1, 0, 2]
    monkeypatch.setattr(gpus.sys, "platform", "linux")
    assert (
        gpus.environment_for("nvidia", listed)
        == gpus.environment_for("1", listed)
        == {"SKINBENCH_EGL_DEVICE": "1"}
    )
    with pytest.raises(InputError, match="matches none"):
        gpus.environment_for("4", listed)


def test_a_timeout_too_short_for_any_kernel_skips_and_blames_none():
    plan = make_plan(Request(kernels=("simd",), vertices=(1_000,)), SUBJECT)
    with pytest.raises(KernelUnavailable, match=r"overrun --timeout 0\.01"):
        Admission(SUBJECT, plan.sampling, 0.01, None).check_forecast(plan.cases[0])
