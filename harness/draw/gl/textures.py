"""A model's images as GL textures."""

import io

from PIL import Image

from skin_kernels.gl.api import gl, integer
from skin_kernels.gl.objects import Objects


def texture_of(objects: Objects, encoded: bytes | None) -> int:
    try:
        image = Image.open(io.BytesIO(encoded or b"")).convert("RGBA")
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        image = Image.new("RGBA", (1, 1), "white")  # None, or in a form such as KTX2.
    largest = integer(gl.GL_MAX_TEXTURE_SIZE)
    image.thumbnail((largest, largest))
    name, pixels = objects.new("Textures"), image.tobytes()
    gl.glBindTexture(gl.GL_TEXTURE_2D, name)
    gl.glTexImage2D(
        gl.GL_TEXTURE_2D, 0, gl.GL_SRGB8_ALPHA8, *image.size, 0, gl.GL_RGBA, gl.GL_UNSIGNED_BYTE, pixels
    )
    gl.glGenerateMipmap(gl.GL_TEXTURE_2D)
    return name
