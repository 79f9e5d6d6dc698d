"""The product from end to end, for `.ci/run` to run under wine. Its argument is examples/native/plain.c as a DLL."""

import json
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"
MODEL = SHARED / "models/khronos/CesiumMan.glb"
KERNELS = {
    "python",
    "numpy",
    "numba",
    "simd",
    "simd-threads",
    "vertex-shader",
    "transform-feedback",
    "compute",
}
SCENARIOS = {"skin", "readback", "draw"}


def skinbench(*arguments):
    subprocess.run([sys.executable, "-m", "skinbench", *map(str, arguments)], cwd=ROOT, check=True)


def timed_by_run(out, *flags):
    """The kernels that got a time, and the scenarios."""
    skinbench("run", "--model", MODEL, "--out", out, *flags)
    assert "<svg" in (out / "report.html").read_text(encoding="utf-8")
    cases = [case["params"] for case in json.loads((out / "results.json").read_bytes())["benchmarks"]]
    return {case["kernel"] for case in cases}, {case["scenario"] for case in cases}


def check_quick_suite(folder):
    kernels, scenarios = timed_by_run(folder / "quick")
    assert kernels >= KERNELS, KERNELS - kernels
    assert scenarios == SCENARIOS


def check_library(folder, library):
    flags = ["--kernels", f"native:{library}", "--scenarios", ",".join(SCENARIOS), "--features", "plain,game"]
    assert timed_by_run(folder / "native", *flags) == ({"native:plain"}, SCENARIOS)


def check_screenshot(folder):
    skinbench("view", MODEL, "--screenshot", folder / "man.png")
    with Image.open(folder / "man.png") as image:
        pixels = np.asarray(image.convert("RGB")).astype(int)
    assert (np.ptp(pixels, axis=2) > 80).mean() > 0.002, "the man's blue and green are missing"


def main(library):
    with TemporaryDirectory(suffix=" ü") as folder:
        check_screenshot(Path(folder))
        check_library(Path(folder), Path(library).resolve())
        check_quick_suite(Path(folder))


if __name__ == "__main__":
    main(*sys.argv[1:])
