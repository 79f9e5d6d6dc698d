"""The GPU APIs by name. Nothing else in the harness names one."""

import pkgutil
from dataclasses import dataclass
from functools import cache
from importlib.metadata import entry_points
from typing import TYPE_CHECKING

from skin_kernels.gpu.device import Device

if TYPE_CHECKING:  # It imports numba.
    from harness.draw.renderer import Renderer

ENTRY_POINT_GROUP = "skinbench.apis"  # Each entry point is an `Api`. It is no public interface yet.


@dataclass(frozen=True)
class Api:
    name: str
    title: str
    device: str  # A `Device` class, as `module:name`. Importing it may raise `KernelUnavailable`.
    renderer: str  # A `Renderer` class, in the same form.

    def device_class(self) -> type[Device]:
        return pkgutil.resolve_name(self.device)

    def open_renderer(self) -> "Renderer":
        return pkgutil.resolve_name(self.renderer)(self.device_class().open())


_BUILT_IN = (
    Api("gl", "OpenGL", "skin_kernels.gl.device:GlDevice", "harness.draw.gl.renderer:GlRenderer"),
    Api("wgpu", "wgpu", "skin_kernels.wgpu.device:WgpuDevice", "harness.draw.wgpu.renderer:WgpuRenderer"),
)


@cache
def apis() -> dict[str, Api]:
    added = [point.load() for point in entry_points(group=ENTRY_POINT_GROUP)]
    return {api.name: api for api in (*_BUILT_IN, *added)}
