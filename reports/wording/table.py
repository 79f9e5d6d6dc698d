"""A table of ready text, which the page, Markdown and the terminal each lay out in their own way."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from reports.results.params import Params


@dataclass(frozen=True)
class Cell:
    text: str
    detail: str = ""  # Shown more quietly, such as an interval.
    kernel: str = ""  # Whose colour goes with it.

    def __str__(self) -> str:
        return f"{self.text} ({self.detail})" if self.detail else self.text


@dataclass(frozen=True)
class Row:
    cells: Mapping[str, Cell | str]
    group: str = ""  # Neighbours of one group stand under its name.
    gap: str = ""  # Why the row has no figures. It takes their place.
    recedes: bool = False
    # What a filter knows the row by:
    case: Params | None = None
    way: str = ""
    statuses: tuple[str, ...] = ()  # In the result file's words, for each run that the row is about.


@dataclass(frozen=True)
class Table:
    title: str
    rows: list[Row]
    notes: list[str] = field(default_factory=list)
    names: int = 1  # How many of the first columns name a row.

    @classmethod
    def of(cls, title: str, rows: Iterable[Mapping[str, Cell | str]], *notes: str, names: int = 1) -> "Table":
        return cls(title, [Row(cells) for cells in rows], [note for note in notes if note], names)

    @cached_property
    def columns(self) -> list[str]:
        """The columns that some row fills. The row with the most columns sets their order."""
        widest_first = sorted(self.rows, key=lambda row: -len(row.cells))
        filled = {column for row in self.rows for column, cell in row.cells.items() if str(cell)}
        columns = dict.fromkeys(column for row in widest_first for column in row.cells)
        shown = [column for column in columns if column in filled]
        has_only_gaps = len(shown) <= self.names and any(row.gap for row in self.rows)
        return [*shown, "Reason"] if has_only_gaps else shown

    def cells_of(self, row: Row) -> dict[str, Cell]:
        """A row's cell for each column, or for a gap its names alone."""
        columns = self.columns[: self.names] if row.gap else self.columns
        cells = {column: row.cells.get(column, "") for column in columns}
        return {column: Cell(cell) if isinstance(cell, str) else cell for column, cell in cells.items()}
