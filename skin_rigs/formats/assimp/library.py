"""Assimp 6's C interface through ctypes, for Python 3.11, where `assimp_py` has no build with bones.

`import_file` gives the attributes of `assimp_py`'s that we use. The structures end at the last field read.
"""

import ctypes
import sys
from ctypes import POINTER, Structure, byref, c_char, c_char_p, c_double, c_float, c_int, c_uint, c_void_p
from importlib.metadata import PackageNotFoundError, files
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from skin_rigs.formats.decoders import missing

DIFFUSE = 1
_WEIGHT = np.dtype([("vertex", "u4"), ("weight", "f4")])
_VECTOR_KEY = np.dtype([("time", "f8"), ("value", "f4", 3), ("interpolation", "i4")], align=True)
_ROTATION_KEY = np.dtype([("time", "f8"), ("value", "f4", 4), ("interpolation", "i4")], align=True)
_FACE = np.dtype([("corners", "u4"), ("address", np.uintp)], align=True)


def _structure(**fields: Any) -> Any:
    return type("Assimp", (Structure,), {"_fields_": list(fields.items())})


def _list_of(item: Any) -> Any:
    return POINTER(POINTER(item))


# fmt: off
_String = _structure(length=c_uint, text=c_char * 1024)
_Matrix = c_float * 16
_Node = _structure(
    name=_String, matrix=_Matrix, parent=c_void_p, child_count=c_uint, children=POINTER(c_void_p),
    mesh_count=c_uint, meshes=POINTER(c_uint),
)
_Bone = _structure(
    name=_String, weight_count=c_uint, armature=c_void_p, node=c_void_p, weights=c_void_p, offset=_Matrix,
)
_Mesh = _structure(
    kinds=c_uint, vertex_count=c_uint, face_count=c_uint, vertices=c_void_p, normals=c_void_p,
    tangents=c_void_p, bitangents=c_void_p, colours=c_void_p * 8, texcoords=c_void_p * 8, widths=c_uint * 8,
    faces=c_void_p, bone_count=c_uint, bones=_list_of(_Bone), material=c_uint, name=_String,
)
_Channel = _structure(
    name=_String, position_count=c_uint, positions=c_void_p, rotation_count=c_uint, rotations=c_void_p,
    scaling_count=c_uint, scalings=c_void_p,
)
_Animation = _structure(
    name=_String, duration=c_double, rate=c_double, channel_count=c_uint, channels=_list_of(_Channel),
)
_Scene = _structure(
    flags=c_uint, root=c_void_p, mesh_count=c_uint, meshes=_list_of(_Mesh), material_count=c_uint,
    materials=POINTER(c_void_p), animation_count=c_uint, animations=_list_of(_Animation),
)
# fmt: on


def import_file(path: str, flags: int) -> Any:
    """The scene is never freed: the process ends with the import."""
    library = _load()
    library.aiImportFile.restype, library.aiGetErrorString.restype = POINTER(_Scene), c_char_p
    if not (pointer := library.aiImportFile(path.encode(), flags)):
        raise RuntimeError(library.aiGetErrorString().decode(errors="replace"))
    scene = pointer.contents
    return SimpleNamespace(
        root_node=_tree(scene.root),
        meshes=[_mesh(mesh.contents) for mesh in scene.meshes[: scene.mesh_count]],
        materials=[_material(library, c_void_p(item)) for item in scene.materials[: scene.material_count]],
        animations=[_animation(item.contents) for item in scene.animations[: scene.animation_count]],
    )


def _load() -> ctypes.CDLL:
    try:
        found = [file for file in files("cmeel-assimp") or () if file.name.startswith("libassimp")]
    except PackageNotFoundError:
        package = "assimp-py, and so Python 3.12 or later" if sys.platform == "win32" else "cmeel-assimp"
        raise missing(package, "this format") from None
    return ctypes.CDLL(str(found[0].locate()))


def _text(string: Any) -> str:
    return string.text.decode(errors="backslashreplace")


def _array(address: int | None, count: int, dtype: DTypeLike) -> NDArray[Any]:
    size = count * np.dtype(dtype).itemsize
    return np.frombuffer(ctypes.string_at(address, size) if address else b"", dtype)


def _tree(root: int) -> Any:
    top: list[Any] = []
    queue = [(root, top)]
    for address, siblings in queue:
        node, children = _Node.from_address(address), list[Any]()
        meshes = node.meshes[: node.mesh_count]
        siblings.append(
            SimpleNamespace(
                name=_text(node.name), transformation=node.matrix[:], mesh_indices=meshes, children=children
            )
        )
        queue += [(child, children) for child in node.children[: node.child_count]]
    return top[0]


def _mesh(mesh: Any) -> Any:
    def vectors(address: int | None) -> NDArray[Any] | None:
        return _array(address, 3 * mesh.vertex_count, "f4") if address else None

    faces = _array(mesh.faces, mesh.face_count, _FACE).tolist()
    return SimpleNamespace(
        name=_text(mesh.name),
        vertices=vectors(mesh.vertices),
        normals=vectors(mesh.normals),
        texcoords=[vectors(mesh.texcoords[0])] if mesh.texcoords[0] else None,
        num_faces=mesh.face_count,
        indices=np.frombuffer(b"".join(ctypes.string_at(at, 4 * corners) for corners, at in faces), "u4"),
        bones=[_bone(bone.contents) for bone in mesh.bones[: mesh.bone_count]],
        material_index=mesh.material,
    )


def _bone(bone: Any) -> Any:
    pairs = _array(bone.weights, bone.weight_count, _WEIGHT)
    return SimpleNamespace(
        name=_text(bone.name),
        offset_matrix=bone.offset[:],
        weight_vertex_ids=pairs["vertex"],
        weights=pairs["weight"],
    )


def _material(library: ctypes.CDLL, material: c_void_p) -> dict[str, Any]:
    colour = (c_float * 4)(1, 1, 1, 1)
    name, path = _String(), _String()
    library.aiGetMaterialString(material, b"?mat.name", c_int(0), c_int(0), byref(name))
    library.aiGetMaterialColor(material, b"$clr.diffuse", c_int(0), c_int(0), colour)
    library.aiGetMaterialString(material, b"$tex.file", c_int(DIFFUSE), c_int(0), byref(path))
    textures = {DIFFUSE: [_text(path)]} if path.length else {}
    return {"NAME": _text(name), "COLOR_DIFFUSE": colour[:], "TEXTURES": textures}


def _animation(animation: Any) -> Any:
    channels = [_channel(channel.contents) for channel in animation.channels[: animation.channel_count]]
    return SimpleNamespace(name=_text(animation.name), ticks_per_second=animation.rate, channels=channels)


def _channel(channel: Any) -> Any:
    positions = _array(channel.positions, channel.position_count, _VECTOR_KEY)
    rotations = _array(channel.rotations, channel.rotation_count, _ROTATION_KEY)
    scalings = _array(channel.scalings, channel.scaling_count, _VECTOR_KEY)
    return SimpleNamespace(
        node_name=_text(channel.name),
        position_key_times=positions["time"],
        position_key_values=positions["value"],
        rotation_key_times=rotations["time"],
        rotation_key_values=np.roll(rotations["value"], -1, axis=1),  # Assimp keeps w first.
        scaling_key_times=scalings["time"],
        scaling_key_values=scalings["value"],
    )
