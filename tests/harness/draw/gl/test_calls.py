"""The calls that real OpenGL drivers need."""

import pytest

from harness.draw.renderer import Upload
from skin_kernels.gpu.kernel import Batch
from tests.harness.draw.frames import INSTANCES, drawing

pytestmark = pytest.mark.gl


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
        with drawing("gl", way, "plain", batch):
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
        call for call in first_step(Upload.SUBDATA) if call[0] in ("glBufferData", "glBufferSubData")
    )
    assert (orphan[0], orphan[3], upload[0]) == ("glBufferData", None, "glBufferSubData")


@pytest.mark.parametrize(
    ("way", "skinning"),
    [
        (Upload.SUBDATA, None),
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

    with drawing("gl", "transform-feedback") as (_, _, calls):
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

    with drawing("gl", way) as (frame, _, _):
        program = frame._draws[1][0].program.name
        count = gl.glGetProgramiv(program, gl.GL_ACTIVE_ATTRIBUTES)
        names = {bytes(gl.glGetActiveAttrib(program, index)[0]).decode() for index in range(count)}
    assert {name for name in names if not name.startswith("gl_")} == attributes


def test_ring_copy_makes_one_copy_a_character_on_the_gpu_and_none_on_the_host(first_step):
    names = [call[0] for call in first_step(Upload.RING_COPY, Batch.CHARACTER)]
    assert (names.count("glCopyBufferSubData"), names.count("glBufferSubData")) == (INSTANCES, 0)
