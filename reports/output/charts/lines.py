"""Times along an axis, as lines on a logarithmic scale."""

import itertools
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar

from reports.output.charts.looks import Look
from reports.output.charts.scale import LogScale, ticks_around
from reports.wording.units import duration, span

_LEFT = 18.0  # Percent of the width. The scale's labels lie to the left of it.
_RIGHT = 94.0
_TOP = 24  # Pixels.
_BOTTOM = 320
_AXIS_END = _BOTTOM + 40
_LINE_HEIGHT = 17
_DESCENT = 4
_LABEL_ROOM = 11.0  # Percent of the width, which on a phone holds "300k".


@dataclass(frozen=True)
class Point:
    seconds: float
    interval: tuple[float, float] | None

    def __str__(self) -> str:
        figure = duration(self.seconds)
        return f"{figure} ({span(*self.interval)})" if self.interval else figure


@dataclass(frozen=True)
class Line:
    name: str
    look: Look
    points: dict[float, Point]  # By their place on the axis.


@dataclass(frozen=True)
class Stop:
    """A place on the axis."""

    tick: str
    name: str  # In full.


@dataclass(frozen=True)
class Spot:
    """The strip around a stop, in which hover or focus shows its figures."""

    name: str
    width: float
    is_late: bool  # It lies in the right half, so its figures go to the left.
    figures: list[tuple[Line, Point]]


@dataclass(frozen=True)
class LineChart:
    kind: ClassVar[str] = "lines"
    title: str
    caption: str
    axis: str
    stops: dict[float, Stop]  # Two or more, spaced by their logarithms.
    lines: list[Line]
    marks: dict[str, float] = field(default_factory=dict)  # Named places, such as where a cache is full.
    lists_stops: bool = False  # Their full names follow the axis.

    @property
    def height(self) -> int:
        return _AXIS_END + _LINE_HEIGHT * len(self.stop_list())

    def stop_list(self) -> dict[int, str]:
        """By the pixel of their baseline."""
        names = [stop.name for stop in self.stops.values()] if self.lists_stops else []
        return {_AXIS_END + _LINE_HEIGHT * row - _DESCENT: name for row, name in enumerate(names, 1)}

    @property
    def legend(self) -> dict[str, Look]:
        return {line.name: line.look for line in self.lines}

    @cached_property
    def x(self) -> LogScale:
        return LogScale(min(self.stops), max(self.stops), _LEFT, _RIGHT)

    @cached_property
    def y(self) -> LogScale:
        return LogScale(min(self.y_ticks), max(self.y_ticks), _BOTTOM, _TOP)

    @cached_property
    def y_ticks(self) -> dict[float, str]:
        ticks = ticks_around(point.seconds for line in self.lines for point in line.points.values())
        return {tick: duration(tick, plain=True) for tick in ticks}

    def x_ticks(self) -> dict[float, str]:
        """By percent of the width, without those that would touch the one before."""
        ticks: dict[float, str] = {}
        for place in sorted(self.stops):
            if not ticks or self.x.at(place) - max(ticks) >= _LABEL_ROOM:
                ticks[self.x.at(place)] = self.stops[place].tick
        return ticks

    def spots(self) -> list[Spot]:
        places = sorted(self.stops)
        edges = [0, *((self.x.at(a) + self.x.at(b)) / 2 for a, b in itertools.pairwise(places)), 100]
        spots = []
        for place, (left, right) in zip(places, itertools.pairwise(edges), strict=True):
            figures = [(line, line.points[place]) for line in self.lines if place in line.points]
            figures.sort(key=lambda figure: figure[1].seconds)
            is_late = self.x.at(place) > (_LEFT + _RIGHT) / 2
            spots.append(Spot(self.stops[place].name, round(right - left, 2), is_late, figures))
        return spots
