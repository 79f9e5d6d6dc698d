"""Ctrl-C, and SIGTERM, which counts as Ctrl-C. It imports next to nothing, so that it is in place at once."""

import _thread
import atexit
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from harness.errors import ExitStatus

_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_RETRY_SECONDS = 0.01


class _Interrupt(KeyboardInterrupt):
    """Once a plain one has passed through `exec`, Python ends itself by the signal, whatever status we give."""


class _Handler:
    """Raises `KeyboardInterrupt`, but for a first signal while `is_holding`."""

    is_holding = False
    has_heard = False

    def __call__(self, number: int, frame: object) -> None:
        is_first, self.has_heard = not self.has_heard, True
        if not (self.is_holding and is_first):
            raise _Interrupt


_handler = _Handler()


@contextmanager
def exiting_on_interrupt() -> Iterator[None]:
    """Around a whole command: an interrupt ends it with its own status, and with no traceback."""
    _handler.has_heard = False
    # A job in the background ignores Ctrl-C, and goes on doing so.
    heeded = [number for number in _SIGNALS if signal.getsignal(number) is not signal.SIG_IGN]
    earlier = {number: signal.signal(number, _handler) for number in heeded}
    earlier_hook, sys.unraisablehook = sys.unraisablehook, _repeat_lost_interrupt
    try:
        yield
    except (KeyboardInterrupt, Exception):
        # After Ctrl-C, a library that was loading may raise an error of its own.
        if not _handler.has_heard:
            raise
        sys.exit(ExitStatus.INTERRUPTED.value)
    finally:
        sys.unraisablehook = earlier_hook
        for number, handler in earlier.items():
            signal.signal(number, handler)
        atexit.register(signal.signal, signal.SIGINT, signal.SIG_IGN)  # Spares the libraries' clean-up.


@contextmanager
def uninterrupted() -> Iterator[None]:
    """Around what must not be left half done: a first Ctrl-C takes effect when the block ends, a second at once."""
    heard_before, _handler.has_heard, _handler.is_holding = _handler.has_heard, False, True
    try:
        yield
    finally:
        _handler.is_holding = False
    if _handler.has_heard:
        raise KeyboardInterrupt
    _handler.has_heard = heard_before


def _repeat_lost_interrupt(unraisable: "sys.UnraisableHookArgs") -> None:
    """Ctrl-C that meets a finalizer or a callback cannot be raised there."""
    if issubclass(unraisable.exc_type, KeyboardInterrupt):
        threading.Timer(_RETRY_SECONDS, _thread.interrupt_main).start()
    else:
        sys.__unraisablehook__(unraisable)
