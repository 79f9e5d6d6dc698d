"""Two runs, case by case."""

from dataclasses import dataclass

from reports.analysis.changes import Change, change_between, paired, spellings
from reports.analysis.machines import same_probe
from reports.analysis.readings import Readings, TimedCase
from reports.results.params import Params
from reports.results.result_file import ResultFileError
from reports.results.schema import Results, Run, Unmeasured

# A skip rests on one early step or on a forecast, which may be this far above a steady stream's slowest.
_LONE_STEP_NOISE = 1.25


@dataclass(frozen=True)
class Loss:
    """A case that was asked for and got no time, where `timed` is what it is held against."""

    timed: TimedCase
    case: Unmeasured

    def is_within_noise(self, limit: float) -> bool:
        """Whether it was skipped as too slow, for a step whose ratio need not be above `limit`."""
        step = self.case.step_seconds
        slowest = max(*self.timed.rounds().values(), self.timed.profiled("latency") or 0)
        return step is not None and step <= slowest * _LONE_STEP_NOISE * limit


@dataclass(frozen=True)
class Comparison:
    old: Readings
    new: Readings
    changes: list[Change]
    lost: list[Loss]  # Timed before. Now it fails, is skipped or does not apply.
    only_old: list[Params]  # The new run did not try them.
    only_new: list[Params]
    allows_for_drift: bool


def compare(old: Results, new: Results) -> Comparison:
    before, after = Readings(old), Readings(new)
    pairs = paired(before, after)
    matched = {reading for pair in pairs for reading in pair}
    untimed = {
        case.params: case for case in (*after.run.not_applicable, *after.run.skipped, *after.run.failed)
    }
    lost, only_old = [], []
    for reading in (reading for reading in before.all if reading not in matched):
        if found := [untimed[params] for params in spellings(reading) if params in untimed]:
            lost.append(Loss(reading, found[0]))
        elif not reading.is_mix:  # A run has a mix only where its groups' best ways differ.
            only_old.append(reading.params)
    if not pairs and not lost:
        _check_comparable(before.run, after.run)
    level = same_probe(before.run, after.run)
    return Comparison(
        before,
        after,
        changes=[change_between(*pair, len(pairs), level=level) for pair in pairs],
        lost=lost,
        only_old=only_old,
        only_new=[reading.params for reading in after.all if reading not in matched],
        allows_for_drift=level,
    )


def _check_comparable(old: Run, new: Run) -> None:
    """Refuse two runs that have no case in common, unless an interruption excuses it."""
    if not old.characters.keys() & new.characters.keys():
        names = (", ".join(f"{c.name} ({key})" for key, c in run.characters.items()) for run in (old, new))
        raise ResultFileError(
            "the runs cannot be compared: they measured different models, {} and {}".format(*names)
        )
    if old.complete and new.complete:
        raise ResultFileError(
            "the runs cannot be compared: they measured different workloads, and timed no case in common"
        )
