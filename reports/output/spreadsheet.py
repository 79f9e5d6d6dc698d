"""Every case of every run, as CSV."""

import csv
import io
from collections.abc import Iterator
from typing import Any

from msgspec.structs import asdict

from reports.analysis import roofline
from reports.analysis.readings import Readings, TimedCase
from reports.results.params import Params
from reports.results.schema import Results
from reports.wording.facts import graphics_by_api, run_names
from reports.wording.gaps import gaps_of
from reports.wording.text import printable_lines

# Scripts may read these by their place, so a new column goes at the end.
_FIXED_COLUMNS = (
    *("run", "processor", "renderer", "model", "kernel", "scenario", "vertices", "instances", "passes"),
    *(
        "character",
        "clip",
        "bones",
        "influences",
        "order",
        "cache",
        "threads",
        "upload",
        "palette",
        "unknown",
    ),
    *("status", "reason", "device", "device_class", "software_renderer", "median_s", "low_s", "high_s"),
    *("p99_s", "samples", "setup_s", "gpu_s", "bytes_per_s", "error"),
    *("features", "batch", "api", "way", "device_api", "backend", "drawn_on"),
    *("caller_s", "gpu_is_bound", "stored_bytes"),
)
_COLUMNS = list(dict.fromkeys([*_FIXED_COLUMNS, *Params.__struct_fields__]))


def as_csv(runs: list[Results]) -> str:
    text = io.StringIO()
    text.write("\ufeff")  # Excel reads UTF-8 only after a byte-order mark.
    writer = csv.DictWriter(text, _COLUMNS, quoting=csv.QUOTE_NONNUMERIC)
    writer.writeheader()
    for name, results in zip(run_names(runs), runs, strict=True):
        for row in _rows(Readings(results)):
            cells = {"run": name} | row
            writer.writerow(
                {key: _inert(cell) if isinstance(cell, str) else cell for key, cell in cells.items()}
            )
    return text.getvalue()


def _rows(readings: Readings) -> Iterator[dict[str, Any]]:
    for reading in [*readings.all, *readings.floors.values()]:
        yield _case(readings, reading.params) | _figures(reading)
    for gap in gaps_of(readings.run):
        yield _case(readings, gap.params) | {"status": gap.status, "reason": gap.reason}


def _case(readings: Readings, params: Params) -> dict[str, Any]:
    machine = readings.run.machine
    facts = readings.facts(params.kernel)
    graphics = graphics_by_api(machine).get(facts.api or params.api)
    character = readings.run.characters.get(params.character)
    return asdict(params) | {
        "processor": machine.processor,
        "renderer": graphics and graphics.renderer,
        "model": character.name if character else "",
    }


def _figures(reading: TimedCase) -> dict[str, Any]:
    time = reading.time
    extra = reading.case.extra_info
    gpu_side = extra.drawn_on or extra.device
    return {
        "status": "timed",
        "device": extra.device.name,
        "device_class": extra.device.kind,
        "software_renderer": reading.on_software,
        "median_s": time.median,
        "low_s": time.low,
        "high_s": time.high,
        "p99_s": time.p99,
        "samples": time.samples,
        "setup_s": reading.profiled("setup"),
        "gpu_s": reading.gpu and reading.gpu.seconds,
        "bytes_per_s": roofline.bandwidth(reading),
        "error": extra.error,
        "way": None if reading.is_floor else reading.way,
        "device_api": reading.api,
        "backend": gpu_side.backend,
        "drawn_on": extra.drawn_on and extra.drawn_on.name,
        "caller_s": reading.caller_seconds,
        "gpu_is_bound": reading.gpu and reading.gpu.is_bound,
        "stored_bytes": extra.stored_bytes,
    }


def _inert(cell: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    text = "\n".join(printable_lines(cell))
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
