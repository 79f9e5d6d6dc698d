"""The flags of `report`."""

from pathlib import Path
from typing import Annotated

import typer

from harness.cli.flags import Text, option


def report(
    results: Annotated[
        list[str],
        typer.Argument(
            help="Result files, or their folders: up to 50. LABEL=FILE names a run.",
            metavar="[LABEL=]FILE...",
        ),
    ],
    out: Annotated[Path | None, option("Write one offline page.", "FILE.html")] = None,
    figures: Annotated[Path | None, option("Write every chart as a PNG and an SVG file.", "DIR")] = None,
    csv: Annotated[Path | None, option("Write every case as CSV.", "FILE.csv")] = None,
    markdown: Annotated[Path | None, option("Write a summary for a pull request.", "FILE.md")] = None,
    baseline: Annotated[
        Text, option("The run that speeds are relative to. Default: the first.", "FILE|LABEL")
    ] = None,
) -> None:
    """Make a page, figures, a CSV file or Markdown from one run, or from several machines."""
    from harness.cli.reporting import write_reports

    write_reports(results, baseline, out=out, figures=figures, csv=csv, markdown=markdown)
