"""Child processes, with real ones."""

import os
import subprocess
import sys
import time

import psutil
import pytest

from skin_rigs.processes import Child, ChildCrashed, ChildHung
from tests.conftest import ROOT

PATIENCE = 120
ENVIRONMENT = os.environ | {"PYTHONPATH": str(ROOT)}
# These run in the child. `exec` and `eval` spare it the import of this file, and of pytest.
SHOUT = (
    "import os, sys; print('one'); os.write(1, b'two\\n'); print('three', sys.stdin.read(), file=sys.stderr)"
)


def new_child(**keywords):
    return Child(RuntimeError, **keywords)


def test_arguments_and_results_of_any_size_come_through():
    data = os.urandom(2**20) * 20
    with new_child() as child:
        assert child.call(PATIENCE, bytes.upper, data) == data.upper()
        assert child.call(PATIENCE, int, "ff", base=16) == 255
        assert child.call(PATIENCE, os.getpid) != os.getpid()


def test_an_exception_is_translated_and_the_child_goes_on():
    with new_child() as child:
        with pytest.raises(RuntimeError, match="division by zero"):
            child.call(PATIENCE, eval, "1 / 0")
        with pytest.raises(RuntimeError, match="pickle"):
            child.call(PATIENCE, eval, "(x for x in [])")
        assert child.call(PATIENCE, abs, -2) == 2


def test_printing_and_reading_cannot_touch_the_channel(tmp_path, capsys):
    (tmp_path / "sitecustomize.py").write_text("print('a greeting with no end', end='', flush=True)")
    with new_child(environment={"PYTHONPATH": str(tmp_path)}, echo=True) as child:
        child.call(PATIENCE, exec, SHOUT)
        assert child.call(PATIENCE, abs, -2) == 2
    assert capsys.readouterr().err.split() == ["one", "two", "three"]


def test_a_crash_gives_the_status_and_the_last_output():
    with new_child() as child, pytest.raises(ChildCrashed) as crash:
        child.call(PATIENCE, exec, f"print('x' * 100_000); {SHOUT}; os._exit(7)")
    assert crash.value.status == 7
    assert crash.value.output.split()[1:] == ["one", "two", "three"]
    assert not child.alive


def test_the_timeout_covers_sending_to_a_child_that_does_not_read():
    with new_child() as child:
        process = psutil.Process(child.call(PATIENCE, os.getpid))
        process.suspend()
        with pytest.raises(ChildHung):
            child.call(0.2, len, bytes(2**24))
    assert not process.is_running()


def test_a_childs_imports_are_light():
    with new_child() as child:
        assert "numpy" not in child.call(PATIENCE, eval, "list(__import__('sys').modules)")


def test_a_users_script_runs_once_and_keeps_its_modules(tmp_path):
    for name in ("harness", "reports", "plug_in"):
        (tmp_path / f"{name}.py").write_text("WHOSE = 'theirs'")
    (tmp_path / "script.py").write_text(
        "import skinbench, harness, reports\n"
        "from skin_rigs.processes import Child\n"
        "print(harness.WHOSE, reports.WHOSE)\n"
        "with Child(RuntimeError, packages=['harness']) as child:\n"
        "    for name in ('harness', 'plug_in'):\n"
        '        print(child.call(120, eval, f\'getattr(__import__({name!r}), "WHOSE", "ours")\'))\n'
    )
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), str(ROOT)])}
    output = subprocess.check_output([sys.executable, "script.py"], cwd=tmp_path, env=environment, text=True)
    assert output.split() == ["theirs", "theirs", "ours", "theirs"]


def start_parent(code, **keywords):
    start = "import os, time; from skin_rigs.processes import Child\n"
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([sys.executable, "-c", start + code], env=ENVIRONMENT, **pipes, **keywords)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_busy_child_dies_with_its_parent():
    # Without Linux's own signal, so that the way of the other systems is the one tested.
    busy = (
        "import ctypes, os, sys\n"
        "if sys.platform == 'linux': ctypes.CDLL(None).prctl(1, 0)\n"
        "print(os.getpid())\n"
        "while True: pass"
    )
    with start_parent(f"Child(RuntimeError, echo=True).call(120, exec, {busy!r})") as parent:
        child = psutil.Process(int(parent.stderr.readline()))
        child.parent().kill()
    deadline = time.monotonic() + PATIENCE
    while not has_ended(child):
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_ctrl_c_does_not_reach_a_child_that_is_starting(tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        "import os, signal\nos.killpg(os.getpgid(os.getppid()), signal.SIGINT)"
    )
    code = (
        "import signal; signal.signal(signal.SIGINT, lambda *_: print('interrupted'))\n"
        f"child = Child(RuntimeError, {{'PYTHONPATH': {str(tmp_path)!r}}}, echo=True)\n"
        "print(child.call(120, abs, -2))"
    )
    with start_parent(code, start_new_session=True) as parent:
        assert parent.communicate() == ("interrupted\n2\n", "")
