"""Until its callers import it from harness.draw.gl.picture."""

from harness.draw.gl.picture import portrait_png

__all__ = ["portrait_png"]
