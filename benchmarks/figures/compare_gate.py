"""Measure how often `skinbench compare --fail-slower 10` trips on this machine, rightly and wrongly.

    python -m benchmarks.error_rates FOLDER

Each trial is three short runs in a row: unchanged, the one that both others are compared with, and slowed.
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from reports.analysis.compare import compare
from reports.results.result_file import load
from reports.results.schema import Results

KERNELS = ("numpy", "numba", "simd")
GATE_PERCENT = 10


def short_run(out: Path, slowed: str = "") -> tuple[Results, float]:
    """The results, and the seconds that the whole command took."""
    with TemporaryDirectory() as site:
        if slowed:  # Every process of the run imports this as it starts.
            Path(site, "sitecustomize.py").write_text(
                f"from benchmarks.slowed import *; slow_down({slowed!r})"
            )
        environment = os.environ | {"PYTHONPATH": os.pathsep.join([site, str(Path(__file__).parents[1])])}
        flags = ["--kernels", ",".join(KERNELS), "--vertices", "10000", "--out", str(out)]
        start = time.perf_counter()
        subprocess.run(
            [sys.executable, "-m", "skinbench", "run", *flags],
            env=environment,
            stdout=subprocess.DEVNULL,
            check=True,
        )
        return load(out / "results.json"), time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--trials", type=int, default=20)
    arguments = parser.parse_args()
    folder, durations = arguments.folder.resolve(), []
    false_alarms = caught = 0
    for trial in range(arguments.trials):
        slowed = KERNELS[trial % len(KERNELS)]
        runs = [
            short_run(folder / f"{trial}-{name}", kernel)
            for name, kernel in {"same": "", "old": "", "slowed": slowed}.items()
        ]
        same, old, new = (results for results, _ in runs)
        durations += [seconds for _, seconds in runs]
        wrongly, rightly = (
            [params.kernel for params in compare(old, other).trips(GATE_PERCENT)] for other in (same, new)
        )
        false_alarms += bool(wrongly)
        caught += rightly == [slowed]
        print(f"trial {trial + 1}: unchanged trips {wrongly}; {slowed} slowed trips {rightly}", flush=True)
    print(f"Unchanged code tripped the gate in {false_alarms} of {arguments.trials} pairs.")
    print(
        f"A kernel 1.5 times slower tripped it, and was the only one named, in {caught} of {arguments.trials}."
    )
    print(f"A run took {median(durations):.1f} s, and at most {max(durations):.1f} s.")


if __name__ == "__main__":
    main()
