import sys
from dataclasses import replace

import pytest

import skinbench
from harness.plan import plans


@pytest.fixture
def command(monkeypatch, capsys, tmp_path):
    """Runs the command in this process, in an empty folder: (status, stdout, stderr)."""

    def run(*arguments):
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr(sys, "argv", ["skinbench", *map(str, arguments)])
        with pytest.raises(SystemExit) as exit_info:
            skinbench.main()
        return exit_info.value.code, *capsys.readouterr()

    return run


@pytest.fixture
def brief(monkeypatch):
    """For runs in this process: one process of workers, and no side measurements."""
    usual = plans.sampling_for
    monkeypatch.setattr(
        plans, "sampling_for", lambda *given: replace(usual(*given), processes=1, side_processes=0)
    )
