"""The page for several runs, in Chromium."""

import re

import numpy as np
import pytest

from reports.output.page import hardware_page
from tests.reports.made_up import SHAPE, US, case, machine, results, unmeasured
from tests.reports.output.runs import awkward_run


def run_of(label, times, *, processor=None, gpu="Made-up GL", day=1, keys=None, **run):
    cases = [case(kernel, time * US, seed=day, **keys or {}) for kernel, time in times.items()]
    hardware = machine(processor=processor or f"CPU of {label}", renderer=gpu)
    return results(cases, f"2030-01-0{day}T00:00:00+00:00", label=label, machine=hardware, **run)


def test_it_opens_with_the_winner_its_ratio_and_the_interval(visit):
    runs = [
        run_of("Laptop", {"simd": 30, "compute": 40}),
        run_of("Tower", {"simd": 25, "compute": 10}, day=2),
    ]
    page = visit(hardware_page(runs), viewport={"width": 390, "height": 844})
    found = re.match(r"Tower wins: .* (\S+)× as fast as Laptop \((\S+) to (\S+)\)", page.inner_text(".lead"))
    ratio, low, high = map(float, found.groups())
    assert 2.95 < low <= ratio <= high < 3.05
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


@pytest.mark.parametrize(
    ("others", "opening"),
    [
        ({}, "Few wins"),  # It never tried compute, so only simd is compared.
        ({"skipped": [unmeasured("compute", "no OpenGL")]}, "All wins"),
    ],
)
def test_a_kernel_that_one_run_did_not_try_cannot_decide(visit, others, opening):
    runs = [run_of("All", {"simd": 30, "compute": 5}), run_of("Few", {"simd": 20}, **others)]
    assert visit(hardware_page(runs)).inner_text(".lead").startswith(opening)


def test_equal_machines_tie(visit):
    runs = [run_of("One", {"simd": 30}), run_of("Other", {"simd": 30})]
    assert " tie: " in visit(hardware_page(runs)).inner_text(".lead")


def test_ratios_are_those_of_the_times_and_an_allowance_is_marked(visit):
    runs = []
    for label, slowing, probe in (("Before", 1, 1), ("After", 2, 1.8)):
        extra = {"probe_seconds": [probe * US] * int(np.prod(SHAPE))}
        times = {"simd": 24.4, "numba": 200 * slowing}
        runs.append(run_of(label, times, processor="One CPU", keys={"extra": extra, "noise": 1e-4}))
    page = visit(hardware_page(runs), unfolded=True)
    same, slower = (
        row.locator("td").all_inner_texts()[2:] for row in page.locator("#every-case tbody tr").all()
    )
    assert [text.split("\n")[0] for text in same] == ["1.00×", "24.4 µs", "24.4 µs"]
    assert [text.split("\n")[0] for text in slower] == ["0.500×", "200 µs", "400 µs"]
    assert "0.500 to 0.500; allowing for drift" in slower[0]


def test_another_gpu_is_another_machine(visit):
    runs = [
        run_of(gpu, {"compute": time}, processor="One CPU", gpu=gpu)
        for gpu, time in (("Big", 5), ("Small", 40))
    ]
    assert visit(hardware_page(runs)).locator("#history").count() == 0


def test_a_history_names_its_runs_and_tells_variants_apart(visit):
    runs = [
        run_of(label, {"simd-threads": 9}, processor="One CPU", day=day)
        for label, day in (("New", 2), ("Old", 1))
    ]
    for run in runs:
        run.benchmarks += [case("simd-threads", 18 * US / threads, threads=threads) for threads in (1, 2)]
    chart = visit(hardware_page(runs), unfolded=True).locator("#history figure")
    assert chart.locator("svg text").all_text_contents()[-2:] == [
        "2. Old, 2030-01-01 00:00",
        "1. New, 2030-01-02 00:00",
    ]
    assert len({key.inner_html() for key in chart.locator(".legend svg").all()}) == 3


def test_a_first_run_that_shares_nothing_is_not_the_baseline(visit):
    odd = run_of("Odd", {"simd": 9}, keys={"character": "villain"})
    page = visit(hardware_page([odd, run_of("A", {"simd": 10}), run_of("B", {"simd": 20})]), unfolded=True)
    assert "The baseline is A, since Odd shares no case" in page.inner_text("#verdict")
    assert "0.500×" in page.inner_text("#every-case")
    assert "no two runs timed a case" in visit(hardware_page([odd, run_of("A", {"simd": 10})])).inner_text(
        ".lead"
    )


def test_a_software_renderer_wins_nothing(visit):
    keys = {"gl": "software"}
    runs = [run_of("A", {"compute": 10}, keys=keys), run_of("B", {"compute": 20}, keys=keys)]
    page = visit(hardware_page(runs), unfolded=True)
    assert page.inner_text(".lead").startswith("No machine wins")
    assert "0.500×" in page.inner_text("#every-case")


def test_fifty_runs_with_a_baseline_crossovers_and_a_history(visit):
    runs = [awkward_run(1 + number, f"CPU {max(number, 1)}") for number in range(50)]
    page = visit(hardware_page(runs, baseline=1), unfolded=True)
    text = page.inner_text("main")
    assert "The GPU overtakes the CPU between 8,000 and 16,000 vertices" in text
    assert text.count("History: ") == 1
    speeds = page.locator("#every-case tbody tr:has-text('simd')").first.locator("td[data-column^='Speed']")
    assert float(speeds.last.inner_text().partition("×")[0]) == pytest.approx(25, rel=0.02)


def test_a_machines_memory_is_not_explained_as_skinned_vertices(visit):
    page = visit(hardware_page([run_of("One", {"simd": 30}), run_of("Other", {"simd": 20})]), unfolded=True)
    assert "RAM" in page.inner_text("#machines")
    assert "Skinned vertices" not in page.inner_text("#machines")
