"""The tables of one run's cases."""

from collections import defaultdict
from collections.abc import Iterable
from statistics import median

from reports.analysis.ranking import reference_of
from reports.analysis.readings import Readings, TimedCase
from reports.analysis.statistics import estimate
from reports.results.params import AXES, DEFAULT_API, FLOOR, Params
from reports.results.schema import WAYS, Run
from reports.wording import cells
from reports.wording.cells import optional
from reports.wording.effects import effect_tables
from reports.wording.facts import WAY_TITLES, api_title
from reports.wording.gaps import Untimed, gaps_by_job
from reports.wording.table import Cell, Row, Table
from reports.wording.text import capitalised
from reports.wording.units import counted, duration, listed, significant, size_in_bytes

_EFFECT_LEADS = ("Work", "Way", "Ratio", "95% interval")
_FLOOR_GROUP = "Floor"
_GROUPS = [*(WAY_TITLES[way] for way in WAYS), _FLOOR_GROUP]


def group_of(readings: Readings, kernel: str) -> str:
    return _FLOOR_GROUP if kernel == FLOOR else WAY_TITLES[readings.facts(kernel).way]


def by_way(rows: Iterable[Row]) -> list[Row]:
    """Within a way, those that recede come last."""
    return sorted(rows, key=lambda row: (_GROUPS.index(row.group), bool(row.gap), row.recedes))


def with_floor(readings: Readings, job: Params) -> list[TimedCase]:
    return [*readings.jobs.get(job, ()), *filter(None, [readings.floors.get(job)])]


def job_words(readings: Readings, job: Params, *varying: str) -> str:
    """Without the axes that vary. The default API, which a job's own words omit, is named beside another."""
    omitted = {job.in_words(axis) for axis in AXES if axis.key in varying}
    parts = [part for part in job.describe().split(", ") if part not in omitted]
    if job.scenario == "draw" and job.api == DEFAULT_API and len(readings.along(job, "api")) > 1:
        parts.append(f"through {api_title(job.api)}")
    return ", ".join(parts)


def job_title(readings: Readings, job: Params) -> str:
    return capitalised(job_words(readings, job))


def rankings(readings: Readings, jobs: Iterable[Params]) -> list[Table]:
    gaps = gaps_by_job(readings.run)
    return [_ranking(readings, job, gaps.get(job, [])) for job in jobs]


def every_case(readings: Readings) -> Table:
    gaps, rows = gaps_by_job(readings.run), []
    for job in dict.fromkeys([*readings.jobs, *readings.floors, *gaps]):
        work = {"Work": job.describe()}
        for reading, leading in _leading_cells(readings, job).items():
            figures = work | leading | _further_cells(readings, reading)
            rows.append(Row(figures, recedes=reading.is_naive, case=reading.params))
        rows += [Row(work | _gap_name(gap), gap=str(gap), case=gap.params) for gap in gaps.get(job, ())]
    return Table("All cases of the run", rows, names=2)


def effects(readings: Readings) -> list[Table]:
    """The ratio follows a row's names, so that a phone shows it."""
    found = []
    for table in effect_tables(readings):
        rows = [
            {column: row[column] for column in _EFFECT_LEADS if column in row} | row for row in table.rows
        ]
        found.append(Table.of(table.title, rows, table.explanation, names=2))
    return found


def set_up(readings: Readings) -> Table:
    job = readings.headline(readings.scenarios[0])
    worst: dict[str, float] = defaultdict(float)
    for reading in readings.all:
        worst[reading.params.kernel] = max(worst[reading.params.kernel], reading.case.extra_info.error)
    rows = [
        Row(
            {
                "Kernel": cells.kernel(reading),
                "Set-up": optional(reading.profiled("setup")),
                "Loading": optional(reading.profiled("loading")),
                "Worst error in any case": f"{worst[reading.params.kernel]:.1e}",
            },
            group_of(readings, reading.params.kernel),
            recedes=reading.is_naive,
        )
        for reading in readings.jobs[job]
    ]
    return Table(f"Set-up for {job.describe()}", by_way(rows))


def posing(run: Run) -> Table:
    rows = []
    for series in (series for series in run.posing if series.seconds):
        time = estimate(series.seconds, series.processes)
        rows.append(
            {
                "Method": series.method,
                "Time": duration(time.median),
                "Crowd": f"{counted(series.instances, 'character')} of {counted(series.bones, 'bone')}",
                "Time per bone": duration(time.median / (series.instances * series.bones)),
            }
        )
    return Table.of("Posing, on one thread", rows)


def copies(run: Run) -> Table:
    rows = []
    for copy in (copy for copy in run.bandwidth if copy.seconds):
        renderer = "GPU" if copy.device == "gpu" else "Software renderer"
        through = f"{renderer}, {api_title(copy.api)}" if copy.api else renderer
        rows.append(
            {
                "Copied by": counted(copy.threads, "CPU thread") if copy.device == "cpu" else through,
                "Read and written": size_in_bytes(copy.bytes_moved),
                "Median GB/s": significant(copy.bytes_moved / median(copy.seconds) / 1e9),
                "Best GB/s": significant(copy.bytes_moved / min(copy.seconds) / 1e9),
            }
        )
    return Table.of("Plain copies", rows)


def _ranking(readings: Readings, job: Params, gaps: list[Untimed]) -> Table:
    rows = []
    for reading, figures in _leading_cells(readings, job).items():
        figures |= cells.rates(readings, reading)
        figures["GPU time"] = cells.gpu_time(reading)
        figures["Notes"] = cells.notes(reading)
        rows.append(Row(figures, group_of(readings, reading.params.kernel), recedes=reading.is_naive))
    rows += [Row(_gap_name(gap), group_of(readings, gap.params.kernel), str(gap), True) for gap in gaps]
    return Table(job_title(readings, job), by_way(rows), _device_notes(readings.jobs[job]))


def _device_notes(timed: list[TimedCase]) -> list[str]:
    if drawn_on := timed[0].case.extra_info.drawn_on:
        return [f"Drawn on {cells.device(drawn_on)}."]
    kernels: dict[Cell, dict[str, None]] = defaultdict(dict)
    for reading in (reading for reading in timed if reading.way != "cpu"):
        kernels[cells.device(reading.case.extra_info.device)][reading.params.kernel] = None
    return [f"{listed(list(names))} ran on {device}." for device, names in kernels.items()]


def _leading_cells(readings: Readings, job: Params) -> dict[TimedCase, dict[str, Cell | str]]:
    timed = with_floor(readings, job)
    one_for_each_upload = {reading.upload: reading for reading in timed}
    references = {upload: reference_of(readings, one) for upload, one in one_for_each_upload.items()}
    return {
        reading: {
            "Kernel": cells.kernel(reading),
            "Step": duration(reading.seconds()),
            "95% interval": cells.interval(reading.time),
            "Relative": cells.relative(reading, references[reading.upload]),
            "Time per vertex": cells.per_vertex(reading),
            "Above the floor": cells.excess(reading),
        }
        for reading in timed
    }


def _further_cells(readings: Readings, reading: TimedCase) -> dict[str, Cell | str]:
    extra = reading.case.extra_info
    return {
        "99th percentile": optional(reading.time.p99),
        "Latency": optional(reading.profiled("latency")),
        "Calling thread": optional(reading.caller_seconds),
        "All cores": optional(reading.all_cores_seconds),
        "GPU time": cells.gpu_time(reading),
        "GL calls": optional(reading.profiled("call_overhead")),
        "Shader runs per vertex": optional(extra.shader_runs_per_vertex, significant),
        **cells.rates(readings, reading),
        "Memory": cells.stored(reading),
        "Set-up": optional(reading.profiled("setup")),
        "Error": cells.error(reading),
        "Device": cells.device(extra.device),
        "Drawn on": cells.device(extra.drawn_on if extra.drawn_on != extra.device else None),
        "Notes": "; ".join(filter(None, [cells.notes(reading), *extra.driver_messages])),
    }


def _gap_name(gap: Untimed) -> dict[str, Cell | str]:
    return {"Kernel": Cell(gap.params.variant, kernel=gap.params.kernel)}
