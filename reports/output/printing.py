"""Lists and tables in a terminal of any width. No number is ever split, or parted from its unit."""

import re
import textwrap
from collections.abc import Iterable, Mapping, Sequence

from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from reports.wording.text import LOG_WIDTH, printable, printable_lines

_GAP = "  "
_NARROWEST_WRAPPED = 36  # A first column of long names may wrap, down to this width.
_BEFORE_UNIT = re.compile(r"(?<=\d) (?=(?:[nµm]?s|[KMG]iB|B|GB/s)\b)")
_GLUE = "\0"  # Stands for a space at which no line may break. `printable` leaves none in a text.


def print_heading(console: Console, title: str, style: str = "bold") -> None:
    console.print()
    print_paragraph(console, title, style=style)


def print_paragraph(console: Console, text: str, *, bullet: str = "", style: str = "") -> None:
    """Wrap a text's first line. Further lines, such as a compiler's, are printed as they are."""
    first, *rest = printable_lines(text)
    indent = " " * len(bullet)
    lines = [bullet + first]
    if console.is_terminal or console.width < LOG_WIDTH:  # In a log a sentence stays one line, for grep.
        lines = textwrap.wrap(
            _BEFORE_UNIT.sub(_GLUE, first),
            console.width,
            initial_indent=bullet,
            subsequent_indent=indent,
            break_long_words=False,
            break_on_hyphens=False,
        )
    for line in [*lines, *(indent + line for line in rest)]:
        _print(console, line.replace(_GLUE, " "), style)


def print_lines(console: Console, title: str, lines: Sequence[str], style: str = "bold") -> None:
    """A heading and its bullets, or nothing where there are none."""
    if lines:
        print_heading(console, title, style)
        for line in lines:
            print_paragraph(console, line, bullet="- ")


def print_table(
    console: Console, title: str, rows: Sequence[Mapping[str, str]], optional: Iterable[str] = ()
) -> None:
    """Print rows, dropping the `optional` columns in order until the rest fit. Failing that, as short lists."""
    if not rows:
        return
    if title:
        print_heading(console, title)
    cells = [{column: printable(text) for column, text in row.items() if text} for row in rows]
    columns = dict.fromkeys(column for row in rows for column in row)
    widths = {
        column: max(cell_len(printable(column)), *(cell_len(row.get(column, "")) for row in cells))
        for column in columns
        if any(column in row for row in cells)
    }
    for column in optional:
        if not _fits(widths, console):
            widths.pop(column, None)
    first = next(iter(widths))
    if _fits(widths | {first: min(widths[first], _NARROWEST_WRAPPED)}, console):
        table = Table(box=None, pad_edge=False, header_style="dim")
        for column in widths:
            table.add_column(Text(printable(column)), no_wrap=column != first, overflow="fold")
        for row in cells:
            table.add_row(*(Text(row.get(column, "")) for column in widths))
        for line in console.render_lines(table, pad=False):
            text = Text.assemble(*((segment.text, segment.style or "") for segment in line))
            text.rstrip()  # rich pads the last column too.
            console.print(text, soft_wrap=True)
    else:
        for row in cells:
            _print_as_list(console, {column: row[column] for column in widths if column in row})


def _fits(widths: dict[str, int], console: Console) -> bool:
    return sum(widths.values()) + len(_GAP) * (len(widths) - 1) <= console.width


def _print_as_list(console: Console, row: dict[str, str]) -> None:
    for place, (column, text) in enumerate(row.items()):
        if place == 0:
            print_paragraph(console, text)
        else:
            print_paragraph(console, f"{column}: {text}", bullet=_GAP)


def _print(console: Console, line: str, style: str = "") -> None:
    console.print(Text(line, style), soft_wrap=True)
