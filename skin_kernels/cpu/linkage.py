"""What a user's shared library takes from outside its own file, read without loading it."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

_ELF_64_LITTLE_ENDIAN = b"\x7fELF\x02\x01"
_SECTION = np.dtype("<u4, <u4, <u8, <u8, <u8, <u8, <u4, <u4, <u8, <u8")
_SECTION.names = ("name", "type", "flags", "address", "offset", "size", "link", "info", "alignment", "entry")
_DYNAMIC_ENTRY = np.dtype([("tag", "<i8"), ("value", "<u8")])
_SYMBOL = np.dtype([("name", "<u4"), ("info", "u1"), ("rest", "V19")])
_SHT_DYNAMIC, _SHT_DYNSYM = 6, 11
_DT_NEEDED, _DT_RPATH, _DT_RUNPATH = 1, 15, 29
_STB_GNU_UNIQUE = 10
_STANDARD_LIBRARY = re.compile(r"_Z(GV)?Z?N?K?(St|9__gnu_cxx)")  # Its symbols are the same in every build.


@dataclass(frozen=True)
class Linkage:
    needed: tuple[str, ...] = ()  # The names of the libraries that it is linked to.
    search_path: tuple[Path, ...] = ()  # The folders that it tells the loader to look in.
    # Static data of C++'s inline functions and templates, of which glibc keeps one copy for all libraries.
    unique_symbols: tuple[str, ...] = ()


def linkage_of(file: Path) -> Linkage:
    """A library's linkage. That of a damaged file is empty, since the loader will say what is wrong."""
    content = file.read_bytes()
    if content.startswith(_ELF_64_LITTLE_ENDIAN):
        try:
            return _elf_linkage(content, file.parent)
        except (ValueError, IndexError, OverflowError):
            return Linkage()
    # A DLL or a dylib holds the names of those that it needs as plain text.
    text = content.lower()
    beside = sorted(path.name for path in file.parent.iterdir() if path.suffix.lower() in (".dll", ".dylib"))
    return Linkage(tuple(name for name in beside if os.fsencode(name).lower() + b"\0" in text))


def neighbours_of(file: Path) -> dict[str, Path]:
    """The libraries that come with `file`, by the names under which they are needed, each after its own needs.

    They lie beside it or on its search path. The system's libraries are not among them.
    """
    found: dict[str, Path] = {}
    seen = {file}

    def visit(library: Path, inherited: tuple[Path, ...]) -> None:
        linkage = linkage_of(library)
        folders = (*linkage.search_path, *inherited, library.parent)
        for name in linkage.needed:
            path = next((folder / name for folder in folders if os.access(folder / name, os.R_OK)), None)
            if path and path.is_file() and path.resolve() not in seen:
                seen.add(path.resolve())
                visit(path, folders)
                found[name] = path

    visit(file, ())
    return found


def _elf_linkage(content: bytes, folder: Path) -> Linkage:
    start, count = int.from_bytes(content[40:48], "little"), int.from_bytes(content[60:62], "little")
    sections = np.frombuffer(content, _SECTION, count, start)

    def table(kind: int, entry: np.dtype[np.void]) -> np.ndarray:
        (section,) = sections[sections["type"] == kind]
        return np.frombuffer(content, entry, int(section["size"]) // entry.itemsize, int(section["offset"]))

    def texts(offsets: np.ndarray) -> list[str]:
        return [os.fsdecode(content[at : content.index(0, at)]) for at in (strings + offsets).tolist()]

    dynamic, symbols = table(_SHT_DYNAMIC, _DYNAMIC_ENTRY), table(_SHT_DYNSYM, _SYMBOL)
    strings = sections[sections[sections["type"] == _SHT_DYNAMIC][0]["link"]]["offset"]
    paths = ":".join(texts(dynamic["value"][np.isin(dynamic["tag"], (_DT_RPATH, _DT_RUNPATH))]))
    paths = paths.replace("${ORIGIN}", "$ORIGIN")
    unique = texts(symbols["name"][symbols["info"] >> 4 == _STB_GNU_UNIQUE])
    return Linkage(
        needed=tuple(texts(dynamic["value"][dynamic["tag"] == _DT_NEEDED])),
        search_path=tuple(Path(path.replace("$ORIGIN", str(folder))) for path in paths.split(":") if path),
        unique_symbols=tuple(name for name in unique if not _STANDARD_LIBRARY.match(name)),
    )
