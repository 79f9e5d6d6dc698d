"""The HTML reports: one file each, with nothing to fetch."""

from typing import Any

import jinja2
import pandas as pd

from reports.analysis.readings import Readings
from reports.output.charts import charts_for
from reports.output.drawing import Styles
from reports.output.hardware_charts import history_charts, size_charts
from reports.results.schema import Results
from reports.wording import tables
from reports.wording.cautions import cautions, drift
from reports.wording.facts import machine_facts
from reports.wording.hardware import Fleet
from reports.wording.verdict import verdict


def run_page(results: Results) -> str:
    readings = Readings(results)
    styles = Styles(reading.params.kernel for reading in readings.all)
    sections = {scenario: list(charts_for(readings, scenario, styles)) for scenario in readings.scenarios}
    return _render(
        "run.html", styles, [readings], readings=readings, run=results.skinbench, sections=sections
    )


def hardware_page(runs: list[Results], baseline: int = 0) -> str:
    fleet = Fleet.of(runs, baseline)
    styles = Styles(case.params.kernel for run in runs for case in run.benchmarks)
    charts = {"sizes": list(size_charts(fleet)), "histories": list(history_charts(fleet, styles))}
    return _render("hardware.html", styles, list(fleet.runs.values()), fleet=fleet, **charts)


def _frame(rows: tables.Rows) -> pd.DataFrame:
    """Without the columns that no row fills."""
    frame = pd.DataFrame(rows).fillna("")
    return frame.loc[:, (frame != "").any()]


def _render(template: str, styles: Styles, runs: list[Readings], **values: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("reports.output"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    swatches = {
        r.label: styles.colours[r.params.kernel] for run in runs for r in (*run.all, *run.floors.values())
    }
    environment.globals.update(
        frame=_frame,
        swatches=swatches,
        tables=tables,
        verdict=verdict,
        cautions=cautions,
        drift=drift,
        machine_facts=machine_facts,
    )
    return environment.get_template(template).render(values)
