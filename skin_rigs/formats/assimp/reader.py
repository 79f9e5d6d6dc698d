"""Handing a file to Assimp: a clean copy, in a folder where it finds nothing else."""

import re
from dataclasses import replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from skin_rigs.errors import ModelError
from skin_rigs.formats.assimp.scene import import_model
from skin_rigs.formats.files import Files, is_text, plain_text
from skin_rigs.formats.isolated import isolated
from skin_rigs.formats.model import MISSING_TEXTURE, Model

# What Assimp, or one of its two bindings, passes over in silence.
_LEFT_OUT = {
    rb"(?s)SkinningType.{1,8}(DualQuaternion|Blend)": "It is bound with dual quaternions; we blend linearly.",
    rb"BlendShapeChannel|<morph\b": "Left out morph targets.",
    rb"KeyValueFloat": "Assimp misreads FBX's cubic curves, scale compensation and animated mesh nodes. "
    "If the file has any, its poses differ from the exporter's.",
}


def read_with_assimp(files: Files, content: bytes) -> Model:
    suffix = files.path.suffix.lower()
    if suffix == ".md5anim":
        raise ModelError("this is an animation; give the .md5mesh beside it")
    text = _complete(plain_text(content), suffix)
    animations = _md5_animations(files, text) if suffix == ".md5mesh" else {}
    with TemporaryDirectory() as folder:
        copy = Path(folder, "model" + (suffix if suffix[1:].isalnum() and suffix.isascii() else ""))
        copy.write_bytes(text)
        size = len(text) * (1 + len(animations)) + sum(map(len, animations.values()))
        try:
            model, references = isolated("Assimp", size, import_model, copy, animations)
        except ModelError as error:
            if "No suitable reader" in str(error):
                raise ModelError("not a model in any format that we or Assimp read") from error
            raise ModelError(str(error).replace(str(copy), files.path.name)) from error
    texture = cache(files.texture)
    for index, reference in enumerate(references):
        if reference and texture(reference):
            model.parts[index] = replace(
                model.parts[index], texture=texture(reference), colour=(1.0, 1.0, 1.0)
            )
        elif reference:
            model.notes.append(MISSING_TEXTURE)
    model.notes += [note for pattern, note in _LEFT_OUT.items() if re.search(pattern, content)]
    return model


def _complete(content: bytes, suffix: str) -> bytes:
    """Assimp reads some text formats up to wherever they stop, which would lose vertices or keys."""
    if is_text(content) and suffix in (".x", ".fbx", ".md5mesh", ".md5anim", ".smd"):
        comment = rb";" if suffix == ".fbx" else rb"//|#"
        code = re.sub(rb'"[^"\n]*"|(?:' + comment + rb")[^\n]*", b"", content).rstrip(b"\0\x1a \t\n")
        if suffix == ".smd":
            truncated = code.lstrip().startswith(b"version") and not code.endswith(b"end")
        else:
            truncated = code.count(b"{") > code.count(b"}")
        for plural, singular in ((b"Meshes", b"mesh"), (b"Frames", b"frame")):
            if suffix.startswith(".md5") and (count := re.search(rb"num" + plural + rb"\s+(\d{1,9})", code)):
                truncated |= len(re.findall(rb"\b" + singular + rb"[\s\d]*\{", code)) < int(count[1])
        if truncated:
            raise ModelError("truncated: it ends before its last block does")
        return content + b"\n"
    return content


def _md5_animations(files: Files, mesh: bytes) -> dict[str, bytes]:
    """The animation named after the mesh or, with none, all in its folder that have the same joints."""
    named = files.beside(f"{files.path.stem}.md5anim")
    candidates = [named] if named else sorted(files.path.parent.glob("*.[mM][dD]5[aA][nN][iI][mM]"))
    animations = {}
    for path in candidates:
        if named or _md5_joints(files.read(path, hashed=False)) == _md5_joints(mesh):
            content = plain_text(files.read(path))
            try:
                animations[path.stem] = _complete(content, ".md5anim")
                if _md5_joints(content) != _md5_joints(mesh):
                    raise ModelError("its joints are not the mesh's")
            except ModelError as error:
                raise ModelError(f"{path.name}: {error}") from error
    return animations


def _md5_joints(content: bytes) -> list[bytes]:
    return re.findall(rb'^\s*"([^"\n]*)"\s+-?\d', content, re.MULTILINE)
