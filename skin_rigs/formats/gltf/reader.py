"""A glTF file's default scene as a model."""

from functools import cache, partial

import numpy as np

from skin_rigs.errors import ModelError
from skin_rigs.formats import limits
from skin_rigs.formats.choice import MeshChoice
from skin_rigs.formats.files import Files
from skin_rigs.formats.gltf.accessors import Accessors
from skin_rigs.formats.gltf.animations import add_clips
from skin_rigs.formats.gltf.buffers import Buffers
from skin_rigs.formats.gltf.container import parse
from skin_rigs.formats.gltf.primitives import Primitives, Targets
from skin_rigs.formats.gltf.schema import Document, Primitive, name_of, pick
from skin_rigs.formats.gltf.vrm import add_vrm
from skin_rigs.formats.model import MISSING_TEXTURE, Bone, Model, Node
from skin_rigs.formats.skeleton import with_descendants
from skin_rigs.rig import FileMesh, Omission


def read_gltf(files: Files, content: bytes, choice: MeshChoice) -> Model:
    document, binary = parse(content)
    buffers = Buffers(document, binary, files)
    accessors = Accessors(document, buffers)
    joints = {joint for skin in document.skins for joint in skin.joints}
    model = Model(nodes=_nodes(document), joints=joints, metres_per_unit=1.0)
    targets = Targets(document, model)
    found = _meshes(document, model.nodes)
    used = []
    for place in choice.apply(model, [mesh for mesh, _ in found]):
        mesh, own = found[place]
        used += [(primitive, mesh) for primitive in own]
        limits.check("skinned primitives", len(used), limits.PARTS)
    primitives = Primitives(document, buffers, accessors, [primitive for primitive, _ in used])
    bones = cache(partial(_bones, document, accessors))
    for primitive, mesh in used:
        # A skinned mesh's own node plays no part in skinning.
        skin = bones(document.nodes[mesh.node].skin) if mesh.is_skinned else (Bone(mesh.node, np.eye(3, 4)),)
        model.parts.append(
            primitives.part(primitive, skin, targets.of(mesh.node), is_rigid=not mesh.is_skinned)
        )
    if primitives.lacks_textures:
        model.notes.append(MISSING_TEXTURE)
    add_vrm(model, document, targets)
    add_clips(model, document, accessors, targets)
    return model


def _meshes(document: Document, nodes: list[Node]) -> list[tuple[FileMesh, list[Primitive]]]:
    """Each mesh with its primitives. One that is skinned only in part comes twice."""
    stated = [node.extensions and node.extensions.visibility for node in document.nodes]
    hidden = with_descendants(nodes, {index for index, own in enumerate(stated) if own and not own.visible})
    sorted_primitives = cache(partial(_sorted_primitives, document))
    found = []
    for index in _default_scene(document, nodes):
        node = document.nodes[index]
        if node.mesh is not None:
            for is_skinned, own in sorted_primitives(node.mesh, node.skin is not None).items():
                names = name_of(node), name_of(document.meshes[node.mesh])
                found.append(
                    (FileMesh(index, *names, is_skinned, Omission.HIDDEN if index in hidden else None), own)
                )
    return found


def _sorted_primitives(document: Document, mesh: int, has_skin: bool) -> dict[bool, list[Primitive]]:
    """A mesh's primitives that have vertices, by whether they are skinned."""
    found: dict[bool, list[Primitive]] = {}
    for primitive in pick(document.meshes, mesh, "mesh").primitives:
        names = primitive.attributes
        if "POSITION" in names and pick(document.accessors, names["POSITION"], "accessor").count:
            found.setdefault(has_skin and bool(names.keys() & {"JOINTS_0", "WEIGHTS_0"}), []).append(
                primitive
            )
    return found


def _nodes(document: Document) -> list[Node]:
    limits.check("nodes", len(document.nodes), limits.NODES)
    parents = [-1] * len(document.nodes)
    for index, node in enumerate(document.nodes):
        for child in node.children:
            if pick(parents, child, "node") not in (-1, index):
                raise ModelError(f"node {child} has two parents, so its nodes form a cycle or no tree")
            parents[child] = index
    nodes = []
    for parent, node in zip(parents, document.nodes, strict=True):
        matrix = None if node.matrix is None else np.reshape(node.matrix, (4, 4)).T[:3]
        if matrix is not None and (matrix == np.eye(3, 4)).all():
            matrix = None  # Some exporters write the default beside the real transform.
        nodes.append(Node(parent, matrix, node.translation, node.rotation, node.scale, name_of(node)))
    return nodes


def _default_scene(document: Document, nodes: list[Node]) -> list[int]:
    if not document.scenes:
        return list(range(len(nodes)))
    roots = set(pick(document.scenes, document.scene, "scene").nodes)
    pick(nodes, max(roots, default=0), "node")
    return sorted(with_descendants(nodes, roots))


def _bones(document: Document, accessors: Accessors, index: int) -> tuple[Bone, ...]:
    skin = pick(document.skins, index, "skin")
    pick(document.nodes, max(skin.joints), "node")
    limits.check("joints in a skin", len(skin.joints), limits.NODES)
    if skin.inverse_bind_matrices is None:
        return tuple(Bone(node, np.eye(3, 4)) for node in skin.joints)
    matrices = accessors.read(skin.inverse_bind_matrices, "MAT4")[: len(skin.joints)]
    if len(matrices) < len(skin.joints):
        raise ModelError(
            f"skin {index} has {len(skin.joints)} joints, but {len(matrices)} inverse bind matrices"
        )
    return tuple(map(Bone, skin.joints, matrices.reshape(-1, 4, 4).swapaxes(1, 2)[:, :3].astype(np.float64)))
