"""Whole results for a pull request, and for a spreadsheet."""

from reports.analysis.readings import Readings
from reports.output import markdown
from reports.output.spreadsheet import as_csv
from reports.results.schema import Results
from reports.wording import hardware, tables
from reports.wording.cautions import cautions
from reports.wording.facts import run_names
from reports.wording.fleet import Fleet, Standing
from reports.wording.gaps import failures
from reports.wording.verdict import Verdict, remarks, verdicts

__all__ = ["as_csv", "as_markdown", "fleet_verdict", "run_verdict"]


def as_markdown(runs: list[Results], baseline: int | None = None) -> str:
    if len(runs) == 1:
        return _one_run(runs[0]) + "\n"
    fleet = Fleet(runs, baseline)
    standings = fleet.standings()
    base = fleet.runs[fleet.baseline]
    jobs = {*(standing.job for standing in standings), *map(base.headline, base.scenarios)}
    blocks = [fleet_verdict(fleet, standings), markdown.table(hardware.relative(fleet, jobs))]
    for name, readings in fleet.runs.items():
        blocks.append(run_verdict(readings, verdicts(readings), heading=name))
    return markdown.blocks(*blocks) + "\n"


def run_verdict(readings: Readings, found: list[Verdict], heading: str = "Verdict") -> str:
    """It names the machine and carries the warnings, since it will be read away from the page."""
    return markdown.blocks(
        f"## {markdown.escaped(heading)}",
        *(markdown.verdict(verdict) for verdict in found if verdict.is_main),
        *map(markdown.sentence, remarks(readings)),
        markdown.sentence(f"Measured on {hardware.headline(readings)}."),
        markdown.bullets(f"Warning: {caution}" for caution in cautions(readings.run)),
    )


def fleet_verdict(fleet: Fleet, standings: list[Standing]) -> str:
    return markdown.blocks(
        "## Verdict",
        *(markdown.sentence(hardware.outcome(fleet, standing)) for standing in standings),
        *map(markdown.sentence, hardware.remarks(fleet, standings)),
        *(markdown.table(hardware.standing_table(fleet, standing)) for standing in standings),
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
