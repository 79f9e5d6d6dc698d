"""Times as bars from zero, each under its name."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar

from reports.output.charts.looks import Look

_LONGEST = 78.0  # Percent of the width. The rest is for the figure at the bar's end.
_SCALE_ENDS_AT = 15  # Times the shortest bar. Longer ones are cut, or they would flatten those that matter.
_ROOM_FOR_CUT_BARS = 1.2
_HEADING_HEIGHT = 26  # Pixels.
_ROW_HEIGHT = 34


@dataclass(frozen=True)
class Bar:
    pieces: list[tuple[float, str]]  # Seconds and a colour, laid end to end.
    text: str
    interval: tuple[float, float] | None = None

    @property
    def seconds(self) -> float:
        return sum(seconds for seconds, _ in self.pieces)

    @property
    def end(self) -> float:
        return self.interval[1] if self.interval else self.seconds


@dataclass(frozen=True)
class BarRow:
    name: str
    bar: Bar
    group: str = ""
    recedes: bool = False


@dataclass(frozen=True)
class PlacedRow:
    row: BarRow
    heading: str  # Above it, where a group begins.
    top: int


@dataclass(frozen=True)
class BarChart:
    kind: ClassVar[str] = "bars"
    title: str
    caption: str
    rows: list[BarRow]
    legend: dict[str, Look] = field(default_factory=dict)

    @cached_property
    def placed(self) -> list[PlacedRow]:
        placed: list[PlacedRow] = []
        top = 0
        for row in self.rows:
            heading = "" if placed and placed[-1].row.group == row.group else row.group
            if heading:
                top += _HEADING_HEIGHT
            placed.append(PlacedRow(row, heading, top))
            top += _ROW_HEIGHT
        return placed

    @property
    def height(self) -> int:
        return self.placed[-1].top + _ROW_HEIGHT

    @cached_property
    def reach(self) -> float:
        """The seconds at the end of the scale."""
        leading = [row for row in self.rows if not row.recedes] or self.rows
        limit = _SCALE_ENDS_AT * min(row.bar.seconds for row in leading)
        whole = [min(row.bar.end, limit) for row in self.rows if row.bar.seconds <= limit]
        reach = max(whole) if len(whole) == len(self.rows) else _ROOM_FOR_CUT_BARS * max(whole)
        return reach or 1.0

    @property
    def has_cut_bars(self) -> bool:
        return any(row.bar.seconds > self.reach for row in self.rows)

    def at(self, seconds: float) -> float:
        return round(_LONGEST * min(seconds / self.reach, 1), 2)
