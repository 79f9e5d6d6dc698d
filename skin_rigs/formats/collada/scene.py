"""A COLLADA file as a model. This runs in the child process."""

import re
from dataclasses import replace
from pathlib import Path
from xml.etree.ElementTree import ParseError

from skin_rigs.formats.assimp.scene import import_model
from skin_rigs.formats.collada.animations import add_clips
from skin_rigs.formats.collada.document import Document, unzipped
from skin_rigs.formats.model import Model

_MISREAD_BY_ASSIMP = {
    rb"\bSTEP\b": "STEP keys play as linear",
    rb"\bBEZIER\b": "BEZIER keys play as linear",
    rb"<animation_clip\b": "animation clips may be merged and lose their ranges",
}


def import_collada(path: Path) -> tuple[Model, list[str]]:
    """As `import_model`. It writes beside `path`."""
    content, copy = unzipped(path.read_bytes()), path.with_name("copy.dae")
    try:
        document = Document(content)
    except (ParseError, ValueError, LookupError) as error:  # Assimp's parser is more lenient.
        copy.write_bytes(content)
        model, textures = import_model(copy, {})
        for pattern, fault in _MISREAD_BY_ASSIMP.items():
            if re.search(pattern, content):
                model.clip_notes.append(f"Its XML is not well formed ({error}), so {fault}.")
        return model, textures
    copy.write_bytes(document.for_assimp())
    model, textures = import_model(copy, {})
    add_clips(model, document)
    if document.has_morphs:
        model.notes.append("Left out morph targets.")
    for index, node in enumerate(model.nodes):  # Other formats know a bone by its name, and not by its id.
        if (element := document.find("node", node.name)) is not None:
            model.nodes[index] = replace(node, name=element.get("name") or element.get("sid") or node.name)
    return model, textures
