"""The terminal, CSV and Markdown."""

import csv
import io
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reports.output import markdown
from reports.output.export import as_csv, as_markdown
from reports.output.terminal import print_summary
from reports.wording.text import new_console
from tests.reports.made_up import US, case, results
from tests.reports.output.runs import COMPILER_MESSAGE, GPU, awkward_run

RELEASED_COLUMNS = (
    "run processor renderer model kernel scenario vertices instances passes character clip bones influences order "
    "cache threads upload palette unknown status reason device device_class software_renderer median_s low_s high_s "
    "p99_s samples setup_s gpu_s bytes_per_s error"
)
FIGURE = re.compile(r"\d[\d,.]*(?: [nµm]?s\b|×)?")


@pytest.fixture
def summary(capsys, monkeypatch):
    def printed(run, columns=160):
        monkeypatch.setenv("COLUMNS", str(columns))
        print_summary(run, new_console())
        return capsys.readouterr().out

    return printed


def csv_rows(run):
    return list(csv.DictReader(io.StringIO(as_csv([run]).removeprefix("\ufeff"))))


def test_the_terminal_has_a_table_for_each_job_that_was_asked_for(summary):
    crowds = [1, 2, 4, 8, 16, 200]
    cases = [case("simd", 3 * US * crowd, noise=1e-5, instances=crowd) for crowd in crowds]
    text = summary(results(cases, request={"instances": crowds}))
    assert text.startswith("\nVerdict\n")
    steps = re.findall(r"^Skin, 10,000 vertices.*\nKernel +Step.*\nsimd +(\S+) µs", text, re.MULTILINE)
    assert sorted(map(float, steps)) == [3 * crowd for crowd in crowds]


def test_numbers_stay_whole_at_forty_columns(summary, suite_run):
    narrow = summary(suite_run, 40)
    assert max(len(line) for line in narrow.splitlines() if line.strip() not in COMPILER_MESSAGE) <= 40
    assert set(FIGURE.findall(narrow)) <= set(FIGURE.findall(summary(suite_run, 400)))
    assert "Step: 16.5 µs" in narrow


def test_skipped_cases_are_counted_by_cause_and_a_failure_is_given_once_and_whole(summary, suite_run):
    text = summary(suite_run)
    assert text.count("too slow for the time budget") == 1
    assert f"- {len(suite_run.skinbench.skipped)} cases of python" in text
    assert text.count("".join(f"\n  {line}" for line in COMPILER_MESSAGE.splitlines())) == 1


def test_csv_keeps_its_released_columns_and_gives_each_case_its_device(suite_run):
    rows = csv_rows(suite_run)
    released = RELEASED_COLUMNS.split()
    assert list(rows[0])[: len(released)] == released
    assert {row["status"] for row in rows} == {"timed", "failed", "skipped", "not_applicable", "left_out"}
    devices = {(r["kernel"], r["scenario"], r["api"]): (r["device"], r["backend"]) for r in reversed(rows)}
    assert devices["wgpu-compute", "skin", "gl"] == (GPU, "vulkan")
    assert devices["simd", "draw", "wgpu"] == ("Made-up CPU", "vulkan")
    assert devices["simd", "skin", "gl"] == ("Made-up CPU", "")
    assert COMPILER_MESSAGE in {row["reason"] for row in rows}


def test_markdown_has_the_verdict_and_a_compilers_message(suite_run):
    text = as_markdown([suite_run])
    assert "\n## Verdict\n" in text
    assert f"{COMPILER_MESSAGE}\n```" in text
    assert as_markdown([suite_run, suite_run]).startswith("## Verdict\n")


def test_users_text_stays_text_in_exports_and_the_terminal(summary):
    run = awkward_run()
    rows = csv_rows(run)
    assert len(rows) == 19
    assert rows[0]["run"].startswith("'=1+1")
    assert not any(cell.startswith("=") for row in rows for cell in row.values())
    assert float(rows[0]["median_s"]) == pytest.approx(2 * US, rel=0.01)
    text = as_markdown([run])
    assert r"\<img" in text
    assert "@you" not in text
    for table in re.findall(r"(?:^\|.*\n)+", text, re.MULTILINE):
        assert len({line.replace(r"\|", "").count("|") for line in table.splitlines()}) == 1
    output = summary(run)
    assert "[red]" in output
    assert "\x1b[2J" not in output


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.text("ab1. -+*_`<>[]()!#|&~\\=", min_size=1).map(str.strip).filter(bool))
def test_a_markdown_parser_reads_any_sentence_back_as_plain_text(text):
    from markdown_it import MarkdownIt  # It comes with rich.

    opening, inline, _ = MarkdownIt().parse(markdown.sentence(text))
    assert opening.type == "paragraph_open"
    assert "".join(token.content for token in inline.children).replace("\u200b", "") == text
