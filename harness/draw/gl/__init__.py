"""The renderer for OpenGL."""
