"""Times along an axis, as lines on a logarithmic scale."""

import itertools
import math
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

from reports.output.charts.chart import RUNS_OFF, Box, Legend, Size, Spot, add_axes
from reports.output.charts.looks import QUIET, Look
from reports.wording.cells import with_interval
from reports.wording.units import duration

_LEAST_RANGE = 5.0  # Of the scale. A narrower one would make noise look like a trend.
_FINE_TICKS_UP_TO = 300.0  # A scale with a wider range has powers of ten alone.
_MARGIN = 0.07  # Of the scale, beyond the outermost points.
# Around the axes, in font sizes.
_LEFT, _RIGHT, _TOP, _BOTTOM = 4.6, 1.0, 2.0, 3.8


@dataclass(frozen=True)
class Stop:
    """A place on the axis."""

    tick: str
    name: str  # In full.


@dataclass(frozen=True, eq=False)
class Lines:
    points: pd.DataFrame  # With `line`, `place`, `seconds`, and any interval's `low` and `high`.
    looks: dict[str, Look]  # By the line's name.
    stops: dict[int, Stop]  # Two or more.
    axis: str
    quantity: str
    marks: dict[str, float] = field(default_factory=dict)  # Named places, such as where a cache is full.
    is_logarithmic: bool = True  # Along the axis.

    @cached_property
    def limits(self) -> tuple[float, float]:
        """Of the scale. They follow the points, so that one wide interval cannot flatten the lines."""
        low, high = self.points["seconds"].min(), self.points["seconds"].max()
        widening = max((high / low) ** _MARGIN, math.sqrt(_LEAST_RANGE * low / high))
        return low / widening, high * widening

    def remarks(self) -> list[str]:
        runs_off = (self.points["low"] < self.limits[0]) | (self.points["high"] > self.limits[1])
        sentences = {
            RUNS_OFF: runs_off.any(),
            "A point with no whisker has too few or too noisy samples for one.": self.points["high"]
            .isna()
            .any(),
        }
        return [sentence for sentence, holds in sentences.items() if holds]

    def height(self, size: Size) -> float:
        legend = self._legend(size)
        return (
            max(size.height, legend.height(1) + _TOP * size.font)
            if size.is_slide
            else size.height + legend.height()
        )

    def draw(self, figure: Figure, box: Box, size: Size) -> list[Spot]:
        legend, font = self._legend(size), size.font
        width, height = box.width, box.height
        if size.is_slide:
            width -= legend.column_width
            legend.draw(figure, box.left + width + font, box.top + _TOP * font, columns=1)
        else:
            height -= legend.height()
            legend.draw(figure, box.left, box.top + height)
        inner = Box(
            box.left + _LEFT * font,
            box.top + _TOP * font,
            width - (_LEFT + _RIGHT) * font,
            height - (_TOP + _BOTTOM) * font,
        )
        axes = add_axes(figure, inner)
        figure.text(*Box(box.left, box.top, 0, 0).shares_of(figure)[:2], self.quantity, color=QUIET, va="top")
        centres = self._draw_scales(axes, inner, size)
        for name, line in reversed(list(self.points.groupby("line", sort=False))):
            self._draw_line(axes, line.sort_values("place"), self.looks[str(name)])
        return self._spots({place: 100 * centre / size.width for place, centre in centres.items()})

    def _draw_scales(self, axes: Axes, inner: Box, size: Size) -> dict[int, float]:
        """Returns where each stop lies, in points from the figure's left edge."""
        places = sorted(self.stops)
        low, high = self.limits
        axes.set(xscale="log" if self.is_logarithmic else "linear", yscale="log", xlabel=self.axis)
        scale = axes.xaxis.get_transform()
        scaled = scale.transform(np.array(places, float))
        margin = 0.04 * (scaled[-1] - scaled[0])
        ends = np.array([scaled[0] - margin, scaled[-1] + margin])
        axes.set(xlim=scale.inverted().transform(ends), ylim=(low, high))
        centres = dict(
            zip(places, np.interp(scaled, ends, [inner.left, inner.left + inner.width]), strict=True)
        )
        room = max(size.width_of(stop.tick) for stop in self.stops.values()) + size.font / 2
        ticks = places[:1]
        for place in places[1:]:
            if centres[place] - centres[ticks[-1]] >= room:
                ticks.append(place)
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_minor_locator(NullLocator())
        axes.set_xticks(ticks, [self.stops[place].tick for place in ticks])
        steps = (1.0, 2.0, 5.0) if high / low <= _FINE_TICKS_UP_TO else (1.0,)
        axes.yaxis.set_major_locator(LogLocator(subs=steps, numticks=12))
        axes.yaxis.set_major_formatter(FuncFormatter(lambda seconds, _: duration(seconds, plain=True)))
        for name, mark in self.marks.items():
            if places[0] < mark < places[-1]:
                axes.axvline(mark, color=QUIET, linestyle=":", linewidth=0.8)
                label = size.shortened(name, 3 * size.font)
                axes.text(mark, 1.01, label, color=QUIET, ha="center", transform=axes.get_xaxis_transform())
        return centres

    def _draw_line(self, axes: Axes, line: pd.DataFrame, look: Look) -> None:
        place, seconds, low, high = (line[name].to_numpy() for name in ("place", "seconds", "low", "high"))
        bottom, top = self.limits
        axes.vlines(place, low.clip(bottom), high.clip(max=top), look.colour, linewidth=1.2, alpha=0.45)
        for runs_off, edge, arrow in ((low < bottom, bottom, "v"), (high > top, top, "^")):
            if runs_off.any():
                ends = place[runs_off], np.full(runs_off.sum(), edge)
                axes.plot(*ends, arrow, color=look.colour, markersize=5, clip_on=False, gid="chart-arrow")
        axes.plot(place, seconds, **look.pen, gid="chart-line")

    def _spots(self, centres: dict[int, float]) -> list[Spot]:
        figures: dict[int, list[tuple[Look, str]]] = {place: [] for place in centres}
        for point in self.points.sort_values("seconds").to_dict("records"):
            text = f"{point['line']}: {with_interval(point['seconds'], point['low'], point['high'])}"
            figures[point["place"]].append((self.looks[point["line"]], text))
        edges = [0, *((left + right) / 2 for left, right in itertools.pairwise(centres.values())), 100]
        return [
            Spot(self.stops[place].name, left, right, figures[place])
            for place, (left, right) in zip(centres, itertools.pairwise(edges), strict=True)
        ]

    def _legend(self, size: Size) -> Legend:
        looks = {name: self.looks[name] for name in self.points["line"].unique()}
        return Legend(looks, size, size.width * (0.42 if size.is_slide else 1), has_lines=True)
