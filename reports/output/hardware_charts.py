"""Charts over several runs."""

import itertools
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import Any

from matplotlib.axes import Axes
from msgspec.structs import replace

from reports.analysis.ranking import winners
from reports.analysis.readings import Reading, Readings
from reports.output.drawing import COLOURS, MARKERS, Chart, Styles, chart, count_axis, legend_below, time_axis
from reports.results.params import Params
from reports.wording.hardware import Fleet


def size_charts(fleet: Fleet) -> Iterator[Chart]:
    """One for each kind of work, so that different models never share a chart."""
    works = {}
    for readings in fleet.runs.values():
        for job in map(readings.headline, readings.scenarios):
            character = readings.run.characters.get(job.character)
            works[replace(job, vertices=1)] = character.name if character else job.character
    for work, name in works.items():
        lines = _best_lines(fleet, work)
        if lines:
            caption = f"{name}. Each run's best CPU kernel, and dashed its best GPU kernel. Lower is faster."
            yield chart(
                f"Time a vertex: {work.scenario}",
                caption,
                3.3,
                partial(_draw_sizes, lines),
            )


def history_charts(fleet: Fleet, styles: Styles) -> Iterator[Chart]:
    for runs in fleet.histories():
        job = runs[-1].headline(runs[-1].scenarios[0])
        if sum(job in readings.jobs for readings in runs) > 1:
            caption = f"{job.describe()}. The median step in each run, with its 95% interval."
            yield chart(
                f"History: {runs[-1].run.machine.processor}",
                caption,
                3.5,
                partial(_draw_history, runs, job, styles),
            )


def _best_lines(fleet: Fleet, work: Params) -> dict[str, tuple[dict[str, Any], list[Reading]]]:
    lines = {}
    looks = itertools.cycle(zip(COLOURS * 7, MARKERS[:7] * 8, strict=True))  # 56 distinct pairs.
    for (name, readings), (colour, marker) in zip(fleet.runs.items(), looks, strict=False):
        for device, on_gpu in (("CPU", False), ("GPU", True)):
            sides = (
                [r for r in readings.jobs[job] if r.on_gpu == on_gpu]
                for job in readings.along(work, "vertices")
            )
            if points := [best[0] for best in map(winners, sides) if best]:
                lines[f"{name}, {device}"] = (
                    {"color": colour, "marker": marker, "linestyle": "--" if on_gpu else "-"},
                    points,
                )
    return lines


def _draw_sizes(lines: dict[str, tuple[dict[str, Any], list[Reading]]], axes: Axes) -> None:
    handles = {}
    for label, (style, points) in lines.items():
        each = [
            reading.seconds() / (reading.params.vertices * reading.params.instances) for reading in points
        ]
        (handles[label],) = axes.loglog([reading.params.vertices for reading in points], each, **style)
    time_axis(axes.yaxis)
    count_axis(axes, "vertices")
    legend_below(axes, handles)


def _draw_history(runs: list[Readings], job: Params, styles: Styles, axes: Axes) -> None:
    lines, handles = defaultdict(list), {}
    for place, readings in enumerate(runs):
        for reading in readings.jobs.get(job, ()):
            lines[reading.label].append((place, reading))
    for label, points in lines.items():
        places, times, first = (
            [place for place, _ in points],
            [reading.time for _, reading in points],
            points[0][1],
        )
        style = styles.line(first.params.kernel, dashed=first.on_software)
        (handles[label],) = axes.semilogy(places, [time.median for time in times], **style)
        axes.vlines(
            places, [time.low for time in times], [time.high for time in times], style["color"], alpha=0.5
        )
    ticks = range(0, len(runs), -(-len(runs) // 4))
    axes.set_xticks(ticks, [runs[place].results.datetime[:16].replace("T", "\n") for place in ticks])
    axes.margins(x=0.1)
    time_axis(axes.yaxis)
    legend_below(axes, handles)
