"""Results for a spreadsheet, and for a pull request."""

import csv
import io
import re
from collections.abc import Iterator
from typing import Any

from msgspec.structs import asdict

from reports.analysis import roofline
from reports.analysis.readings import Readings
from reports.results.params import Params
from reports.results.schema import Results
from reports.wording import tables
from reports.wording.cautions import cautions
from reports.wording.hardware import Fleet
from reports.wording.text import printable
from reports.wording.verdict import verdict

_COLUMNS = [
    *(
        "run",
        "processor",
        "renderer",
        "model",
        *Params.__struct_fields__,
        "status",
        "reason",
        "device",
        "device_class",
    ),
    *(
        "software_renderer",
        "median_s",
        "low_s",
        "high_s",
        "p99_s",
        "samples",
        "setup_s",
        "gpu_s",
        "bytes_per_s",
        "error",
    ),
]


def as_csv(runs: list[Results]) -> str:
    text = io.StringIO()
    text.write("\ufeff")  # Excel reads UTF-8 only after a byte-order mark.
    writer = csv.DictWriter(text, _COLUMNS, quoting=csv.QUOTE_NONNUMERIC)
    writer.writeheader()
    for name, readings in Fleet.of(runs, 0).runs.items():
        machine, characters = readings.run.machine, readings.run.characters
        for row in _rows(readings):
            row |= {
                "run": name,
                "processor": machine.processor,
                "renderer": machine.graphics and machine.graphics.renderer,
            }
            row["model"] = characters[row["character"]].name if row["character"] in characters else ""
            writer.writerow(
                {key: _inert(value) if isinstance(value, str) else value for key, value in row.items()}
            )
    return text.getvalue()


def as_markdown(runs: list[Results], baseline: int = 0) -> str:
    fleet, blocks = Fleet.of(runs, baseline), []
    if len(runs) > 1:
        blocks += [
            f"## Speed relative to {_escaped(fleet.baseline)}",
            _table(fleet.relative(headlines_only=True)),
        ]
    for name, readings in fleet.runs.items():
        sentences = [*verdict(readings), *(f"Warning: {caution}" for caution in cautions(readings.run))]
        blocks += [f"## {_escaped(name)}", "\n".join(f"- {_escaped(sentence)}" for sentence in sentences)]
        for job in map(readings.headline, readings.scenarios) if len(runs) == 1 else ():
            blocks += [f"### {_escaped(job.describe())}", _table(tables.ranking(readings, job))]
    return "\n\n".join(blocks) + "\n"


def _rows(readings: Readings) -> Iterator[dict[str, Any]]:
    for reading in [*readings.all, *readings.floors.values()]:
        time, extra = reading.time, reading.case.extra_info
        yield asdict(reading.params) | {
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
            "gpu_s": reading.profiled("gpu"),
            "bytes_per_s": roofline.bandwidth(reading),
            "error": extra.error,
        }
    for status in ("failed", "skipped", "not_applicable"):
        for case in getattr(readings.run, status):
            yield asdict(case.params) | {"status": status, "reason": case.reason}


def _inert(cell: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    text = printable(cell)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def _escaped(text: str) -> str:
    """A zero-width space keeps GitHub from making a mention, an issue or a link of it."""
    escaped = re.sub(r"[\\`*_\[\]<>|&~$#]", r"\\\g<0>", printable(text))
    return re.sub(r"[@#]|:(?=\S)|\bwww(?=\.)", "\\g<0>\u200b", escaped)


def _table(rows: tables.Rows) -> str:
    if not rows:
        return "The runs share no case."
    lines = [
        list(map(_escaped, rows[0])),
        ["---"] * len(rows[0]),
        *(list(map(_escaped, row.values())) for row in rows),
    ]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
