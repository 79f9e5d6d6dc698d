"""The character textured and lit, for the viewer and the report."""

import io
from functools import cache

import numpy as np
from PIL import Image

from harness.draw.camera import layout_for, orbit
from harness.draw.gl.pacing import Pacer
from harness.draw.gl.passes import staged_program
from harness.draw.gl.uploads import source_for
from harness.poses.crowd import crowd_palettes
from skin_kernels import create
from skin_kernels.arrays import Floats
from skin_kernels.gl.api import check_errors, gl, integer
from skin_kernels.gl.context import ensure_context
from skin_kernels.gl.objects import Objects, address
from skin_rigs.rig import Clip, Rig

YAW, PITCH = 0.5, 0.2
BACKGROUND = (0.16, 0.18, 0.22)
_LIGHT = np.array([0.35, 0.55, 0.76])  # As the camera sees it.
_TEXCOORD_UNIT, _IMAGE_UNIT = 2, 3  # The kernels use 0 and 1.


class Picture:
    def __init__(self, rig: Rig, kernel_name: str, clip: Clip, instances: int = 1) -> None:
        ensure_context()
        self._rig, self._objects, self._pacer = rig, Objects(), Pacer()
        self._kernel = create(kernel_name, rig.mesh, rig.skeleton.bones, instances)
        self._source = source_for(self._objects, self._kernel)
        self._stage = layout_for(
            rig.mesh, [crowd_palettes(rig, clip, 4, step) for step in range(2)], instances
        )
        self._program = staged_program(self._source, self._stage, "lit_vertex", "lit_fragment")
        gl.glUniform1i(self._program["texcoords"], _TEXCOORD_UNIT)
        gl.glUniform1i(self._program["image"], _IMAGE_UNIT)
        assert rig.mesh.texcoords is not None
        self._texcoords = self._objects.buffer_texture(self._objects.buffer(rig.mesh.texcoords), gl.GL_RG32F)
        self._textures = list(map(cache(self._texture), (surface.texture for surface in rig.surfaces)))

    def draw(
        self,
        palettes: Floats,
        framebuffer: int,
        size: tuple[int, int],
        yaw: float = YAW,
        pitch: float = PITCH,
        zoom: float = 1.0,
    ) -> None:
        program = self._program
        self._source.skin(palettes)
        self._source.upload()
        gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, framebuffer)
        gl.glViewport(0, 0, *size)
        gl.glEnable(gl.GL_DEPTH_TEST)
        gl.glClearColor(*BACKGROUND, 1)
        gl.glClear(gl.GL_COLOR_BUFFER_BIT | gl.GL_DEPTH_BUFFER_BIT)
        program.use()
        gl.glUniformMatrix4fv(program["view"], 1, True, self._stage.view(yaw, pitch, zoom, size[0] / size[1]))
        gl.glUniform3f(program["light"], *_LIGHT @ orbit(yaw, pitch))
        gl.glActiveTexture(gl.GL_TEXTURE0 + _TEXCOORD_UNIT)
        gl.glBindTexture(gl.GL_TEXTURE_BUFFER, self._texcoords)
        for surface, texture in zip(self._rig.surfaces, self._textures, strict=True):
            gl.glActiveTexture(gl.GL_TEXTURE0 + _IMAGE_UNIT)
            gl.glBindTexture(gl.GL_TEXTURE_2D, texture)
            gl.glUniform3f(program["tint"], *surface.colour)
            self._source.draw(program, surface.first_triangle, surface.triangles)
        self._pacer.end_frame()

    def close(self) -> None:
        self._pacer.finish()
        self._objects.close()
        self._kernel.close()

    def _texture(self, encoded: bytes | None) -> int:
        try:
            image = Image.open(io.BytesIO(encoded or b"")).convert("RGBA")
        except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
            image = Image.new("RGBA", (1, 1), "white")  # None, or in a form such as KTX2.
        image.thumbnail((integer(gl.GL_MAX_TEXTURE_SIZE),) * 2)
        name = self._objects.new("Textures")
        gl.glBindTexture(gl.GL_TEXTURE_2D, name)
        gl.glTexImage2D(
            gl.GL_TEXTURE_2D,
            0,
            gl.GL_SRGB8_ALPHA8,
            *image.size,
            0,
            gl.GL_RGBA,
            gl.GL_UNSIGNED_BYTE,
            image.tobytes(),
        )
        gl.glGenerateMipmap(gl.GL_TEXTURE_2D)
        return name


def portrait_png(
    rig: Rig, clip: Clip, pixels: int, kernel_name: str = "vertex-shader", instances: int = 1
) -> bytes:
    """A square picture, drawn off screen at twice the size to smooth its edges."""
    picture, objects, size = Picture(rig, kernel_name, clip, instances), Objects(), (2 * pixels, 2 * pixels)
    picture.draw(crowd_palettes(rig, clip, instances, 0), objects.framebuffer(*size), size)
    rows = np.zeros((*size, 4), np.uint8)
    gl.glReadPixels(0, 0, *size, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE, address(rows))
    check_errors("drawing the picture")
    objects.close()
    picture.close()
    encoded = io.BytesIO()
    Image.fromarray(rows[::-1, :, :3]).reduce(2).save(encoded, "PNG")
    return encoded.getvalue()
