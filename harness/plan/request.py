"""What the user asked a run to measure."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from harness.errors import InputError
from harness.plan.values import check_choice, check_percent, misreading, parse_values, split_list
from reports.results.axis import Value
from reports.results.params import AXES
from reports.wording.text import printable
from skin_kernels import kernel_names, registry

DEFAULT_TIMEOUT = 120.0
_LONGEST_TIMEOUT = 86_400

Flags = Mapping[str, str | float | None]  # As typed, by name: `fail_slower` for --fail-slower.


class Suite(StrEnum):
    QUICK = "quick"
    FULL = "full"


@dataclass(frozen=True, kw_only=True)
class Request:
    # None stands for the product of the axes, each at its default if absent.
    suite: Suite | None = Suite.QUICK
    kernels: tuple[str, ...] = ()  # As `create` takes them. With none, all.
    axes: Mapping[str, tuple[Value, ...]] = field(default_factory=dict)  # By the axis's key.
    timeout: float = DEFAULT_TIMEOUT
    baseline: str | None = None  # A kernel's recorded name.
    fail_slower: float | None = None

    @property
    def raced_kernels(self) -> tuple[str, ...]:
        return self.kernels or tuple(kernel_names())

    @property
    def is_gate(self) -> bool:
        return self.fail_slower is not None

    def recorded(self) -> dict[str, Any]:
        """The flags that are not at their defaults, for the result file, which holds no path."""
        flags = {
            "suite": self.suite.value if self.suite and (self.suite is Suite.FULL or self.is_gate) else None,
            "kernels": [recorded_name(kernel) for kernel in self.kernels] or None,
            "timeout": None if self.timeout == DEFAULT_TIMEOUT else self.timeout,
            "baseline": self.baseline,
            "fail_slower": self.fail_slower,
            **{axis.flag: list(self.axes[axis.key]) for axis in AXES if axis.key in self.axes},
        }
        return {flag: value for flag, value in flags.items() if value is not None}


def parse_request(flags: Flags) -> Request:
    given = {flag: str(value) for flag, value in flags.items() if value is not None}
    axes = {axis.key: parse_values(axis, given[axis.flag]) for axis in AXES if axis.flag in given}
    kernels = _kernels(given["kernels"]) if "kernels" in given else ()
    raced = [recorded_name(kernel) for kernel in kernels or kernel_names()]
    baseline = _baseline(given["baseline"], raced) if "baseline" in given else None
    fail_slower = _fail_slower(float(given["fail_slower"]), baseline) if "fail_slower" in given else None
    suite = Suite(check_choice("suite", given.get("suite", Suite.QUICK), list(Suite)))
    # A gate is for every commit, so it times one job unless it is asked for more.
    is_one_job = fail_slower is not None and "suite" not in given
    return Request(
        suite=None if axes or is_one_job else suite,
        kernels=kernels,
        axes=axes,
        timeout=_timeout(float(given.get("timeout", DEFAULT_TIMEOUT))),
        baseline=baseline,
        fail_slower=fail_slower,
    )


def misreadings(flags: Flags) -> list[str]:
    """A note for each flag whose counts may not be understood as they were meant."""
    notes = [misreading(axis, str(flags[axis.flag])) for axis in AXES if flags.get(axis.flag) is not None]
    return [printable(note) for note in notes if note]


def recorded_name(kernel: str) -> str:
    return printable(registry.recorded_name(kernel))


def check_kernel(kernel: str) -> None:
    try:
        registry.check_name(kernel)
    except ValueError as error:
        raise InputError(str(error)) from error


def _kernels(text: str) -> tuple[str, ...]:
    kernels = split_list("kernels", text)
    for kernel in kernels:
        check_kernel(kernel)
    name, count = Counter(map(recorded_name, kernels)).most_common(1)[0]
    if count > 1:
        raise InputError(f"two files would both be recorded as {name}; rename one")
    return kernels


def _baseline(wanted: str, raced: list[str]) -> str:
    name = wanted if wanted in raced else recorded_name(wanted)
    if name not in raced:
        raise InputError(f"--baseline {wanted} is none of the kernels in the race: {', '.join(raced)}")
    if len(raced) == 1:
        raise InputError(f"--baseline needs another kernel in --kernels to compare with {name}")
    return name


def _fail_slower(percent: float, baseline: str | None) -> float:
    check_percent(percent)
    if baseline is None:
        raise InputError("--fail-slower needs --baseline, the kernel that the others are held to")
    return percent


def _timeout(seconds: float) -> float:
    if not 0 < seconds <= _LONGEST_TIMEOUT:
        raise InputError(
            f"--timeout must be above 0 and at most {_LONGEST_TIMEOUT:,} seconds, not {seconds:g}"
        )
    return seconds
