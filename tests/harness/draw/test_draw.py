"""The draw scenario proves its picture, and catches each way to cheat."""

import sys
from collections import Counter

import numpy as np
import pytest

from harness.draw.ordering import cache_ordered
from harness.errors import WrongResult
from harness.plan.request import Request
from harness.plan.suites import make_plan
from harness.plan.workloads import Subject
from harness.poses.humanoid import build_humanoid
from harness.scenarios.verified_case import Trial

pytestmark = pytest.mark.gl
SUBJECT = Subject()


def trial_of(kernel, **axes):
    request = Request(
        kernels=(kernel,),
        **{"scenarios": ("draw",), "vertices": (1_000,), "passes": (3,), "instances": (2,)} | axes,
    )
    case = make_plan(request, SUBJECT).cases[0]
    return Trial(case, SUBJECT.workload(case))


@pytest.mark.parametrize(
    ("kernel", "axes", "stages"),
    [
        ("numpy", {"upload": ("ring",)}, ["skin", "draw"]),
        ("numpy", {"upload": ("subdata",)}, ["skin", "upload", "draw"]),
        ("transform-feedback", {}, ["skin", "draw"]),
        ("compute", {}, ["skin", "draw"]),
        ("compute", {"scenarios": ("readback",)}, ["skin", "readback"]),
        ("vertex-shader", {}, ["skin", "draw"]),
        ("vertex-shader", {"palette": ("uniform-array",)}, ["skin", "draw"]),
        ("vertex-shader", {"palette": ("uniform-buffer",), "instances": (50,)}, ["skin", "draw"]),
        ("vertex-shader", {"palette": ("storage-buffer",)}, ["skin", "draw"]),
    ],
)
def test_every_way_verifies_and_splits_into_stages(kernel, axes, stages):
    trial = trial_of(kernel, **axes)
    trial.stream.round(0.01)
    profile = trial.conclude(0, "").profiles[0]
    trial.close()
    assert list(profile.stages) == stages
    assert profile.call_overhead > 0


def skip_skinning(scenario):
    scenario.source.skin = lambda palettes: None


def skip_upload(scenario):
    scenario.source.upload = lambda: None


def skip_a_pass(scenario):
    draw_pass = scenario.passes.draw_pass
    scenario.passes.draw_pass = lambda number, program: number == 2 or draw_pass(number, program)


def skip_half_the_triangles(scenario):
    scenario.passes._triangles //= 2


def draw_positions_as_normals(scenario):
    """The buffer is right, so only the image can tell."""
    scenario.source._array = scenario.source._vertex_array(scenario.source._buffer.name, (0, 0))


@pytest.mark.parametrize(
    ("kernel", "cheat", "cause"),
    [
        ("numpy", skip_skinning, "wrong result"),
        ("vertex-shader", skip_skinning, "wrong result"),
        ("compute", skip_skinning, "wrong result"),
        ("numpy", skip_upload, "wrong result"),
        ("vertex-shader", skip_a_pass, "pass 3 is empty"),
        ("transform-feedback", skip_half_the_triangles, "wrong image"),
        ("numpy", draw_positions_as_normals, "wrong image: in pass 1"),
    ],
)
def test_a_cheat_is_caught(kernel, cheat, cause):
    trial = trial_of(kernel, upload=("subdata",))
    cheat(trial.scenario)
    with pytest.raises(WrongResult, match=cause):
        trial.verify()
    trial.close()


@pytest.mark.parametrize("kernel", ["numpy", "vertex-shader", "transform-feedback", "compute"])
def test_gl_calls_do_not_grow_with_the_crowd(kernel, monkeypatch):
    from skin_kernels.gl.api import gl

    calls = Counter()

    class Counting:
        def __getattr__(self, name):
            calls[name] += name.startswith("gl")
            return getattr(gl, name)

    totals = []
    for instances in (1, 40):
        trial = trial_of(kernel, instances=(instances,))
        with monkeypatch.context() as patch:
            for module in [
                m for name, m in sys.modules.items() if name.startswith(("harness.", "skin_kernels."))
            ]:
                if getattr(module, "gl", None) is gl:
                    patch.setattr(module, "gl", Counting())
            calls.clear()
            trial.scenario.step(next(trial.stream.poses))
        totals.append(calls.total())
        trial.close()
    assert 10 < totals[0] == totals[1]


def test_ordering_keeps_the_triangles_and_suits_a_vertex_cache():
    def misses(triangles):
        cache, count = [], 0
        for vertex in triangles.ravel().tolist():
            if vertex not in cache:
                cache, count = [*cache[-31:], vertex], count + 1
        return count

    scrambled = np.random.default_rng(0).permutation(build_humanoid(1_000).mesh.triangles)[50:]
    ordered = cache_ordered(scrambled)
    assert sorted(map(tuple, ordered.tolist())) == sorted(map(tuple, scrambled.tolist()))
    assert misses(ordered) < 1.2 * 1_000 < misses(scrambled)


def test_a_credible_timer_gives_gpu_time_without_the_cpu_kernels_share(monkeypatch):
    monkeypatch.setattr("harness.scenarios.gl_scenarios.timer_is_credible", lambda: True)
    monkeypatch.setattr("harness.scenarios.draw_scenario.counted", lambda target, work: 0)
    monkeypatch.setattr("harness.scenarios.gl_scenarios.gpu_seconds", lambda work: work() or 1.0)
    for kernel, stages_on_gpu in {"numpy": 1, "compute": 2}.items():
        trial = trial_of(kernel, upload=("ring",))
        assert trial.scenario.breakdown(1).gpu == stages_on_gpu
        trial.close()


def test_a_buffer_copy_is_timed_at_each_size(monkeypatch):
    from harness.machine import bandwidth as extras

    monkeypatch.setattr(extras, "_COPY_BYTES", [8, 16, 4_000, 80_000])
    assert [(copy.device, copy.bytes_moved, len(copy.seconds)) for copy in extras.time_gpu_copies(0)] == [
        ("gpu", 4_000, 5),
        ("gpu", 80_000, 5),
    ]
