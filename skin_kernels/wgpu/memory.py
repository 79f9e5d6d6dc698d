"""Buffers, and the untimed ways to fill and read them. wgpu frees a buffer with its last reference."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from skin_kernels.gpu.device import Limit
from skin_kernels.replay.call_list import CallList
from skin_kernels.wgpu.api import ffi, handle, lib, wgpu
from skin_kernels.wgpu.calls import Commands, Range, record
from skin_kernels.wgpu.mapping import MapMode, Mapping

Usage = wgpu.BufferUsage
_AT_A_TIME = 2**25  # Each transfer needs a staging buffer of its size.


class Memory:
    def __init__(self, commands: Commands) -> None:
        self._commands = commands
        self._connection = commands.connection

    def limit(self, name: str) -> Limit:
        return Limit(name, self._connection.gpu.limits[name])

    def require(self, limit: str, needed: int, what: str) -> None:
        self.limit(limit).require(needed, what)

    def buffer(self, size: int, usage: int = Usage.STORAGE) -> Any:
        self.require("max-buffer-size", size, "a buffer needs {} bytes")
        if not usage & Usage.MAP_WRITE:
            usage |= Usage.COPY_DST
        buffer = self._connection.gpu.create_buffer(size=size, usage=usage)
        self._connection.check()
        return buffer

    def buffer_of(self, values: NDArray[Any], usage: int = Usage.STORAGE) -> Any:
        content = np.ascontiguousarray(values).reshape(-1).view(np.uint8)
        buffer = self.buffer(content.nbytes, usage)
        for start in range(0, content.nbytes, _AT_A_TIME):
            with self.at_once() as calls:
                self._commands.write(calls, buffer, start, content[start : start + _AT_A_TIME])
        return buffer

    def staging(self, size: int) -> Mapping:
        """A buffer to copy into, and then read on the host."""
        return Mapping(self._commands, self.buffer(size, Usage.MAP_READ), MapMode.READ)

    def fill(self, buffer: Any, byte: int) -> None:
        content = np.full(min(buffer.size, _AT_A_TIME), byte, np.uint8)
        for start in range(0, buffer.size, _AT_A_TIME):
            with self.at_once() as calls:
                self._commands.write(calls, buffer, start, content[: buffer.size - start])

    def read(self, source: Range, host: NDArray[np.uint8]) -> None:
        staging = self.staging(min(source.size, _AT_A_TIME))
        for start in range(0, source.size, _AT_A_TIME):
            piece = host[start : start + _AT_A_TIME]
            with self.at_once() as calls:
                self._commands.copy(
                    calls, Range(source.buffer, source.offset + start, piece.nbytes), staging.buffer
                )
                self._commands.submit(calls)
                staging.record_read(calls, piece)

    def read_texture(self, texture: Any, host: NDArray[Any]) -> None:
        """Read a texture into `host`, which has its rows, each a multiple of 256 bytes long."""
        staging = self.staging(host.nbytes)
        source = {"texture": handle(texture), "aspect": lib.WGPUTextureAspect_All}
        layout = {"bytesPerRow": host[0].nbytes, "rowsPerImage": len(host)}
        arguments = (
            ffi.new("WGPUTexelCopyTextureInfo *", source),
            ffi.new("WGPUTexelCopyBufferInfo *", {"buffer": handle(staging.buffer), "layout": layout}),
            ffi.new("WGPUExtent3D *", texture.size),
        )
        with self.at_once() as calls:
            record(calls, "CommandEncoderCopyTextureToBuffer", self._commands.encoder, *arguments)
            self._commands.submit(calls)
            staging.record_read(calls, host)

    @contextmanager
    def at_once(self) -> Iterator[CallList]:
        """A list of calls that is submitted at the end, waited for and checked."""
        calls = CallList()
        yield calls
        self._commands.submit(calls)
        self._commands.wait(calls)
        calls.end_step()
        calls.run()
        self._connection.check()
