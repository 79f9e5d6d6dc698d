"""GPU time by timer queries, on drivers whose timer agrees with the wall clock."""

import time
from collections.abc import Callable
from functools import cache

from skin_kernels.gl.api import gl, integer64
from skin_kernels.gl.objects import Objects, shader_text

_LONG_ENOUGH = 0.01  # Seconds, against which submitting and waiting are small.


def counted(target: int, work: Callable[[], object]) -> int:
    """The result of a query around `work`."""
    objects = Objects()
    query = objects.new("Queries")
    gl.glBeginQuery(target, query)
    work()
    gl.glEndQuery(target)
    result = integer64("glGetQueryObjectui64v", query, gl.GL_QUERY_RESULT)
    objects.close()
    return result


def gpu_seconds(work: Callable[[], object]) -> float:
    return counted(gl.GL_TIME_ELAPSED, work) * 1e-9


def wall_seconds(work: Callable[[], object]) -> float:
    gl.glFinish()
    start = time.perf_counter()
    work()
    gl.glFinish()
    return time.perf_counter() - start


def agrees(gpu: float, wall: float) -> bool:
    return 0.7 * wall <= gpu <= 1.05 * wall


@cache
def timer_is_credible() -> bool:
    """Tried on vertex work that keeps the GPU busy. llvmpipe's timer reads about zero for it."""
    objects = Objects()
    objects.framebuffer(1, 1)
    objects.program(330, {gl.GL_VERTEX_SHADER: shader_text("busy"), gl.GL_FRAGMENT_SHADER: "void main() {}"})
    gl.glBindVertexArray(objects.new("VertexArrays"))
    points, readings = 1024, []

    def draw() -> None:
        gl.glDrawArrays(gl.GL_POINTS, 0, points)

    def trial() -> bool:
        wall = wall_seconds(lambda: readings.append(gpu_seconds(draw)))
        return agrees(readings[-1], wall)

    wall_seconds(draw)  # Compiles.
    while points < 2**28 and wall_seconds(draw) < _LONG_ENOUGH:
        points *= 2
    credible = trial() or trial()
    objects.close()
    return credible
