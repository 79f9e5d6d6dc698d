"""KHR_draco_mesh_compression."""

from typing import Any

from numpy.typing import NDArray

from skin_rigs.formats import limits
from skin_rigs.formats.decoders import decoder
from skin_rigs.formats.isolated import isolated

Decoded = tuple[dict[int, NDArray[Any]], NDArray[Any] | None]  # Attributes by their id, and triangles.


def decode_all(streams: dict[int, bytes]) -> dict[int, Decoded]:
    return isolated("Draco", sum(map(len, streams.values())), _decode_all, streams) if streams else {}


def _decode_all(streams: dict[int, bytes]) -> dict[int, Decoded]:
    draco = decoder("DracoPy", "its Draco compression")
    decoded, vertices = {}, 0
    for view, stream in streams.items():
        mesh = draco.decode(stream)
        vertices += len(mesh.points)
        limits.check("skinned vertices", vertices, limits.VERTICES)
        attributes = {attribute["unique_id"]: attribute["data"] for attribute in mesh.attributes}
        decoded[view] = attributes, getattr(mesh, "faces", None)
    return decoded
