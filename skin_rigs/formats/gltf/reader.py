"""A glTF file's default scene as a model."""

import math
from functools import cache, partial

import numpy as np

from skin_rigs.errors import ModelError
from skin_rigs.formats import limits
from skin_rigs.formats.files import Files
from skin_rigs.formats.gltf.accessors import Accessors
from skin_rigs.formats.gltf.animations import add_clips
from skin_rigs.formats.gltf.buffers import Buffers
from skin_rigs.formats.gltf.container import parse
from skin_rigs.formats.gltf.primitives import Primitives, Targets
from skin_rigs.formats.gltf.schema import Document, Primitive, name_of, pick
from skin_rigs.formats.model import MISSING_TEXTURE, Bone, Model, Node
from skin_rigs.formats.skeleton import parents_first


def read_gltf(files: Files, content: bytes) -> Model:
    document, binary = parse(content)
    buffers = Buffers(document, binary, files)
    accessors = Accessors(document, buffers)
    model = Model(nodes=_nodes(document))
    if "VRM" in (document.extensions or ()):  # Avatars face -Z until VRM 1.0, whose extension is VRMC_vrm.
        model.front_yaw = math.pi
    targets = Targets(document, model)
    skinned = []
    for index in _default_scene(document, model.nodes):
        node = document.nodes[index]
        if node.mesh is None:
            continue
        mesh = pick(document.meshes, node.mesh, "mesh")
        bound = [] if node.skin is None else [p for p in mesh.primitives if _is_skinned(document, p)]
        model.unskinned_meshes += len(bound) < len(mesh.primitives)
        # The node's own transform plays no part in skinning.
        own_targets = targets.of(index) if bound else range(0)
        skinned += [(primitive, node.skin, own_targets) for primitive in bound]
        limits.check("skinned primitives", len(skinned), limits.PARTS)
    primitives = Primitives(document, buffers, accessors, [primitive for primitive, _, _ in skinned])
    bones = cache(partial(_bones, document, accessors))
    model.parts = [primitives.part(primitive, bones(skin), own) for primitive, skin, own in skinned]
    if primitives.lacks_textures:
        model.notes.append(MISSING_TEXTURE)
    add_clips(model, document, accessors, targets)
    return model


def _is_skinned(document: Document, primitive: Primitive) -> bool:
    names = primitive.attributes
    if "POSITION" not in names or not names.keys() & {"JOINTS_0", "WEIGHTS_0"}:
        return False
    return pick(document.accessors, names["POSITION"], "accessor").count > 0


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
    order = parents_first(nodes)
    if not document.scenes:
        return sorted(order)
    shown = set(pick(document.scenes, document.scene, "scene").nodes)
    pick(nodes, max(shown, default=0), "node")
    for index in order:
        if nodes[index].parent in shown:
            shown.add(index)
    return sorted(shown)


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
