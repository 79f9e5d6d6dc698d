"""Text formats as their decoders need them."""

import re

from skin_rigs.errors import ModelError
from skin_rigs.formats.files import is_text, plain_text


def whole_text(content: bytes, suffix: str) -> bytes:
    """With plain line ends. The decoders read up to wherever a file stops, which would lose vertices or keys."""
    content = plain_text(content)
    if not is_text(content) or suffix not in (".x", ".fbx", ".md5mesh", ".md5anim", ".smd"):
        return content
    content = content.replace(b"\r", b"\n")
    comment = rb";" if suffix == ".fbx" else rb"//|#"
    code = re.sub(rb'"[^"\n]*"|(?:' + comment + rb")[^\n]*", b"", content).rstrip(b"\0\x1a \t\n")
    if suffix == ".smd":
        truncated = code.lstrip().startswith(b"version") and not code.endswith(b"end")
    else:
        truncated = code.count(b"{") > code.count(b"}")
    for plural, singular in ((b"Meshes", b"mesh"), (b"Frames", b"frame")):
        if suffix.startswith(".md5") and (count := re.search(rb"num" + plural + rb"\s+(\d{1,9})", code)):
            truncated |= len(re.findall(rb"\b" + singular + rb"[\s\d]*\{", code)) < int(count[1])
    if truncated:
        raise ModelError("truncated: it ends before its last block does")
    return content + b"\n"
