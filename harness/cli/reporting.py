"""`skinbench report` and `skinbench compare`."""

from pathlib import Path

from rich.console import Console

from harness.cli.output import RESULTS, check_output, write_file
from harness.errors import InputError
from harness.plan.values import check_percent
from reports.results import result_file
from reports.results.schema import Results
from reports.wording.text import new_console

MAX_RUNS = 50


def write_reports(
    paths: list[Path], out: Path, baseline: str | None, csv: Path | None, markdown: Path | None
) -> None:
    if len(paths) > MAX_RUNS:
        raise InputError(f"a report takes up to {MAX_RUNS} result files, not {len(paths)}")
    runs = [_load(path) for path in paths]
    chosen = None if baseline is None else _find(baseline, paths, runs)
    taken = list(paths)
    for path, suffix in ((out, ".html"), (csv, ".csv"), (markdown, ".md")):
        if path:
            check_output(path, suffix, taken)
            taken.append(path)

    from reports.output import export, page

    _write(out, page.run_page(runs[0]) if len(runs) == 1 else page.hardware_page(runs, chosen))
    if csv:
        _write(csv, export.as_csv(runs))
    if markdown:
        _write(markdown, export.as_markdown(runs, chosen))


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
    comparison = compare(_load(old), _load(new))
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


def _load(path: Path) -> Results:
    return result_file.load(path / RESULTS if path.is_dir() else path)


def _find(wanted: str, paths: list[Path], runs: list[Results]) -> int:
    by_path = [index for index, path in enumerate(paths) if path.resolve() == Path(wanted).resolve()]
    matches = by_path[:1] or [index for index, run in enumerate(runs) if run.skinbench.label == wanted]
    if len(matches) != 1:
        raise InputError(
            f"--baseline {wanted} matches {len(matches) or 'none'} of the runs; give one of their files"
        )
    return matches[0]


def _write(path: Path, text: str) -> None:
    write_file(path, text)
    new_console().print(f"Wrote {path}", soft_wrap=True)
