"""PyOpenGL, set up before its first import, at which it fixes its platform."""

import ctypes
import os
import sys
from typing import Any

from skin_kernels.gpu.device import Limit
from skin_kernels.kernel import KernelUnavailable

REMEDY = (
    "install your GPU's driver, or Mesa (on Debian and Ubuntu: apt install libegl1 libgl1 libgl1-mesa-dri)"
)
HAS_DISPLAY = sys.platform != "linux" or bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))


def _import() -> Any:
    import OpenGL

    if "OpenGL.platform" not in sys.modules:
        # Checking after every call doubles its cost. `check_errors` does it outside the timed steps.
        OpenGL.ERROR_CHECKING = False
        if not HAS_DISPLAY:
            os.environ.setdefault("PYOPENGL_PLATFORM", "egl")
    try:
        from OpenGL import GL
    except (ImportError, AttributeError, OSError) as error:
        raise KernelUnavailable(f"no OpenGL library was found; {REMEDY}") from error
    return GL


gl = _import()


def integer(name: int) -> int:
    return int(gl.glGetIntegerv(name))


def entry_point(name: str) -> int:
    """The address of a GL function in the current context."""
    from OpenGL.platform import PLATFORM

    if sys.platform == "win32" and hasattr(PLATFORM.GL, name):  # wglGetProcAddress knows none of GL 1.1.
        return ctypes.cast(getattr(PLATFORM.GL, name), ctypes.c_void_p).value or 0
    address = ctypes.cast(PLATFORM.getExtensionProcedure(name.encode()), ctypes.c_void_p).value
    if not address:
        raise KernelUnavailable(f"the driver has no {name}; update it")
    return address


def integer64(function: str, *arguments: int) -> int:
    """What a function such as glGetInteger64v stores. On Windows PyOpenGL cannot pass a 64-bit result."""
    signature = ctypes.CFUNCTYPE(None, *(ctypes.c_uint for _ in arguments), ctypes.c_void_p)
    result = ctypes.c_uint64()
    signature(entry_point(function))(*arguments, ctypes.byref(result))
    return result.value


def limit(name: str) -> Limit:
    """One of the driver's limits. A block's size can be past 32 bits, which shaders could not index."""
    return Limit(name, min(integer64("glGetInteger64v", getattr(gl, name)), 2**31 - 1))


def most_work_groups() -> tuple[int, int]:
    """The most work groups in a dispatch, along x and y."""
    across, down = (int(gl.glGetIntegeri_v(gl.GL_MAX_COMPUTE_WORK_GROUP_COUNT, axis)[0]) for axis in (0, 1))
    return across, down


def check_errors(doing: str) -> None:
    error = gl.glGetError()
    if error == gl.GL_OUT_OF_MEMORY:
        raise KernelUnavailable(
            f"the driver ran out of memory while {doing}; use fewer vertices or instances"
        )
    if error:
        raise RuntimeError(f"OpenGL error {error:#x} while {doing}")
