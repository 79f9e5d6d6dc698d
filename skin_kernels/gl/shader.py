"""GLSL put together from several files, with the compiler's messages traced back to them."""

import re
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

from skin_kernels.features import Feature
from skin_kernels.job import Job
from skin_kernels.user_files import shader_source

_VERSION = re.compile(r"\s*#\s*version\s+(\d+)[ \t]*(core|compatibility|es)?")
_EXTENSION = re.compile(r"\s*#\s*extension\b")
# Mesa writes 0:12(5), NVIDIA 0(12), and AMD, Apple and Intel ERROR: 0:12.
_PLACE = re.compile(r"^(?P<severity>[A-Z]+: )?0(?::(?P<colon>\d+)|\((?P<brackets>\d+)\))(?P<rest>.*)$", re.M)


@dataclass(frozen=True)
class _Line:
    text: str
    file: str
    number: int


@dataclass(frozen=True)
class Glsl:
    """Pieces are joined by `+`. Lines are counted here, since drivers disagree on what `#line` means."""

    lines: tuple[_Line, ...] = ()
    version: int = 330
    users_file: str = ""

    def __add__(self, other: "Glsl") -> "Glsl":
        version = max(self.version, other.version)
        return Glsl(self.lines + other.lines, version, self.users_file or other.users_file)

    @property
    def text(self) -> str:
        text = "".join(f"{line.text}\n" for line in self._as_compiled())
        return re.sub(r"[^\t\n -~]", "?", text)  # Some drivers refuse other characters even in a comment.

    def traced(self, log: str) -> str:
        """The whole log, each place as its own file and line, and followed by that line."""
        lines = self._as_compiled()

        def trace(found: re.Match[str]) -> str:
            line = lines[min(max(int(found["colon"] or found["brackets"]), 1), len(lines)) - 1]
            message = f"{found['severity'] or ''}{line.file}:{line.number}{found['rest']}"
            return f"{message}\n    {line.text.strip()}".rstrip()

        return _PLACE.sub(trace, log)

    def _as_compiled(self) -> list[_Line]:
        extensions_first = sorted(self.lines, key=lambda line: not _EXTENSION.match(line.text))
        return [_Line(f"#version {self.version} core", "(version)", 1), *extensions_first]


def shader(*names: str, package: str = "skin_kernels.gl", version: int = 330) -> Glsl:
    """Files of the package's folder `shaders`."""
    lines: list[_Line] = []
    for name in names:
        lines += _lines_of((files(package) / "shaders" / f"{name}.glsl").read_text("utf-8"), f"{name}.glsl")
    return Glsl(tuple(lines), version)


def users_shader(file: str, newest: tuple[int, int]) -> Glsl:
    """Its own `#version` is followed as far as the driver's `newest` version of OpenGL allows."""
    name, version, lines = Path(file).name, Glsl.version, []
    for line in _lines_of(shader_source(file), name):
        if found := _VERSION.match(line.text):
            version = min(int(found[1]), 100 * newest[0] + 10 * newest[1])
            lines.append(_Line(line.text[found.end() :], name, line.number))
        else:
            lines.append(line)
    return Glsl(tuple(lines), version, name)


def defines(**values: int) -> Glsl:
    return Glsl(
        tuple(_Line(f"#define {name} {int(value)}", "(constants)", 1) for name, value in values.items())
    )


def constants_of(job: Job) -> Glsl:
    return defines(
        VERTICES=job.vertices,
        INFLUENCES=job.influences,
        BONES=job.bones,
        INSTANCES=job.instances,
        TARGETS=job.targets,
        JOINT_BITS=8 * job.joint_bytes,
        **{feature.name: job.has(feature) for feature in Feature},
    )


def _lines_of(text: str, file: str) -> list[_Line]:
    return [_Line(line, file, number) for number, line in enumerate(text.rstrip().split("\n"), start=1)]
