"""The table of speed targets, in Markdown."""

from benchmarks.figures.race import Ratio

HEADING = "| work | ratio | target | measured | |\n|---|---|---|---|---|"


def row(work: str, unit: str, ratio: Ratio | str, *, least: float = 0, most: float = 0) -> str:
    """Text in place of a ratio says why it was not measured. With neither bound the row only informs."""
    target = f"at least {least:g}" if least else f"at most {most:g}" if most else ""
    if isinstance(ratio, str):
        status = "unmeasured"
    elif not target:
        status = ""
    else:
        holds = ratio.median >= least if least else ratio.median <= most
        status = "holds" if holds else "misses"
    return f"| {work} | {unit} | {target} | {ratio} | {status} |"
