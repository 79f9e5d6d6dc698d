"""An Assimp scene as a model. This runs in the child process."""

import re
import sys
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skin_kernels.arrays import Doubles
from skin_rigs.errors import ModelError
from skin_rigs.formats import limits
from skin_rigs.formats.assimp.library import DIFFUSE
from skin_rigs.formats.model import Bone, Model, Node, Part, check_finite, clip_of
from skin_rigs.rig import Channel, Clip, Track

if sys.version_info >= (3, 12):
    from assimp_py import import_file
else:
    from skin_rigs.formats.assimp.library import import_file

# Not JoinIdenticalVertices, which merges vertices of different bones.
_TRIANGULATE, _SORT_BY_PRIMITIVE_TYPE = 0x8, 0x8000
_DEFAULT_TICKS_PER_SECOND = 25.0
_CHANNELS: dict[Channel, str] = {"translation": "position", "rotation": "rotation", "scale": "scaling"}


def import_model(path: Path, animations: dict[str, bytes]) -> tuple[Model, list[str]]:
    """The model and the path of each part's texture. `animations` are MD5's, by name."""
    scene = import_file(str(path), _TRIANGULATE | _SORT_BY_PRIMITIVE_TYPE)
    model, found = Model(), [(scene.root_node, -1)]
    for index, (node, parent) in enumerate(found):
        model.nodes.append(Node(parent, _matrix(node.transformation)))
        found += [(child, index) for child in node.children or ()]
        limits.check("nodes", len(found), limits.NODES)
    by_name = {node.name: index for index, (node, _) in reversed(list(enumerate(found)))}
    namesakes = Counter(node.name for node, _ in found)
    textures = []
    for index, (node, _) in enumerate(found):
        for mesh in (scene.meshes[number] for number in node.mesh_indices or ()):
            if not mesh.bones:
                model.unskinned_meshes += 1
                continue
            for name in (bone.name for bone in mesh.bones):
                if name not in by_name:
                    model.notes.append(f"The bone {name!r} has no node, so it keeps its bind pose.")
                elif namesakes[name] > 1:
                    model.notes.append(f"Several nodes are called {name!r}; the bone follows the topmost.")
            material = scene.materials[mesh.material_index]
            textures.append(material.get("TEXTURES", {}).get(DIFFUSE, [""])[0])
            model.parts.append(_part(mesh, Bone(index, np.eye(3, 4)), by_name, material))
    model.clips = [_clip(item.name, item, item.ticks_per_second, by_name) for item in scene.animations or ()]
    for name, content in animations.items():  # Assimp takes only the one that is named after the mesh.
        path.with_suffix(".md5anim").write_bytes(content)
        stated = re.search(rb"^\s*frameRate\s+(\d+\.?\d*)", content, re.MULTILINE)  # Assimp says 24 for all.
        for item in import_file(str(path), _TRIANGULATE).animations:
            model.clips.append(
                _clip(name, item, float(stated[1]) if stated else item.ticks_per_second, by_name)
            )
    return model, textures


def _matrix(rows: Any) -> Doubles:
    return np.array(rows, np.float64).reshape(4, 4)[:3]


def _part(mesh: Any, anchor: Bone, by_name: dict[str, int], material: dict[str, Any]) -> Part:
    positions = np.reshape(mesh.vertices, (-1, 3))
    joints, weights = _influences(mesh.bones, len(positions))
    normals = None if mesh.normals is None else np.reshape(mesh.normals, (-1, 3))
    texcoords = None
    if mesh.texcoords:
        texcoords = np.reshape(mesh.texcoords[0], (len(positions), -1))[:, :2] * [1, -1] + [0, 1]
    indices = np.asarray(mesh.indices, np.uint32)
    triangles = indices.reshape(-1, 3) if len(indices) == 3 * mesh.num_faces else np.zeros((0, 3), np.uint32)
    kept, joined = _distinct([positions, normals, texcoords, joints, weights])
    red, green, blue, *_ = material.get("COLOR_DIFFUSE", (1.0, 1.0, 1.0))
    return Part(
        positions=positions[kept],
        normals=None if normals is None else normals[kept],
        texcoords=None if texcoords is None else texcoords[kept],
        triangles=joined[triangles],
        joints=joints[kept],
        weights=weights[kept],
        bones=tuple(
            Bone(by_name[bone.name], _matrix(bone.offset_matrix)) if bone.name in by_name else anchor
            for bone in mesh.bones
        ),
        anchor=anchor,
        colour=(red, green, blue),
    )


def _influences(bones: list[Any], vertices: int) -> tuple[NDArray[np.uint32], NDArray[np.float32]]:
    """From each bone's list of vertices to each vertex's slots."""
    lists = [
        (bone.weight_vertex_ids, bone.weights) if bone.weights is not None else ((), ()) for bone in bones
    ]
    vertex = np.concatenate([np.asarray(ids, np.intp) for ids, _ in lists])
    weight = np.concatenate([np.asarray(values, np.float32) for _, values in lists])
    joint = np.repeat(np.arange(len(bones)), [len(ids) for ids, _ in lists])
    order = np.flatnonzero(weight)[np.argsort(vertex[weight != 0], kind="stable")]
    vertex, weight, joint = vertex[order], weight[order], joint[order]
    if len(vertex) and vertex[-1] >= vertices:
        raise ModelError(f"a bone weighs vertex {vertex[-1]} of {vertices}")
    slot = np.arange(len(vertex)) - np.searchsorted(vertex, vertex)
    shape = vertices, int(slot.max(initial=0)) + 1
    limits.check("influence slots", shape[0] * shape[1], limits.INFLUENCE_SLOTS)
    joints, weights = np.zeros(shape, np.uint32), np.zeros(shape, np.float32)
    joints[vertex, slot], weights[vertex, slot] = joint, weight
    return joints, weights


def _distinct(attributes: list[NDArray[Any] | None]) -> tuple[NDArray[np.intp], NDArray[np.uint32]]:
    """The first of each set of identical vertices, in order, and every vertex's place among those."""
    rows = np.hstack(
        [values for values in attributes if values is not None], dtype=np.float32, casting="unsafe"
    )
    _, firsts, inverse = np.unique(
        rows.view(f"V{rows[0].nbytes}")[:, 0], return_index=True, return_inverse=True
    )
    kept = np.sort(firsts)
    return kept, np.searchsorted(kept, firsts[inverse]).astype(np.uint32)


def _clip(name: str, animation: Any, rate: float, by_name: dict[str, int]) -> Clip:
    rate = rate if rate > 0 else _DEFAULT_TICKS_PER_SECOND
    tracks = []
    for keys in animation.channels or ():
        for channel, prefix in _CHANNELS.items():
            ticks = getattr(keys, f"{prefix}_key_times")
            if keys.node_name in by_name and ticks is not None and len(ticks):
                times = np.asarray(ticks, np.float64) / rate
                values = np.reshape(getattr(keys, f"{prefix}_key_values"), (len(times), -1))
                check_finite("an animation's keys", np.column_stack([times, values]))
                order = np.argsort(times, kind="stable")
                tracks.append(Track(by_name[keys.node_name], channel, "LINEAR", times[order], values[order]))
    return clip_of(name, tracks)
