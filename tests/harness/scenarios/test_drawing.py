"""Each scenario on each real API proves its vertices and its picture, and catches each way to cheat."""

from dataclasses import replace
from functools import partial
from statistics import median

import pytest

from harness.draw.apis import apis
from harness.errors import WrongResult
from harness.scenarios import drawing
from reports.results.params import FLOOR
from skin_kernels.replay.call_list import Stage
from tests.harness.scenarios.cases import measured, opened

DRAW = {"scenario": "draw", "passes": 3}


def on(api, kernel, *more, **keys):
    name = "-".join(map(str, [api, kernel, *keys.values()]))
    return pytest.param(kernel, DRAW | {"api": api} | keys, *more, marks=getattr(pytest.mark, api), id=name)


EVERY_WAY = [
    on("gl", "numpy"),
    on("gl", "vertex-shader"),
    on("gl", "transform-feedback"),
    on("gl", "compute"),
    on("wgpu", "numpy"),
    on("wgpu", "wgpu-vertex"),
    on("wgpu", "wgpu-compute"),
]


@pytest.mark.parametrize(
    ("kernel", "keys", "stages"),
    [
        on("gl", "numpy", ["skin", "draw"], upload="ring"),
        on("gl", "numpy", ["skin", "upload", "draw"], upload="subdata"),
        on("gl", "transform-feedback", ["skin", "draw"]),
        on("gl", "compute", ["skin", "draw"]),
        on("gl", "compute", ["skin", "readback"], scenario="readback"),
        on("gl", "vertex-shader", ["skin", "draw"]),
        on("gl", "vertex-shader", ["skin", "draw"], palette="uniform-buffer", instances=50),
        on("gl", "vertex-shader", ["skin", "draw"], palette="storage-buffer"),
        on("gl", "vertex-shader", [], palette="uniform-array", scenario="skin"),
        on("gl", FLOOR, []),
        on("wgpu", "numpy", ["skin", "upload", "draw"]),
        on("wgpu", "wgpu-vertex", ["skin", "draw"]),
        on("wgpu", "wgpu-compute", ["skin", "readback"], scenario="readback"),
        on("wgpu", FLOOR, []),
    ],
)
def test_every_way_verifies_and_splits_into_stages(kernel, keys, stages):
    taken, extra = measured(kernel, **keys)
    assert list(extra.profiles[0].stages) == stages
    assert all(0 < sample.caller <= sample.wall for sample in taken.samples)
    assert (taken.gpu is None) == (keys["scenario"] == "readback")
    assert (extra.stored_bytes == 0) == (kernel in (FLOOR, "vertex-shader", "wgpu-vertex"))


@pytest.mark.parametrize(("kernel", "keys"), EVERY_WAY)
@pytest.mark.parametrize(("features", "batch"), [("game", "crowd"), ("game+dual-quaternion", "character")])
def test_every_way_draws_a_games_frame(kernel, keys, features, batch):
    _, extra = measured(kernel, features=features, batch=batch, **keys)
    assert extra.checked_steps >= 6
    assert extra.drawn_on.api == keys["api"]


@pytest.mark.parametrize(("kernel", "keys"), EVERY_WAY)
def test_calls_grow_with_the_crowd_only_in_a_batch_for_each_character(kernel, keys):
    def calls(instances, batch):
        with opened(kernel, instances=instances, batch=batch, **keys) as case:
            return case.calls.call_count

    assert calls(2, "crowd") == calls(9, "crowd") < calls(9, "character")


@pytest.mark.parametrize(
    ("kernel", "keys", "stage", "cause"),
    [
        *(
            pytest.param(*way.values, Stage.SKIN, "wrong result", marks=way.marks, id=way.id)
            for way in EVERY_WAY
        ),
        on("gl", "numpy", Stage.UPLOAD, "wrong result", upload="subdata"),
        on("wgpu", "numpy", Stage.UPLOAD, "wrong result", upload="subdata"),
    ],
)
def test_a_step_that_leaves_a_stage_out_is_caught(kernel, keys, stage, cause):
    with opened(kernel, **keys) as case:
        case.calls.run(without=[stage])
        with pytest.raises(WrongResult, match=cause):
            case.check_last_step()


def cheat_in_the_kernels_frame(monkeypatch, api, cheat):
    """The kernel's frame gets another scene than the reference's."""
    renderer = type(apis()[api].open_renderer())
    for name in ("of_cpu_kernel", "of_gpu_kernel"):
        honest = getattr(renderer, name)
        monkeypatch.setattr(
            renderer, name, lambda self, scene, *more, honest=honest: honest(self, cheat(scene), *more)
        )


def half_the_triangles(scene):
    triangles = scene.mesh.triangles
    return replace(scene, mesh=scene.mesh.replace(triangles=triangles[: len(triangles) // 2]))


def a_pass_that_sees_nothing(scene):
    away = scene.views[2].copy()
    away[0, 3] += 9
    return replace(scene, views=(*scene.views[:2], away))


@pytest.mark.parametrize(("kernel", "keys"), [on("gl", "transform-feedback"), on("wgpu", "numpy")])
@pytest.mark.parametrize(
    ("cheat", "cause"),
    [(half_the_triangles, "wrong image: in pass 1"), (a_pass_that_sees_nothing, "pass 3 is empty")],
)
def test_right_vertices_in_a_wrong_picture_are_caught(monkeypatch, kernel, keys, cheat, cause):
    cheat_in_the_kernels_frame(monkeypatch, keys["api"], cheat)
    with pytest.raises(WrongResult, match=cause):
        measured(kernel, **keys)


def frame_of(monkeypatch, change):
    """The kernel's image is replaced by that of its own vertices and those of the step before, after `change`."""
    check_image = drawing.Draw.check_image

    def check_changed(draw, pose, previous):
        vertices = change(*draw._exact_vertices(pose[0], previous[0]))
        draw.frame.image = partial(draw.image_of, *vertices, pose[0])
        check_image(draw, pose, previous)

    monkeypatch.setattr(drawing.Draw, "check_image", check_changed)


@pytest.mark.parametrize(("kernel", "keys"), [on("gl", "numpy"), on("wgpu", "numpy")])
def test_a_stale_motion_vector_is_caught(monkeypatch, kernel, keys):
    frame_of(monkeypatch, lambda now, before: (now, now))
    with pytest.raises(WrongResult, match="in the motion since the last step"):
        measured(kernel, features="motion", **keys)


@pytest.mark.parametrize(("kernel", "keys"), [on("gl", "numpy"), on("wgpu", "numpy")])
@pytest.mark.parametrize("output", [1, 2], ids=["normals", "tangents"])
def test_a_picture_that_is_shaded_by_other_directions_is_caught(monkeypatch, kernel, keys, output):
    def positions_as_directions(now, before):
        now.arrays[output][..., :3] = now.arrays[0]
        return now, before

    frame_of(monkeypatch, positions_as_directions)
    with pytest.raises(WrongResult, match="wrong image: in pass 1"):
        measured(kernel, features="tangents", **keys)


@pytest.mark.parametrize(("kernel", "keys"), [on("gl", "vertex-shader"), on("wgpu", "wgpu-vertex")])
def test_a_round_of_one_step_holds_the_drawing_and_not_only_its_submission(kernel, keys):
    """Starting the timer must not drain the queue. Submitting alone would be a hundredth of this step."""
    with opened(kernel, size=10_000, **keys) as case:
        if not case.scenario.device.adapter.is_software:
            pytest.skip("a GPU's lone step is mostly latency")
        steps = [case.round(0).samples[0].wall for _ in range(5)]
        assert median(steps) > case.step_seconds / 10
