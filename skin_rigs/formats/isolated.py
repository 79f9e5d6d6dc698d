"""Running a native decoder in a child process, so that its crash or runaway becomes a message."""

import sys
from collections.abc import Callable
from typing import TypeVar

from skin_rigs.errors import ModelError
from skin_rigs.processes import Child, ChildCrashed, ChildHung, P

T = TypeVar("T")
_BASE_SECONDS = 15
_BYTES_A_SECOND = 10**6
_BASE_MEMORY = 2**31
_MEMORY_A_BYTE = 100


class _DecoderFailed(Exception):
    """Stands for any of the many exceptions that the decoders raise."""


def isolated(decoder: str, size: int, function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
    """`function(*args)`, with time and memory in proportion to the input's `size` in bytes."""
    seconds = _BASE_SECONDS + size // _BYTES_A_SECOND
    with Child(_translate) as child:
        try:
            child.send(_limit, seconds, _BASE_MEMORY + _MEMORY_A_BYTE * size)
            return child.call(seconds, function, *args, **kwargs)
        except ChildHung:
            problem = f"did not finish within {seconds} s; the file may be damaged"
        except ChildCrashed as crash:
            problem = f"crashed on it (status {crash.status}); the file may be damaged"
        except _DecoderFailed as error:
            problem = f"cannot read it: {error}"
    raise ModelError(f"{decoder} {problem}")


def _translate(error: Exception) -> Exception:
    return error if isinstance(error, ModelError) else _DecoderFailed(str(error) or type(error).__name__)


def _limit(seconds: int, memory: int) -> None:
    if sys.platform == "linux":
        import resource

        for limit, most in ((resource.RLIMIT_AS, memory), (resource.RLIMIT_CPU, seconds + 1)):
            hard = resource.getrlimit(limit)[1]
            resource.setrlimit(limit, (most if hard == resource.RLIM_INFINITY else min(most, hard), hard))
