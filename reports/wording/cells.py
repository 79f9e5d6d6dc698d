"""One case's figures, as a table's cells."""

from collections.abc import Callable

from reports.analysis import roofline
from reports.analysis.ranking import above_floor, ratio
from reports.analysis.readings import Readings, TimedCase
from reports.analysis.statistics import Estimate
from reports.results.schema import Device
from reports.wording.facts import api_title
from reports.wording.table import Cell
from reports.wording.units import duration, factor, factor_span, significant, size_in_bytes, span

WITHIN_NOISE = "within noise"


def optional(value: float | None, form: Callable[[float], str] = duration) -> str:
    return "" if value is None else form(value)


def bounds(time: Estimate, divisor: int = 1) -> tuple[float, float] | None:
    return None if time.basis == "none" else (time.low / divisor, time.high / divisor)


def interval(time: Estimate, divisor: int = 1) -> str:
    found = bounds(time, divisor)
    return span(*found) if found else ""


def kernel(reading: TimedCase) -> Cell:
    return Cell(reading.label, kernel=reading.params.kernel)


def step(reading: TimedCase) -> Cell:
    return Cell(duration(reading.seconds()), interval(reading.time))


def skinned_vertices(reading: TimedCase) -> int:
    return reading.params.vertices * reading.params.instances


def per_vertex(reading: TimedCase) -> Cell:
    count = skinned_vertices(reading)
    return Cell(duration(reading.seconds() / count), interval(reading.time, count))


def relative(reading: TimedCase, reference: TimedCase) -> Cell:
    if reading is reference:
        return Cell(factor(1))
    found = ratio(reading, reference)
    if not found.is_known:
        return Cell(factor(found.value), "no interval")
    detail = factor_span(found.low, found.high)
    return Cell(factor(found.value), f"{detail}, {WITHIN_NOISE}" if found.is_noise else detail)


def excess(reading: TimedCase) -> str:
    found = above_floor(reading)
    if found is None:
        return ""
    if found.is_noise:
        return WITHIN_NOISE
    return duration(found.seconds) if found.seconds > 0 else "below the floor"


def gpu_time(reading: TimedCase) -> Cell:
    if reading.gpu is None:
        return Cell("")
    figure = duration(reading.gpu.seconds)
    return Cell(
        f"≤ {figure}" if reading.gpu.is_bound else figure, "" if reading.gpu.by_timer else "wall clock"
    )


def rates(readings: Readings, reading: TimedCase) -> dict[str, str]:
    return {
        "GB/s": optional(roofline.bandwidth(reading), lambda rate: significant(rate / 1e9)),
        "Of the limit": optional(roofline.share(readings, reading), "{:.0%}".format),
    }


def stored(reading: TimedCase) -> str:
    return size_in_bytes(reading.memory_bytes) if reading.memory_bytes else "none"


def error(reading: TimedCase) -> str:
    return "" if reading.is_floor else f"{reading.case.extra_info.error:.1e}"


def device(used: Device | None) -> Cell:
    if used is None:
        return Cell("")
    return Cell(used.name, ", ".join(filter(None, [api_title(used.api), used.backend])))


def notes(reading: TimedCase) -> str:
    extra = reading.case.extra_info
    remarks = {
        extra.method: True,
        f"{reading.cores} cores": reading.cores > 1,
        "stores nothing": reading.stores_nothing,
        "also renormalises normals": extra.unit_normals and "unit-normals" not in reading.params.features,
        "bound by submission": reading.is_submission_bound,
    }
    return ", ".join(remark for remark, holds in remarks.items() if remark and holds)
