"""A user's shared library, through the C interface in `include/skinbench.h`."""

import ctypes
import weakref
from ctypes import c_int32, c_void_p
from pathlib import Path

from skin_kernels.arrays import ALIGNMENT, Floats, aligned_copy, checked_count
from skin_kernels.features import PLAIN, Features
from skin_kernels.kernel import CpuKernel, KernelUnavailable
from skin_kernels.mesh import Mesh

_INT32_MAX = 2**31 - 1
_PROTOTYPES = {
    "skinbench_open": (c_void_p, [c_int32] * 3 + [c_void_p] * 4),
    "skinbench_skin": (None, [c_void_p, c_int32] + [c_void_p] * 3),
    "skinbench_close": (None, [c_void_p]),
}


def load_library(path: str) -> ctypes.CDLL:
    """The library at `path` with its three functions declared, or a ValueError that names what is wrong."""
    file = Path(path).expanduser()
    if not file.is_file():
        raise ValueError(f"native:{path}: there is no such file")
    try:
        library = ctypes.CDLL(str(file.resolve()))
    except OSError as error:
        raise ValueError(f"native:{path} cannot be loaded as a shared library: {error}") from error
    for symbol, prototype in _PROTOTYPES.items():
        if not hasattr(library, symbol):
            raise ValueError(f'native:{path} has no symbol {symbol}; export it, in C++ as extern "C"')
        function = getattr(library, symbol)
        function.restype, function.argtypes = prototype
    return library


def library_features(path: str) -> Features:
    load_library(path)
    return PLAIN


class NativeKernel(CpuKernel):
    def __init__(self, mesh: Mesh, bones: int, instances: int, *, file: str) -> None:
        super().__init__(mesh, bones, instances)
        checked_count("instances", instances, _INT32_MAX)
        library = load_library(file)
        arrays = (mesh.positions, mesh.normals, mesh.joints, mesh.weights)
        self._state = library.skinbench_open(
            mesh.vertices, mesh.influences, self.bones, *(array.ctypes.data for array in arrays)
        )
        if not self._state:
            raise KernelUnavailable("the library declined this mesh: skinbench_open returned NULL")
        self._step = library.skinbench_skin
        self._release = weakref.finalize(self, _close, library, self._state, mesh)

    def skin_into(self, palettes: Floats, positions: Floats, normals: Floats) -> None:
        if (start := _address(palettes)) % ALIGNMENT:
            palettes = aligned_copy(palettes)
            start = _address(palettes)
        self._step(self._state, self.instances, start, _address(positions), _address(normals))

    def close(self) -> None:
        self._release()
        super().close()


def _address(array: Floats) -> int:
    # A third of the time of `array.ctypes.data`, which would be charged to the library three times a step.
    return ctypes.addressof(ctypes.c_char.from_buffer(array.data))


def _close(library: ctypes.CDLL, state: int, mesh: Mesh) -> None:
    """Takes the mesh because its arrays must outlive the state."""
    library.skinbench_close(state)
