"""One run's charts."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from matplotlib.axes import Axes

from reports.analysis.ranking import winners
from reports.analysis.readings import SETTINGS, Reading, Readings
from reports.output.drawing import (
    COLOURS,
    INK,
    Chart,
    Styles,
    chart,
    count_axis,
    legend_below,
    short,
    time_axis,
)
from reports.results.params import Params
from reports.wording.units import duration

_STAGES = {
    "skin": (COLOURS[0], ""),
    "upload": (COLOURS[1], "//"),
    "draw": (COLOURS[7], ""),
    "readback": (COLOURS[2], "xx"),
}
_MAP_NAMES = {
    "transform-feedback": "transform-\nfeedback",
    "vertex-shader": "vertex-\nshader",
    "simd-threads": "simd-\nthreads",
}


def charts_for(readings: Readings, scenario: str, styles: Styles) -> Iterator[Chart]:
    job = readings.headline(scenario)
    yield _ranking(readings, job, styles)
    for axis in ("vertices", "instances"):
        if len(readings.along(job, axis)) > (1 if axis == "vertices" else 2):
            yield _curves(readings, job, axis, styles)
    if len(readings.along(job, *SETTINGS)) > 1:
        yield _settings(readings, job, styles)
    if any(reading.stages() for reading in readings.jobs[job]):
        yield _stages(readings, job)
    if scenario == "draw" and len(readings.along(job, "vertices", "passes")) > 1:
        yield _winner_map(readings, job, styles)


def _with_floor(readings: Readings, job: Params) -> list[Reading]:
    return [*readings.jobs[job], *filter(None, [readings.floors.get(job)])]


def _name_rows(axes: Axes, names: list[str]) -> None:
    axes.set_yticks(range(len(names)), [short(name) for name in names])
    axes.set_ylim(len(names) - 0.4, -0.7)
    axes.tick_params(axis="y", length=0)


def _style(reading: Reading, styles: Styles) -> dict[str, Any]:
    style = styles.line(reading.params.kernel, dashed=reading.on_software)
    has_options = reading.params.variant != reading.params.kernel
    return style | {"linestyle": ":", "fillstyle": "none"} if has_options else style


def _ranking(readings: Readings, job: Params, styles: Styles) -> Chart:
    shown = _with_floor(readings, job)

    def draw(axes: Axes) -> None:
        for row, reading in enumerate(shown):
            time, colour = reading.time, styles.colours[reading.params.kernel]
            axes.plot(
                [time.low, time.high], [row, row], color=colour, linewidth=7, alpha=0.4, solid_capstyle="butt"
            )
            axes.plot(time.median, row, "o", color=colour, markersize=8)
            axes.annotate(
                duration(time.median),
                (time.median, row),
                (0, 7),
                textcoords="offset points",
                ha="center",
                fontsize=9,
            )
        axes.set_xscale("log")
        axes.margins(x=0.12)
        time_axis(axes.xaxis)
        axes.locator_params(axis="x", numticks=5)
        _name_rows(axes, [reading.label for reading in shown])

    return chart(
        "Ranking", f"{job.describe()}. The median step, with its 95% interval.", 0.7 + 0.4 * len(shown), draw
    )


def _curves(readings: Readings, job: Params, axis: str, styles: Styles) -> Chart:
    lines = defaultdict(list)
    for other in readings.along(job, axis):
        for reading in readings.jobs[other]:
            lines[reading.label].append(reading)
    marks_caches = axis == "vertices" and job.scenario == "skin"

    def draw(axes: Axes) -> None:
        handles: dict[str, Any] = {}
        for label, points in lines.items():
            each = [
                reading.seconds() / (reading.params.vertices * reading.params.instances) for reading in points
            ]
            (handles[label],) = axes.loglog(
                [getattr(reading.params, axis) for reading in points], each, **_style(points[0], styles)
            )
        low, high = axes.get_xlim()
        for level, size in readings.run.machine.caches.items() if marks_caches else ():
            if low < (vertices := size / (72 * job.instances)) < high:
                axes.axvline(vertices, color=INK, alpha=0.35, linewidth=1, linestyle=":")
                axes.text(
                    vertices,
                    1.01,
                    short(level),
                    transform=axes.get_xaxis_transform(),
                    ha="center",
                    fontsize=9,
                )
        time_axis(axes.yaxis)
        count_axis(axes, "vertices" if axis == "vertices" else "characters in the crowd")
        legend_below(axes, handles)

    caption = "Lower is faster." + " Dotted lines: where 72 bytes a vertex fill each cache." * marks_caches
    return chart(
        f"Time a vertex, by {'size' if axis == 'vertices' else 'crowd'}",
        caption,
        3.3,
        draw,
    )


def _settings(readings: Readings, job: Params, styles: Styles) -> Chart:
    jobs = readings.along(job, *SETTINGS)

    def draw(axes: Axes) -> None:
        handles = {}
        for row, other in enumerate(jobs):
            for reading in readings.jobs[other]:
                style = _style(reading, styles) | {"linestyle": "none"}
                (handles[reading.label],) = axes.semilogx(reading.seconds(), row, **style)
        time_axis(axes.xaxis)
        _name_rows(axes, [", ".join(other.settings()) or "default" for other in jobs])
        legend_below(axes, handles)

    return chart(
        "Bones, influences, order and cache",
        f"{job.describe()}. The median step.",
        0.9 + 0.25 * len(jobs),
        draw,
    )


def _stages(readings: Readings, job: Params) -> Chart:
    shown = [reading for reading in readings.jobs[job] if reading.stages()]
    longest = 10 * min(sum(reading.stages().values()) for reading in shown)
    left_out = [reading.label for reading in shown if sum(reading.stages().values()) > longest]
    shown = [reading for reading in shown if reading.label not in left_out]

    def draw(axes: Axes) -> None:
        handles, ends = {}, [0.0] * len(shown)
        for stage, (colour, hatch) in _STAGES.items():
            if any(widths := [reading.stages().get(stage, 0.0) for reading in shown]):
                handles[stage] = axes.barh(range(len(shown)), widths, 0.6, ends, color=colour, hatch=hatch)
                ends = [end + width for end, width in zip(ends, widths, strict=True)]
        time_axis(axes.xaxis, logarithmic=False)
        axes.locator_params(axis="x", nbins=4)
        _name_rows(axes, [reading.label for reading in shown])
        legend_below(axes, handles)

    caption = f"{job.describe()}. Each stage is waited for alone; in a stream they overlap."
    return chart(
        "Stages",
        caption + f" Too slow to show: {', '.join(left_out)}." * bool(left_out),
        0.7 + 0.36 * len(shown),
        draw,
    )


def _winner_map(readings: Readings, job: Params, styles: Styles) -> Chart:
    jobs = readings.along(job, "vertices", "passes")
    sizes, passes = (sorted({getattr(other, axis) for other in jobs}) for axis in ("vertices", "passes"))

    def draw(axes: Axes) -> None:
        for other in jobs:
            best, x, y = (
                winners(readings.jobs[other]),
                sizes.index(other.vertices),
                passes.index(other.passes),
            )
            kernel = best[0].params.kernel if best else ""
            colour = styles.colours.get(kernel, COLOURS[7])
            axes.bar(x, 0.94, 0.96, y - 0.47, color=colour, alpha=0.5 if len(best) == 1 else 0.18)
            name = _MAP_NAMES.get(kernel, short(kernel)) + " (tie)" * (len(best) > 1)
            axes.text(x, y, name or "no GPU", ha="center", va="center", fontsize=9)
        axes.set_xticks(range(len(sizes)), [f"{size:,}" for size in sizes])
        axes.set_yticks(range(len(passes)), list(map(str, passes)))
        axes.set(xlabel="vertices", ylabel="passes")

    return chart(
        "The winner, by vertices and passes",
        "By the wall time of a step. A pale cell is a tie.",
        1 + 0.6 * len(passes),
        draw,
    )
