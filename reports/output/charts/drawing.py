"""A chart as SVG inside a page, and as a PNG and an SVG file for a slide."""

import io
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from xml.etree import ElementTree

import matplotlib.style
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager

from reports.output.charts.chart import Box, Chart, Size, Spot
from reports.output.charts.looks import INK, PAPER, QUIET, RULE
from reports.wording.text import printable

# A page holds both, and shows the one that fits, so that text keeps its size on a phone.
PAGE_SIZES = {"wide": Size(620, 13, 370), "narrow": Size(350, 12, 300)}
_SLIDE_WIDTH, _SLIDE_HEIGHT, _SLIDE_MARGIN = 960, 540, 36
_SLIDE = Size(_SLIDE_WIDTH - 2 * _SLIDE_MARGIN, 14, 300, is_slide=True)
_PIXELS_PER_POINT = 2
_LINE_HEIGHT = 1.35
_LONGEST_FILE_NAME = 80

_STYLE_FILE = Path(__file__).with_name("chart.mplstyle")
_PAGE_COLOURS = {INK: "var(--ink)", QUIET: "var(--quiet)", RULE: "var(--line)", PAPER: "var(--page)"}
_NO_METADATA = dict.fromkeys(("Creator", "Date", "Format", "Type"))
# matplotlib brings the first. The others draw the scripts that it lacks, where the system has them.
_FONTS = ("DejaVu Sans", "Noto Sans CJK JP", "Microsoft YaHei", "Malgun Gothic", "Arial Unicode MS")


@dataclass(frozen=True)
class Inline:
    svg: str
    spots: list[Spot]


def inline(chart: Chart, size: Size, key: str) -> Inline:
    """The plot alone, in the page's colours and font. `key` keeps its ids apart from other charts'."""
    with _style(size, key):
        height = chart.plot.height(size)
        figure = Figure((size.width / 72, height / 72), dpi=72, frameon=False)
        spots = chart.plot.draw(figure, Box(0, 0, size.width, height), size)
        return Inline(_for_page(_saved(figure, "svg"), chart.title), spots)


def figure_files(charts: Iterable[Chart]) -> Iterator[tuple[str, bytes]]:
    """The name and the content of each chart's PNG and SVG file."""
    used: Counter[str] = Counter()
    for chart in charts:
        stem = re.sub(r"[^a-z0-9]+", "-", re.sub(r"(?<=\d),(?=\d)", "", chart.title.lower()))
        stem = stem[:_LONGEST_FILE_NAME].strip("-") or "chart"
        used[stem] += 1
        name = stem if used[stem] == 1 else f"{stem}_{used[stem]}"
        with _style(_SLIDE, name):
            figure = _slide(chart)
            files = [(f"{name}.{kind}", _saved(figure, kind)) for kind in ("png", "svg")]
        yield from files


def _slide(chart: Chart) -> Figure:
    """16:9, with the title above and the source below. It grows taller only where its rows need that."""
    title_size, caption_size, source_size = (replace(_SLIDE, font=font) for font in (21, 12, 9.5))
    title = _wrapped(chart.title, replace(title_size, width=0.87 * title_size.width))  # Bold is wider.
    caption = _wrapped(chart.caption, caption_size)
    source = [line for text in chart.source for line in _wrapped(text, source_size)]
    top = 24 + _LINE_HEIGHT * (len(title) * title_size.font + len(caption) * caption_size.font) + 14
    below = 14 + _LINE_HEIGHT * len(source) * source_size.font + 14
    plot_height = max(chart.plot.height(_SLIDE), _SLIDE_HEIGHT - top - below)
    figure = Figure((_SLIDE_WIDTH / 72, (top + plot_height + below) / 72), dpi=72)
    chart.plot.draw(figure, Box(_SLIDE_MARGIN, top, _SLIDE.width, plot_height), _SLIDE)

    def write(lines: list[str], y: float, size: Size, colour: str, weight: str = "normal") -> float:
        for line in lines:
            y += _LINE_HEIGHT * size.font
            place = Box(_SLIDE_MARGIN, y, 0, 0).shares_of(figure)[:2]
            figure.text(*place, line, size=size.font, color=colour, weight=weight)
        return y

    write(caption, write(title, 14, title_size, INK, "bold") + 4, caption_size, QUIET)
    write(source, top + plot_height + 8, source_size, QUIET)
    return figure


def _wrapped(text: str, size: Size) -> list[str]:
    lines: list[str] = []
    for word in printable(text).split():
        if lines and size.width_of(f"{lines[-1]} {word}") <= size.width:
            lines[-1] += f" {word}"
        else:
            lines.append(size.shortened(word, size.width))
    return lines


@contextmanager
def _style(size: Size, key: str) -> Iterator[None]:
    """matplotlib's defaults and then ours, whatever the user's matplotlibrc says."""
    own = {"font.size": size.font, "font.family": _fonts(), "svg.hashsalt": key}
    with matplotlib.style.context(["default", _STYLE_FILE, own]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not support")
        yield


@cache
def _fonts() -> list[str]:
    installed = set(fontManager.get_font_names())
    return [*(name for name in _FONTS if name in installed), "sans-serif"]


def _saved(figure: Figure, kind: str) -> bytes:
    content = io.BytesIO()
    metadata = _NO_METADATA if kind == "svg" else None
    figure.savefig(content, format=kind, dpi=72 * _PIXELS_PER_POINT, metadata=metadata)
    return content.getvalue()


def _for_page(svg: bytes, title: str) -> str:
    """Markup for HTML: no namespaces, no style sheet, and a class where we named a group."""
    root = ElementTree.fromstring(svg)
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
        element.tail = None
        element[:] = [child for child in element if not child.tag.endswith("style")]
        element.attrib = {name.rpartition("}")[2]: " ".join(text.split()) for name, text in element.items()}
        if element.tag != "text":
            element.text = None
        if element.tag == "g" and (name := element.attrib.pop("id", "")).startswith("chart-"):
            element.set("class", name.removeprefix("chart-"))
        if style := element.get("style"):
            for colour, variable in _PAGE_COLOURS.items():
                style = style.replace(colour, variable)
            element.set("style", re.sub(r"font-family: [^;]*;? ?", "", style))
    root.attrib = {"viewBox": root.attrib["viewBox"], "role": "img", "aria-label": printable(title)}
    return ElementTree.tostring(root, encoding="unicode")
