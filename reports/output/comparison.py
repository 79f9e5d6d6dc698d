"""A comparison and a gate's outcome, for the terminal."""

from collections import defaultdict
from collections.abc import Iterable

from rich.console import Console

from reports.analysis.compare import Comparison
from reports.analysis.gates import Findings, Race
from reports.output.printing import print_heading, print_lines, print_paragraph, print_table
from reports.results.params import Params
from reports.wording import comparison as words

_GATE_STYLES = {"passes": "bold", "trips": "bold red", "cannot tell": "bold yellow"}


def print_comparison(comparison: Comparison, console: Console) -> None:
    if comparison.changes:
        print_heading(console, "Quiet time of NEW over OLD")
    _print_by_job(console, ((change.new.params, words.change_row(change)) for change in comparison.changes))
    print_lines(console, "What differs between the machines", words.machine_differences(comparison))
    print_lines(console, "Timed only in OLD", list(map(words.case_name, comparison.only_old)))
    print_lines(console, "Timed only in NEW", list(map(words.case_name, comparison.only_new)))
    lost = list(map(words.loss_line, comparison.lost))
    print_lines(console, "Timed before, and fails now or is skipped", lost, "bold red")
    print_lines(console, "Summary", words.summary(comparison))


def print_races(races: list[Race], console: Console) -> None:
    if races:
        print_heading(console, f"Time over that of {races[0].baseline.params.kernel}")
    _print_by_job(console, ((race.reading.params, words.race_row(race)) for race in races))


def print_gate(findings: Findings, console: Console, note: str = "") -> None:
    for heading, lines in words.gate_outcome(findings).items():
        print_lines(console, heading, lines, _GATE_STYLES[findings.outcome])
    if note:
        print_paragraph(console, note)


def _print_by_job(console: Console, rows: Iterable[tuple[Params, dict[str, str]]]) -> None:
    by_job = defaultdict(list)
    for params, row in rows:
        by_job[params.race()].append(row)
    for job, own in by_job.items():
        print_table(console, job.describe(), own)
