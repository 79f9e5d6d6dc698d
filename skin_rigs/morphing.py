"""Moved to `skin_rigs.skinning`."""

from skin_rigs.skinning import morph_weights, morphed

__all__ = ["morph_weights", "morphed"]
