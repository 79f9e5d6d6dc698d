"""The scenarios by name."""

from enum import StrEnum


class ScenarioKind(StrEnum):
    SKIN = "skin"  # Into the kernel's own memory.
    DRAW = "draw"  # And on to the screen, in one or more passes.
    READBACK = "readback"  # Into host memory.
