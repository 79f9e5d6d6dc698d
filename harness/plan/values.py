"""A flag's values, as people type them."""

import math
import re
from collections.abc import Callable, Collection

from harness.draw.apis import apis
from harness.errors import InputError
from reports.results.axis import Axis, Value
from reports.wording.units import listed
from skin_kernels.features import joined, parse_features

_THOUSANDS_BY_COMMA = re.compile(r"(?<![\w.])\d{1,3}(,\d{3})+(?![\w.])")
_THOUSANDS_BY_POINT = re.compile(r"\d{1,3}\.000")


def split_list(flag: str, text: str) -> tuple[str, ...]:
    items = [item.strip() for item in text.split(",") if item.strip()]
    if not items:
        raise InputError(f"--{flag} needs at least one value")
    return tuple(dict.fromkeys(items))


def parse_values(axis: Axis, text: str) -> tuple[Value, ...]:
    """The distinct values of a flag such as `--vertices 1000,10k,1M`."""
    return tuple(dict.fromkeys(_value(axis, item) for item in split_list(axis.flag, text)))


def misreading(axis: Axis, text: str) -> str:
    """What the counts were taken for, if a separator in them may have been meant for thousands."""
    if not axis.most:
        return ""
    if _THOUSANDS_BY_COMMA.search(text):
        rule = "a comma separates counts"
    elif any(_THOUSANDS_BY_POINT.fullmatch(item) for item in split_list(axis.flag, text)):
        rule = "a point begins decimals"
    else:
        return ""
    understood = listed([str(value) for value in parse_values(axis, text)])
    return (
        f"--{axis.flag} {text} is understood as {understood}, since {rule}. Write thousands as 2500 or 2.5k."
    )


def check_choice(flag: str, value: str, choices: Collection[str]) -> str:
    if value not in choices:
        raise InputError(f"--{flag} has no {value!r}; choose from {', '.join(choices)}")
    return value


def check_percent(fail_slower: float | None) -> None:
    if fail_slower is not None and not (math.isfinite(fail_slower) and fail_slower >= 0):
        raise InputError(f"--fail-slower must be a percentage of 0 or more, not {fail_slower:g}")


def _value(axis: Axis, text: str) -> Value:
    if axis.most:
        return _count(axis.flag, text, axis.most)
    if axis.choices:
        return check_choice(axis.flag, text, axis.choices)
    return _OPEN_SETS[axis.key](text)


def _count(flag: str, text: str, most: int) -> int:
    if re.fullmatch(r"0\d\d", text):
        raise InputError(f"--{flag}: commas separate counts, so write 10000 or 10k, not 10,000")
    try:
        count = float(text.lower().replace("k", "e3").replace("m", "e6"))
    except ValueError:
        count = math.nan
    if not count.is_integer():
        raise InputError(f"--{flag} takes whole numbers such as 1000, 10k or 1M, not {text!r}")
    if not 1 <= count <= most:
        raise InputError(f"--{flag} must be from 1 to {most:,}, not {int(count):,}")
    return int(count)


def _features(text: str) -> str:
    try:
        return joined(parse_features(text)) or "plain"
    except ValueError as error:
        raise InputError(f"--features: {error}") from error


def _api(text: str) -> str:
    return check_choice("api", text, apis())


_OPEN_SETS: dict[str, Callable[[str], str]] = {"features": _features, "api": _api}
