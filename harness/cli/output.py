"""Writing where the user said, or refusing with the cause."""

import itertools
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryFile

from rich.console import Console

from harness.errors import InputError
from reports.results.schema import Results

RESULTS, REPORT = "results.json", "report.html"


@contextmanager
def writing(path: Path, consolation: str = "") -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}{consolation}") from error


def check_folder(folder: Path) -> None:
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=folder).close()


def check_output(path: Path, suffix: str, inputs: Iterable[Path] = ()) -> None:
    """The suffix keeps a slip of the shell from overwriting a model or a result file."""
    if path.suffix.lower() != suffix and (path.exists() or path.suffix.lower() == ".json"):
        raise InputError(f"{path} is no {suffix} file, so it is not written over; choose another name")
    if path.resolve() in {other.resolve() for other in inputs}:
        raise InputError(f"{path} is also an input or another output; choose another name")
    check_folder(path.parent)


def new_folder() -> Path:
    parent, stamp = Path("skinbench-results"), f"{datetime.now():%Y-%m-%d_%H%M%S}"
    check_folder(parent)
    names = itertools.chain([stamp], (f"{stamp}_{number}" for number in itertools.count(2)))
    folder = next(parent / name for name in names if not (parent / name).exists())
    check_folder(folder)
    return folder


def publish(results: Results, folder: Path, console: Console) -> None:
    """Print the summary, and write the report beside the saved results."""
    from reports.output.page import run_page
    from reports.output.terminal import print_summary

    print_summary(results, console)
    with writing(folder / REPORT, f"; `skinbench report {folder / RESULTS}` makes it later"):
        (folder / REPORT).write_text(run_page(results), encoding="utf-8")
    console.print(f"\nResults: {folder / RESULTS}\nReport: {folder / REPORT}", soft_wrap=True)
