"""ufbx's Python binding, made safe to read.

Version 0.0.5 hands out cached objects with one reference too few, so a second read may find freed memory.
Whatever it returns is therefore never freed. The process ends with the file.
"""

import ctypes
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray


class Held:
    """One of the binding's objects or lists. `raw` is for passing it back."""

    def __init__(self, raw: Any) -> None:
        self.raw = raw

    def __getattr__(self, name: str) -> Any:
        return held(getattr(self.raw, name))

    def __len__(self) -> int:
        return len(self.raw)

    def __bool__(self) -> bool:
        return not hasattr(self.raw, "__len__") or len(self) > 0

    def __getitem__(self, index: int) -> Any:
        return held(self.raw[index])

    def __iter__(self) -> Iterator[Any]:
        return map(self.__getitem__, range(len(self)))


def held(value: Any) -> Any:
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(value))
    if isinstance(value, tuple) and not hasattr(value, "_fields"):
        return tuple(map(held, value))
    return value if isinstance(value, int | float | str | bytes | tuple | None) else Held(value)


def array(items: Held, dtype: DTypeLike, *width: int) -> NDArray[Any]:
    """A copy of a list of numbers, or of vectors of that `width`. Such items are not cached."""
    return np.array(items.raw if items else (), dtype).reshape(-1, *width)


def matrix(columns: Any) -> NDArray[np.float64]:
    return np.array(columns, np.float64).T
