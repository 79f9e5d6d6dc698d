"""Palette storage, the driver's limits and contexts."""

import os
import subprocess
import sys

import pytest

from skin_kernels import KernelUnavailable, create
from tests.kernels.meshes import random_mesh, random_palettes
from tests.kernels.test_contract import assert_right_in_two_poses

pytestmark = pytest.mark.gl
ON_LINUX = pytest.mark.skipif(sys.platform != "linux", reason="sets Mesa's and glvnd's variables")


@pytest.mark.parametrize("palette", ["texture-buffer", "uniform-array", "uniform-buffer", "storage-buffer"])
def test_every_palette_storage_with_a_crowd_past_one_uniform_block(palette):
    assert_right_in_two_poses("vertex-shader", random_mesh(33, 5, 61), 61, 70, palette=palette)


@pytest.mark.parametrize(
    ("palette", "limit"),
    [("uniform-array", "GL_MAX_VERTEX_UNIFORM_COMPONENTS"), ("uniform-buffer", "GL_MAX_UNIFORM_BLOCK_SIZE")],
)
def test_too_many_bones_name_the_limit(palette, limit):
    from skin_kernels.gl.palettes import block_limit

    if block_limit(limit) > 48 * 65_535:
        pytest.skip("this driver's limit cannot be reached")
    with pytest.raises(KernelUnavailable, match=limit):
        create("vertex-shader", random_mesh(5), 65_535, palette=palette)


@pytest.mark.parametrize(("vertices", "instances"), [(1501, 3), (101, 50)])
def test_work_past_a_storage_block_is_split(monkeypatch, vertices, instances):
    for module in ("compute", "palettes"):
        monkeypatch.setattr(f"skin_kernels.gl.{module}.block_limit", lambda name: 20_000)
    mesh = random_mesh(vertices)
    with create("compute", mesh, 19, instances) as kernel:
        assert len(kernel._dispatches) > instances // 20
    assert_right_in_two_poses("compute", mesh, 19, instances)
    assert_right_in_two_poses("vertex-shader", mesh, 19, instances, palette="storage-buffer")


def test_the_hidden_context_is_glfws_with_a_display_and_egls_without():
    from skin_kernels.gl.context import ensure_context

    has_display = sys.platform != "linux" or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    assert ensure_context().made_by == ("glfw" if has_display else "egl")


def test_the_callers_bindings_survive():
    from skin_kernels.gl.api import gl, integer
    from skin_kernels.gl.objects import Objects

    objects = Objects()
    framebuffer, array = objects.framebuffer(4, 4), objects.new("VertexArrays")
    gl.glBindVertexArray(array)
    assert_right_in_two_poses("transform-feedback", random_mesh(9), 19)
    assert (integer(gl.GL_DRAW_FRAMEBUFFER_BINDING), integer(gl.GL_VERTEX_ARRAY_BINDING)) == (
        framebuffer,
        array,
    )
    objects.close()


def test_a_timer_is_trusted_only_where_it_follows_the_wall_clock():
    from skin_kernels.gl import timer

    assert [timer.agrees(gpu, 1.0) for gpu in (0.0, 0.5, 0.95, 1.5)] == [False, False, True, False]
    with create("transform-feedback", random_mesh(100_000), 19) as kernel:
        readings = []
        kernel.skin(random_palettes())
        wall = timer.wall_seconds(
            lambda: readings.append(timer.gpu_seconds(lambda: kernel.submit(random_palettes())))
        )
    assert not timer.timer_is_credible() or readings[0] > 0.001 * wall


def outcome(prelude, kernel, **environment):
    script = f"""{prelude}
import skin_kernels as k
try:
    print(k.create({kernel!r}, k.Mesh([[0, 0, 0]], [[0, 0, 0]], [[0]], [[1]]), 1).context.made_by)
except k.KernelUnavailable as error:
    print(error)
"""
    headless = {name: value for name, value in os.environ.items() if "DISPLAY" not in name}
    return subprocess.check_output([sys.executable, "-c", script], env=headless | environment, text=True)


@ON_LINUX
def test_the_callers_own_context_is_used():
    prelude = "from skin_kernels.gl import api, egl; egl.hidden_context()()"
    assert outcome(prelude, "vertex-shader").strip() == "caller"


@ON_LINUX
def test_no_driver_gives_the_remedy():
    assert "apt install libegl1" in outcome(
        "", "vertex-shader", __EGL_VENDOR_LIBRARY_FILENAMES="/nonexistent"
    )


@ON_LINUX
def test_compute_needs_gl_4_3():
    from skin_kernels.gl.context import ensure_context

    if "Mesa" not in ensure_context().version_text:
        pytest.skip("only Mesa can pose as an older driver")
    assert "needs OpenGL 4.3" in outcome("", "compute", MESA_GL_VERSION_OVERRIDE="3.3")
    assert outcome("", "transform-feedback", MESA_GL_VERSION_OVERRIDE="3.3").strip() == "egl"
