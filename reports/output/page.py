"""The HTML reports: one file each, with nothing to fetch."""

import itertools
from functools import cache
from typing import Any

import jinja2
from markupsafe import Markup

from reports.analysis.readings import Readings
from reports.output import export, facets, markdown
from reports.output.charts.chart import Chart
from reports.output.charts.drawing import PAGE_SIZES, Inline, inline
from reports.output.charts.looks import Looks
from reports.output.parts import Picture, Sentences, fleet_contents, run_contents
from reports.results.schema import Results
from reports.wording import hardware, terms
from reports.wording.cautions import cautions, character_notes, drift
from reports.wording.facts import machine_facts
from reports.wording.fleet import Fleet
from reports.wording.gaps import failures
from reports.wording.sources import run_source, setting
from reports.wording.table import Table
from reports.wording.text import printable, printable_lines, split_at_commands
from reports.wording.verdict import remarks, verdicts

_LONGEST_UNWRAPPED = 32
_LONGEST_FIGURE = 18  # Such as "15.3 µs to 22.8 µs".


def run_page(results: Results) -> str:
    readings = Readings(results)
    looks = Looks([readings])
    found = verdicts(readings)
    answers, sections = run_contents(readings, found, looks)
    return _render(
        "run.html",
        looks=looks,
        readings=readings,
        run=readings.run,
        source=run_source(readings),
        verdict_markdown=export.run_verdict(readings, found),
        answers=answers,
        sections=sections,
    )


def hardware_page(runs: list[Results], baseline: int | None = None) -> str:
    fleet = Fleet(runs, baseline)
    looks = Looks(fleet.runs.values())
    lead_chart, sections = fleet_contents(fleet, looks)
    return _render(
        "hardware.html",
        looks=looks,
        fleet=fleet,
        source=fleet.source(),
        verdict_markdown=export.fleet_verdict(fleet),
        lead_chart=lead_chart,
        sections=sections,
    )


def _render(template: str, **values: Any) -> str:
    numbers = itertools.count()

    def drawings(chart: Chart) -> dict[str, Inline]:
        return {name: inline(chart, size, str(next(numbers))) for name, size in PAGE_SIZES.items()}

    return _environment().get_template(template).render(values, drawings=drawings)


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
        character_notes=character_notes,
        drift=drift,
        failures=failures,
        hardware=hardware,
        machine_facts=machine_facts,
        remarks=remarks,
        setting=setting,
        table_of=Table.of,
        terms=terms.COLUMNS,
        verdicts=verdicts,
    )
    environment.filters.update(
        choices=facets.choices,
        row_attributes=facets.row_attributes,
        markdown_bullets=markdown.bullets,
        markdown_head=markdown.table_head,
        markdown_notes=markdown.table_notes,
        markdown_row=markdown.table_row,
        printable_lines=printable_lines,
        split_at_commands=split_at_commands,
        wrapping=_wrapping,
    )
    for name, kind in {"table": Table, "sentences": Sentences, "picture": Picture}.items():
        environment.tests[name] = lambda block, kind=kind: isinstance(block, kind)
    return environment


def _without_control_characters(value: object) -> object:
    """Text with no control characters. XML forbids them, so a chart that held one could not be saved."""
    if isinstance(value, str) and not isinstance(value, Markup) and not value.isprintable():
        return "\n".join(map(printable, value.split("\n")))
    return value


def _wrapping(text: str) -> str:
    """A cell's class. Prose always wraps, words do where room is short, and a figure never does."""
    if len(text) <= _LONGEST_FIGURE and any(map(str.isdigit, text)):
        return "figure"
    return "prose" if len(text) > _LONGEST_UNWRAPPED or ": " in text else "words"
