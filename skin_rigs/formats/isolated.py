"""Running a native decoder in a child process, so that its crash or runaway becomes a message."""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

from skin_rigs.errors import ModelError

T = TypeVar("T")
_START = "import sys; sys.path.insert(0, sys.argv[1]); from skin_rigs.formats.isolated import serve; serve()"


def isolated(decoder: str, size: int, function: Callable[..., T], *arguments: Any) -> T:
    """`function(*arguments)`, with time and memory in proportion to the input's `size` in bytes."""
    seconds, memory = 15 + size // 10**6, 2**31 + 100 * size
    with TemporaryDirectory() as folder:
        answer = Path(folder, "answer")
        try:
            child = subprocess.run(
                [sys.executable, "-P", "-c", _START, Path(__file__).parents[2]],
                input=pickle.dumps((function, arguments, answer, seconds, memory)),
                capture_output=True,
                timeout=seconds,
                env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
                check=False,
            )
        except subprocess.TimeoutExpired:
            raise ModelError(
                f"{decoder} did not finish within {seconds} s; the file may be damaged"
            ) from None
        if child.returncode:
            raise ModelError(f"{decoder} crashed on it (status {child.returncode}); the file may be damaged")
        result = pickle.loads(answer.read_bytes())
    if isinstance(result, ModelError):
        raise result
    if isinstance(result, Exception):
        raise ModelError(f"{decoder} cannot read it: {result}")
    return result


def serve() -> None:
    function, arguments, answer, seconds, memory = pickle.load(sys.stdin.buffer)
    if sys.platform == "linux":
        import resource

        for limit, most in ((resource.RLIMIT_AS, memory), (resource.RLIMIT_CPU, seconds + 1)):
            hard = resource.getrlimit(limit)[1]
            resource.setrlimit(limit, (most if hard == resource.RLIM_INFINITY else min(most, hard), hard))
    try:
        result = function(*arguments)
    except ModelError as error:
        result = error
    except Exception as error:  # The decoders raise many kinds, and not all of them pickle.
        result = RuntimeError(str(error) or type(error).__name__)
    answer.write_bytes(pickle.dumps(result))
