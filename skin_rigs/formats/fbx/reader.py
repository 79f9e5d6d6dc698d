"""Choosing the decoder for an FBX file, and finding its textures."""

from skin_rigs.errors import ModelError
from skin_rigs.formats.assimp.reader import read_with_assimp
from skin_rigs.formats.decoders import decoder
from skin_rigs.formats.fbx.scene import import_model
from skin_rigs.formats.files import Files
from skin_rigs.formats.isolated import isolated
from skin_rigs.formats.model import Model
from skin_rigs.formats.text import whole_text
from skin_rigs.formats.textures import add_textures

MAGIC = b"Kaydara FBX Binary"
_UNPACKING = 4  # Its arrays are compressed, so a byte of the file is this much more work than another's.


def read_fbx(files: Files, content: bytes) -> Model:
    try:
        decoder("ufbx", "FBX")
    except ModelError:
        return read_with_assimp(files, content)
    data = whole_text(content, ".fbx")
    model, references = isolated("ufbx", _UNPACKING * len(data), import_model, data)
    add_textures(model, references, files)
    return model
