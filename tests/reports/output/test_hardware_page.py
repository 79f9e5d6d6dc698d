"""The page for several runs, in Chromium."""

import re

import numpy as np
import pytest

from reports.output.export import as_markdown
from reports.output.page import hardware_page
from tests.reports.made_up import SHAPE, US, case, machine, results, unmeasured
from tests.reports.output.runs import awkward_run, scene_run, without_gpu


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
    assert 2.9 < low <= ratio <= high < 3.1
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
    assert re.search(r"0\.49\d to 0\.5\d\d; allowing for drift, 0\.49\d to 1\.", slower[0])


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
    assert "1: Old, 2030-01-01 00:00; 2: New, 2030-01-02 00:00" in chart.locator("figcaption").inner_text()
    assert len({key.get_attribute("href") for key in chart.locator(".wide .legend use").all()}) == 3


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


def test_many_runs_with_a_baseline_crossovers_and_a_history(visit):
    runs = [awkward_run(1 + number, f"CPU {max(number, 1)}") for number in range(14)]
    page = visit(hardware_page(runs, baseline=1), unfolded=True)
    text = page.inner_text("main")
    assert "The GPU overtakes the CPU between 8,000 and 16,000 vertices" in text
    assert text.count("History: ") == 1
    speeds = page.locator("#every-case tbody tr:has-text('simd')").first.locator("td[data-column^='Speed']")
    assert float(speeds.last.inner_text().partition("×")[0]) == pytest.approx(7, rel=0.02)


def test_a_case_that_the_baseline_lacks_is_shown_with_each_gaps_reason(visit):
    skipped = [unmeasured("wgpu-compute", "wgpu found no adapter")]
    times = {"simd": 10, "wgpu-compute": 20, "wgpu-vertex": 30, "numba": 40}
    runs = [run_of("Few", {"simd": 10}, skipped=skipped), run_of("All", times, keys={"noise": 1e-5})]
    page = visit(hardware_page(runs), unfolded=True)
    rows = [row.locator("td").all_inner_texts() for row in page.locator("#every-case tbody tr").all()]
    assert [[row[1], *row[3:]] for row in rows[1:]] == [
        ["wgpu-compute", "Skipped: wgpu found no adapter", "20.0 µs"],
        ["wgpu-vertex", "Not run: that run had no wgpu", "30.0 µs"],
        ["numba", "Not run: that run did not ask for it", "40.0 µs"],
    ]


def test_the_verdict_and_its_copy_tell_runs_apart_and_give_their_warnings(visit):
    runs = [without_gpu(slowing=2, drift=1, timing=1), without_gpu(when="2030-02-03T04:05:00+00:00")]
    page = visit(hardware_page(runs))
    for text in (
        page.inner_text("#verdict"),
        page.get_attribute("#verdict", "data-markdown"),
        as_markdown(runs),
    ):
        assert re.search(r"run of 2030-02-03 04:.?05 wins", text)
        assert re.search(r"every run: No GPU was measured", text)
        assert re.search(r"2030-02-03 04:.?05: The machine's speed drifted by 86%", text)
        assert re.search(r"timed differently: .*run of 2030-01-02", text)


def test_a_tie_in_the_leading_job_does_not_hide_the_other_cases(visit):
    def run(label, slowing):
        sizes = range(1_000, 28_000, 1_000)
        cases = [case("simd", 9 * US * (slowing if size > 11_000 else 1), vertices=size) for size in sizes]
        return results(cases, label=label, machine=machine(processor=label))

    page = visit(hardware_page([run("Slow", 2), run("Fast", 1)]), unfolded=True)
    assert page.inner_text(".lead") == (
        "Fast is ahead overall: it is faster than Slow in 16 of the 27 shared cases, and slower in none."
    )
    assert f"{2 ** (16 / 27):.2f}×" in page.inner_text("#overall")


def test_a_software_renderer_is_not_averaged_with_a_gpu(visit):
    runs = [
        run_of("A", {"simd": 10, "compute": 1}),
        run_of("B", {"simd": 20, "compute": 900}, keys={"gl": "software"}),
    ]
    text = visit(hardware_page(runs)).inner_text("#verdict")
    assert re.search(r"Of 1 shared case, .* it is 0\.(49|50)\d× as fast .* Another 1 would", text)


def test_runs_are_compared_by_their_quiet_time(visit):
    def run(label, quiet, disturbed):
        samples = np.full(SHAPE, disturbed * US)
        samples[:, 0] = quiet * US
        return results([case("simd", samples)], label=label, machine=machine(processor=label))

    lead = visit(hardware_page([run("Calm", 15, 15), run("Busy", 10, 20)])).inner_text(".lead")
    assert re.match(r"Busy wins: .* 1.50× as fast as Calm .* 10.0 µs against 15.0 µs", lead)


def test_the_standard_scene_leads_where_the_runs_share_it(visit):
    runs = [scene_run("Slow", drawing=2), scene_run("Fast", speed=2, drawing=1)]
    for run, time in zip(runs, (10, 20), strict=True):
        run.benchmarks.append(case("simd", time * US))
    page = visit(hardware_page(runs))
    assert re.match(r"Fast wins: to draw the scene street, it is 2.00× as fast", page.inner_text(".lead"))
    assert "Slow wins: at skin" in page.inner_text("#verdict")
    assert re.search("drawn in another way: .*Fast", page.inner_text(".notice"))


def test_by_size_promises_crossovers_only_where_it_has_them(visit):
    text = visit(hardware_page([without_gpu("A"), without_gpu("B")]), unfolded=True).inner_text("#by-size")
    assert "takes over" not in text
    assert text.count("None: no GPU was measured") == 2


def test_a_machines_memory_is_not_explained_as_skinned_vertices(visit):
    page = visit(hardware_page([run_of("One", {"simd": 30}), run_of("Other", {"simd": 20})]), unfolded=True)
    assert "RAM" in page.inner_text("#machines")
    assert "Skinned vertices" not in page.inner_text("#machines")
