"""Whole results as Markdown, for a pull request."""

from reports.analysis.readings import Readings
from reports.output import markdown
from reports.results.schema import Results
from reports.wording import fleet_tables, hardware, tables
from reports.wording.cautions import cautions
from reports.wording.fleet import Fleet
from reports.wording.gaps import failures
from reports.wording.run_names import run_names
from reports.wording.sources import setting
from reports.wording.verdict import Verdict, remarks, verdicts


def as_markdown(runs: list[Results], baseline: int | None = None) -> str:
    if len(runs) == 1:
        return _one_run(runs[0]) + "\n"
    fleet = Fleet(runs, baseline)
    base = fleet.runs[fleet.baseline]
    jobs = {*(standing.job for standing in fleet.standings), *map(base.headline, base.scenarios)}
    blocks = [fleet_verdict(fleet), markdown.table(fleet_tables.every_case(fleet, jobs))]
    for name, readings in fleet.runs.items():
        blocks.append(run_verdict(readings, verdicts(readings), heading=name))
    return markdown.blocks(*blocks) + "\n"


def run_verdict(readings: Readings, found: list[Verdict], heading: str = "Verdict") -> str:
    """A run's verdict with its machine and its warnings, since it will be read away from the page."""
    return markdown.blocks(
        f"## {markdown.escaped(heading)}",
        *(markdown.verdict(verdict) for verdict in found if verdict.is_main),
        *map(markdown.sentence, remarks(readings)),
        markdown.sentence(f"Measured on {setting(readings)}."),
        markdown.bullets(f"Warning: {caution}" for caution in cautions(readings.run)),
    )


def fleet_verdict(fleet: Fleet) -> str:
    """The verdict on several runs, with their machines and their warnings."""
    verdict = hardware.verdict(fleet)
    return markdown.blocks(
        "## Verdict",
        markdown.sentence(verdict.lead),
        markdown.bullets(verdict.warnings),
        *map(markdown.sentence, verdict.sentences),
        *(markdown.table(hardware.standing_table(fleet, standing)) for standing in fleet.standings),
        markdown.table(fleet_tables.tallies(fleet)),
        markdown.bullets(f"{name}: {setting(readings)}." for name, readings in fleet.runs.items()),
    )


def _one_run(results: Results) -> str:
    readings = Readings(results)
    found = verdicts(readings)
    blocks = [f"# {markdown.escaped(run_names([results])[0])}", run_verdict(readings, found)]
    if failed := failures(readings.run):
        blocks += ["## Failed", *map(markdown.message, failed)]
    if found:
        blocks.append("## Jobs")
        blocks += map(markdown.table, tables.rankings(readings, [verdict.job for verdict in found]))
        blocks += map(markdown.table, tables.effects(readings))
    return markdown.blocks(*blocks)
