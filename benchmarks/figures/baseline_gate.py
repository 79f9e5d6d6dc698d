"""Measure how often `skinbench run --baseline native:old --fail-slower 3` trips here, rightly and wrongly.

    python -m benchmarks.figures.baseline_gate

A trial is three runs: two race a library against its twin, and one against a build with 7% more work.
"""

import argparse
from collections import defaultdict
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.figures.gate_trials import TimedRun, build, durations, timed_run
from reports.analysis.gates import races
from reports.analysis.readings import Readings
from reports.analysis.statistics import Ratio

GATE = ("--baseline", "native:old", "--fail-slower", "3")
TRIAL = (0, 0, 7)  # Each run's extra work, in percent.


def measure(folder: Path, trials: int) -> None:
    old = build(folder / "old.so", 0)
    new = {extra: build(folder / f"extra-{extra}" / "new.so", extra) for extra in set(TRIAL)}
    runs: dict[int, list[TimedRun]] = defaultdict(list)
    for number, extra in enumerate(TRIAL * trials, 1):
        run = timed_run(folder / f"run-{number}", [old, new[extra]], *GATE)
        runs[extra].append(run)
        ratio = _ratio(run)
        print(
            f"run {number} of {len(TRIAL) * trials}, {extra}% more work: {ratio.value:.3f} "
            f"({ratio.low:.3f} to {ratio.high:.3f}), {'trips' if run.tripped else 'passes'}, {run.seconds:.1f} s",
            flush=True,
        )
    for extra, own in runs.items():
        ratios = [_ratio(run).value for run in own]
        print(
            f"With {extra}% more work the gate tripped in {sum(run.tripped for run in own)} of {len(own)} runs, "
            f"and the ratios read {min(ratios):.3f} to {max(ratios):.3f}."
        )
    print(durations([run for own in runs.values() for run in own]))


def _ratio(run: TimedRun) -> Ratio:
    (race,) = races(Readings(run.results))
    return race.ratio


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--trials", type=int, default=20)
    with TemporaryDirectory() as temporary:
        measure(Path(temporary), parser.parse_args().trials)
