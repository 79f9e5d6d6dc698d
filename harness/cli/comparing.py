"""`skinbench compare`, and the gate within a run."""

from pathlib import Path

from rich.console import Console

from harness.cli.output import load_results
from harness.plan.values import check_percent
from reports.results.schema import Results
from reports.wording.text import new_console


def compare_files(
    old: Path,
    new: Path,
    fail_slower: float | None,
    *,
    fail_missing: bool = False,
    fail_inconclusive: bool = False,
) -> int:
    from reports.analysis.compare import compare
    from reports.analysis.gates import Gate, judge
    from reports.output.comparison import print_comparison, print_gate

    check_percent(fail_slower)
    comparison = compare(load_results(old), load_results(new))
    console = new_console()
    print_comparison(comparison, console)
    gate = Gate(fail_slower, missing=fail_missing, inconclusive=fail_inconclusive)
    if not gate.is_set:
        return 0
    findings = judge(comparison, gate)
    print_gate(findings, fail_slower, console)
    return 1 if findings.trips else 0


def baseline_gate(results: Results, percent: float, console: Console) -> bool:
    """Whether a kernel is slower than the run's baseline by more than that. It prints why."""
    from reports.analysis.gates import judge_races, races
    from reports.analysis.readings import Readings
    from reports.output.comparison import print_gate, print_races

    readings = Readings(results)
    findings = judge_races(readings, percent)
    print_races(races(readings), console)
    print_gate(findings, percent, console)
    return findings.trips
