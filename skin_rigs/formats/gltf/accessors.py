"""Accessors as arrays: interleaved, sparse, normalised or quantised."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from skin_rigs.errors import ModelError
from skin_rigs.formats.gltf.buffers import Buffers
from skin_rigs.formats.gltf.schema import Accessor, Document, Sparse, pick

_COMPONENTS = {
    code: np.dtype(name)
    for code, name in {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5125: "<u4", 5126: "<f4"}.items()
}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}
Rows = tuple[NDArray[Any], NDArray[Any]]  # Some of an array's rows: their numbers and their values.


class Accessors:
    def __init__(self, document: Document, buffers: Buffers) -> None:
        self._document, self._buffers = document, buffers
        self._arrays: dict[int, NDArray[Any]] = {}

    def read(self, index: int, kind: str, decoded: NDArray[Any] | None = None) -> NDArray[Any]:
        """A (count, width) array, not to be written to. `decoded` stands in for its bytes, from Draco."""
        accessor = self._checked(index, kind)
        if decoded is not None:
            if decoded.shape[1:] != (_WIDTHS[kind],):
                raise ModelError(f"the Draco data of accessor {index} is not {kind}")
            return _dequantised(decoded, accessor)
        if (array := self._arrays.get(index)) is None:
            array = self._arrays[index] = _dequantised(self._stored(index, accessor), accessor)
        return array

    def nonzero_rows(self, index: int, vertices: int) -> Rows:
        """The rows of a morph target's accessor that are not zero. A sparse one is never made dense."""
        accessor = self._checked(index, "VEC3")
        if accessor.count != vertices:
            raise ModelError(
                f"a primitive has {vertices:,} positions, but a morph target of {accessor.count:,}"
            )
        if accessor.buffer_view is not None:
            rows, values = None, self._stored(index, accessor)
        elif accessor.sparse:
            rows, values = self._replacements(index, accessor, accessor.sparse)
            self._buffers.charge(values.nbytes)
        else:
            rows, values = None, np.zeros((0, 3))
        kept = np.flatnonzero(values.any(axis=1))
        return kept if rows is None else rows[kept].astype(np.intp), _dequantised(values[kept], accessor)

    def _checked(self, index: int, kind: str) -> Accessor:
        accessor = pick(self._document.accessors, index, "accessor")
        if accessor.type != kind or accessor.component_type not in _COMPONENTS:
            found = f"{accessor.type} of component type {accessor.component_type}"
            raise ModelError(f"accessor {index} is {found}, where {kind} is needed")
        return accessor

    def _stored(self, index: int, accessor: Accessor) -> NDArray[Any]:
        dtype, shape = _COMPONENTS[accessor.component_type], (accessor.count, _WIDTHS[accessor.type])
        if accessor.buffer_view is not None:
            array = self._strided(index, accessor.buffer_view, accessor.byte_offset, shape, dtype)
        self._buffers.charge(4 * shape[0] * shape[1])
        if accessor.buffer_view is None:
            array = np.zeros(shape, dtype)
        if accessor.sparse:
            rows, values = self._replacements(index, accessor, accessor.sparse)
            array = array.copy()
            array[rows] = values
        return array

    def _replacements(self, index: int, accessor: Accessor, sparse: Sparse) -> Rows:
        where, values = sparse.indices, sparse.values
        index_type = _COMPONENTS[where.component_type]
        rows = self._strided(index, where.buffer_view, where.byte_offset, (sparse.count, 1), index_type)
        if rows.max() >= accessor.count:
            raise ModelError(f"sparse accessor {index} replaces element {rows.max()} of {accessor.count}")
        dtype, shape = _COMPONENTS[accessor.component_type], (sparse.count, _WIDTHS[accessor.type])
        return rows[:, 0], self._strided(index, values.buffer_view, values.byte_offset, shape, dtype)

    def _strided(
        self, index: int, view: int, offset: int, shape: tuple[int, int], dtype: np.dtype[Any]
    ) -> NDArray[Any]:
        data, size = self._buffers.view(view), shape[1] * dtype.itemsize
        stride = self._document.buffer_views[view].byte_stride or size
        if stride < size:
            raise ModelError(f"accessor {index} has elements of {size} bytes, but a stride of {stride}")
        if offset + max(0, stride * (shape[0] - 1) + size) > len(data):
            raise ModelError(
                f"accessor {index}, of {shape[0]:,} elements, reaches past the end of its buffer"
            )
        return np.ndarray(shape, dtype, data, offset, (stride, dtype.itemsize))


def _dequantised(array: NDArray[Any], accessor: Accessor) -> NDArray[Any]:
    if not accessor.normalized or array.dtype.kind == "f":
        return array
    return np.maximum(array / np.float32(np.iinfo(array.dtype).max), -1)
