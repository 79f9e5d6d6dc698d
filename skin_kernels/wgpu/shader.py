"""WGSL has no preprocessor, so a shader is several files and the job's constants, joined."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from importlib.resources import files
from pathlib import Path
from typing import Any

from skin_kernels.features import Feature
from skin_kernels.job import Job
from skin_kernels.user_files import shader_source
from skin_kernels.wgpu.connection import Connection, WgpuError
from skin_kernels.wgpu.native import ffi, handle, lib, wrap_shader_module

# wgpu adds bounds checks and loop counters for the web's sake. An engine that ships leaves them out, as OpenGL does.
_NO_RUNTIME_CHECKS = 0
_PLACE = re.compile(r"wgsl:(\d+):(\d+)")


def shader_text(*names: str, package: str | None = __package__) -> str:
    assert package
    return "\n".join((files(package) / "shaders" / f"{name}.wgsl").read_text("utf-8") for name in names)


def constants_text(constants: Mapping[str, int | bool]) -> str:
    literals = {
        name: str(value).lower() if isinstance(value, bool) else f"{value}u"
        for name, value in constants.items()
    }
    return "".join(f"const {name} = {literal};\n" for name, literal in literals.items())


def job_constants(job: Job) -> dict[str, int | bool]:
    sizes = {
        "VERTICES": job.vertices,
        "INFLUENCES": job.influences,
        "BONES": job.bones,
        "INSTANCES": job.instances,
        "TARGETS": job.targets,
    }
    return sizes | {feature.name: job.has(feature) for feature in Feature}


@dataclass(frozen=True)
class Shader:
    """The order of declarations does not matter in WGSL. So a user's text goes first, and keeps its line numbers."""

    own_text: str
    user_text: str = ""
    user_file: str | None = None

    @classmethod
    def around(cls, file: str, own_text: str) -> "Shader":
        return cls(own_text, shader_source(file), Path(file).name)

    def followed_by(self, text: str) -> "Shader":
        return replace(self, own_text=f"{self.own_text}\n{text}")

    @contextmanager
    def compiled(self, connection: Connection) -> Iterator[Any]:
        """The module, to make pipelines from. An error in either is a ValueError, if the shader is a user's."""
        try:
            yield _module(connection, f"{self.user_text}\n{self.own_text}")
            connection.check()
        except WgpuError as error:
            if self.user_file is None or connection.is_lost:
                raise
            message = self._syntax_error(connection) or str(error)
            raise ValueError(
                f"{self.user_file} does not compile:\n{_PLACE.sub(self._place, message)}"
            ) from None

    def _syntax_error(self, connection: Connection) -> str | None:
        """Of the user's text alone. After an unclosed bracket, the parser would stumble only in ours."""
        try:
            _module(connection, self.user_text)
        except WgpuError as error:
            if "parsing error: expected" in str(error):
                return str(error)
        return None

    def _place(self, found: re.Match[str]) -> str:
        if int(found[1]) > self.user_text.count("\n") + 1:
            return f"the code that skinbench adds to {self.user_file}"
        return f"{self.user_file}:{found[1]}:{found[2]}"


def _module(connection: Connection, text: str) -> Any:
    encoded = text.encode()
    characters = ffi.from_buffer(encoded)
    source = ffi.new("WGPUShaderSourceWGSL *", {"code": {"data": characters, "length": len(encoded)}})
    source.chain.sType = lib.WGPUSType_ShaderSourceWGSL
    descriptor = ffi.new("WGPUShaderModuleDescriptor *", {"nextInChain": ffi.addressof(source.chain)})
    created = lib.wgpuDeviceCreateShaderModuleTrusted(handle(connection.gpu), descriptor, _NO_RUNTIME_CHECKS)
    module = wrap_shader_module(created, connection.gpu)
    connection.check()
    return module
