"""Both APIs' frames, held to arithmetic."""

import subprocess
import sys
from os import environ

import numpy as np
import pytest

from harness.draw.renderer import Upload
from skin_kernels.gpu.kernel import Batch
from skin_kernels.replay.call_list import CYCLE, Stage
from tests.conftest import ROOT
from tests.harness.draw.frames import CENTRES, WAYS, drawing


def each_api(ways):
    return [pytest.param(api, way, marks=getattr(pytest.mark, api)) for api in ways for way in ways[api]]


def assert_step_is_drawn(frame, source, turn):
    image = frame.image()
    assert source.fetch(turn).arrays[0][0, 2, 0] == pytest.approx(turn**2 / 1000)
    for instance, pixel in enumerate(CENTRES):
        moved = (instance + 1) * (turn**2 - (turn - 1) ** 2) / 1000
        assert image.motion[pixel] == pytest.approx([moved / 2, moved / 2], abs=1e-6)
        assert image.colour[pixel] == pytest.approx([64, 128, 191, 255], abs=1)  # The mean of +Z and -X.
        # The triangle that faces away is nearer by 0.25.
        assert [depth[pixel] for depth in image.depth] == pytest.approx(
            [0.55 + 0.05 * instance] * 2, abs=1e-6
        )
    assert all((depth[:30, :64] == 1).all() for depth in image.depth)
    assert not image.colour[:30, :64].any()
    assert not image.motion[:30, :64].any()


def assert_three_triangles_move(api, way, batch):
    with drawing(api, way, batch=batch) as (frame, source, calls):
        calls.run(CYCLE + 3)
        for turn in (3, 4):
            calls.run()
            assert_step_is_drawn(frame, source, turn)


@pytest.mark.parametrize("batch", Batch)
@pytest.mark.parametrize(("api", "way"), each_api(WAYS))
def test_each_instance_has_its_own_place_depth_and_motion_and_back_faces_are_culled(api, way, batch):
    assert_three_triangles_move(api, way, batch)


@pytest.mark.gl
@pytest.mark.skipif(sys.platform != "linux", reason="sets Mesa's variables")
def test_the_same_on_a_driver_with_no_indirect_draw():
    script = f"""from {__name__} import *
for way in (Upload.SUBDATA, "transform-feedback", "uniform-buffer"):
    for batch in Batch:
        assert_three_triangles_move("gl", way, batch)
"""
    older = {"MESA_GL_VERSION_OVERRIDE": "3.3", "MESA_GLSL_VERSION_OVERRIDE": "330"}
    subprocess.run([sys.executable, "-c", script], env=environ | older, cwd=ROOT, check=True)


@pytest.mark.parametrize(("api", "upload"), each_api(dict.fromkeys(WAYS, Upload)))
def test_an_upload_survives_any_stages_being_left_out(api, upload):
    """A mapped buffer changes hands within the stages, and wgpu aborts on one that is in the wrong hands."""
    random, stages = np.random.default_rng(0), [Stage.CPU_SKIN, Stage.UPLOAD, Stage.DRAW]
    with drawing(api, upload) as (frame, source, calls):
        for _ in range(60):
            without = [stage for stage in stages if random.random() < 0.5]
            if without == stages[1:] and random.random() < 0.5:
                without.append(None)
            calls.run(int(random.integers(1, 4)), without=without, waits=random.random() < 0.8)
        frame.image()
        calls.run(CYCLE + 4 - calls.last_turn)
        assert_step_is_drawn(frame, source, 4)
