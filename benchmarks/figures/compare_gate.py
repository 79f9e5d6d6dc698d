"""Measure how often `skinbench compare --fail-slower 10` trips here, rightly and wrongly.

    python -m benchmarks.figures.compare_gate

Runs of one library alternate with runs of a build that does 50% more work. Each unchanged run is compared
with the slowed run after it, and with the next unchanged one.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.figures.gate_trials import build, durations, timed_run, trips

GATE = ("--fail-slower", "10")
EXTRA_PERCENT = 50


def measure(folder: Path, trials: int) -> None:
    unchanged = build(folder / "unchanged" / "mine.so", 0)
    slowed = build(folder / "slowed" / "mine.so", EXTRA_PERCENT)
    old = folder / "first"
    runs = [timed_run(old, [unchanged])]
    false_alarms = caught = 0
    for trial in range(1, trials + 1):
        slower, same = folder / f"slower-{trial}", folder / f"same-{trial}"
        runs += [timed_run(slower, [slowed]), timed_run(same, [unchanged])]
        rightly, wrongly = (trips("compare", old, new, *GATE) for new in (slower, same))
        caught += rightly
        false_alarms += wrongly
        print(f"trial {trial} of {trials}: {caught} caught, {false_alarms} false alarms", flush=True)
        old = same
    print(f"Unchanged code tripped the gate in {false_alarms} of {trials} pairs.")
    print(f"A kernel with {EXTRA_PERCENT}% more work tripped it in {caught} of {trials}.")
    print(durations(runs))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--trials", type=int, default=20)
    with TemporaryDirectory() as temporary:
        measure(Path(temporary), parser.parse_args().trials)
