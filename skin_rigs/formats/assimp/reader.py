"""Handing a file to Assimp: a clean copy, in a folder where it finds nothing else."""

import re
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from skin_rigs.errors import ModelError
from skin_rigs.formats.assimp.scene import import_model
from skin_rigs.formats.assimp.stand_ins import md5_joints, with_stand_in
from skin_rigs.formats.collada.document import is_collada
from skin_rigs.formats.collada.scene import import_collada
from skin_rigs.formats.files import Files
from skin_rigs.formats.isolated import isolated
from skin_rigs.formats.model import DUAL_QUATERNIONS, Model
from skin_rigs.formats.text import whole_text
from skin_rigs.formats.textures import add_textures

# What Assimp, or one of its two bindings, passes over in silence in an FBX file.
_LEFT_OUT = {
    rb"(?s)SkinningType.{1,8}(DualQuaternion|Blend)": DUAL_QUATERNIONS,
    rb"BlendShapeChannel": "Left out morph targets.",
}
_MISREAD_FBX = (
    "The package ufbx is not installed, so Assimp read this file. Assimp misreads FBX's stepped keys, cubic curves, "
    "sparse Euler keys, keys outside the take, scale compensation, animated mesh nodes and moves after binding. "
    "If the file has any, its poses differ from the exporter's."
)


def read_with_assimp(files: Files, content: bytes) -> Model:
    suffix = files.path.suffix.lower()
    text = whole_text(content, suffix)
    animations = _md5_animations(files, text) if suffix == ".md5mesh" else {}
    if suffix == ".md5anim":
        animations = {files.path.stem: text}
    if stand_in := with_stand_in(text, suffix):
        text, suffix = stand_in
    with TemporaryDirectory() as folder:
        copy = Path(folder, "model" + (suffix if suffix[1:].isalnum() and suffix.isascii() else ""))
        copy.write_bytes(text)
        size = len(text) * (1 + len(animations)) + sum(map(len, animations.values()))
        try:
            if is_collada(text, suffix):
                model, references = isolated("Assimp", 2 * size, import_collada, copy)  # It is parsed twice.
            else:
                model, references = isolated("Assimp", size, import_model, copy, animations)
        except ModelError as error:
            if "No suitable reader" in str(error):
                raise ModelError("not a model in any format that we or Assimp read") from error
            if str(error).rstrip().endswith("':"):  # `assimp_py` gives no cause for an incomplete scene.
                raise ModelError("it has no skin: Assimp finds no mesh in it") from error
            message = re.sub(re.escape(folder) + r"[/\\]\w+\.?\w*", lambda _: files.path.name, str(error))
            raise ModelError(message) from error
    if stand_in:
        return replace(model, parts=[], unskinned_meshes=0)
    add_textures(model, references, files)
    model.notes += [note for pattern, note in _LEFT_OUT.items() if re.search(pattern, content)]
    if b"KeyValueFloat" in content:
        model.clip_notes.append(_MISREAD_FBX)
    return model


def _md5_animations(files: Files, mesh: bytes) -> dict[str, bytes]:
    """The animation named after the mesh or, with none, all in its folder that have the same joints."""
    named = files.beside(f"{files.path.stem}.md5anim")
    candidates = [named] if named else sorted(files.path.parent.glob("*.[mM][dD]5[aA][nN][iI][mM]"))
    animations = {}
    for path in candidates:
        if named or md5_joints(files.read(path, hashed=False)) == md5_joints(mesh):
            content = files.read(path)
            try:
                animations[path.stem] = whole_text(content, ".md5anim")
                if md5_joints(content) != md5_joints(mesh):
                    raise ModelError("its joints are not the mesh's")
            except ModelError as error:
                raise ModelError(f"{path.name}: {error}") from error
    return animations
