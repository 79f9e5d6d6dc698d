"""Two runs, case by case. docs/statistics.md explains the method."""

import math
from dataclasses import dataclass

from reports.analysis.drift import levelled
from reports.analysis.readings import Reading, Readings
from reports.analysis.statistics import difference, logarithms
from reports.results.params import Params
from reports.results.result_file import ResultFileError
from reports.results.schema import Results, Run, Unmeasured
from reports.wording.facts import hardware_of, machine_facts
from reports.wording.units import counted

SAME_WITHIN = 1.05
_NOTABLE_DRIFT = 0.05
_WIDEST = 20.0  # A logarithm that stands for no bound at all.


@dataclass(frozen=True)
class Change:
    """New time over old, with an interval that holds together with those of all the other cases."""

    old: Reading
    new: Reading
    ratio: float
    low: float
    high: float
    drifted: bool

    @property
    def verdict(self) -> str:
        if self.low >= 1 / SAME_WITHIN and self.high <= SAME_WITHIN:
            return "same"
        return "slower" if self.low > 1 else "faster" if self.high < 1 else "inconclusive"

    @property
    def blurred_by_drift(self) -> bool:
        return self.drifted and self.verdict == "inconclusive"


@dataclass(frozen=True)
class Comparison:
    changes: list[Change]
    only_old: list[Params]
    only_new: list[Params]
    broken: list[Unmeasured]  # Timed before, and failing now.
    differences: dict[str, tuple[str, str]]
    remarks: list[str]

    def trips(self, percent: float) -> list[Params]:
        slower = [change.new.params for change in self.changes if change.low > 1 + percent / 100]
        return slower + [case.params for case in self.broken]


def compare(old: Results, new: Results) -> Comparison:
    before, after = ({reading.params: reading for reading in Readings(results).all} for results in (old, new))
    shared = [params for params in before if params in after]
    broken = [case for case in new.skinbench.failed if case.params in before]
    if not shared and not broken:
        raise ResultFileError(f"the runs cannot be compared: {_why_unpaired(old.skinbench, new.skinbench)}")
    one_machine = same_probe(old.skinbench, new.skinbench)
    changes = [
        change_between(before[params], after[params], len(shared), level=one_machine) for params in shared
    ]
    facts = machine_facts(old.skinbench.machine), machine_facts(new.skinbench.machine)
    pairs = {name: (facts[0].get(name, "none"), facts[1].get(name, "none")) for name in facts[0] | facts[1]}
    return Comparison(
        changes,
        only_old=[
            params for params in before if params not in after and params not in {c.params for c in broken}
        ],
        only_new=[params for params in after if params not in before],
        broken=broken,
        differences={name: pair for name, pair in pairs.items() if pair[0] != pair[1]},
        remarks=_remarks(changes, (old.skinbench, new.skinbench), one_machine=one_machine),
    )


def same_probe(old: Run, new: Run) -> bool:
    """The probe runs on Python and numpy, so with other versions it is another probe."""
    same_code = all(
        old.machine.versions.get(name) == new.machine.versions.get(name) for name in ("Python", "numpy")
    )
    return same_code and hardware_of(old.machine) == hardware_of(new.machine)


def change_between(old: Reading, new: Reading, cases: int, *, level: bool) -> Change:
    if level and (found := levelled(old, new)):
        change, least, most, drifted = (
            found.change,
            found.least,
            found.most,
            abs(found.probe) > _NOTABLE_DRIFT,
        )
    else:
        change = difference(logarithms(new.rounds()), logarithms(old.rounds()), paired=False)
        least, most, drifted = change.value, change.value, False
    margin = min(change.margin(cases), _WIDEST)
    return Change(
        old, new, math.exp(change.value), math.exp(least - margin), math.exp(most + margin), drifted
    )


def _why_unpaired(old: Run, new: Run) -> str:
    if old.characters.keys() & new.characters.keys():
        return "they measured different workloads, and timed no case in common"
    names = (", ".join(f"{c.name} ({key})" for key, c in run.characters.items()) for run in (old, new))
    return "they measured different models, {} and {}".format(*names)


def _remarks(changes: list[Change], runs: tuple[Run, Run], *, one_machine: bool) -> list[str]:
    remarks = []
    if one_machine and all(run.probe.seconds for run in runs):
        remarks.append("The hardware is the same, so each ratio allows for the drift that the probe saw.")
    elif not one_machine:
        remarks.append("The hardware, Python or numpy differs, so the ratios make no allowance for drift.")
    if blurred := sum(change.blurred_by_drift for change in changes):
        remarks.append(
            f"In {counted(blurred, 'inconclusive case')} the machine itself ran at another speed, which cannot be "
            "told from a small change. Run both again on a quieter machine."
        )
    elif any(change.verdict == "inconclusive" for change in changes):
        remarks.append("Inconclusive: the noise is too large to tell. Fewer cases get narrower intervals.")
    if any(change.old.time.weak or change.new.time.weak for change in changes):
        remarks.append("Some cases ran in one process only, so their intervals are too narrow.")
    return remarks
