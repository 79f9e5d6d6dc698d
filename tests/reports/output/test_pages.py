"""The pages in headless Chromium, and the exports."""

import csv
import io
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from reports.output.export import as_csv, as_markdown
from reports.output.page import hardware_page, run_page
from reports.output.terminal import print_summary
from reports.results.result_file import load
from reports.wording.text import new_console
from tests.conftest import program
from tests.reports.made_up import US, case, character, machine, results, unmeasured

SAMPLES = sorted((Path(__file__).parents[1] / "samples").glob("v*.json"))
AWKWARD = '=1+1 </svg><img src=x onerror="alert(1)"> $\\frac$ [red] | @you \x1b[2J 猫'
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]


def awkward_run(speed=1.0, processor=AWKWARD):
    sizes = [1_000 * 2**power for power in range(6)]
    cases = [
        case(kernel, rate * size / speed, vertices=size)
        for size in sizes
        for kernel, rate in {"simd": 2e-9, AWKWARD: 9e-8}.items()
    ]
    cases += [case("compute", 20 * US, vertices=size) for size in sizes]
    hero = character(AWKWARD, notes=[AWKWARD])
    hardware = machine(processor=processor, renderer=AWKWARD, driver=AWKWARD)
    return results(
        cases,
        label=AWKWARD,
        machine=hardware,
        characters={"hero": hero},
        failed=[unmeasured("numba", AWKWARD)],
    )


@pytest.fixture(scope="module")
def browser():
    path = program("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a page, and fails the test on any error, dialog or request."""
    problems, path = [], tmp_path / "page.html"

    def open_page(html, **settings):
        path.write_text(html, encoding="utf-8")
        page = browser.new_page(**settings)
        for event in ("console", "pageerror", "dialog"):
            page.on(event, problems.append)
        page.on(
            "request",
            lambda request: request.url.startswith(("data:", path.as_uri())) or problems.append(request),
        )
        page.goto(path.as_uri())
        return page

    yield open_page
    assert problems == []


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: path.stem)
def test_a_file_of_every_version_opens_whole_and_fits_a_phone_in_the_dark(visit, sample):
    run = load(sample)
    page = visit(run_page(run), viewport={"width": 375, "height": 700}, color_scheme="dark")
    rows = page.locator("h2:text-is('Every case') + .table tbody tr")
    assert rows.count() == len(run.benchmarks) + len(run.skinbench.floors) > 0
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    assert page.evaluate("document.querySelector('img').naturalWidth") > 0
    assert page.evaluate("getComputedStyle(document.querySelector('svg text')).fill") == "rgb(227, 232, 238)"


def test_tables_sort_across_units_and_filter(visit):
    table = visit(run_page(awkward_run())).locator("h2:text-is('Every case') + .table")
    for first in ("2.00 µs", "2.88 ms"):
        table.get_by_role("button", name="Step", exact=True).click()
        value, unit = table.locator("tbody tr td:nth-child(3)").first.inner_text().split()
        assert (float(value), unit) == (pytest.approx(float(first.split()[0]), rel=0.01), first.split()[1])
    table.get_by_role("searchbox").fill("COMPUTE 32,000")
    assert table.locator("tbody tr:visible").count() == 1


def test_charts_name_each_option_and_setting_in_full(visit):
    palettes = ["uniform-array", "uniform-buffer", "storage-buffer"]
    cases = [case("vertex-shader", US, gl="software", palette=palette) for palette in palettes]
    cases += [case("simd", US, **keys) for keys in ({}, {"bones": 256}, {"cache": "cold"})]
    drawn = " ".join(visit(run_page(results(cases))).locator("svg text").all_text_contents())
    for name in [*(f"(palette={palette}) [software]" for palette in palettes), "256 bones", "cold cache"]:
        assert name in drawn


def test_users_text_stays_text_on_both_pages(visit):
    for html in (run_page(awkward_run()), hardware_page([awkward_run(), awkward_run(2)])):
        page = visit(html)
        assert page.locator("img").count() == 0
        assert '</svg><img src=x onerror="alert(1)">' in page.inner_text("main")
        assert any("=1+1 </svg>" in text for text in page.locator("svg text").all_text_contents())


def test_fifty_runs_with_a_baseline_crossovers_and_a_history(visit):
    runs = [awkward_run(1 + number, f"CPU {max(number, 1)}") for number in range(50)]
    page = visit(hardware_page(runs, baseline=1))
    text = page.inner_text("main")
    assert "the GPU overtakes the CPU between 8,000 and 16,000 vertices" in text
    assert text.count("History: ") == 1
    speeds = page.locator("h2:has-text('Speed relative') ~ .table tbody tr:has-text('simd')").first.locator(
        "td"
    )
    assert float(speeds.last.inner_text().rstrip("×")) == pytest.approx(25, rel=0.02)


def test_a_run_with_nothing_timed_still_has_a_page(visit):
    assert "Nothing was timed" in visit(
        run_page(results([], failed=[unmeasured("simd", "hung")]))
    ).inner_text("main")


def test_users_text_stays_text_in_exports_and_the_terminal(capsys):
    run = awkward_run()
    rows = list(csv.DictReader(io.StringIO(as_csv([run]).removeprefix("\ufeff"))))
    assert len(rows) == 19
    assert rows[0]["run"].startswith("'=1+1")
    assert not any(cell.startswith("=") for row in rows for cell in row.values())
    assert float(rows[0]["median_s"]) == pytest.approx(2 * US, rel=0.01)
    markdown = as_markdown([run])
    assert r"\<img" in markdown
    assert "@you" not in markdown
    assert (
        len({line.replace(r"\|", "").count("|") for line in markdown.splitlines() if line.startswith("|")})
        == 1
    )
    print_summary(run, new_console())
    output = capsys.readouterr().out
    assert "[red]" in output
    assert "\x1b[2J" not in output
