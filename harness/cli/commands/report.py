"""The flags of `report`."""

from pathlib import Path
from typing import Annotated

import typer

from harness.cli.flags import Text, option


def report(
    results: Annotated[list[Path], typer.Argument(help="Result files, or their folders: up to 50.")],
    out: Annotated[Path, option("The page to write.", "FILE.html")],
    baseline: Annotated[
        Text, option("The run that speeds are relative to. Default: the first.", "FILE|LABEL")
    ] = None,
    csv: Annotated[Path | None, option("Also write every case as CSV.", "FILE")] = None,
    markdown: Annotated[Path | None, option("Also write a summary for a pull request.", "FILE")] = None,
) -> None:
    """Make one offline page from one run, or from several machines."""
    from harness.cli.reporting import write_reports

    write_reports(results, out, baseline, csv, markdown)
