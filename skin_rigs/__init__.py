"""Load a character and pose it. The names below are the whole public interface."""

from skin_rigs.character import Character, load
from skin_rigs.errors import ModelError

__all__ = ["Character", "ModelError", "load"]
