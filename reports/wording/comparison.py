"""Two runs' comparison and a gate's outcome, in words."""

from collections import Counter
from collections.abc import Iterator

from reports.analysis.changes import Change
from reports.analysis.compare import Comparison, Loss
from reports.analysis.gates import Findings, Race
from reports.analysis.machines import hardware_of
from reports.analysis.statistics import Ratio
from reports.results.params import Params
from reports.results.schema import Run
from reports.wording.facts import machine_facts
from reports.wording.units import counted, duration, significant

_TIMINGS = {
    1: "called each step from Python and drained the GPU's queue after each sample",
    2: "replayed steps from compiled code in a stream that stays full",
}


def case_name(params: Params) -> str:
    return f"{params.variant} ({params.describe()})"


def loss_line(loss: Loss) -> str:
    return f"{case_name(loss.case.params)}, against {duration(loss.timed.seconds())}: {loss.case.reason}"


def change_row(change: Change) -> dict[str, str]:
    interval = _interval(Ratio(change.ratio, change.low, change.high))
    return {
        "Kernel": change.new.label,
        "Old": duration(change.old.seconds()),
        "New": duration(change.new.seconds()),
        "Ratio": f"{change.ratio:.2f}",
        "Interval": f"{interval}*" if change.is_widened else interval,
        "Verdict": f"{change.verdict}, drift" if change.blurred_by_drift else change.verdict,
    }


def race_row(race: Race) -> dict[str, str]:
    return {
        "Kernel": race.reading.label,
        "Baseline": duration(race.baseline.seconds()),
        "Step": duration(race.reading.seconds()),
        "Ratio": f"{race.ratio.value:.3f}",
        "Interval": _interval(race.ratio, digits=4),
    }


def machine_differences(comparison: Comparison) -> list[str]:
    old, new = machine_facts(comparison.old.machine), machine_facts(comparison.new.machine)
    pairs = {name: (old.get(name, "none"), new.get(name, "none")) for name in old | new}
    return [f"{name}: {before} -> {after}" for name, (before, after) in pairs.items() if before != after]


def summary(comparison: Comparison) -> list[str]:
    counts = Counter(change.verdict for change in comparison.changes)
    tally = [", ".join(f"{count} {name}" for name, count in counts.items()) + "."] if counts else []
    return [
        *tally,
        *_on_timing(comparison.old, comparison.new),
        *_on_drift(comparison),
        *_on_noise(comparison),
    ]


def gate_outcome(findings: Findings, percent: float | None) -> dict[str, list[str]]:
    """Headings, each with the lines under it."""
    if not findings.trips:
        return {"The gate passes": [_passing(findings, percent)]}
    slower = "slower" if percent is None else f"slower by more than {percent:g}%"
    causes = {
        slower: list(map(case_name, findings.slower)),
        "failing or skipped": [
            f"{case_name(loss.case.params)}: {loss.case.reason}" for loss in findings.lost
        ],
        "missing from NEW": list(map(case_name, findings.missing)),
    }
    if findings.fails_on_doubt:
        causes[f"inconclusive, and may be {slower}"] = list(map(case_name, findings.doubtful))
    if findings.is_interrupted:
        causes["a run was interrupted"] = [
            "It proves nothing of the cases that it lacks. Complete it with --resume."
        ]
    if findings.compared_nothing:
        causes["nothing was compared"] = ["No kernel was timed in the same job as the baseline."]
    return {f"The gate trips: {cause}": lines for cause, lines in causes.items() if lines}


def _passing(findings: Findings, percent: float | None) -> str:
    if percent is None:
        return "Nothing that it checks for was found."
    if findings.doubtful:
        cases = counted(len(findings.doubtful), "case")
        return f"Inconclusive: {cases} may be slower by more than {percent:g}%, but none surely is."
    return f"No shared case is slower by more than {percent:g}%."


def _interval(ratio: Ratio, digits: int = 3) -> str:
    if not ratio.is_known:
        return "unknown"
    low, high = (f"{end:.{digits - 1}f}" if end < 10 else significant(end) for end in (ratio.low, ratio.high))
    return f"{low} to {high}"


def _on_timing(old: Run, new: Run) -> Iterator[str]:
    if old.timing != new.timing:
        before, after = (_TIMINGS.get(run.timing, f"used timing {run.timing}") for run in (old, new))
        yield (
            f"The runs were timed differently: OLD {before}, and NEW {after}. "
            "Short steps and GPU steps change for that reason alone, so make a new baseline."
        )
    if old.runner != new.runner:
        yield f"The runs were timed differently: OLD by {old.runner}, and NEW by {new.runner}."
    for name, run in {"OLD": old, "NEW": new}.items():
        if not run.complete:
            yield f"{name} was interrupted."


def _on_drift(comparison: Comparison) -> Iterator[str]:
    if hardware_of(comparison.old.machine) != hardware_of(comparison.new.machine):
        yield "The hardware differs, so the intervals make no allowance for drift."
    elif not comparison.allows_for_drift:
        yield "Python or numpy differs, so the intervals make no allowance for drift."
    elif any(change.is_widened for change in comparison.changes):
        yield "The hardware is the same, so intervals marked * are widened for its drift. The ratios are raw."


def _on_noise(comparison: Comparison) -> Iterator[str]:
    changes = comparison.changes
    if blurred := sum(change.blurred_by_drift for change in changes):
        yield (
            f"In {counted(blurred, 'inconclusive case')} the machine itself ran at another speed, which cannot be "
            "told from a change. Run both again on a quieter machine, or race them in one run with --baseline."
        )
    elif any(change.verdict == "inconclusive" for change in changes):
        yield "Inconclusive: the noise is too large to tell. Fewer cases get narrower intervals."
    if any(change.old.time.weak or change.new.time.weak for change in changes):
        yield "Some cases ran in one process only, so their intervals are too narrow."
