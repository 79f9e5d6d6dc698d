"""Frames against arithmetic, and the calls that real drivers need."""

import subprocess
import sys
from contextlib import contextmanager
from os import environ

import numpy as np
import pytest

from harness.draw.apis import apis
from harness.draw.camera import CrowdGrid
from harness.draw.renderer import TILE, DrawJob, Upload
from skin_kernels import Mesh, MorphTarget
from skin_kernels.features import parse_features
from skin_kernels.gpu.kernel import Batch
from skin_kernels.job import Job
from skin_kernels.pose import Pose
from skin_kernels.registry import build, spec_of
from skin_kernels.replay.call_list import CYCLE, CallList
from tests.conftest import ROOT

pytestmark = pytest.mark.gl
# A triangle that faces +Z. Its one target moves it along +Y.
MESH = Mesh(
    [[-0.3, -0.4, 0], [0.3, -0.4, 0], [0, 0.4, 0]],
    [[0, 0, 1]] * 3,
    [[0]] * 3,
    [[1]] * 3,
    triangles=[[0, 1, 2]],
    tangents=[[1, 0, 0, -1]] * 3,
    morphs=[MorphTarget([0, 1, 2], [[0, 1, 0]] * 3)],
)
INSTANCES = 3
# The instances stand at x = 0, 1 and 2, and so in clip space at -0.5, 0 and 0.5.
VIEW = np.array([[0.5, 0, 0, -0.5], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]], np.float32)
WAYS = {
    "ring": ("numpy", {}, Upload.RING),
    "subdata": ("numpy", {}, Upload.SUBDATA),
    "transform-feedback": ("transform-feedback", {}, None),
    "compute": ("compute", {}, None),
    **{
        palette: ("vertex-shader", {"palette": palette}, None)
        for palette in ("texture-buffer", "uniform-array", "uniform-buffer", "storage-buffer")
    },
}


def pose_at(job, turn):
    """Instance n has moved by (n + 1) * turn^2 thousandths along x, and half as far along y by its target."""
    distances = np.arange(1, INSTANCES + 1) * (turn % 6) ** 2 / 1000
    matrices = np.tile(np.eye(3, 4), (INSTANCES, 1, 1, 1))
    matrices[:, 0, 0, 3] = distances
    return Pose.of(job, matrices, distances[:, None] / 2)


@contextmanager
def drawing(way, features="game", batch=Batch.CROWD):
    name, options, upload = WAYS[way]
    job = Job.of(MESH, 1, INSTANCES, parse_features(features))
    scene = DrawJob(job, MESH, CrowdGrid(np.zeros(3), 1.0, INSTANCES, 1.0), (VIEW, VIEW), batch)
    renderer, calls = apis()["gl"].open_renderer(), CallList()
    options = options if upload else options | {"batch": batch}
    with build(spec_of(name), MESH, 1, INSTANCES, job.features, options) as kernel:
        frame = (
            renderer.of_cpu_kernel(scene, kernel, upload) if upload else renderer.of_gpu_kernel(scene, kernel)
        )
        for turn in range(CYCLE):
            frame.record(calls, pose_at(job, turn), turn)
            renderer.device.record_end_of_step(calls, turn)
            calls.end_step()
        yield frame, calls
        renderer.device.finish()
        frame.close()


def assert_three_triangles_move(way, batch):
    with drawing(way, batch=batch) as (frame, calls):
        calls.run(CYCLE + 3)
        for turn in (3, 4):
            calls.run()
            image = frame.image()
            assert frame.fetch(turn).arrays[0][0, 2, 0] == pytest.approx(turn**2 / 1000)
            for instance, x in enumerate((-0.5, 0, 0.5)):
                pixel = TILE // 2, round(TILE * (x + 1) / 2)
                moved = (instance + 1) * (turn**2 - (turn - 1) ** 2) / 1000
                assert image.motion[pixel] == pytest.approx([moved / 2, moved / 2], abs=1e-6)
                # The mean of +Z and -X.
                assert image.colour[pixel] == pytest.approx([64, 128, 191, 255], abs=1)
                assert image.depth[:, *pixel] == pytest.approx([0.5, 0.5], abs=1e-6)
            assert (image.depth[:, 0, 0] == 1).all()


@pytest.mark.parametrize("batch", Batch)
@pytest.mark.parametrize("way", WAYS)
def test_each_instance_has_its_own_place_and_motion(way, batch):
    assert_three_triangles_move(way, batch)


@pytest.mark.skipif(sys.platform != "linux", reason="sets Mesa's variables")
def test_the_same_on_a_driver_with_no_indirect_draw():
    script = f"""from {__name__} import *
for way in ("subdata", "transform-feedback", "uniform-buffer"):
    for batch in Batch:
        assert_three_triangles_move(way, batch)
"""
    older = {"MESA_GL_VERSION_OVERRIDE": "3.3", "MESA_GLSL_VERSION_OVERRIDE": "330"}
    subprocess.run([sys.executable, "-c", script], env=environ | older, cwd=ROOT, check=True)


@pytest.fixture
def first_step(monkeypatch):
    """A function that gives the names and arguments of a way's GL calls, up to its first fence."""
    from skin_kernels.gl.calls import GlCalls

    log, look_up = [], GlCalls.__getattr__

    def logged(recorder, name):
        def record(*arguments, **keywords):
            log.append((name, *arguments))
            look_up(recorder, name)(*arguments, **keywords)

        return record

    def calls_of(way, batch=Batch.CROWD):
        with drawing(way, "plain", batch):
            return log[: [call[0] for call in log].index("glFenceSync")]

    monkeypatch.setattr(GlCalls, "__getattr__", logged)
    return calls_of


def test_a_dispatch_lies_between_two_barriers(first_step):
    from skin_kernels.gl.api import gl

    before, dispatch, after = (
        call for call in first_step("compute") if call[0] in ("glMemoryBarrier", "glDispatchCompute")
    )
    assert before[1] & gl.GL_SHADER_STORAGE_BARRIER_BIT
    assert dispatch[0] == "glDispatchCompute"
    assert after[1] & gl.GL_VERTEX_ATTRIB_ARRAY_BARRIER_BIT


def test_the_buffer_is_orphaned_before_an_upload(first_step):
    orphan, upload = (
        call for call in first_step("subdata") if call[0] in ("glBufferData", "glBufferSubData")
    )
    assert (orphan[0], orphan[3], upload[0]) == ("glBufferData", None, "glBufferSubData")


@pytest.mark.parametrize(
    ("way", "skinning"),
    [
        ("subdata", None),
        ("texture-buffer", None),
        ("compute", "glDispatchCompute"),
        ("transform-feedback", "glDrawArraysInstanced"),
    ],
)
def test_each_character_has_one_upload_one_dispatch_and_one_draw_a_pass(first_step, way, skinning):
    names = [call[0] for call in first_step(way, Batch.CHARACTER)]
    assert names.count("glBufferSubData") == INSTANCES
    assert names.count(skinning) == (INSTANCES if skinning else 0)
    assert sum(name.startswith("glDrawElements") for name in names) == 2 * INSTANCES


def test_no_buffer_stays_bound_for_transform_feedback():
    from skin_kernels.gl.api import gl

    with drawing("transform-feedback") as (_, calls):
        calls.run()
        bound = [gl.glGetIntegeri_v(gl.GL_TRANSFORM_FEEDBACK_BUFFER_BINDING, index) for index in range(3)]
    assert bound == [0, 0, 0]


@pytest.mark.parametrize(
    ("way", "attributes"),
    [
        ("texture-buffer", {"bindPosition", "joints0", "weights0"}),
        ("compute", {"skinnedPosition", "instanceInDraw"}),
    ],
)
def test_a_depth_pass_reads_no_direction_and_no_last_position(way, attributes):
    from skin_kernels.gl.api import gl

    with drawing(way) as (frame, _):
        program = frame._depth_only.name
        count = gl.glGetProgramiv(program, gl.GL_ACTIVE_ATTRIBUTES)
        names = {bytes(gl.glGetActiveAttrib(program, index)[0]).decode() for index in range(count)}
    assert {name for name in names if not name.startswith("gl_")} == attributes
