"""A child process for work that may crash or hang, such as a kernel's or a driver's."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Generic, Self, TypeVar

from harness.errors import InputError
from harness.reasons import crash_reason, reason_for
from skin_kernels import KernelUnavailable
from skin_rigs.processes import LIBRARIES, Answer, Child, ChildCrashed, ChildHung, P

T = TypeVar("T")
_PACKAGES = (*LIBRARIES, "harness", "reports")
# Unless the user has set it. Idle threads would spin while another worker is timed.
_DEFAULTS = {"OMP_WAIT_POLICY": "passive"}


class WorkerFailed(Exception):
    """The call was wrong, raised, crashed or hung, and the worker is gone. The message can be shared."""


@dataclass(frozen=True)
class Pending(Generic[T]):
    """A call that a worker has begun."""

    _child: Child
    _answer: Answer

    def result(self, timeout: float) -> T:
        """`KernelUnavailable` and `InputError` pass through. Anything else is `WorkerFailed`."""
        try:
            result: T = self._child.receive(self._answer, timeout)
        except ChildHung:
            raise WorkerFailed(
                f"hung: no answer within the timeout of {timeout:g} s{self._whereabouts()}"
            ) from None
        except ChildCrashed as crash:
            raise WorkerFailed(crash_reason(crash.status, crash.output, self._whereabouts())) from None
        except WorkerFailed:
            self._child.close()  # Whatever went wrong may have damaged its memory.
            raise
        return result

    def _whereabouts(self) -> str:
        return f" while {self._child.activity}" if self._child.activity else ""


class Worker:
    def __init__(self, environment: Mapping[str, str] | None = None) -> None:
        unset = {name: value for name, value in _DEFAULTS.items() if name not in os.environ}
        self._child = Child(_translate, unset | dict(environment or {}), _PACKAGES, echo=True)

    @property
    def alive(self) -> bool:
        return self._child.alive

    def call(self, timeout: float, function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        return self.send(function, *args, **kwargs).result(timeout)

    def send(self, function: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Pending[T]:
        return Pending(self._child, self._child.send(function, *args, **kwargs))

    def close(self) -> None:
        self._child.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _translate(error: Exception) -> Exception:
    if isinstance(error, InputError):
        return error
    if isinstance(error, KernelUnavailable):
        return KernelUnavailable(reason_for(error))
    return WorkerFailed(reason_for(error))
