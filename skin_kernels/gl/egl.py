"""Contexts through EGL's devices, which need no display."""

import os
from collections.abc import Callable
from contextlib import suppress
from ctypes import byref
from functools import partial
from typing import Any

from skin_kernels.kernel import KernelUnavailable

DEVICE_VARIABLE = "SKINBENCH_EGL_DEVICE"  # An index into `devices()`. By default: the first that works.
# Newest first: most drivers give their newest whatever is asked, but NVIDIA's gives exactly the one asked for.
VERSIONS = ((4, 6), (4, 5), (4, 4), (4, 3), (4, 2), (4, 1), (4, 0), (3, 3))
_MOST_DEVICES = 32


def devices() -> list[Any]:
    try:
        from OpenGL import EGL
        from OpenGL.EGL.EXT.device_enumeration import eglQueryDevicesEXT
        from OpenGL.error import Error
    except (ImportError, AttributeError) as error:
        raise KernelUnavailable("EGL is not installed") from error
    found, count = (EGL.EGLDeviceEXT * _MOST_DEVICES)(), EGL.EGLint()
    try:
        eglQueryDevicesEXT(_MOST_DEVICES, found, byref(count))
    except Error as error:
        raise KernelUnavailable("EGL has no driver") from error
    return found[: count.value]


def hidden_context() -> Callable[[], object]:
    wanted = os.environ.get(DEVICE_VARIABLE)
    for index, device in enumerate(devices()):
        if wanted in (None, str(index)) and (make_current := context_on(device)):
            return make_current
    raise KernelUnavailable("no EGL device gives OpenGL 3.3")


def context_on(device: Any) -> Callable[[], object] | None:
    """A function that makes a new context of the device's newest version current, if the device gives one."""
    from OpenGL import EGL
    from OpenGL.EGL.EXT.platform_base import eglGetPlatformDisplayEXT
    from OpenGL.EGL.EXT.platform_device import EGL_PLATFORM_DEVICE_EXT
    from OpenGL.error import Error

    def attributes(pairs: dict[int, int]) -> Any:
        values = [*(value for pair in pairs.items() for value in pair), EGL.EGL_NONE]
        return (EGL.EGLint * len(values))(*values)

    config, count = EGL.EGLConfig(), EGL.EGLint()
    kind = {EGL.EGL_SURFACE_TYPE: EGL.EGL_PBUFFER_BIT, EGL.EGL_RENDERABLE_TYPE: EGL.EGL_OPENGL_BIT}
    try:
        display = eglGetPlatformDisplayEXT(EGL_PLATFORM_DEVICE_EXT, device, None)
        is_ready = (
            EGL.eglInitialize(display, None, None)
            and EGL.eglBindAPI(EGL.EGL_OPENGL_API)
            and EGL.eglChooseConfig(display, attributes(kind), byref(config), 1, byref(count))
        )
    except Error:
        return None
    if not (is_ready and count.value):
        return None
    for major, minor in VERSIONS:
        version = {
            EGL.EGL_CONTEXT_MAJOR_VERSION: major,
            EGL.EGL_CONTEXT_MINOR_VERSION: minor,
            EGL.EGL_CONTEXT_OPENGL_PROFILE_MASK: EGL.EGL_CONTEXT_OPENGL_CORE_PROFILE_BIT,
        }
        with suppress(Error):
            if context := EGL.eglCreateContext(display, config, EGL.EGL_NO_CONTEXT, attributes(version)):
                return partial(EGL.eglMakeCurrent, display, EGL.EGL_NO_SURFACE, EGL.EGL_NO_SURFACE, context)
    return None
