"""`skinbench report`."""

from pathlib import Path

from harness.cli.output import check_output, load_results, write_file
from harness.errors import InputError
from reports.results.schema import Results
from reports.wording.text import new_console

MAX_RUNS = 50


def write_reports(
    paths: list[Path], out: Path, baseline: str | None, csv: Path | None, markdown: Path | None
) -> None:
    if len(paths) > MAX_RUNS:
        raise InputError(f"a report takes up to {MAX_RUNS} result files, not {len(paths)}")
    runs = [load_results(path) for path in paths]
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
