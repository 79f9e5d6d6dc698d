"""What every chart has, and the sizes at which it is drawn. Lengths are points, which a page shows as pixels."""

from dataclasses import dataclass
from typing import Protocol

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.textpath import text_to_path

from reports.output.charts.looks import Look
from reports.wording.text import printable

RUNS_OFF = "An arrow marks an interval that runs off the scale."
_LEGEND_ROW = 1.5  # In font sizes, as are the next.
_LEGEND_KEY = 3.0
_LEGEND_GAP = 1.0


@dataclass(frozen=True)
class Size:
    width: float
    font: float
    height: float  # What a plot takes, where it has the choice.
    is_slide: bool = False

    def width_of(self, text: str) -> float:
        return text_to_path.get_text_width_height_descent(text, FontProperties(size=self.font), False)[0]

    def shortened(self, label: str, room: float) -> str:
        """One line that fits the room. The middle goes, since variants differ at their end."""
        text = whole = printable(label)
        kept = len(whole)
        while kept > 2 and (width := self.width_of(text)) > room:
            kept = min(kept - 1, int(kept * room / width))
            text = f"{whole[: kept // 2]}…{whole[len(whole) - kept // 2 :]}"
        return text


@dataclass(frozen=True)
class Box:
    """A part of a figure, from its top left corner."""

    left: float
    top: float
    width: float
    height: float

    def shares_of(self, figure: Figure) -> tuple[float, float, float, float]:
        """Left, bottom, width and height, as matplotlib places things."""
        width, height = 72 * figure.get_size_inches()
        bottom = 1 - (self.top + self.height) / height
        return self.left / width, bottom, self.width / width, self.height / height


@dataclass(frozen=True)
class Spot:
    """A strip of a chart in which hover or focus shows its figures."""

    name: str
    left: float  # In percent of the figure's width.
    right: float
    figures: list[tuple[Look, str]]


class Plot(Protocol):
    def height(self, size: Size) -> float: ...

    def draw(self, figure: Figure, box: Box, size: Size) -> list[Spot]: ...

    def remarks(self) -> list[str]:
        """Sentences for the caption, on marks that need explaining."""


@dataclass(frozen=True)
class Chart:
    title: str
    explanation: str
    plot: Plot
    source: list[str]  # Its machine, character and warnings.

    @property
    def caption(self) -> str:
        return " ".join([self.explanation, *self.plot.remarks()])


class Legend:
    """Names with their keys, in as many columns as the room holds."""

    def __init__(self, looks: dict[str, Look], size: Size, room: float, *, has_lines: bool) -> None:
        self._looks = looks
        self._has_lines = has_lines
        self._labels = [size.shortened(name, room - _LEGEND_KEY * size.font) for name in looks]
        widest = max(map(size.width_of, self._labels), default=0)
        self.column_width = widest + (_LEGEND_KEY + _LEGEND_GAP) * size.font
        self._columns = max(1, int(room // self.column_width))
        self._row = _LEGEND_ROW * size.font

    def height(self, columns: int = 0) -> float:
        return -(-len(self._labels) // (columns or self._columns)) * self._row

    def draw(self, figure: Figure, left: float, top: float, columns: int = 0) -> None:
        if not self._labels:
            return
        keys = [
            Line2D([], [], **look.pen) if self._has_lines else Line2D([], [], color=look.colour, linewidth=8)
            for look in self._looks.values()
        ]
        figure.legend(
            keys,
            self._labels,
            ncols=columns or self._columns,
            loc="upper left",
            bbox_to_anchor=Box(left, top, 0, 0).shares_of(figure)[:2],
            handlelength=2.3 if self._has_lines else 0.7,
            columnspacing=_LEGEND_GAP,
        ).set_gid("chart-legend")


def add_axes(figure: Figure, box: Box) -> Axes:
    return figure.add_axes(box.shares_of(figure))
