"""A spawned process that runs functions for its parent, and whose crash or hang becomes an exception."""

import ctypes
import multiprocessing
import os
import re
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, TypeVar

from harness.errors import InputError, WrongResult
from skin_kernels import KernelUnavailable

T = TypeVar("T")
_ENVIRONMENT = {
    "PYTHONSAFEPATH": "1",  # Keeps the working folder's modules out.
    # Idle threads of these would spin while another worker is timed.
    "OPENBLAS_NUM_THREADS": "1",
    "OMP_WAIT_POLICY": "passive",
}
_PR_SET_PDEATHSIG = 1


class WorkerFailed(Exception):
    """The call was wrong, raised, crashed or hung, and the worker is gone. The message can be shared."""


class Worker:
    def __init__(self, environment: dict[str, str] | None = None) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(theirs, os.getpid()))
        saved = dict(os.environ)
        os.environ.update(_ENVIRONMENT | (environment or {}))  # A spawned process takes ours as it starts.
        try:
            self._process.start()
        finally:
            os.environ.clear()
            os.environ.update(saved)
        theirs.close()

    @property
    def alive(self) -> bool:
        return not self._pipe.closed

    def call(self, timeout: float, function: Callable[..., T], *arguments: Any) -> T:
        """The function's result. `KernelUnavailable` and `InputError` pass through."""
        self.send(function, *arguments)
        return self.receive(timeout)

    def send(self, function: Callable[..., Any], *arguments: Any) -> None:
        with suppress(OSError):  # It has died, which `receive` reports.
            self._pipe.send((function, arguments))

    def receive(self, timeout: float) -> Any:
        try:
            if not self._pipe.poll(timeout):
                self.close()
                raise WorkerFailed(f"hung: no answer within the timeout of {timeout:g} s")
            answer = self._pipe.recv()
        except (EOFError, OSError):
            self._process.join(2)
            self.close()
            raise WorkerFailed(_obituary(self._process.exitcode)) from None
        if isinstance(answer, WorkerFailed):
            self.close()  # Whatever went wrong may have damaged its memory.
        if isinstance(answer, Exception):
            raise answer
        return answer

    def close(self) -> None:
        self._process.kill()
        self._process.join()
        self._pipe.close()

    def __enter__(self) -> "Worker":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def shareable(text: str) -> str:
    """One line, with each path cut down to its last name."""
    for folder in sorted({str(Path.cwd()), str(Path.home())}, key=len, reverse=True):
        if len(folder) > 3:
            text = re.sub(re.escape(folder) + r"(?![\w-])", "/.", text)
    text = re.sub(r"""(['"])[^'"]*[\\/]([^'"\\/]*)\1""", r"\1\2\1", text)
    text = re.sub(
        r"""(?<![\w)])(?:[A-Za-z]:|~|\.\.?)?(?:[\\/]+[^\s\\/:'"]+)+""",
        lambda path: re.split(r"[\\/]", path[0])[-1],
        text,
    )
    return " ".join(text.encode(errors="replace").decode().split())[:400]


def reason_for(error: BaseException) -> str:
    if isinstance(error, MemoryError):
        return "ran out of memory"
    plain = isinstance(error, WrongResult | KernelUnavailable)
    return shareable(str(error) if plain else f"raised {type(error).__name__}: {error}")


def _obituary(code: int | None) -> str:
    if code is None or code >= 0:
        return f"crashed: its process ended with status {code}"
    if -code == 9:
        return "killed by SIGKILL, most likely because it ran out of memory"
    return f"crashed: {signal.strsignal(-code)} ({signal.Signals(-code).name})"


def _serve(pipe: Connection, parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    _die_with(parent)
    while True:
        try:
            function, arguments = pipe.recv()
            answer = function(*arguments)
        except InputError as error:
            answer = error
        except KernelUnavailable as error:
            answer = KernelUnavailable(reason_for(error))
        except Exception as error:  # A kernel may raise anything.
            answer = WorkerFailed(reason_for(error))
        function = arguments = None  # A mesh among them would stay in memory while we wait.
        pipe.send(answer)


def _die_with(parent: int) -> None:
    if sys.platform == "linux":  # This works even while a kernel hangs with the GIL.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        if os.getppid() != parent:
            os._exit(1)
        return

    def watch() -> None:
        if process := multiprocessing.parent_process():
            process.join()
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
