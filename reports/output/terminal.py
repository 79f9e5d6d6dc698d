"""A run's summary and a comparison, for the terminal."""

from collections import Counter, defaultdict

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from reports.analysis.compare import Comparison
from reports.analysis.readings import Readings
from reports.results.params import Params
from reports.results.schema import Results, Unmeasured
from reports.wording import tables
from reports.wording.cautions import cautions
from reports.wording.text import printable
from reports.wording.units import counted, duration
from reports.wording.verdict import verdict

_NARROW_COLUMNS = ("Kernel", "Step", "95% interval", "Relative")
_EXAMPLES = 8


def print_summary(results: Results, console: Console) -> None:
    readings, run = Readings(results), results.skinbench
    _lines(console, "Verdict", verdict(readings))
    for job in map(readings.headline, readings.scenarios):
        rows = tables.ranking(readings, job)
        if console.width < 140:
            rows = [{column: row[column] for column in _NARROW_COLUMNS} for row in rows]
        _table(console, job.describe(), rows)
    _table(console, "Posing", tables.posing(run))
    notes = [
        f"{c.name}: {note}" for c in run.characters.values() for note in (f"poses from {c.poses}", *c.notes)
    ]
    _lines(console, "Character", notes)
    _lines(console, "Does not apply", _by_reason(run.not_applicable))
    _lines(console, "Skipped", _by_reason(run.skipped))
    _lines(console, "Failed", [f"{_case(case.params)}: {case.reason}" for case in run.failed], "bold red")
    _lines(console, "Warnings", cautions(run), "bold yellow")


def print_comparison(comparison: Comparison, gate: float | None, console: Console) -> None:
    rows = [
        {
            "Work": change.new.params.describe(),
            "Kernel": change.new.label,
            "Old": duration(change.old.seconds()),
            "New": duration(change.new.seconds()),
            "Ratio": f"{change.ratio:.2f}",
            "Interval": f"{change.low:.2f} to {change.high:.2f}",
            "Verdict": change.verdict + ", drift" * change.blurred_by_drift,
        }
        for change in comparison.changes
    ]
    _table(console, "Time of NEW over OLD", rows)
    _lines(
        console,
        "What differs between the machines",
        [f"{n}: {a} -> {b}" for n, (a, b) in comparison.differences.items()],
    )
    _lines(console, "Timed only in OLD", list(map(_case, comparison.only_old)))
    _lines(console, "Timed only in NEW", list(map(_case, comparison.only_new)))
    _lines(
        console,
        "Passed before, fails now",
        [f"{_case(c.params)}: {c.reason}" for c in comparison.broken],
        "bold red",
    )
    counts = Counter(change.verdict for change in comparison.changes)
    summary = [", ".join(f"{count} {name}" for name, count in counts.items()) + "."] if counts else []
    _lines(console, "Summary", summary + comparison.remarks)
    if gate is None:
        return
    if tripped := comparison.trips(gate):
        _lines(
            console,
            f"The gate trips: failing, or slower by more than {gate:g}%",
            list(map(_case, tripped)),
            "bold red",
        )
    elif open_cases := [change for change in comparison.changes if change.high > 1 + gate / 100]:
        count = counted(len(open_cases), "case")
        doubt = f"Inconclusive: {count} may be slower by more than {gate:g}%, but none surely is."
        _lines(console, "The gate passes", [doubt])
    else:
        _lines(console, "The gate passes", [f"No shared case is slower by more than {gate:g}%."])


def _case(params: Params) -> str:
    return f"{params.variant} ({params.describe()})"


def _by_reason(cases: list[Unmeasured]) -> list[str]:
    """One line for each kind of reason, which is the part before any colon."""
    kinds = defaultdict(list)
    for case in cases:
        kinds[case.reason.partition(":")[0]].append(case)
    lines = []
    for kind, same in kinds.items():
        named = "; ".join(_case(case.params) for case in same[:_EXAMPLES])
        more = f"; and {len(same) - _EXAMPLES} more in the report" * (len(same) > _EXAMPLES)
        lines.append(f"{same[0].reason if len({case.reason for case in same}) == 1 else kind}: {named}{more}")
    return lines


def _lines(console: Console, title: str, lines: list[str], style: str = "bold") -> None:
    if lines:
        console.print(Text(f"\n{title}", style))
        for line in lines:
            console.print(Text(f"- {printable(line)}"), soft_wrap=True)


def _table(console: Console, title: str, rows: tables.Rows) -> None:
    if rows:
        table = Table(box=box.SIMPLE_HEAD, show_edge=False)
        for column in rows[0]:
            table.add_column(column, overflow="fold")
        for row in rows:
            table.add_row(*(Text(printable(cell)) for cell in row.values()))
        console.print(Text(f"\n{printable(title)}", "bold"), table)
