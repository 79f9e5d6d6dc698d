"""The scripts behind the manual's figures still run. What they measure here means nothing."""

import re
import subprocess
import sys

import numpy as np
import pytest

from benchmarks.figures.performance import with_table
from benchmarks.figures.ratios import skinning
from benchmarks.figures.tables import Bench
from tests.conftest import ROOT, program

FIGURES = ROOT / "benchmarks/figures"
SMOKE = {
    "gates": "compare --trials 0",
    "performance": "{shared}/models/khronos/CesiumMan.glb --smoke",
}
SCRIPTS = sorted(path.stem for path in FIGURES.glob("*.py") if "__main__" in path.read_text())


@pytest.mark.parametrize("script", SCRIPTS)
def test_a_script_prints_figures(script, shared):
    if script == "performance" and subprocess.run([program("pkg-config"), "--exists", "OGRE"]).returncode:
        pytest.skip("Ogre is not installed")
    arguments = [word.format(shared=shared) for word in SMOKE[script].split()]
    command = [sys.executable, "-m", f"benchmarks.figures.{script}", *arguments]
    printed = subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True).stdout
    assert re.search(r"\d\.\d\d", printed)
    if script == "performance":
        manual = (ROOT / "docs/performance.md").read_text()
        rows = re.findall(r"^\| (?!---)(.*?) \|", printed, re.MULTILINE)
        assert [row for row in rows if f"| {row} |" not in manual] == []


def test_a_page_gets_new_figures_in_the_rows_that_it_has():
    page = "| Speed | old |\n| --- | --- |\n| b | 1 |\n\n| Time | old |\n| --- | --- |\n| b | 2 |\n"
    lines = ["| Speed | x | y |\n", "| --- | --- | --- |\n", "| a | 3 | 4 |\n", "| b | 5 | 6 |\n"]
    assert with_table(page, lines) == "".join([*lines[:2], lines[3], page[page.index("\n| Time") :]])


@pytest.mark.parametrize(("morphs", "in_play"), [(True, 8), (False, 0)])
def test_the_row_with_no_morphs_in_play_has_none(tmp_path, morphs, in_play):
    rig = next(Bench([], tmp_path, rounds=1, shrink=1).characters("game"))
    (workload,) = skinning("numpy", rig, "morphs", morphs=morphs)._workloads
    assert {np.count_nonzero(pose.morph_weights) for pose in workload.poses} == {in_play}
