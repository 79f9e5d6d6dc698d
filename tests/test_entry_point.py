"""Ctrl-C while the command starts."""

import os
import subprocess
import sys

import pytest

from tests.conftest import ROOT

INTERRUPT = "signal.raise_signal(signal.SIGINT)"
LIBRARIES = {
    "passes it on": INTERRUPT,
    "raises an error of its own": f"try: {INTERRUPT}\nexcept KeyboardInterrupt: raise ImportError from None",
    "meets it in a finalizer": f"class A:\n def __del__(self): {INTERRUPT}\nA()\nwhile True: time.sleep(0.01)",
}


@pytest.mark.parametrize("library", LIBRARIES)
def test_ctrl_c_while_a_library_loads_gives_no_traceback(tmp_path, library):
    (tmp_path / "typer.py").write_text(f"import signal, time\n{LIBRARIES[library]}")
    # A job in the background inherits a Ctrl-C that is ignored.
    start = (
        "import signal, skinbench; signal.signal(signal.SIGINT, signal.default_int_handler); skinbench.main()"
    )
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(tmp_path), str(ROOT)])}
    done = subprocess.run([sys.executable, "-c", start], env=environment, capture_output=True, timeout=120)
    assert (done.returncode, done.stderr) == (130, b"")
