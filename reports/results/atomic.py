"""Replacing a file in one step, so that a full disk or a kill never leaves half of it."""

import errno
import os
import shutil
import time
from contextlib import suppress
from pathlib import Path

_RETRY_SECONDS = (0.02, 0.05, 0.1, 0.2, 0.5, 1.0, 2.0)


def replace_file(path: Path, content: bytes) -> None:
    """On `OSError` an earlier file stays as it was. A link is followed, and permissions are kept."""
    if path.exists() and not path.is_file():  # A pipe or a device must stay what it is.
        path.write_bytes(content)
        return
    path = Path(os.path.realpath(path))
    if path.exists() and not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
    partial = path.with_name(f".{path.name}.partial")  # A fixed name, so that a kill's leftover is reused.
    try:
        with partial.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        with suppress(OSError):  # There may be no earlier file, or no permissions on this file system.
            shutil.copymode(path, partial)
        _rename(partial, path)
    finally:
        with suppress(OSError):
            partial.unlink()


def _rename(source: Path, target: Path) -> None:
    """Windows refuses while another program has either file open, as a virus scanner does for a moment."""
    for seconds in _RETRY_SECONDS:
        try:
            source.replace(target)
        except PermissionError:
            time.sleep(seconds)
        else:
            return
    source.replace(target)
