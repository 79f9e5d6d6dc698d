"""The bytes behind buffer views and images: in the file, in a data URI or beside it, and perhaps compressed."""

import base64
import binascii
import re
from functools import cache
from typing import Any
from urllib.parse import unquote, unquote_to_bytes

from numpy.typing import NDArray

from skin_rigs.errors import ModelError
from skin_rigs.formats import limits
from skin_rigs.formats.decoders import decoder, isolated
from skin_rigs.formats.files import Files
from skin_rigs.formats.gltf.schema import BufferView, Document, Meshopt, pick

Decoded = tuple[dict[int, NDArray[Any]], NDArray[Any] | None]  # Attributes by their id, and triangles.


class Buffers:
    def __init__(self, document: Document, binary: memoryview | None, files: Files) -> None:
        self._document, self._binary, self._files = document, binary, files
        self._decoded_bytes = 0
        self._buffer, self.view, self.image = cache(self._load), cache(self._view), cache(self._image)

    def charge(self, size: int) -> None:
        """Account for memory before it is allocated."""
        self._decoded_bytes += size
        limits.check("bytes of decoded data", self._decoded_bytes, limits.DECODED_BYTES)

    def _view(self, index: int) -> memoryview:
        view = pick(self._document.buffer_views, index, "buffer view")
        packed = view.extensions and (view.extensions.meshopt or view.extensions.khr_meshopt)
        if not packed:
            return self._slice(view, index)
        self.charge(packed.count * packed.byte_stride)
        source = bytes(self._slice(packed, index))
        meshopt = decoder("meshopt", "its meshopt compression")
        try:
            data = meshopt.decode_gltf_buffer(
                source, packed.count, packed.byte_stride, packed.mode, packed.filter
            )
        except (ValueError, RuntimeError) as error:
            raise ModelError(f"the meshopt data of buffer view {index} is damaged: {error}") from error
        return memoryview(data).cast("B")

    def _slice(self, view: BufferView | Meshopt, index: int) -> memoryview:
        data = self._buffer(view.buffer)[view.byte_offset :][: view.byte_length]
        if len(data) < view.byte_length:
            raise ModelError(f"buffer view {index} reaches past the end of its buffer")
        return data

    def _load(self, index: int) -> memoryview:
        buffer = pick(self._document.buffers, index, "buffer")
        name, uri = f"buffer {index}", buffer.uri
        if uri is None:
            if index or self._binary is None:
                raise ModelError(f"{name} has no data: neither a URI nor a binary chunk")
            data = self._binary
        elif uri.startswith("data:"):
            data = memoryview(_inline(uri))
        elif re.match(r"[A-Za-z][\w+.-]*:|[/\\]", name := unquote(uri)):
            raise ModelError(f"its buffer {uri} is no relative path; only files beside the model are read")
        elif path := self._files.beside(name) or self._files.beside(uri):  # Not every exporter encodes.
            data = memoryview(self._files.read(path))
        else:
            raise ModelError(f"its buffer {name} is missing; keep that file beside the model")
        if len(data) < buffer.byte_length:
            raise ModelError(f"{name} is truncated: it has {len(data):,} of its {buffer.byte_length:,} bytes")
        return data

    def _image(self, index: int) -> bytes | None:
        image = pick(self._document.images, index, "image")
        if image.buffer_view is not None:
            self.charge(len(self.view(image.buffer_view)))
            return bytes(self.view(image.buffer_view))
        uri = image.uri or ""
        if uri.startswith("data:"):
            return _inline(uri)
        return self._files.texture(unquote(uri)) or self._files.texture(uri)


def _inline(uri: str) -> bytes:
    kind, _, payload = uri.partition(",")
    data = unquote_to_bytes(payload)
    try:
        return base64.b64decode(data + b"==") if kind.endswith(";base64") else data
    except binascii.Error as error:
        raise ModelError(f"a data URI is damaged: {error}") from error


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
