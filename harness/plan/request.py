"""What the user asked a run to measure."""

import math
from pathlib import PurePath
from typing import Any

import msgspec

from harness.errors import InputError
from reports.wording.text import printable
from skin_kernels.registry import check_name
from skin_kernels.two_arrays import NATIVE_PREFIX

_CHOICES = {
    "scenarios": ("skin", "draw", "readback"),
    "order": ("authored", "shuffled"),
    "cache": ("warm", "cold"),
    "upload": ("ring", "subdata"),
    "palette": ("texture-buffer", "uniform-array", "uniform-buffer", "storage-buffer"),
}
_MOST = {
    "vertices": 10_000_000,
    "instances": 100_000,
    "passes": 8,
    "bones": 4_096,
    "influences": 32,
    "threads": 1_024,
}
AXES = (*_CHOICES, *_MOST)
_MOST_SECONDS = 86_400


class Request(msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True):
    """An empty axis was not given. Any axis that is given replaces the suite."""

    suite: str = "quick"
    kernels: tuple[str, ...] = ()
    character: str = ""  # Its identity.
    clip: int | None = None
    timeout: float = 120.0
    scenarios: tuple[str, ...] = ()
    vertices: tuple[int, ...] = ()
    instances: tuple[int, ...] = ()
    passes: tuple[int, ...] = ()
    bones: tuple[int, ...] = ()
    influences: tuple[int, ...] = ()
    order: tuple[str, ...] = ()
    cache: tuple[str, ...] = ()
    threads: tuple[int, ...] = ()
    upload: tuple[str, ...] = ()
    palette: tuple[str, ...] = ()

    @property
    def has_axes(self) -> bool:
        return any(getattr(self, axis) for axis in AXES)

    def check(self) -> None:
        _check_choice("suite", self.suite, ("quick", "full"))
        if not (math.isfinite(self.timeout) and 0 < self.timeout <= _MOST_SECONDS):
            raise InputError(
                f"--timeout must be above 0 and at most {_MOST_SECONDS:,} seconds, not {self.timeout:g}"
            )
        for axis, choices in _CHOICES.items():
            for value in getattr(self, axis):
                _check_choice(axis, value, choices)
        for axis, most in _MOST.items():
            for value in getattr(self, axis):
                if not 1 <= value <= most:
                    raise InputError(f"--{axis} must be from 1 to {most:,}, not {value:,}")
        for kernel in self.kernels:
            check_kernel(kernel)
        names = [recorded_name(kernel) for kernel in self.kernels]
        if twice := [name for name in names if names.count(name) > 1]:
            raise InputError(f"two libraries would both be recorded as {twice[0]}; rename one file")

    def recorded(self) -> dict[str, Any]:
        """For the result file, which holds no path."""
        shareable = msgspec.structs.replace(self, kernels=tuple(map(recorded_name, self.kernels)))
        return msgspec.json.decode(msgspec.json.encode(shareable))


def parse_list(flag: str, text: str) -> tuple[Any, ...]:
    """The distinct values of a flag such as `--vertices 1000,10k,1M`."""
    items = [item.strip() for item in text.split(",") if item.strip()]
    if not items:
        raise InputError(f"--{flag} needs at least one value")
    if flag in _MOST:
        return tuple(dict.fromkeys(_count(flag, item) for item in items))
    return tuple(dict.fromkeys(items))


def recorded_name(kernel: str) -> str:
    is_native = kernel.startswith(NATIVE_PREFIX)
    return (
        NATIVE_PREFIX + printable(PurePath(kernel.removeprefix(NATIVE_PREFIX)).stem) if is_native else kernel
    )


def check_kernel(kernel: str) -> None:
    try:
        check_name(kernel)
    except ValueError as error:
        raise InputError(str(error)) from error


def _check_choice(flag: str, value: str, choices: tuple[str, ...]) -> None:
    if value not in choices:
        raise InputError(f"--{flag} has no {value!r}; choose from {', '.join(choices)}")


def _count(flag: str, text: str) -> int:
    if len(text) == 3 and text.startswith("0"):
        raise InputError(f"--{flag}: commas separate counts, so write 10000 or 10k, not 10,000")
    try:
        count = float(text.lower().replace("k", "e3").replace("m", "e6"))
    except ValueError:
        count = math.nan
    if not count.is_integer():
        raise InputError(f"--{flag} takes whole numbers such as 1000, 10k or 1M, not {text!r}")
    return int(count)
