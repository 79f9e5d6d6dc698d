"""A COLLADA file as a model. This runs in the child process."""

import re
from dataclasses import replace
from pathlib import Path
from xml.etree.ElementTree import ParseError

import numpy as np

from skin_rigs.errors import ModelError
from skin_rigs.formats import limits
from skin_rigs.formats.assimp.scene import import_model
from skin_rigs.formats.choice import MeshChoice
from skin_rigs.formats.collada.animations import add_clips
from skin_rigs.formats.collada.document import Document, numbers, unzipped
from skin_rigs.formats.collada.stacks import local_matrices
from skin_rigs.formats.model import Model, Node
from skin_rigs.rig import FileMesh, Omission

_MISREAD_BY_ASSIMP = {
    rb"\bSTEP\b": "STEP keys play as linear",
    rb"\bBEZIER\b": "BEZIER keys play as linear",
    rb"<animation_clip\b": "animation clips may be merged and lose their ranges",
}
_TO_Y_UP = {"X_UP": [[0, -1, 0], [1, 0, 0], [0, 0, 1]], "Z_UP": [[1, 0, 0], [0, 0, 1], [0, -1, 0]]}


def import_collada(path: Path, choice: MeshChoice) -> tuple[Model, list[str]]:
    """The model and the path of each part's texture. It writes beside `path`."""
    content, copy = unzipped(path.read_bytes()), path.with_name("copy.dae")
    try:
        document = Document(content)
    except (ParseError, ValueError, LookupError) as error:  # Assimp's parser is more lenient.
        copy.write_bytes(content)
        model, textures = import_model(copy, {}, choice, {})
        if not np.any(model.nodes[0].matrix):
            raise ModelError(f"its unit is 0 metres, and its XML is not well formed ({error})") from error
        for pattern, fault in _MISREAD_BY_ASSIMP.items():
            if re.search(pattern, content):
                model.clip_notes.append(f"Its XML is not well formed ({error}), so {fault}.")
        return model, textures
    names = {
        element.attrib["id"]: element.get("name") or element.get("sid") or element.attrib["id"]
        for tag in ("geometry", "node")
        for element in document.root.iterfind(f".//{tag}[@id]")
    }
    if document.root.find("library_controllers/controller/skin") is None:
        model, textures = _only_nodes(document), []  # `assimp_py` refuses a scene with no mesh.
    else:
        copy.write_bytes(document.for_assimp())
        model, textures = import_model(copy, {}, choice, names)
    model.metres_per_unit = 1.0 if document.has_unit else None
    if not document.has_unit:
        model.clip_notes.append("Its unit is no positive length, so its numbers are taken as they stand.")
    add_clips(model, document)
    if document.has_morphs:
        model.notes.append("Left out morph targets.")
    for index, node in enumerate(model.nodes):  # Other formats know a bone by its name, and not by its id.
        if (element := document.find("node", node.name)) is not None:
            model.nodes[index] = replace(node, name=names.get(node.name, node.name))
            if element.get("type") == "JOINT":
                model.joints.add(index)
    return model, textures


def _only_nodes(document: Document) -> Model:
    """The nodes of a file with no skin, as Assimp would name and place them."""
    root = document.root
    unit = root.find("asset/unit[@meter]")
    metres = 1.0 if unit is None else [*numbers(unit.get("meter")), 1.0][0]
    axes = np.array(_TO_Y_UP.get(root.findtext("asset/up_axis", "").strip(), np.eye(3)))
    model = Model([Node(-1, metres * axes @ np.eye(3, 4))])
    found = [(node, 0) for node in root.iterfind("library_visual_scenes/visual_scene/node")]
    for node, parent in found:
        found += [(child, len(model.nodes)) for child in node.iterfind("node")]
        limits.check("nodes", len(found), limits.NODES)
        name = node.get("id") or node.get("sid") or ""
        if node.find("instance_geometry") is not None:
            model.meshes.append(FileMesh(len(model.nodes), name, "", False, Omission.SCENERY))
        model.nodes.append(Node(parent, local_matrices(node, [], np.zeros(1))[0], name=name))
    return model
