"""Textures that lie in files beside the model."""

from dataclasses import replace
from functools import cache

from skin_rigs.formats.files import Files
from skin_rigs.formats.model import MISSING_TEXTURE, WHITE, Model


def add_textures(model: Model, references: list[str], files: Files) -> None:
    """`references` has a path for each part, or no text."""
    texture = cache(files.texture)
    for index, reference in enumerate(references):
        if reference and texture(reference):
            model.parts[index] = replace(model.parts[index], texture=texture(reference), colour=WHITE)
        elif reference:
            model.notes.append(MISSING_TEXTURE)
