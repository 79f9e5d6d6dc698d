"""From the bytes of a .gltf or .glb file to its document and its binary chunk."""

import json
import re
import struct

import msgspec

from skin_rigs.errors import ModelError
from skin_rigs.formats import limits
from skin_rigs.formats.gltf.schema import Document, Header

_READ = {
    "EXT_meshopt_compression",
    "KHR_meshopt_compression",
    "KHR_draco_mesh_compression",
    "KHR_mesh_quantization",
    "KHR_animation_pointer",
    "KHR_node_visibility",
    "VRM",
    "VRMC_vrm",
    "VRMC_vrm_animation",
    "VRMC_node_constraint",  # It gets a note.
}
_LOOKS_ONLY = re.compile(r"(KHR|EXT|MSFT)_(materials|texture|lights|techniques)_.*|EXT_mesh_gpu_instancing")


def parse(content: bytes) -> tuple[Document, memoryview | None]:
    encoded, binary = _chunks(content) if content.startswith(b"glTF") else (content, None)
    limits.check("bytes of JSON", len(encoded), limits.JSON_BYTES)
    text = encoded.decode(json.detect_encoding(encoded), "replace").rstrip("\0")
    try:
        _check_header(msgspec.json.decode(text, type=Header))
        return msgspec.json.decode(text, type=Document, strict=False), binary
    except msgspec.ValidationError as error:
        raise ModelError(f"not a valid glTF model: {error}") from error
    except (msgspec.DecodeError, RecursionError) as error:
        if re.search(r"[\[,:]\s*-?(nan|inf)", text, re.IGNORECASE):
            raise ModelError("NaN or infinity in its JSON") from error
        raise ModelError(f"not a glTF model, or a damaged one: {error}") from error


def _check_header(header: Header) -> None:
    version = str(header.asset.get("version"))
    if version.partition(".")[0] != "2" or str(header.asset.get("minVersion", "2.0")) != "2.0":
        raise ModelError(f"it needs a reader of glTF {header.asset.get('minVersion', version)}; we read 2.0")
    for extension in header.extensions_required:
        if extension not in _READ and not _LOOKS_ONLY.fullmatch(extension):
            raise ModelError(f"it requires the unknown extension {extension}")


def _chunks(content: bytes) -> tuple[bytes, memoryview | None]:
    if len(content) < 20:
        raise ModelError("truncated: the GLB header is incomplete")
    version, length, json_length, kind = struct.unpack_from("<III4s", content, 4)
    if version != 2:
        raise ModelError(f"it is GLB version {version}; we read version 2")
    start = 20 + json_length
    if max(length, start) > len(content):
        raise ModelError(f"truncated: it has {len(content):,} of its {max(length, start):,} bytes")
    if kind != b"JSON":
        raise ModelError("damaged: the first chunk is not JSON")
    binary = None
    if content[start + 4 : start + 8] == b"BIN\0":
        binary = memoryview(content)[start + 8 :][: struct.unpack_from("<I", content, start)[0]]
    return content[20:start], binary
