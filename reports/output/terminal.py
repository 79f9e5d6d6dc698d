"""A run's summary, for the terminal."""

from collections import defaultdict

from rich.console import Console

from reports.analysis.readings import Readings
from reports.output.printing import print_heading, print_lines, print_paragraph, print_table
from reports.results.schema import Results
from reports.wording import tables
from reports.wording.cautions import cautions
from reports.wording.gaps import causes, failures
from reports.wording.table import Table
from reports.wording.verdict import Verdict, remarks, verdicts

# Where a table is too wide, its columns go in this order.
_OPTIONAL = (
    *("GB/s", "Time per vertex", "Notes", "Of the limit", "GPU time", "CPU time"),
    *("Above the floor", "Without", "With", "95% interval"),
)


def print_summary(results: Results, console: Console) -> None:
    readings = Readings(results)
    run = readings.run
    found = verdicts(readings)
    print_heading(console, "Verdict")
    for verdict in (verdict for verdict in found if verdict.is_main):
        _print_verdict(console, verdict)
    for remark in remarks(readings):
        console.print()
        print_paragraph(console, remark)
    for verdict, table in zip(found, tables.rankings(readings, [v.job for v in found]), strict=True):
        _print_table(console, table)
        sentences = verdict.details if verdict.is_main else [verdict.recommendation, *verdict.crossovers]
        for sentence in sentences:
            print_paragraph(console, sentence, bullet="- ")
    for table in (*tables.effects(readings), tables.posing(run)):
        _print_table(console, table)
    characters = run.characters.values()
    notes = [f"{c.name}: {note}" for c in characters for note in (f"poses from {c.poses}", *c.notes)]
    print_lines(console, "Character", notes)
    print_lines(console, "Does not apply", causes(run, "not_applicable"))
    print_lines(console, "Skipped", causes(run, "skipped"))
    print_lines(console, "Failed", failures(run), "bold red")
    print_lines(console, "Warnings", cautions(run), "bold yellow")


def _print_verdict(console: Console, verdict: Verdict) -> None:
    print_heading(console, verdict.title, "underline")
    print_paragraph(console, verdict.recommendation, style="bold")
    print_table(console, "", verdict.ways)
    if verdict.caption:
        print_paragraph(console, verdict.caption, style="dim")
    for sentence in verdict.crossovers:
        print_paragraph(console, sentence, bullet="- ")


def _print_table(console: Console, table: Table) -> None:
    """Cases with no time are counted further down. A column of jobs is too wide, so each heads its own rows."""
    by_work = defaultdict(list)
    for row in (row for row in table.rows if not row.gap):
        cells = table.cells_of(row)
        work = str(cells.pop("Work", ""))
        by_work[work].append(
            {name: str(cell) if name == "Relative" else cell.text for name, cell in cells.items()}
        )
    for work, rows in by_work.items():
        print_table(console, f"{table.title}: {work}" if work else table.title, rows, _OPTIONAL)
    for note in table.notes:
        print_paragraph(console, note, style="dim")
