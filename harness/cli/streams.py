"""Standard output that may close or fill up. Losing it must not cost the work, nor the files."""

import errno
import io
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TextIO

_READER_LEFT = (errno.EPIPE, errno.EINVAL)  # The second is how Windows says it.


class ForgivingStream:
    """After its first error it discards all text."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._error: OSError | None = None

    @property
    def failure(self) -> str:
        """Why text was lost. A reader that has seen enough, such as `head`, is no failure."""
        if self._error is None or self._error.errno in _READER_LEFT:
            return ""
        return self._error.strerror or str(self._error)

    def write(self, text: str) -> int:
        self._attempt(lambda: self._stream.write(text))
        return len(text)

    def flush(self) -> None:
        self._attempt(self._stream.flush)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def _attempt(self, output: Callable[[], object]) -> None:
        if self._error:
            return
        try:
            output()
        except OSError as error:
            self._error = error
            # What is left in its buffer would fail again as Python exits.
            with suppress(OSError), open(os.devnull, "wb") as nowhere:  # noqa: PTH123
                os.dup2(nowhere.fileno(), self._stream.fileno())


@contextmanager
def forgiving_output() -> Iterator[ForgivingStream]:
    """Stands in for stdout and stderr, and gives the first. Either is None where the shell has closed it."""
    originals = sys.stdout, sys.stderr
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # A redirected Windows console has no µ.
    stdout, stderr = (ForgivingStream(stream or io.StringIO()) for stream in originals)
    sys.stdout, sys.stderr = stdout, stderr
    try:
        yield stdout
    finally:
        stdout.flush()
        stderr.flush()
        sys.stdout, sys.stderr = originals
