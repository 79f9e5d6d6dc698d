"""The draw scenario's frame: one pass shaded by the normals, the rest depth only, each in its own tile."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from harness.draw.camera import Layout
from harness.draw.gl.sources import Source
from harness.errors import WrongResult
from skin_kernels.arrays import Floats
from skin_kernels.gl.api import check_errors, gl
from skin_kernels.gl.objects import Objects, Program, address, shader_text
from skin_rigs.rig import triangles_of

TILE = 128  # Pixels a side: the raster work is small, and the same for every kernel.
_PIXELS_ALLOWED_TO_DIFFER = 0.01  # Of those covered. Rounding can move an edge across a pixel's centre.
_COLOUR_LEVELS, _DEPTH = 2, 2e-4


@dataclass(frozen=True, eq=False)
class Image:
    colour: NDArray[np.uint8]  # (passes, TILE, TILE, 4)
    depth: Floats  # (passes, TILE, TILE)


def staged_program(source: Source, stage: Layout, vertex: str, fragment: str) -> Program:
    """A program from the named shaders, whose vertex stage can call `project(position)`."""
    texts = shader_text("project", vertex, package=__package__), shader_text(fragment, package=__package__)
    program = source.program(*texts)
    gl.glUniform1i(program["columns"], stage.columns)
    gl.glUniform1f(program["spacing"], stage.spacing)
    return program


class Passes:
    def __init__(self, objects: Objects, source: Source, stage: Layout, count: int) -> None:
        self._source, self._count, self._triangles = source, count, len(triangles_of(source.mesh))
        self._framebuffer = objects.framebuffer(TILE, TILE * count)
        self._shaded = staged_program(source, stage, "shaded_vertex", "shaded_fragment")
        self._depth_only = (
            staged_program(source, stage, "depth_vertex", "depth_fragment") if count > 1 else self._shaded
        )
        # No view is along an axis, where a flat model would vanish.
        self._views = [stage.view(0.4 + number * math.pi / 4, 0.5) for number in range(count)]

    def draw(self) -> None:
        gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, self._framebuffer)
        gl.glEnable(gl.GL_DEPTH_TEST)
        gl.glClearColor(0, 0, 0, 0)
        gl.glClear(gl.GL_COLOR_BUFFER_BIT | gl.GL_DEPTH_BUFFER_BIT)
        self._shaded.use()
        self.draw_pass(0, self._shaded)
        if self._count > 1:
            self._depth_only.use()
            gl.glColorMask(False, False, False, False)
            for number in range(1, self._count):
                self.draw_pass(number, self._depth_only)
            gl.glColorMask(True, True, True, True)

    def draw_pass(self, number: int, program: Program) -> None:
        gl.glViewport(0, TILE * number, TILE, TILE)
        gl.glUniformMatrix4fv(program["view"], 1, True, self._views[number])
        self._source.draw(program, 0, self._triangles)

    def image(self) -> Image:
        shape = self._count, TILE, TILE
        image = Image(np.zeros((*shape, 4), np.uint8), np.zeros(shape, np.float32))
        gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, self._framebuffer)
        gl.glReadPixels(
            0, 0, TILE, TILE * self._count, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE, address(image.colour)
        )
        gl.glReadPixels(
            0, 0, TILE, TILE * self._count, gl.GL_DEPTH_COMPONENT, gl.GL_FLOAT, address(image.depth)
        )
        check_errors("drawing")
        return image


def check_image(image: Image, reference: Image | None) -> None:
    """With no reference, only that every pass drew something."""
    covered = (image.depth < 1).sum(axis=(1, 2))
    if not covered.all() or not image.colour.any():
        raise WrongResult(f"wrong image: pass {covered.argmin() + 1} is empty")
    if reference:
        differs = np.abs(image.depth - reference.depth) > _DEPTH
        differs |= np.abs(image.colour.astype(np.int16) - reference.colour).max(axis=-1) > _COLOUR_LEVELS
        wrong = differs.sum(axis=(1, 2))
        for number in np.flatnonzero(wrong > 1 + _PIXELS_ALLOWED_TO_DIFFER * covered):
            counts = f"{wrong[number]} pixels differ from the reference, with {covered[number]} drawn"
            raise WrongResult(f"wrong image: in pass {number + 1}, {counts}")
