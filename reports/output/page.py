"""The HTML reports: one file each, with nothing to fetch."""

from functools import cache
from typing import Any

import jinja2
from markupsafe import Markup

from reports.analysis.readings import Readings
from reports.output import export, facets, markdown
from reports.output.charts import of_fleet, of_run
from reports.output.charts.looks import Looks
from reports.output.parts import Sentences, fleet_parts, run_parts
from reports.results.schema import Results
from reports.wording import hardware, terms
from reports.wording.cautions import cautions, drift
from reports.wording.facts import machine_facts
from reports.wording.fleet import Fleet
from reports.wording.gaps import failures
from reports.wording.table import Table
from reports.wording.text import printable, printable_lines, split_at_commands
from reports.wording.verdict import remarks, verdicts

_LONGEST_LABEL = 54  # What fits across a phone.
_LABEL_TAIL = 28
_LONGEST_UNWRAPPED = 32


def run_page(results: Results) -> str:
    readings = Readings(results)
    looks = Looks([readings])
    found = verdicts(readings)
    return _render(
        "run.html",
        looks=looks,
        readings=readings,
        run=readings.run,
        verdict_markdown=export.run_verdict(readings, found),
        answers=[(one, of_run.ranking(readings, one.job, looks)) for one in found if one.is_main],
        parts=run_parts(readings, found, looks),
    )


def hardware_page(runs: list[Results], baseline: int | None = None) -> str:
    fleet = Fleet(runs, baseline)
    looks = Looks(fleet.runs.values())
    standings = fleet.standings()
    return _render(
        "hardware.html",
        looks=looks,
        fleet=fleet,
        standings=standings,
        verdict_markdown=export.fleet_verdict(fleet, standings),
        lead_chart=of_fleet.standing_chart(standings[0], looks) if standings else None,
        parts=fleet_parts(fleet, standings, looks),
        verdicts_of=verdicts,
    )


def _render(template: str, **values: Any) -> str:
    return _environment().get_template(template).render(values)


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("reports.output"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        finalize=_without_control_characters,
    )
    environment.globals.update(
        cautions=cautions,
        drift=drift,
        failures=failures,
        hardware=hardware,
        machine_facts=machine_facts,
        remarks=remarks,
        table_of=Table.of,
        terms=terms.COLUMNS,
    )
    environment.filters.update(
        choices=facets.choices,
        row_attributes=facets.row_attributes,
        markdown_head=markdown.table_head,
        markdown_notes=markdown.table_notes,
        markdown_row=markdown.table_row,
        printable_lines=printable_lines,
        shortened=_shortened,
        split_at_commands=split_at_commands,
        wrapping=_wrapping,
    )
    environment.tests.update(
        table=lambda block: isinstance(block, Table), sentences=lambda block: isinstance(block, Sentences)
    )
    return environment


def _without_control_characters(value: object) -> object:
    """A chart that holds one could not be saved, since XML forbids them."""
    if isinstance(value, str) and not isinstance(value, Markup) and not value.isprintable():
        return "\n".join(map(printable, value.split("\n")))
    return value


def _wrapping(text: str) -> str:
    """A cell's class. Prose always wraps, words do where room is short, and a figure never does."""
    if len(text) > _LONGEST_UNWRAPPED:
        return "prose"
    return "figure" if any(map(str.isdigit, text)) else "words"


def _shortened(label: str) -> str:
    if len(label) <= _LONGEST_LABEL:
        return label
    return f"{label[: _LONGEST_LABEL - _LABEL_TAIL - 1]}…{label[-_LABEL_TAIL:]}"
