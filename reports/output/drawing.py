"""What all charts share: each kernel's colour and marker, and SVG that follows the page's theme."""

import io
import itertools
import textwrap
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, FuncFormatter, LogLocator, NullFormatter

from reports.results.params import FLOOR
from reports.wording.text import printable
from reports.wording.units import duration

INK = "#010203"  # Becomes the page's own text colour.
# Okabe and Ito's colours, which colour-blind readers tell apart. A marker goes with each.
COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#b8a900", "#8a8a8a")
MARKERS = "osD^vPX*"
_BUILT_IN = (
    "simd",
    "vertex-shader",
    "compute",
    "numba",
    "simd-threads",
    "transform-feedback",
    "numpy",
    "python",
)
_OTHER_COLOURS = ("#8c5bd6", "#a6611a", "#e7298a", "#66a61e", "#35978f")
_SETTINGS: Any = {
    "svg.fonttype": "none",
    "text.parse_math": False,  # A dollar sign in a label stays one.
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.alpha": 0.15,
    "legend.frameon": False,
    "legend.fontsize": 9,
    "lines.markersize": 5,
    **dict.fromkeys(
        ["text.color", "axes.labelcolor", "axes.edgecolor", "xtick.color", "ytick.color", "grid.color"], INK
    ),
}
_LINE_LENGTH, _LABEL_LENGTH = 35, 56


@dataclass(frozen=True)
class Chart:
    title: str
    caption: str
    svg: str


class Styles:
    def __init__(self, kernels: Iterable[str]) -> None:
        others = sorted(set(kernels) - {*_BUILT_IN, FLOOR})
        self.colours = dict(zip(_BUILT_IN, COLOURS, strict=True)) | {FLOOR: "#b5b5b5"}
        self.colours |= dict(zip(others, itertools.cycle(_OTHER_COLOURS)))
        self._markers = dict(zip(_BUILT_IN, MARKERS, strict=True)) | dict(
            zip(others, itertools.cycle("<>hpd8H"))
        )

    def line(self, kernel: str, *, dashed: bool = False) -> dict[str, Any]:
        return {
            "color": self.colours[kernel],
            "marker": self._markers[kernel],
            "linestyle": "--" if dashed else "-",
        }


def chart(title: str, caption: str, height: float, draw: Callable[[Axes], object]) -> Chart:
    with matplotlib.rc_context(_SETTINGS), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # The browser draws the text, with its own fonts.
        figure, text = Figure(figsize=(5.6, height), layout="constrained"), io.StringIO()
        draw(figure.add_subplot())
        figure.savefig(
            text,
            format="svg",
            transparent=True,
            metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]),
        )
    svg = text.getvalue()
    return Chart(title, caption, svg[svg.index("<svg") :].replace(INK, "currentColor"))


def short(label: str) -> str:
    text = printable(label)
    if len(text) > _LABEL_LENGTH:
        text = text[: _LABEL_LENGTH - 13] + "…" + text[-12:]
    return textwrap.fill(text, _LINE_LENGTH, break_on_hyphens=False)


def time_axis(axis: Any, *, logarithmic: bool = True) -> None:
    axis.set_major_formatter(FuncFormatter(lambda value, _: duration(value, plain=True) if value else "0"))
    if logarithmic:
        low, high = axis.get_view_interval()
        if (widening := (4.5 * low / high) ** 0.5) > 1:  # A narrow range would make noise look like a trend.
            low, high = low / widening, high * widening
            axis.axes.set(**{f"{axis.axis_name}lim": (low, high)})
        axis.set_major_locator(LogLocator(subs=(1,) if high > 100 * low else (1, 2, 5)))
        axis.set_minor_formatter(NullFormatter())
    axis.grid(True)


def count_axis(axes: Axes, label: str) -> None:
    axes.set_xlabel(label)
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    axes.xaxis.set_minor_formatter(NullFormatter())


def legend_below(axes: Axes, handles: dict[str, Any]) -> None:
    """The figure grows by the legend's height, so that many entries do not squeeze the chart."""
    figure = axes.figure.figure
    legend = figure.legend(
        list(handles.values()), [short(label) for label in handles], loc="outside lower center", ncols=2
    )
    figure.set_figheight(figure.get_figheight() + legend.get_window_extent().height / figure.dpi)
