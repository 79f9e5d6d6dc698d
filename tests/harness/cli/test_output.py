"""Writing that loses nothing."""

import errno
import io
import os
import subprocess
import sys
from pathlib import Path

import pytest
from rich.console import Console

from harness.cli.output import REPORT, RESULTS, ResultSaver, claimed, new_folder, publish, write_file
from harness.errors import InputError
from reports.results import atomic, result_file
from tests.conftest import ROOT

SAMPLE = ROOT / "tests/reports/samples/v1.json"


def test_a_full_disk_leaves_the_earlier_file_and_nothing_else(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    path = tmp_path / "report.html"
    write_file(path, "earlier µ\n")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(InputError, match="cannot be written: No space left on device; try this"):
        write_file(path, "later", "try this")
    assert path.read_bytes() == b"earlier \xc2\xb5\n"
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(("refusals", "content"), [(3, b"later"), (100, b"earlier")])
def test_a_brief_lock_is_waited_out_and_a_lasting_one_reported(tmp_path, monkeypatch, refusals, content):
    path = tmp_path / "out"
    path.write_bytes(b"earlier")
    replace = Path.replace
    waits = []

    def locked(source, target):
        if len(waits) < refusals:
            raise PermissionError(errno.EACCES, "Access is denied")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", locked)
    monkeypatch.setattr(atomic.time, "sleep", waits.append)
    if content == b"later":
        write_file(path, b"later")
    else:
        with pytest.raises(InputError, match="Access is denied"):
            write_file(path, b"later")
    assert path.read_bytes() == content


@pytest.mark.skipif(os.name != "posix", reason="needs links and modes")
def test_a_link_and_its_files_permissions_stay(tmp_path):
    target = tmp_path / "target"
    target.touch(0o600)
    (tmp_path / "link").symlink_to(target)
    write_file(tmp_path / "link", "new")
    assert (target.read_text(), target.stat().st_mode & 0o777) == ("new", 0o600)


def test_a_folder_is_one_runs_until_that_run_dies(tmp_path):
    hold = (
        "import os, sys; from pathlib import Path; from harness.cli.output import claimed\n"
        "with claimed(Path(sys.argv[1])): print(flush=True); input(); os._exit(1)"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", hold, tmp_path], cwd=ROOT, **pipes) as other:
        other.stdout.readline()
        with pytest.raises(InputError, match="another run is writing"), claimed(tmp_path):
            pass
        other.communicate(b"\n")
    with claimed(tmp_path):
        pass
    assert not list(tmp_path.iterdir())


def test_runs_that_start_together_get_a_folder_each(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert len({new_folder() for _ in range(5)}) == 5


def test_saving_takes_a_small_share_however_large_the_file_grows(tmp_path, monkeypatch):
    work = []
    saves = []
    monkeypatch.setattr(result_file, "save", lambda results, path: saves.append(len(work) / 1000))
    saver = ResultSaver(None, tmp_path, clock=lambda: len(work) + sum(saves))
    for _ in range(5_000):
        work.append(1)
        saver.save_if_due()
    assert sum(saves) < 0.06 * len(work)  # Saving after each case would take 2.5 times the work.
    assert saves[-1] > 4.8  # Little is lost to a kill.


def test_the_report_is_written_even_if_nothing_can_be_printed(tmp_path):
    class Full(io.StringIO):
        def write(self, text):
            raise OSError(errno.ENOSPC, "No space left on device")

    with pytest.raises(OSError, match="No space"):
        publish(result_file.load(SAMPLE), tmp_path, Console(file=Full()))
    assert "</html>" in (tmp_path / REPORT).read_text(encoding="utf-8")


def test_the_summary_is_printed_even_if_the_report_cannot_be_written(tmp_path):
    (tmp_path / REPORT).mkdir()
    console = Console(file=io.StringIO())
    with pytest.raises(InputError, match=f"{RESULTS}` makes it later"):
        publish(result_file.load(SAMPLE), tmp_path, console)
    assert "simd" in console.file.getvalue()
