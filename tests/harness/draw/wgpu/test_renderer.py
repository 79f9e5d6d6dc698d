"""wgpu's pictures, held to arithmetic and to OpenGL's. tests/harness/scenarios holds every API to the reference."""

import gc
from contextlib import closing

import numpy as np
import pytest

from harness.draw.apis import apis
from harness.draw.camera import CrowdGrid
from harness.draw.renderer import TILE, DrawJob, Upload
from harness.scenarios.drawing import scene_for
from harness.verify.image_check import check_image
from reports.results.params import FLOOR
from skin_kernels import KernelUnavailable, Mesh
from skin_kernels.features import parse_features
from skin_kernels.gpu.kernel import Batch
from skin_kernels.job import Job
from skin_kernels.outputs import Outputs
from skin_kernels.registry import build, spec_of
from skin_kernels.wgpu.shader import shader_text
from tests.conftest import ROOT
from tests.harness.scenarios.cases import built_in, case_of, measured, opened
from tests.kernels.wgpu.devices import BINDING, live_objects, own_device, recorded

pytestmark = pytest.mark.wgpu
DRAW = {"scenario": "draw", "api": "wgpu", "passes": 2}
WAYS = ["numpy", "wgpu-vertex", "wgpu-compute"]


def picture(api, name, features, batch=Batch.CROWD):
    """Of the third step."""
    workload = built_in().workload(case_of(name, features=features, instances=5, **DRAW))
    job, renderer, scene = workload.job, apis()[api].open_renderer(), scene_for(workload, 3, batch)
    spec = spec_of(name)
    options = {"batch": batch} if spec.api else {}
    with build(spec, workload.mesh, job.bones, job.instances, job.features, options) as kernel:
        frame = (
            renderer.of_gpu_kernel(scene, kernel) if spec.api else renderer.of_cpu_kernel(scene, kernel, None)
        )
        with closing(frame):
            poses = workload.poses
            recorded(renderer.device, lambda calls, turn: frame.record(calls, poses[turn % 2], turn)).run(3)
            renderer.device.finish()
            return frame.image()


@pytest.mark.gl
@pytest.mark.parametrize("features", ["plain", "game"])
def test_every_way_draws_what_opengl_draws(features):
    expected = picture("gl", "numpy", features)
    assert (expected.depth < 1).sum(axis=(1, 2)).min() > 500
    for name in WAYS:
        check_image(picture("wgpu", name, features), expected)


@pytest.mark.parametrize("name", WAYS)
@pytest.mark.parametrize("batch", list(Batch))
def test_a_crowd_that_is_split_stands_and_moves_as_a_whole_one(name, batch):
    features = "tangents+packed+motion"
    expected = picture("wgpu", name, features)
    with own_device({BINDING: 2**15}):  # The positions of two characters.
        check_image(picture("wgpu", name, features, batch), expected)


def test_one_triangle_has_the_place_colour_depth_and_motion_that_arithmetic_gives():
    corners = np.array([[-1, -1, 0.5], [0, -1, 0.5], [-1, 0, 0.5]], np.float32)  # At the bottom left.
    mesh = Mesh(corners, np.ones((3, 3)), np.zeros((3, 1)), np.ones((3, 1)), triangles=[[0, 1, 2]])
    job = Job.of(mesh, 1, 1, parse_features("motion"))
    now, before = Outputs(job), Outputs(job)
    now.arrays[0][...] = corners
    now.arrays[1][...] = [0, 3, -4]
    before.arrays[0][...] = corners - [0.25, 0.125, 0]
    scene = DrawJob(job, mesh, CrowdGrid(np.zeros(3), 1, 1, 1), (np.eye(4, dtype=np.float32),) * 2)
    renderer = apis()["wgpu"].open_renderer()
    with closing(renderer.of_fixed_vertices(scene, now, before)) as frame:
        recorded(renderer.device, lambda calls, turn: frame.record(calls, None, turn)).run(2)
        renderer.device.finish()
        image = frame.image()
    assert image.colour[5, 5].tolist() == pytest.approx([127.5, 204, 25.5, 255], abs=0.6)
    assert image.depth[:, 5, 5].tolist() == [0.75, 0.75]
    assert image.motion[5, 5].tolist() == pytest.approx([0.25, 0.125])
    assert (image.depth[:, TILE // 2 :] == 1).all()
    assert not image.colour[:, TILE // 2 :].any()
    assert not image.motion[TILE // 2 :].any()


@pytest.mark.parametrize(("name", "unbound"), [("wgpu-vertex", {2}), ("wgpu-compute", {7, 8, 9})])
def test_a_depth_pass_needs_no_binding_of_normals_or_tangents(monkeypatch, name, unbound):
    """wgpu derives a layout from what an entry point uses, and a bind group must match that exactly."""
    assert "binding(2) var<storage> bind_directions" in shader_text("inputs")
    with own_device() as device:
        create_pipeline, create_group = device.gpu.create_render_pipeline, device.gpu.create_bind_group
        groups, layouts = [], {}

        def noting_pipeline(**keys):
            derived = create_pipeline(**keys | {"layout": "auto"})
            layouts[keys["vertex"]["entry_point"]] = derived.get_bind_group_layout(0)
            return create_pipeline(**keys)

        monkeypatch.setattr(device.gpu, "create_render_pipeline", noting_pipeline)
        monkeypatch.setattr(
            device.gpu,
            "create_bind_group",
            lambda **keys: groups.append(keys["entries"]) or create_group(**keys),
        )
        picture("wgpu", name, "game")
        entries = [own for own in groups if len(own) > 1][-1]
        create_group(
            layout=layouts["depth_vertex"], entries=[own for own in entries if own["binding"] not in unbound]
        )
        device.finish()


@pytest.mark.parametrize("name", WAYS)
def test_a_mesh_that_no_binding_holds_is_skipped_with_the_limit_named(name):
    with own_device({BINDING: 2**13}), pytest.raises(KernelUnavailable, match=f"{BINDING} .. 8,192"):
        measured(name, **DRAW)


def test_the_ring_is_skipped_with_the_remedy():
    with pytest.raises(KernelUnavailable, match="--upload subdata"):
        measured("numpy", upload=Upload.RING, **DRAW)


@pytest.mark.parametrize("name", [*WAYS, FLOOR])
def test_a_case_leaves_nothing_behind(name):
    apis()["wgpu"].open_renderer()
    gc.collect()
    before = live_objects()
    with opened(name, **DRAW) as case:
        case.round(0.001)
    del case
    gc.collect()
    assert live_objects() == before


@pytest.mark.parametrize("kind", ["vertex", "compute"])
def test_an_example_shader_is_drawn_and_verified(kind):
    _, extra = measured(f"wgpu-{kind}:{ROOT}/examples/shaders/plain-{kind}.wgsl", **DRAW)
    assert extra.checked_steps > 2
