"""The library's one exception, and a list of names for its messages."""

from collections.abc import Iterable

_MOST_NAMES = 80
FEW_NAMES = 6  # Where examples are enough.


class ModelError(ValueError):
    """A model or a clip that cannot be used. The message names the file and the cause."""


def listed(names: Iterable[str], most: int = _MOST_NAMES) -> str:
    each = list(names)
    more = f" and {len(each) - most:,} more" if len(each) > most else ""
    return ", ".join(each[:most]) + more
