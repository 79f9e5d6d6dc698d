"""Meshes as parts, one for each material. Vertices come in the order of the polygons' corners."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skin_kernels.arrays import Doubles, Floats, Indices
from skin_rigs.errors import ModelError
from skin_rigs.formats import limits
from skin_rigs.formats.fbx.binding import array, matrix
from skin_rigs.formats.fbx.shapes import Shapes
from skin_rigs.formats.model import DUAL_QUATERNIONS, WHITE, Bone, Deltas, MeshPart, Model, rigid_influences
from skin_rigs.formats.vertices import Places, distinct, influences, ranges, triangulated


@dataclass(frozen=True, eq=False)
class _Geometry:
    # For each control point:
    positions: Doubles
    joints: Indices
    weights: Floats
    morphs: dict[int, Deltas]
    # For each corner of a polygon:
    points: Places
    normals: Doubles | None
    texcoords: Doubles | None
    tangents: Doubles | None
    bones: tuple[Bone, ...]
    anchor: Bone


class Meshes:
    def __init__(self, model: Model, nodes: list[Any], shapes: Shapes) -> None:
        self._model, self._nodes, self._shapes = model, nodes, shapes
        self._places = {node.typed_id: index for index, node in enumerate(nodes)}
        self._images: dict[int, bytes] = {}
        self._vertices = self._triangles = self._morph_bytes = 0
        self.texture_paths: list[str] = []

    def add(self, index: int) -> None:
        node, notes = self._nodes[index], self._model.notes
        mesh = node.mesh
        skins = skins_of(mesh)
        self._triangles += mesh.num_triangles
        limits.check("triangles", self._triangles, limits.TRIANGLES)
        limits.check("skinned vertices", self._vertices + mesh.num_vertices, limits.VERTICES)
        if skins and len(mesh.instances) > 1:
            notes.append("A skinned mesh has several instances. Each follows the bones, so they coincide.")
        if any(skin.skinning_method.name in ("DUAL_QUATERNION", "BLENDED_DQ_LINEAR") for skin in skins):
            notes.append(DUAL_QUATERNIONS)
        geometry = self._geometry(index, skins)
        faces = array(mesh.faces, np.intp, 2)
        materials = (
            array(mesh.face_material, np.intp) if mesh.face_material else np.zeros(len(faces), np.intp)
        )
        for material in dict.fromkeys(materials.tolist()):
            part = replace(_part(geometry, *faces[materials == material].T), is_rigid=not skins)
            self._count(part)
            self._add_with_look(part, node.materials[material] if material < len(node.materials) else None)

    def _count(self, part: MeshPart) -> None:
        self._vertices += len(part.positions)
        self._morph_bytes += sum(2 * deltas.positions.nbytes for deltas in part.morphs.values())
        limits.check("skinned vertices", self._vertices, limits.VERTICES)
        limits.check("bytes of decoded data", self._morph_bytes, limits.DECODED_BYTES)
        limits.check("skinned primitives", len(self._model.parts) + 1, limits.PARTS)

    def _geometry(self, index: int, skins: list[Any]) -> _Geometry:
        node = self._nodes[index]
        mesh, anchor = node.mesh, Bone(index, matrix(node.geometry_to_node))
        bones, lists, owners = [], [], []
        for number, cluster in ((n, cluster) for n, skin in enumerate(skins) for cluster in skin.clusters):
            owners.append(number)
            place = self._places.get(cluster.bone_node.typed_id) if cluster.bone_node else None
            bones.append(anchor if place is None else Bone(place, matrix(cluster.geometry_to_bone)))
            lists.append((array(cluster.vertices, np.intp), array(cluster.weights, np.float64)))
        joints, weights = (
            influences(lists, mesh.num_vertices) if skins else rigid_influences(mesh.num_vertices)
        )
        if (
            len(skins) > 1
            and ((np.take(owners, joints) != np.take(owners, joints[:, :1])) & (weights > 0)).any()
        ):
            self._model.notes.append(
                f"Several skins of the mesh {node.name!r} weigh the same vertices. Their weights are blended, "
                "where the exporter may apply one skin after the other."
            )
        normals, texcoords = _at_corners(mesh.vertex_normal, 3), _at_corners(mesh.vertex_uv, 2)
        points = array(mesh.vertex_indices, np.intp)
        if points.max() >= mesh.num_vertices:
            raise ModelError(f"a polygon uses vertex {points.max()} of {mesh.num_vertices}")
        return _Geometry(
            positions=array(mesh.vertices, np.float64, 3),
            joints=joints,
            weights=weights,
            morphs=self._shapes.deltas_of(node),
            points=points,
            normals=normals,
            texcoords=None if texcoords is None else texcoords * [1, -1] + [0, 1],
            tangents=_tangents(mesh, normals),
            bones=tuple(bones) or (anchor,),
            anchor=anchor,
        )

    def _add_with_look(self, part: MeshPart, material: Any) -> None:
        path = ""
        if material:
            maps = [own for own in (material.fbx.diffuse_color, material.pbr.base_color) if own.has_value]
            part = replace(part, colour=tuple(maps[0].value_vec4)[:3] if maps else WHITE)
            texture = material.fbx.diffuse_color.texture or material.pbr.base_color.texture
            if texture and texture.file_textures:  # A layered texture's first.
                texture = texture.file_textures[0]
            if texture and self._image(texture):
                part = replace(part, texture=self._image(texture), colour=WHITE)
            elif texture:
                path = texture.relative_filename or texture.absolute_filename
        self._model.parts.append(part)
        self.texture_paths.append(path)

    def _image(self, texture: Any) -> bytes:
        if texture.element_id not in self._images:
            self._images[texture.element_id] = texture.content
        return self._images[texture.element_id]


def skins_of(mesh: Any) -> list[Any]:
    return [skin for skin in mesh.skin_deformers if skin.clusters]


def _at_corners(attribute: Any, width: int) -> Doubles | None:
    if not attribute.exists or not attribute.values:
        return None
    return array(attribute.values, np.float64, width).take(array(attribute.indices, np.intp), 0, mode="clip")


def _tangents(mesh: Any, normals: Doubles | None) -> Doubles | None:
    tangents, bitangents = _at_corners(mesh.vertex_tangent, 3), _at_corners(mesh.vertex_bitangent, 3)
    if tangents is None:
        return None
    handedness = np.ones(len(tangents))
    if normals is not None and bitangents is not None:
        handedness[np.sum(np.cross(normals, tangents) * bitangents, axis=1) < 0] = -1
    return np.column_stack([tangents, handedness])


def _part(geometry: _Geometry, firsts: Places, counts: Places) -> MeshPart:
    corners = ranges(firsts, counts)
    points = geometry.points[corners]

    def taken(values: Doubles | None, places: Places) -> NDArray[Any] | None:
        return None if values is None else values[places].astype(np.float32)

    # Two points in one place may part under a morph.
    alike = np.arange(len(geometry.positions))
    if not geometry.morphs:
        alike = distinct([geometry.positions, geometry.joints, geometry.weights])[1].astype(np.intp)
    attributes = [taken(own, corners) for own in (geometry.normals, geometry.texcoords, geometry.tangents)]
    kept, joined = distinct([alike[points, None], *attributes])
    corners, own = corners[kept], points[kept]
    return MeshPart(
        positions=geometry.positions[own].astype(np.float32),
        normals=taken(geometry.normals, corners),
        texcoords=taken(geometry.texcoords, corners),
        triangles=joined[triangulated(geometry.positions[points], counts)],
        joints=geometry.joints[own],
        weights=geometry.weights[own],
        bones=geometry.bones,
        anchor=geometry.anchor,
        tangents=taken(geometry.tangents, corners),
        morphs={target: _at_vertices(deltas, own) for target, deltas in geometry.morphs.items()},
    )


def _at_vertices(deltas: Deltas, points: Places) -> Deltas:
    vertices = np.flatnonzero(np.isin(points, deltas.vertices))
    rows = np.searchsorted(deltas.vertices, points[vertices])
    return Deltas(vertices, deltas.positions[rows], None if deltas.normals is None else deltas.normals[rows])
