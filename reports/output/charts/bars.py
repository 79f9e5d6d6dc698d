"""Times as bars from zero, each with its name and its figure."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from reports.output.charts.chart import RUNS_OFF, Box, Legend, Size, Spot, add_axes
from reports.output.charts.looks import INK, PAPER, QUIET, Look
from reports.wording.units import duration

_SCALE_ENDS_AT = 15  # Times the shortest bar. Longer ones are cut, or they would flatten those that matter.
_ROOM_PAST_BARS = 1.25  # For intervals, and so that a cut bar is plainly the longest.
_FARTHEST_BUDGET = 4  # Times the longest bar. A budget beyond that is named in the caption only.
_NAMES_BESIDE_FROM = 500  # A narrower chart has each name above its bar.
_FIGURE_ROOM = 5.5  # In font sizes.


@dataclass(frozen=True)
class Segment:
    """One stretch of every bar. A bar is its segments, laid end to end."""

    seconds: pd.Series
    colours: list[str]
    opacity: float = 1.0


@dataclass(frozen=True, eq=False)
class Bars:
    rows: pd.DataFrame  # With `name`, `heading`, `recedes`, `seconds`, and any interval's `low` and `high`.
    segments: list[Segment]
    legend: dict[str, Look] = field(default_factory=dict)
    budget: float | None = None

    @cached_property
    def reach(self) -> float:
        """The seconds at the end of the scale."""
        rows = self.rows
        leading = rows[~rows["recedes"]] if not rows["recedes"].all() else rows
        whole = rows[rows["seconds"] <= _SCALE_ENDS_AT * leading["seconds"].min()]
        longest = whole["seconds"].max()
        reach = _ROOM_PAST_BARS * longest
        if len(whole) == len(rows):
            reach = min(reach, max(longest, whole["high"].max()))
        if self.budget and self.budget <= _FARTHEST_BUDGET * longest:
            reach = max(reach, self.budget)
        return float(reach) or 1.0

    def remarks(self) -> list[str]:
        is_cut = self.rows["seconds"] > self.reach
        sentences: dict[str, object] = {
            "A broken bar runs off the scale.": is_cut.any(),
            RUNS_OFF: self._runs_off().any(),
            "A bar with no whisker has too few or too noisy samples for one.": self.rows["high"].isna().any(),
        }
        if self.budget:
            sentences[f"The budget of {duration(self.budget, plain=True)} lies off the scale."] = (
                self.budget > self.reach
            )
        return [sentence for sentence, holds in sentences.items() if holds]

    def height(self, size: Size) -> float:
        return self._places(size)[-1] + size.font * 1.4 + self._legend(size).height()

    def draw(self, figure: Figure, box: Box, size: Size) -> list[Spot]:
        legend = self._legend(size)
        is_beside = size.width >= _NAMES_BESIDE_FROM
        names = [size.shortened(name, box.width * (0.55 if is_beside else 1)) for name in self.rows["name"]]
        indent = (
            max(map(size.width_of, [*names, *self.rows["heading"]])) + 1.6 * size.font if is_beside else 0
        )
        width = box.width - indent - _FIGURE_ROOM * size.font
        height = box.height - legend.height()
        axes = add_axes(figure, Box(box.left + indent, box.top, width, height))
        # A slide may have more height than the rows need, and they spread over some of it.
        axes.set(xlim=(0, self.reach), ylim=(height / min(2.2, box.height / self.height(size)), 0))
        axes.set_axis_off()
        places = np.array(self._places(size))
        self._draw_bars(axes, places, size)
        per_point = self.reach / width
        name_places = places if is_beside else places - 1.05 * size.font
        above = ""
        for name, y, (_, row) in zip(names, name_places, self.rows.iterrows(), strict=True):
            axes.text(-indent * per_point, y, name, color=QUIET if row["recedes"] else INK, va="center")
            if row["heading"] not in (above, ""):
                style = {"color": QUIET, "weight": "bold", "va": "center", "gid": "chart-heading"}
                axes.text(-indent * per_point, y - 1.45 * size.font, row["heading"], style)
            above = row["heading"]
        ends = self.rows[["seconds", "high"]].max(axis="columns").clip(upper=self.reach)
        for end, y, seconds in zip(ends, places, self.rows["seconds"], strict=True):
            axes.text(end + 0.6 * size.font * per_point, y, duration(seconds), va="center")
        if self.budget and self.budget <= self.reach:
            top, bottom = 1.3 * size.font, places[-1] + size.font
            axes.plot([self.budget] * 2, [top, bottom], "--", color=INK, linewidth=1, clip_on=False)
            label = f"budget {duration(self.budget, plain=True)}"
            side = "center" if self.budget > self.reach / 4 else "left"
            axes.text(self.budget, 0.6 * size.font, label, ha=side, va="center")
        legend.draw(figure, box.left, box.top + height)
        return []

    def _draw_bars(self, axes: Axes, places: np.ndarray, size: Size) -> None:
        thickness = size.font * (1.1 if size.width >= _NAMES_BESIDE_FROM else 0.9)
        left = np.zeros(len(places))
        for segment in self.segments:
            right = np.minimum(left + segment.seconds.to_numpy(), self.reach)
            shown = right > left
            colours = np.array(segment.colours)[shown]
            axes.barh(
                places[shown],
                (right - left)[shown],
                thickness,
                left[shown],
                color=colours,
                alpha=segment.opacity,
            )
            left = right
        is_cut = (self.rows["seconds"] > self.reach).to_numpy()
        high = self.rows["high"].clip(upper=self.reach).to_numpy()
        low = self.rows["low"].to_numpy()
        axes.hlines(places[~is_cut], low[~is_cut], high[~is_cut], INK, linewidth=1.1)
        if (runs_off := self._runs_off().to_numpy()).any():
            axes.plot(high[runs_off], places[runs_off], ">", color=INK, clip_on=False, gid="chart-arrow")
        for y in places[is_cut]:
            for x in self.reach * np.array([0.93, 0.95]):
                slash = [x, x + 0.012 * self.reach], [y + thickness / 2, y - thickness / 2]
                axes.plot(*slash, color=PAPER, linewidth=2)

    def _runs_off(self) -> pd.Series:
        return (self.rows["high"] > self.reach) & (self.rows["seconds"] <= self.reach)

    def _places(self, size: Size) -> list[float]:
        """Of each bar's middle, from the top."""
        step = 1.6 if size.width >= _NAMES_BESIDE_FROM else 2.6
        headings = self.rows["heading"]
        is_headed = (headings != headings.shift()) & (headings != "")
        first = (1.5 if self.budget else 0) - 0.8
        return (size.font * (first + (step + 1.8 * is_headed).cumsum())).tolist()

    def _legend(self, size: Size) -> Legend:
        return Legend(self.legend, size, size.width, has_lines=False)
