"""The cases that have no time, and why."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal, TypeVar

from reports.results.params import Params
from reports.results.schema import Cause, Run
from reports.wording.text import capitalised, printable_lines
from reports.wording.units import counted, listed

Status = Literal["failed", "skipped", "not_applicable", "left_out"]  # The result file's lists.
STATUS_WORDS: dict[Status, str] = {
    "failed": "failed",
    "skipped": "skipped",
    "not_applicable": "does not apply",
    "left_out": "left out",
}
K = TypeVar("K")
_VARIED_CAUSES = ("", Cause.FAILED, Cause.DECLINED, Cause.NO_API, Cause.WRONG_CHARACTER)


@dataclass(frozen=True)
class Untimed:
    params: Params
    status: Status
    reason: str
    cause: str = ""

    def __str__(self) -> str:
        return self.after(capitalised(STATUS_WORDS[self.status]))

    def after(self, opening: str) -> str:
        """The reason after `opening`. One of several lines starts on a new line, so its columns stay aligned."""
        separator = "\n" if len(printable_lines(self.reason)) > 1 else " "
        return f"{opening}:{separator}{self.reason}"


def gaps_of(run: Run, *statuses: Status) -> list[Untimed]:
    """A run's untimed cases of those statuses, or of all."""
    return [
        Untimed(case.params, status, case.reason, case.cause)
        for status in statuses or STATUS_WORDS
        for case in getattr(run, status)
    ]


def gaps_by_job(run: Run) -> dict[Params, list[Untimed]]:
    return _grouped(gaps_of(run), lambda gap: gap.params.race())


def causes(run: Run, status: Status) -> list[str]:
    """A sentence for each kind of reason: how many cases, of which kernels, and one of the reasons whole."""
    sentences = []
    for alike in _grouped(gaps_of(run, status), _cause).values():
        kernels = listed(list(dict.fromkeys(gap.params.kernel for gap in alike)))
        example = "" if len({gap.reason for gap in alike}) == 1 else ", such as"
        sentences.append(alike[0].after(f"{counted(len(alike), 'case')} of {kernels}{example}"))
    return sentences


def failures(run: Run) -> list[str]:
    """Each failure's message, whole and once: a shader that does not compile gives all its cases the same."""
    sentences = []
    for alike in _grouped(gaps_of(run, "failed"), lambda gap: (gap.params.kernel, gap.reason)).values():
        first = alike[0].params
        others = f", and {counted(len(alike) - 1, 'more case')}" if len(alike) > 1 else ""
        sentences.append(alike[0].after(f"{first.variant} ({first.describe()}{others})"))
    return sentences


def _cause(gap: Untimed) -> tuple[str, str]:
    """What cases share if one of their reasons can stand for all. Some causes have reasons of many kinds."""
    return gap.cause, gap.reason if gap.cause in _VARIED_CAUSES else ""


def _grouped(gaps: Iterable[Untimed], key: Callable[[Untimed], K]) -> dict[K, list[Untimed]]:
    groups = defaultdict(list)
    for gap in gaps:
        groups[key(gap)].append(gap)
    return dict(groups)
