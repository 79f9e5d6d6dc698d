"""Loading users' shared libraries, so that each of several builds in one process runs its own code.

A loader keeps one library of each name. Left to it, a new build would get an old build's `libcore.so`, and a
rebuilt file would stay the old one. On glibc such a build gets a namespace of its own. Elsewhere it is refused.
"""

import ctypes
import os
import threading
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from skin_kernels.cpu.linkage import linkage_of, neighbours_of
from skin_kernels.user_files import content_hash

_LM_ID_BASE, _LM_ID_NEWLM = 0, -1
_RTLD_DI_LMID = 1

_lock = threading.Lock()
_loaded: dict[tuple[Path, str], ctypes.CDLL] = {}  # By a build's file and hash.
_taken: dict[
    str, str
] = {}  # Each name that a build has in the process's own namespace, with its file's hash.


def build_hash(file: Path) -> str:
    """A digest of a library and its neighbours."""
    return content_hash(*(path.read_bytes() for path in (file, *neighbours_of(file).values())))


def load_build(file: Path) -> ctypes.CDLL:
    """The library at the absolute path `file`, bound to its own neighbours, or an OSError with the reason."""
    key = file, build_hash(file)
    with _lock:
        if key not in _loaded:
            neighbours = neighbours_of(file)
            names = _names_in(file, neighbours)
            if clash := next((name for name in names if _taken.get(name, names[name]) != names[name]), None):
                _loaded[key] = _load_apart(file, neighbours, Path(clash).name)
            elif _glibc():
                _taken.update(names)  # Its neighbours stay loaded even if it fails.
                _loaded[key] = _load_into(_LM_ID_BASE, file, neighbours)
            else:
                _loaded[key] = ctypes.CDLL(str(file))
                _taken.update(names)
        return _loaded[key]


def _names_in(file: Path, neighbours: dict[str, Path]) -> dict[str, str]:
    """Every name by which the loader could mistake a part of this build for another's, with that part's hash."""
    names: dict[str, str] = {}
    for name, path in (*neighbours.items(), (str(file), file)):
        own = os.path.normcase(name), *linkage_of(path).unique_symbols
        names |= dict.fromkeys(own, content_hash(path.read_bytes()))
    return names


def _load_apart(file: Path, neighbours: dict[str, Path], clash: str) -> ctypes.CDLL:
    """Load a build into a new namespace, where it meets no library that is loaded already."""
    refusal = f"this process holds another build's {clash}, which it would run in the place of its own"
    remedy = "use each build in a process of its own, as `skinbench run` does"
    if not (glibc := _glibc()):
        raise OSError(f"{refusal}; {remedy}")
    namespace = ctypes.c_long()
    if not (first := glibc.dlmopen(_LM_ID_NEWLM, b"libc.so.6", os.RTLD_NOW)):
        raise OSError(f"{refusal}, and has no room for more ({os.fsdecode(glibc.dlerror())}); {remedy}")
    glibc.dlinfo(first, _RTLD_DI_LMID, ctypes.byref(namespace))
    return _load_into(namespace.value, file, neighbours)


def _load_into(namespace: int, file: Path, neighbours: dict[str, Path]) -> ctypes.CDLL:
    """Load a build into one of glibc's namespaces, and make sure that it got its own neighbours."""
    glibc = _glibc()

    def handle_of(path: str | Path, mode: int = os.RTLD_NOW) -> int | None:
        return glibc.dlmopen(namespace, os.fsencode(path), mode)

    def loaded_as(name: str) -> int | None:
        return handle_of(name, os.RTLD_NOW | os.RTLD_NOLOAD)

    # Loaded first, a neighbour with a soname needs no search path. Python's own libraries are not loaded twice.
    own = {name: handle_of(path) for name, path in neighbours.items() if not loaded_as(name)}
    hint = "; to find its neighbours, link it with -Wl,-rpath,'$ORIGIN'"
    if not (handle := handle_of(file)):
        error = os.fsdecode(glibc.dlerror())
        raise OSError(error + (hint if error.partition(":")[0] in neighbours else ""))
    for name, expected in own.items():
        if expected and loaded_as(name) != expected:
            raise OSError(
                f"the loader took another {name} than its own, as LD_LIBRARY_PATH can make it do{hint}"
            )
    return ctypes.CDLL(str(file), handle=handle)


@cache
def _glibc() -> Any:
    """The C library with its functions for namespaces declared, or None if it has none."""
    with suppress(OSError, AttributeError):
        glibc = ctypes.CDLL("libdl.so.2")
        glibc.dlmopen.restype = ctypes.c_void_p
        glibc.dlmopen.argtypes = ctypes.c_long, ctypes.c_char_p, ctypes.c_int
        glibc.dlinfo.argtypes = ctypes.c_void_p, ctypes.c_int, ctypes.c_void_p
        glibc.dlerror.restype = ctypes.c_char_p
        return glibc
    return None
