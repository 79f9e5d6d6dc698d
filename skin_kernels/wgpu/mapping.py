"""Reading a buffer on the host, as recorded calls."""

import ctypes
import platform
import sys
from typing import Any

import numpy as np
from numba import carray, cfunc, types
from numpy.typing import NDArray

from skin_kernels.compiling import cached
from skin_kernels.replay.call_list import CallList, Cell, address_of
from skin_kernels.replay.loop import call_address
from skin_kernels.wgpu.commands import Commands, record
from skin_kernels.wgpu.native import address, ffi, function_address, handle, lib, wgpu

_WORD = types.int64
_WORDS = types.CPointer(_WORD)
_INFO_WORDS = 5  # In a WGPUBufferMapCallbackInfo.
_READ = wgpu.MapMode.READ
_SUCCESS = lib.WGPUMapAsyncStatus_Success


# wgpuBufferMapAsync takes its callback's struct by value, which a recording cannot pass. These two do.
def _map_with_struct_on_stack(function: int, buffer: int, size: int, info: Any, queue: int) -> None:
    """System V on x86-64 copies it to the stack, where the words after the sixth go too."""
    unused = 0
    call_address(
        function, (buffer, _READ, 0, size, unused, unused, info[0], info[1], info[2], info[3], info[4])
    )


def _map_with_struct_by_address(function: int, buffer: int, size: int, info: Any, queue: int) -> None:
    """Windows and Arm64 pass the address of a copy, which the function may change. It lies behind `info`."""
    copy = carray(info, 2 * _INFO_WORDS)[_INFO_WORDS:]
    for word in range(_INFO_WORDS):
        copy[word] = info[word]
    call_address(function, (buffer, _READ, 0, size, np.int64(copy.ctypes.data)))


def _on_mapped(status: int, message: int, message_or_data: int, is_mapped: Any) -> None:
    """The message takes one word on Win64 and two elsewhere, so the fourth word is the second or the first
    of the user's data. Both hold the same address."""
    is_mapped[0] = status == _SUCCESS


_IS_SYSTEM_V = sys.platform != "win32" and platform.machine().lower() in ("x86_64", "amd64")
_MAP = cached(cfunc, types.void(_WORD, _WORD, _WORD, _WORDS, _WORD))(
    _map_with_struct_on_stack if _IS_SYSTEM_V else _map_with_struct_by_address
)
_ON_MAPPED = cached(cfunc, types.void(types.uint32, _WORD, _WORD, _WORDS))(_on_mapped)


def record_read(commands: Commands, calls: CallList, staging: Any, host: NDArray[Any]) -> None:
    """Wait for what has been submitted, and copy the start of `staging` to `host`."""
    is_mapped, mapped = Cell(), Cell()
    info = calls.keep(ffi.new("WGPUBufferMapCallbackInfo[2]"))
    info[0].mode = lib.WGPUCallbackMode_AllowSpontaneous
    info[0].callback = ffi.cast("WGPUBufferMapCallback", _ON_MAPPED.address)
    info[0].userdata1 = info[0].userdata2 = ffi.cast("void *", is_mapped.address)
    arguments = function_address("wgpuBufferMapAsync"), address(handle(staging)), host.nbytes, address(info)
    # A cell as a last argument leaves its call out after an error, where wgpu would abort.
    calls.call(_MAP.address, *arguments, commands.connection.sound_queue)
    commands.wait(calls)
    record(calls, "BufferGetConstMappedRange", staging, 0, host.nbytes, is_mapped, result=mapped)
    calls.call(address_of(ctypes.memmove), host, mapped, host.nbytes, is_mapped)
    record(calls, "BufferUnmap", staging, is_mapped)
    calls.call(address_of(ctypes.memset), is_mapped.address, 0, ctypes.sizeof(ctypes.c_int64))
