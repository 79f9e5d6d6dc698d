"""Set up a Python environment in .venv, then run skinbench or its tests in it.

python3 start.py                the quick suite and its report
python3 start.py test [...]     pytest, with any of its arguments
python3 start.py COMMAND ...    any skinbench command
"""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
IN_PARALLEL = ["--numprocesses=logical", "--maxprocesses=4", "--dist=worksteal"]


def set_up() -> None:
    stamp, wanted = ENVIRONMENT / "installed.toml", (ROOT / "pyproject.toml").read_bytes()
    if stamp.exists() and stamp.read_bytes() == wanted:
        return
    print("Installing into .venv", flush=True)
    for command in (
        [sys.executable, "-m", "venv", str(ENVIRONMENT)],
        [str(PYTHON), "-m", "pip", "install", "--quiet", "--editable", ".[test]"],
        [str(PYTHON), "-c", "import matplotlib.font_manager"],  # It lists the system's fonts, once.
    ):
        if subprocess.call(command, cwd=ROOT):
            sys.exit("The set-up failed; see above. It needs Python 3.11 or later, with its venv module.")
    stamp.write_bytes(wanted)


def main() -> None:
    set_up()
    arguments = sys.argv[1:] or ["run"]
    module = ["skinbench", *arguments]
    if arguments[0] == "test":
        is_timing = any(argument.startswith("--benchmark") for argument in arguments)
        module = ["pytest", *([] if is_timing else IN_PARALLEL), *arguments[1:]]
        os.chdir(ROOT)
    command = [str(PYTHON), "-P", "-m", *module]
    if os.name == "nt":  # There, exec would hand the prompt back at once.
        sys.exit(subprocess.call(command))
    os.execv(PYTHON, command)


if __name__ == "__main__":
    main()
