"""Install skinbench from a built wheel or a local git URL, and run it among modules named like ours.

tox calls this in an empty environment and an empty folder. Further arguments go to `skinbench run`.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def check_pytest_plugin():
    Path("pytest.ini").touch()  # tox's folder lies within the checkout, whose own plug-in must not load.
    flags = ["--benchmark", "--kernels", "numpy", "--vertices", "1000"]
    subprocess.run([sys.executable, "-m", "pytest", "-p", "skinbench_pytest.plugin", *flags], check=True)
    (path,) = Path().glob("skinbench-results/*/results.json")
    assert [case["params"]["kernel"] for case in json.loads(path.read_bytes())["benchmarks"]] == ["numpy"]


def main(source, *flags):
    pip = [sys.executable, "-m", "pip", "--quiet"]
    if source == "wheel":
        subprocess.run([*pip, "wheel", "--no-deps", ROOT], check=True)
    target = next(Path().glob("*.whl")) if source == "wheel" else f"git+{ROOT.as_uri()}"
    subprocess.run([*pip, "install", "--upgrade", target, "pytest", "pytest-benchmark"], check=True)

    check_pytest_plugin()

    Path("reports").mkdir()
    for decoy in ("harness.py", "reports/__init__.py"):
        Path(decoy).write_text("raise SystemExit('a decoy was imported')")
    command = [Path(sys.executable).with_name("skinbench"), "run", "--out", "out"]
    flags = flags or ("--vertices", "1000", "--scenarios", "skin,draw")
    subprocess.run([*command, *flags], check=True, env=os.environ | {"PYTHONPATH": str(Path.cwd())})
    results = json.loads(Path("out/results.json").read_bytes())
    timed = {case["params"]["kernel"] for case in results["benchmarks"]}
    wanted = {"python", "numpy", "numba", "simd", "simd-threads"}
    if results["skinbench"]["machine"]["graphics"]:
        wanted |= {"vertex-shader", "transform-feedback"}
    if "wgpu" in results["skinbench"]["machine"]["other_apis"]:
        wanted |= {"wgpu-vertex", "wgpu-compute"}
    assert wanted <= timed, f"not timed: {wanted - timed}"
    assert "<svg" in Path("out/report.html").read_text(encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
