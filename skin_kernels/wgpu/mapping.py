"""Mapping a buffer into host memory, as recorded calls."""

import ctypes
from typing import Any

from numpy.typing import NDArray

from skin_kernels.replay.call_list import CallList, Cell, address_of
from skin_kernels.wgpu.api import wgpu
from skin_kernels.wgpu.calls import Commands, record
from skin_kernels.wgpu.waits import Requests

MapMode = wgpu.MapMode


class Mapping:
    """A whole buffer, mapped time and again. Each call is left out of a replay where it would be an error."""

    def __init__(self, commands: Commands, buffer: Any, mode: int) -> None:
        self.buffer = buffer
        self.address = Cell()  # Of the mapped memory, from `record_wait` to `record_unmap`.
        self._mode = mode
        self._requests = Requests(commands.connection, commands.is_software)
        self.is_mapped = self._requests.succeeded

    def record_request(self, calls: CallList) -> None:
        """Ask for the buffer. This goes after the submission that uses it."""
        self._requests.record_map(calls, self.buffer, self._mode)

    def record_wait(self, calls: CallList) -> None:
        self._requests.record_wait(calls)
        name = "BufferGetConstMappedRange" if self._mode == MapMode.READ else "BufferGetMappedRange"
        record(calls, name, self.buffer, 0, self.buffer.size, self.is_mapped, result=self.address)

    def record_unmap(self, calls: CallList) -> None:
        record(calls, "BufferUnmap", self.buffer, self.is_mapped)
        calls.call(address_of(ctypes.memset), self.is_mapped.address, 0, ctypes.sizeof(ctypes.c_int64))

    def record_read(self, calls: CallList, host: NDArray[Any]) -> None:
        """Wait for the submitted work on the buffer, and copy its start to `host`."""
        self.record_request(calls)
        self.record_wait(calls)
        calls.call(address_of(ctypes.memmove), host, self.address, host.nbytes, self.is_mapped)
        self.record_unmap(calls)
