"""The packages that decode a format. Any may be absent, and a native one runs in a child process, so that its
crash or runaway becomes a message.
"""

import importlib
import sys
from collections.abc import Callable
from typing import Any, TypeVar

from skin_rigs.errors import ModelError
from skin_rigs.processes import Child, ChildCrashed, ChildHung, P

T = TypeVar("T")
_BASE_SECONDS = 15
_BYTES_A_SECOND = 10**6
_BASE_MEMORY = 2**31
_MEMORY_A_BYTE = 100


def decoder(module: str, needed_for: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise missing(module.replace("_", "-"), needed_for) from error


def missing(package: str, needed_for: str) -> ModelError:
    return ModelError(
        f"{needed_for} needs the package {package}, which is not installed or cannot be loaded. Install it if "
        "it has a build for this Python and system, or export the model as uncompressed glTF"
    )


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
