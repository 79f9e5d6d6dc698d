"""A one-triangle mesh for a file that has only animation, since `assimp_py` refuses a scene with no mesh."""

import re

_MD5_JOINT = re.compile(rb'[\r\n][ \t]*"([^"\r\n]*)"\s+(-?\d+)')
# Assimp misses the joints without the blank lines.
_MD5_MESH = b"""MD5Version 10
commandline ""

numJoints %d
numMeshes 1

joints {
%s}

mesh {
numverts 3
vert 0 ( 0 0 ) 0 1
vert 1 ( 0 0 ) 0 1
vert 2 ( 0 0 ) 0 1
numtris 1
tri 0 0 1 2
numweights 1
weight 0 0 1 ( 0 0 0 )
}
"""
_SMD_MESH = b"triangles\nnone\n0 0 0 0 0 0 1 0 0\n0 1 0 0 0 0 1 0 0\n0 0 1 0 0 0 1 0 0\nend\n"


def md5_joints(content: bytes) -> list[bytes]:
    return [name for name, _ in _MD5_JOINT.findall(content)]


def with_stand_in(text: bytes, suffix: str) -> tuple[bytes, str] | None:
    """A file and its suffix, or None where none is needed. An MD5 animation still goes beside it."""
    if suffix == ".md5anim":
        joints = [b'"%s" %s ( 0 0 0 ) ( 0 0 0 )\n' % joint for joint in _MD5_JOINT.findall(text)]
        return _MD5_MESH % (len(joints), b"".join(joints)), ".md5mesh"
    if suffix == ".smd" and b"skeleton" in text and not re.search(rb"\n[ \t]*triangles\b", text):
        return text + _SMD_MESH, suffix
    return None
