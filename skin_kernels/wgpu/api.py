"""wgpu's C library, and the handles behind its Python objects.

wgpu keeps both private, so pyproject.toml caps its version, and no other file reaches into it.
"""

import os
from functools import cache
from typing import Any

from skin_kernels.kernel import KernelUnavailable
from skin_kernels.wgpu.type_names import parse_in_advance

try:
    import wgpu
    from wgpu.backends.wgpu_native import _api, _helpers, ffi, lib
except (ImportError, OSError, RuntimeError) as error:
    raise KernelUnavailable(
        f"the package wgpu cannot be loaded ({error}); install it with: pip install 'wgpu>=0.33,<0.34'"
    ) from error

__all__ = ["ffi", "lib", "wgpu"]

parse_in_advance(ffi)


@cache
def function_address(name: str) -> int:
    return address(ffi.addressof(lib, name))


def address(pointer: Any) -> int:
    return int(ffi.cast("uintptr_t", pointer))


def handle(owner: Any) -> Any:
    """It is valid for as long as the Python object lives."""
    return owner._internal


def text(view: Any) -> str:
    """Of a `WGPUStringView`."""
    return ffi.string(view.data, view.length).decode(errors="replace") if view.data else ""


def wrap_adapter(adapter: Any) -> Any:
    return _api.GPU()._create_adapter(adapter)


def wrap_device(device: Any, adapter: Any) -> Any:
    queue = _api.GPUQueue("", lib.wgpuDeviceGetQueue(device), None)
    limits = _api._get_limits(device, device=True)
    return _api.GPUDevice("", device, adapter, _api._get_features(device, device=True), limits, queue)


def wrap_shader_module(module: Any, device: Any) -> Any:
    return _api.GPUShaderModule("", module, device)


def limit_field(name: str) -> str:
    """A limit's name in `WGPULimits`."""
    return _helpers.to_camel_case(name)


def release_nothing_after_fork() -> None:
    """A forked child shares the driver's connection. Freeing its objects there could hang, or free the parent's."""
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=lambda: setattr(_api, "libf", None))
