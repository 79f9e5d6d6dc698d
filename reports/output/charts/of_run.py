"""One run's charts. Each function gives None where its chart would have nothing to say."""

from collections import defaultdict

from reports.analysis.readings import Readings, TimedCase
from reports.output.charts.bars import Bar, BarChart, BarRow
from reports.output.charts.lines import Line, LineChart, Point, Stop
from reports.output.charts.looks import FLOOR_COLOUR, Look, Looks
from reports.results.params import Params
from reports.results.schema import WAYS
from reports.wording import cells
from reports.wording.sweeps import stop_name, sweep_title
from reports.wording.tables import group_of, job_title, with_floor
from reports.wording.units import duration, short_count

_PALE = "66"  # The alpha that follows a colour.
_STAGE_LOOKS = {
    "skin": Look("#7d6bd9"),
    "upload": Look("#c9a800"),
    "draw": Look(FLOOR_COLOUR),
    "readback": Look("#cc6f8f"),
}


def ranking(readings: Readings, job: Params, looks: Looks) -> BarChart | None:
    timed = with_floor(readings, job)
    shown = _worth_a_bar(timed)
    if len(shown) < 2:
        return None
    rows = [_row(readings, reading, _step_bar(reading, looks)) for reading in shown]
    sentences = ["The median step, with its 95% interval. Shorter is faster."]
    if job in readings.floors:
        sentences.append("The pale part is the floor: the same draw with no skinning.")
    if any(reading.stores_nothing for reading in shown):
        sentences.append("A vertex shader stores nothing here, so it cannot win.")
    if others := [f"{r.label} {duration(r.seconds())}" for r in timed if r not in shown]:
        sentences.append(f"Not drawn: {', '.join(others)}.")
    return BarChart(job_title(readings, job), " ".join(sentences), rows)


def stages(readings: Readings, job: Params) -> BarChart | None:
    shown = _worth_a_bar([reading for reading in readings.jobs[job] if reading.stages()])
    if not any(len(reading.stages()) > 1 for reading in shown):
        return None
    legend = {name: look for name, look in _STAGE_LOOKS.items() if any(name in r.stages() for r in shown)}
    rows = []
    for reading in shown:
        pieces = [(reading.stages().get(name, 0.0), look.colour) for name, look in legend.items()]
        rows.append(_row(readings, reading, Bar(pieces, duration(sum(seconds for seconds, _ in pieces)))))
    caption = "Each stage is waited for alone. In a stream they overlap, so a step takes less than their sum."
    return BarChart(f"The stages of {job.describe()}", caption, rows, legend)


def per_vertex_along(readings: Readings, job: Params, axis: str, looks: Looks) -> LineChart | None:
    jobs = readings.along(job, axis)
    shown = sorted((reading for other in jobs for reading in with_floor(readings, other)), key=_place)
    points: dict[str, dict[float, Point]] = defaultdict(dict)
    for reading in shown:
        points[reading.label][getattr(reading.params, axis)] = per_vertex_point(reading)
    if not any(len(own) > 1 for own in points.values()):
        return None
    line_looks = looks.of_lines(shown)
    marks = _full_caches(readings, job) if (axis, job.scenario) == ("vertices", "skin") else {}
    caption = "Lower is faster."
    if marks:
        caption += " Upright lines show where a step's bytes fill each of the processor's caches."
    return LineChart(
        sweep_title(readings, job, axis),
        caption,
        "vertices" if axis == "vertices" else "characters",
        {
            getattr(other, axis): Stop(short_count(getattr(other, axis)), stop_name(other, axis))
            for other in jobs
        },
        [Line(label, line_looks[label], own) for label, own in points.items() if len(own) > 1],
        marks,
    )


def per_vertex_point(reading: TimedCase) -> Point:
    count = cells.skinned_vertices(reading)
    return Point(reading.seconds() / count, cells.bounds(reading.time, count))


def _worth_a_bar(timed: list[TimedCase]) -> list[TimedCase]:
    """Baselines and a software renderer would dwarf the rest, so they show only where there is little else."""
    real = [reading for reading in timed if not reading.on_software]
    for shown in (real, timed):
        tuned = [reading for reading in shown if not reading.is_naive]
        if len({reading.way for reading in tuned if not reading.is_floor}) > 1:
            return sorted(tuned, key=_place)
        if len(shown) > 1:
            return sorted(shown, key=_place)
    return timed


def _place(reading: TimedCase) -> tuple[bool, int, bool]:
    return reading.is_floor, WAYS.index(reading.way), reading.is_naive


def _row(readings: Readings, reading: TimedCase, bar: Bar) -> BarRow:
    recedes = reading.is_naive or not reading.can_win
    return BarRow(reading.label, bar, group_of(readings, reading.params.kernel), recedes)


def _step_bar(reading: TimedCase, looks: Looks) -> Bar:
    seconds = reading.seconds()
    floor = min(reading.floor.seconds(), seconds) if reading.floor else 0.0
    colour = looks.of(reading.params.kernel).colour
    pieces = [(floor, colour + _PALE), (seconds - floor, colour)]
    return Bar(pieces, duration(seconds), cells.bounds(reading.time))


def _full_caches(readings: Readings, job: Params) -> dict[str, float]:
    """The vertices at which the fastest CPU kernel's bytes fill each cache."""
    moved = next((r.case.extra_info.bytes_moved for r in readings.jobs[job] if r.way == "cpu"), 0)
    caches = readings.run.machine.caches if moved else {}
    return {level: size * job.vertices / moved for level, size in caches.items()}
