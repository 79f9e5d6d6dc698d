import subprocess
import sys

COMMAND = [sys.executable, "-m", "skinbench"]


def skinbench(*arguments, **keywords):
    return subprocess.run(
        [*COMMAND, *map(str, arguments)], capture_output=True, text=True, timeout=400, **keywords
    )
