import os
import subprocess
import sys

import pytest

COMMAND = [sys.executable, "-m", "skinbench"]
SMALL = ("run", "--kernels", "numpy", "--vertices", "1000")
ON_POSIX = pytest.mark.skipif(os.name != "posix", reason="needs signals")


def skinbench(*arguments, **keywords):
    return subprocess.run(
        [*COMMAND, *map(str, arguments)], capture_output=True, text=True, timeout=400, **keywords
    )
