"""What the trials of both gates share: libraries with a known amount of work, and runs of the real command."""

import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from reports.results.result_file import load
from reports.results.schema import Results

_HERE = Path(__file__).parent
_ROOT = _HERE.parents[1]
_TRIPPED = 1


@dataclass(frozen=True)
class TimedRun:
    results: Results
    tripped: bool
    seconds: float  # Of the whole command.


def build(library: Path, extra_percent: int) -> str:
    """The example kernel with that much more work, as `--kernels` takes it."""
    library.parent.mkdir(exist_ok=True)
    folders = [f"-I{_ROOT / folder}" for folder in ("skin_kernels/include", "examples/native")]
    flags = ["-O3", "-march=native", "-shared", "-fPIC", f"-DEXTRA_PERCENT={extra_percent}"]
    subprocess.run(["cc", *flags, *folders, _HERE / "more_work.c", "-o", library, "-lm"], check=True)
    return f"native:{library}"


def trips(*arguments: str | Path) -> bool:
    """By the exit status of that skinbench command."""
    done = subprocess.run(
        [sys.executable, "-m", "skinbench", *arguments], cwd=_ROOT, capture_output=True, text=True
    )
    if done.returncode not in (0, _TRIPPED) or "Traceback" in done.stderr:
        raise RuntimeError(done.stderr)
    return done.returncode == _TRIPPED


def timed_run(out: Path, kernels: list[str], *flags: str) -> TimedRun:
    start = time.perf_counter()
    tripped = trips("run", "--kernels", ",".join(kernels), "--vertices", "10000", "--out", out, *flags)
    seconds = time.perf_counter() - start
    results = load(out / "results.json")
    if len(results.benchmarks) != len(kernels):  # That trips a gate too, and must not count as a catch.
        raise RuntimeError(f"a kernel got no time: {results.skinbench.failed + results.skinbench.skipped}")
    return TimedRun(results, tripped, seconds)


def durations(runs: list[TimedRun]) -> str:
    seconds = [run.seconds for run in runs]
    return f"A run took {median(seconds):.1f} s, and at most {max(seconds):.1f} s."
