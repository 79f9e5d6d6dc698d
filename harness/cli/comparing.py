"""`skinbench compare`, and the gate within a run. The analysis is imported late, since it loads numpy."""

from pathlib import Path
from typing import TYPE_CHECKING

from rich.console import Console

from harness.cli.output import load_results
from harness.errors import ExitStatus, InputError
from harness.plan.values import check_percent
from reports.results.schema import Results
from reports.wording.text import new_console

if TYPE_CHECKING:
    from reports.analysis.gates import Findings


def check_gate_flags(allow_inconclusive: bool, fail_inconclusive: bool) -> None:
    if allow_inconclusive and fail_inconclusive:
        raise InputError(
            "--allow-inconclusive and --fail-inconclusive contradict each other; give one of them"
        )


def compare_files(
    old: Path,
    new: Path,
    fail_slower: float | None,
    *,
    fail_missing: bool = False,
    allow_inconclusive: bool = False,
    fail_inconclusive: bool = False,
) -> ExitStatus:
    from reports.analysis.compare import compare
    from reports.analysis.gates import Gate, judge
    from reports.output.comparison import print_comparison

    check_percent(fail_slower)
    check_gate_flags(allow_inconclusive, fail_inconclusive)
    is_gate = fail_slower is not None or fail_missing or fail_inconclusive
    if allow_inconclusive and not is_gate:
        raise InputError("--allow-inconclusive needs a gate: add --fail-slower PERCENT")
    comparison = compare(load_results(old), load_results(new))
    console = new_console()
    print_comparison(comparison, console)
    if not is_gate:
        return ExitStatus.FINE
    findings = judge(comparison, Gate(fail_slower, fail_missing, doubts_noise=fail_inconclusive))
    advice = "Run both again on a quieter machine, or race both builds in one run with --baseline."
    return _conclude(findings, console, advice, allow_inconclusive, fail_inconclusive)


def baseline_gate(
    results: Results,
    percent: float,
    console: Console,
    allow_inconclusive: bool = False,
    fail_inconclusive: bool = False,
) -> ExitStatus:
    """Hold each kernel to the run's baseline, and print the ratios and the outcome."""
    from reports.analysis.gates import judge_races, races
    from reports.analysis.readings import Readings
    from reports.output.comparison import print_races

    readings = Readings(results)
    print_races(races(readings), console)
    advice = "The slowdown may be close to the limit. If it is not, run again on a quieter machine."
    return _conclude(judge_races(readings, percent), console, advice, allow_inconclusive, fail_inconclusive)


def _conclude(findings: "Findings", console: Console, advice: str, allows: bool, fails: bool) -> ExitStatus:
    """Print a gate's outcome. The flags and the advice are for a gate that cannot tell."""
    from reports.output.comparison import print_gate

    if findings.outcome != "cannot tell":
        print_gate(findings, console)
        return ExitStatus.FINE if findings.outcome == "passes" else ExitStatus.FAILED
    if allows:
        status, note = ExitStatus.FINE, "--allow-inconclusive lets that through."
    elif fails:
        status, note = ExitStatus.FAILED, "--fail-inconclusive makes that a failure."
    else:
        status = ExitStatus.INCONCLUSIVE
        note = "The exit status is 3; --allow-inconclusive makes it 0, and --fail-inconclusive 1."
    print_gate(findings, console, f"{note} {advice}")
    return status
