"""`compare` and the baseline's gate, as a user sees them."""

import pytest

from harness.cli.reporting import baseline_gate, compare_files
from reports.results.result_file import save
from reports.wording.text import new_console
from tests.reports.made_up import US, case, results, unmeasured

OLD = results([case("simd", 189 * US, noise=0), case("native:mine", 20 * US, noise=0)])


@pytest.fixture
def compared(tmp_path, capsys):
    def compare_with(new, percent, **flags):
        paths = tmp_path / "old.json", tmp_path / "new.json"
        for run, path in zip((OLD, new), paths, strict=True):
            save(run, path)
        return compare_files(*paths, percent, **flags), capsys.readouterr().out

    return compare_with


def test_numbers_stay_whole_at_40_columns(compared, monkeypatch):
    monkeypatch.setenv("COLUMNS", "40")
    status, output = compared(results([case("simd", 378 * US, noise=0)]), 10)
    assert status == 1
    assert max(map(len, output.splitlines())) <= 40
    for figure in ("189 µs", "378 µs", "2.00 to 2.00"):
        assert figure in output


def test_a_tripped_gate_names_the_case_and_the_cause(compared):
    new = results(OLD.benchmarks[:1], skipped=[unmeasured("native:mine", "it declined this mesh")])
    assert compared(new, None)[0] == 0
    status, output = compared(new, 10)
    assert status == 1
    assert "native:mine (skin, 10,000 vertices): it declined this mesh" in output.split("gate trips")[1]


def test_missing_cases_can_fail_with_no_percentage(compared):
    status, output = compared(results(OLD.benchmarks[:1]), None, fail_missing=True)
    assert status == 1
    assert "missing from NEW\n- native:mine (skin, 10,000 vertices)" in output


def test_the_baselines_gate_prints_each_ratio(capsys):
    cases = [case("native:old", 100 * US, noise=0), case("native:new", 107 * US, noise=0)]
    run = results(cases, baseline="native:old")
    assert not baseline_gate(run, 8, new_console())
    assert baseline_gate(run, 3, new_console())
    output = capsys.readouterr().out
    assert "1.070 to 1.070" in output
    assert "trips: slower by more than 3%\n- native:new (skin, 10,000 vertices)" in output
