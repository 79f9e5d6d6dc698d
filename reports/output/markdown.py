"""Markdown for a pull request, in which users' text stays text."""

import re
from collections.abc import Iterable

from reports.wording.table import Row, Table
from reports.wording.text import printable, printable_lines, split_at_commands
from reports.wording.verdict import Verdict

_MARKUP = re.compile(r"[\\`*_\[\]<>|&~$#]")
_LINK_OR_MENTION = re.compile(r"[@#]|:(?=\S)|\bwww(?=\.)")
_SHORTEST_FENCE = 3
_LIST_MARK = re.compile(r"^(\d+(?=[.)]\s)|(?=[-+]))")


def escaped(text: str) -> str:
    """Text with its markup disarmed. A zero-width space keeps GitHub from making a mention or a link."""
    return _LINK_OR_MENTION.sub("\\g<0>\u200b", _MARKUP.sub(r"\\\g<0>", printable(text)))


def sentence(text: str) -> str:
    """Text that may start a line. The commands that it quotes stay code."""
    pieces = split_at_commands(printable(text).strip())
    line = "".join(f"`{piece}`" if place % 2 else escaped(piece) for place, piece in enumerate(pieces))
    return _LIST_MARK.sub(r"\1\\", line)


def bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {sentence(line)}" for line in lines)


def message(text: str) -> str:
    """A sentence, or for several lines a fenced block, which keeps a compiler's columns."""
    if len(printable_lines(text)) == 1:
        return sentence(text)
    fence = "`" * max([_SHORTEST_FENCE, *(len(run) + 1 for run in re.findall("`+", text))])
    return "\n".join([fence, *printable_lines(text), fence])


def blocks(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))


def table_head(table: Table) -> str:
    title = f"### {escaped(table.title)}" if table.title else ""
    return blocks(title, f"{_line(map(escaped, table.columns))}\n{_line(['---'] * len(table.columns))}")


def table_notes(table: Table) -> str:
    """A table's notes, after the empty line that ends the table."""
    return "\n" + blocks(*map(message, table.notes))


def table_row(table: Table, row: Row) -> str:
    texts = [*map(str, table.cells_of(row).values()), *filter(None, [row.gap])]
    return _line([*map(escaped, texts), *[""] * (len(table.columns) - len(texts))])


def table(data: Table) -> str:
    if not data.rows:
        return ""
    return "\n".join(
        [table_head(data), *(table_row(data, row) for row in data.rows), table_notes(data)]
    ).rstrip()


def verdict(found: Verdict) -> str:
    ways = table(Table.of("", found.ways, found.caption))
    consequences = bullets(filter(None, [*found.crossovers, found.take_away]))
    return blocks(f"### {escaped(found.title)}", sentence(found.recommendation), ways, consequences)


def _line(texts: Iterable[str]) -> str:
    return f"| {' | '.join(texts)} |"
