"""Ending a step as a swap chain ends a frame."""

import time
from collections import deque
from typing import Any

from skin_kernels.gl.api import gl

FRAMES_IN_FLIGHT = 2
_SECOND = 10**9


class Pacer:
    def __init__(self) -> None:
        self.waited = 0.0
        self._fences: deque[Any] = deque()

    def end_frame(self) -> None:
        """Submit this step's work, and wait for the step before the last."""
        self._fences.append(gl.glFenceSync(gl.GL_SYNC_GPU_COMMANDS_COMPLETE, 0))
        gl.glFlush()
        if len(self._fences) > FRAMES_IN_FLIGHT:
            self._wait()

    def finish(self) -> None:
        while self._fences:
            self._wait()

    def _wait(self) -> None:
        fence, start = self._fences.popleft(), time.perf_counter()
        while (status := gl.glClientWaitSync(fence, 0, _SECOND)) == gl.GL_TIMEOUT_EXPIRED:
            pass
        self.waited += time.perf_counter() - start
        gl.glDeleteSync(fence)
        if status == gl.GL_WAIT_FAILED:
            raise RuntimeError("the driver failed a wait; the context may be lost")
