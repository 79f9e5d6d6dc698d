"""Keeping users' text plain in a terminal."""

import os
import re

from rich.console import Console

_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
LOG_WIDTH = 160  # So that a log does not wrap its tables.


def printable(text: str) -> str:
    """One line with no control characters, which could move the cursor or recolour what follows."""
    return _UNPRINTABLE.sub(" ", text)


def printable_lines(text: str) -> list[str]:
    """Likewise for a text of several lines, such as a compiler's, whose columns must stay aligned."""
    return [printable(line.expandtabs()).rstrip() for line in text.rstrip().splitlines()] or [""]


def new_console(*, stderr: bool = False) -> Console:
    console = Console(stderr=stderr, markup=False, emoji=False, highlight=False)
    if not console.is_terminal and "COLUMNS" not in os.environ:
        console.width = LOG_WIDTH
    return console
