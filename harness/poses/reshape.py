"""The same character at another size, or in another vertex order."""

import numpy as np

from skin_kernels import Mesh
from skin_rigs.rig import triangles_of


def copies_for(mesh: Mesh, vertices: int) -> int:
    return max(1, round(vertices / mesh.vertices))


def repeated(mesh: Mesh, copies: int) -> Mesh:
    """Copies in one place, under the same bones."""
    if copies == 1:
        return mesh
    firsts = np.arange(copies, dtype=np.uint32)[:, None, None] * np.uint32(mesh.vertices)
    arrays = (
        np.tile(values, (copies, 1)) for values in (mesh.positions, mesh.normals, mesh.joints, mesh.weights)
    )
    return Mesh(*arrays, triangles=(triangles_of(mesh) + firsts).reshape(-1, 3))


def shuffled(mesh: Mesh) -> Mesh:
    """The same triangles over vertices in a fixed random order."""
    order = np.random.RandomState(2).permutation(mesh.vertices)
    places = np.empty(mesh.vertices, np.uint32)
    places[order] = np.arange(mesh.vertices)
    arrays = (values[order] for values in (mesh.positions, mesh.normals, mesh.joints, mesh.weights))
    return Mesh(*arrays, triangles=places[triangles_of(mesh)])


def thinned(mesh: Mesh, about: int) -> Mesh:
    """An even sample of the vertices, with no triangles."""
    stride = max(1, mesh.vertices // about)
    return Mesh(*(values[::stride] for values in (mesh.positions, mesh.normals, mesh.joints, mesh.weights)))
