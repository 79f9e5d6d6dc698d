"""Charts over several runs."""

import dataclasses
from collections import defaultdict
from collections.abc import Iterator

from msgspec.structs import replace

from reports.analysis.machines import gpu_names
from reports.analysis.ranking import winners
from reports.analysis.readings import Readings
from reports.output.charts.bars import Bar, BarChart, BarRow
from reports.output.charts.lines import Line, LineChart, Point, Stop
from reports.output.charts.looks import DASHED, Looks, looks_of_runs
from reports.output.charts.of_run import per_vertex_point
from reports.results.params import Params
from reports.wording import cells
from reports.wording.fleet import Fleet, Standing
from reports.wording.hardware import began
from reports.wording.sweeps import sweep_title
from reports.wording.text import capitalised
from reports.wording.units import counted, duration, listed, short_count

_MOST_BARS = 12


def standing_chart(standing: Standing, looks: Looks) -> BarChart:
    rows = []
    for name, reading in list(standing.best.items())[:_MOST_BARS]:
        pieces = [(reading.seconds(), looks.of(reading.params.kernel).colour)]
        rows.append(BarRow(name, Bar(pieces, duration(reading.seconds()), cells.bounds(reading.time))))
    legend = {reading.params.kernel: looks.of(reading.params.kernel) for reading in standing.best.values()}
    caption = "The step of each run's best kernel, with its 95% interval. Shorter is faster."
    if len(standing.best) > _MOST_BARS:
        caption += f" These are the fastest {_MOST_BARS} of {len(standing.best)} runs."
    return BarChart(capitalised(standing.job.describe()), caption, rows, legend)


def size_charts(fleet: Fleet) -> Iterator[LineChart]:
    """One for each kind of work, so that different models never share a chart."""
    works: dict[Params, str] = {}
    for readings in fleet.runs.values():
        for job in map(readings.headline, readings.scenarios):
            character = readings.run.characters.get(job.character)
            works.setdefault(replace(job, vertices=1), character.name if character else job.character)
    for work, name in works.items():
        lines = list(_best_lines(fleet, work))
        sizes = {int(size) for line in lines for size in line.points}
        if len(sizes) > 1:
            yield LineChart(
                sweep_title(fleet.runs[fleet.baseline], work, "vertices"),
                f"{name}. Each run's best CPU kernel, and dashed its best GPU kernel. Lower is faster.",
                "vertices",
                {size: Stop(short_count(size), counted(size, "vertex", "vertices")) for size in sizes},
                lines,
            )


def history_charts(fleet: Fleet, looks: Looks) -> Iterator[LineChart]:
    numbers = {name: number for number, name in enumerate(fleet.runs, 1)}
    for runs in fleet.histories():
        latest = list(runs.values())[-1]
        job = _most_repeated_job(list(runs.values()))
        timed = {name: readings.jobs[job] for name, readings in runs.items() if job in readings.jobs}
        if len(timed) < 2:
            continue
        stops = {}
        points: dict[str, dict[float, Point]] = defaultdict(dict)
        for order, (name, own) in enumerate(timed.items()):
            place = 2.0**order  # Evenly spaced on a logarithmic axis.
            prefix = f"{numbers[name]}. "
            stops[place] = Stop(
                str(numbers[name]), f"{prefix}{name.removeprefix(prefix)}, {began(runs[name])}"
            )
            for reading in own:
                points[reading.label][place] = Point(reading.seconds(), cells.bounds(reading.time))
        line_looks = looks.of_lines(reading for own in timed.values() for reading in own)
        yield LineChart(
            f"History: {listed([latest.run.machine.processor, *gpu_names(latest.run.machine)])}",
            f"{capitalised(job.describe())}. The median step in each run, with its 95% interval.",
            "runs, oldest first",
            stops,
            [Line(label, line_looks[label], own) for label, own in points.items()],
            lists_stops=True,
        )


def _most_repeated_job(runs: list[Readings]) -> Params:
    jobs = [job for run in reversed(runs) for job in sorted(run.jobs, key=run.distance_from_defaults)]
    return max(dict.fromkeys(jobs), key=lambda job: sum(job in run.jobs for run in runs))


def _best_lines(fleet: Fleet, work: Params) -> Iterator[Line]:
    for name, look in looks_of_runs(fleet.runs).items():
        readings = fleet.runs[name]
        sides = (("CPU", False, look), ("GPU", True, dataclasses.replace(look, dashes=DASHED)))
        for device, on_gpu, side_look in sides:
            points: dict[float, Point] = {}
            for job in readings.along(work, "vertices"):
                if best := winners([reading for reading in readings.jobs[job] if reading.on_gpu == on_gpu]):
                    points[job.vertices] = per_vertex_point(best[0])
            if points:
                yield Line(f"{name}, {device}", side_look, points)
