"""A job's outputs in host memory, or in a mapped buffer."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from skin_kernels.arrays import Floats, aligned_zeros
from skin_kernels.job import Job, Output
from skin_kernels.packed import unpack_directions

UNWRITTEN = 0xFF  # Four of them are a NaN, and a packed direction of next to no length.


class Outputs:
    """`arrays` are views of `buffer`: (instances, V, components) float32, or packed (instances, V) uint32."""

    def __init__(self, job: Job, buffer: NDArray[np.uint8] | None = None) -> None:
        self.job = job
        self.buffer = aligned_zeros((job.buffer_bytes,), np.uint8) if buffer is None else buffer
        self.arrays = tuple(map(self._view, job.outputs))

    def mark_unwritten(self) -> "Outputs":
        """Fill the outputs and their guards, so that a missing store shows, and so does a stray one."""
        self.buffer.fill(UNWRITTEN)
        return self

    def floats(self, where: Any = ...) -> tuple[Floats, ...]:
        """Whatever the format. `where` picks instances and vertices. Whole float32 arrays are not copied."""
        return tuple(
            unpack_directions(array[where])[..., : output.components] if output.is_packed else array[where]
            for output, array in zip(self.job.outputs, self.arrays, strict=True)
        )

    def _view(self, output: Output) -> NDArray[Any]:
        own, shape = self.buffer[output.offset : output.end], (self.job.instances, self.job.vertices)
        if output.is_packed:
            return own.view(np.uint32).reshape(shape)
        return own.view(np.float32).reshape(*shape, output.components)
