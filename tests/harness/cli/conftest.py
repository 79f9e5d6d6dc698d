import sys

import pytest

from harness.cli.app import run_command_line


@pytest.fixture
def command(monkeypatch, capsys, tmp_path):
    """Runs the command in this process, in an empty folder: (status, stdout, stderr)."""

    def run(*arguments):
        monkeypatch.chdir(tmp_path)
        monkeypatch.setattr(sys, "argv", ["skinbench", *map(str, arguments)])
        with pytest.raises(SystemExit) as exit_info:
            run_command_line()
        return exit_info.value.code, *capsys.readouterr()

    return run
