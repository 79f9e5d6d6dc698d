"""One run's tables, as text that is ready to show."""

from collections import defaultdict
from collections.abc import Callable
from statistics import fmean, median

from reports.analysis import roofline
from reports.analysis.readings import Reading, Readings
from reports.analysis.statistics import Estimate, estimate
from reports.results.params import Params
from reports.results.schema import Run, Unmeasured
from reports.wording.units import counted, duration, significant, size_in_bytes

Rows = list[dict[str, str]]


def optional(value: float | None, form: Callable[[float], str] = duration) -> str:
    return "" if value is None else form(value)


def interval(time: Estimate) -> str:
    return "" if time.basis == "none" else f"{duration(time.low)} to {duration(time.high)}"


def ranking(readings: Readings, job: Params) -> Rows:
    ranked, floor = readings.jobs[job], readings.floors.get(job)
    best = next((reading for reading in ranked if reading.can_win), ranked[0])
    rows = []
    for reading in [*ranked, floor] if floor else ranked:
        row = {
            "Kernel": reading.label,
            "Step": duration(reading.seconds()),
            "95% interval": interval(reading.time),
            "A vertex": duration(reading.seconds() / (job.vertices * job.instances)),
            "Relative": f"{significant(reading.seconds() / best.seconds())}×",
        }
        if job.scenario == "skin":
            row |= _rates(readings.run, reading)
        rows.append(row | {"Error": _error(reading), "Notes": notes(reading)})
    return rows


def every_case(readings: Readings) -> Rows:
    rows = []
    for reading in [*readings.all, *readings.floors.values()]:
        extra, floor = reading.case.extra_info, readings.floors.get(reading.params.job())
        rows.append(
            {
                "Work": reading.params.describe(),
                "Kernel": reading.label,
                "Step": duration(reading.seconds()),
                "95% interval": interval(reading.time),
                "99th percentile": optional(reading.time.p99),
                "Above the floor": duration(reading.seconds() - floor.seconds())
                if floor and floor is not reading
                else "",
                "Latency": optional(reading.profiled("latency")),
                "Calling thread": optional(median(extra.caller_seconds) if extra.caller_seconds else None),
                "All cores": optional(fmean(extra.all_cores_seconds) if extra.all_cores_seconds else None),
                "GPU": optional(reading.profiled("gpu")),
                "GL calls": optional(reading.profiled("call_overhead")),
                "Shader runs a vertex": optional(extra.shader_runs_per_vertex, significant),
                **_rates(readings.run, reading),
                "Set-up": optional(reading.profiled("setup")),
                "Error": _error(reading),
                "Notes": "; ".join(filter(None, [notes(reading), *extra.driver_messages])),
            }
        )
    return rows


def set_up(readings: Readings) -> Rows:
    job = readings.headline(readings.scenarios[0])
    worst: dict[str, float] = defaultdict(float)
    for reading in readings.all:
        worst[reading.params.kernel] = max(worst[reading.params.kernel], reading.case.extra_info.error)
    return [
        {
            "Kernel": reading.label,
            "Set-up": optional(reading.profiled("setup")),
            "Loading, once a process": optional(reading.profiled("loading")),
            "Worst error in any case": f"{worst[reading.params.kernel]:.1e}",
        }
        for reading in readings.jobs[job]
    ]


def posing(run: Run) -> Rows:
    rows = []
    for series in (series for series in run.posing if series.seconds):
        time = estimate(series.seconds, series.processes)
        crowd = f"{counted(series.instances, 'character')} of {counted(series.bones, 'bone')}"
        each = duration(time.median / (series.instances * series.bones))
        rows.append({"Method": series.method, "Crowd": crowd, "Step": duration(time.median), "A bone": each})
    return rows


def copies(run: Run) -> Rows:
    return [
        {
            "Device": counted(copy.threads, "CPU thread") if copy.device == "cpu" else "GPU",
            "Read and written": size_in_bytes(copy.bytes_moved),
            "GB/s": significant(copy.bytes_moved / median(copy.seconds) / 1e9),
        }
        for copy in run.bandwidth
        if copy.seconds
    ]


def unmeasured(cases: list[Unmeasured]) -> Rows:
    return [
        {"Work": case.params.describe(), "Kernel": case.params.variant, "Reason": case.reason}
        for case in cases
    ]


def notes(reading: Reading) -> str:
    extra = reading.case.extra_info
    remarks = {
        extra.method: True,
        f"{extra.threads} threads": extra.threads > 1,
        "stores nothing": (reading.params.kernel, reading.params.scenario) == ("vertex-shader", "skin"),
        "also renormalises normals": extra.unit_normals,
        "bound by Python's GL calls": reading.call_bound,
    }
    return ", ".join(remark for remark, holds in remarks.items() if remark and holds)


def _rates(run: Run, reading: Reading) -> dict[str, str]:
    return {
        "GB/s": optional(roofline.bandwidth(reading), lambda rate: significant(rate / 1e9)),
        "Of the limit": optional(roofline.share(run, reading), "{:.0%}".format),
    }


def _error(reading: Reading) -> str:
    return f"{reading.case.extra_info.error:.1e}" if reading.case.extra_info.bytes_moved else ""
