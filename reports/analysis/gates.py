"""The two gates: a run against an earlier one, and kernels against a baseline in one run."""

from dataclasses import dataclass

from reports.analysis.changes import SAME_WITHIN
from reports.analysis.compare import Comparison, Loss
from reports.analysis.ranking import ratio, reference_of
from reports.analysis.readings import Readings, TimedCase
from reports.analysis.statistics import Ratio
from reports.results.params import Params


@dataclass(frozen=True)
class Gate:
    """What the user asked `compare` to fail on."""

    slower_percent: float | None = None
    missing: bool = False
    inconclusive: bool = False

    @property
    def is_set(self) -> bool:
        return self.slower_percent is not None or self.missing or self.inconclusive


@dataclass(frozen=True)
class Findings:
    """What a gate found. It trips on all but `doubtful`, and on that too if asked."""

    slower: list[Params]
    lost: list[Loss]
    missing: list[Params]
    doubtful: list[Params]  # They may be slower by more than the gate allows, but are not surely so.
    is_interrupted: bool
    fails_on_doubt: bool = False
    compared_nothing: bool = False

    @property
    def trips(self) -> bool:
        doubted = self.fails_on_doubt and self.doubtful
        return any(
            [self.slower, self.lost, self.missing, doubted, self.is_interrupted, self.compared_nothing]
        )


@dataclass(frozen=True)
class Race:
    """A kernel against the baseline, in the rounds that they shared."""

    reading: TimedCase
    baseline: TimedCase
    ratio: Ratio


def judge(comparison: Comparison, gate: Gate) -> Findings:
    percent, changes = gate.slower_percent, comparison.changes
    if percent is None:
        slower = []
        doubtful = [change.new.params for change in changes if change.verdict == "inconclusive"]
        lost, near_limit = _sorted_losses(comparison.lost, 100 * (SAME_WITHIN - 1))
    else:
        limit = 1 + percent / 100
        slower = [change.new.params for change in changes if change.low > limit]
        doubtful = [change.new.params for change in changes if change.low <= limit < change.high]
        lost, near_limit = _sorted_losses(comparison.lost, percent)
    return Findings(
        slower,
        lost,
        missing=[*comparison.only_old, *near_limit] if gate.missing else [],
        doubtful=doubtful + near_limit,
        is_interrupted=not (comparison.old.complete and comparison.new.complete),
        fails_on_doubt=gate.inconclusive,
    )


def races(readings: Readings) -> list[Race]:
    """Each case against `Run.baseline` in the same job, with intervals that all hold together."""
    name = readings.run.baseline
    pairs = [(one, reference_of(readings, one)) for one in readings.all if one.params.kernel != name]
    pairs = [(one, baseline) for one, baseline in pairs if baseline.params.kernel == name]
    return [Race(one, baseline, ratio(one, baseline, comparisons=len(pairs))) for one, baseline in pairs]


def judge_races(readings: Readings, percent: float) -> Findings:
    found, limit = races(readings), 1 + percent / 100
    lost, near_limit = _sorted_losses(_losses_to_baseline(readings), percent)
    doubtful = [race.reading.params for race in found if race.ratio.low <= limit < race.ratio.high]
    return Findings(
        slower=[race.reading.params for race in found if race.ratio.low > limit],
        lost=lost,
        missing=[],
        doubtful=doubtful + near_limit,
        is_interrupted=not readings.run.complete,
        compared_nothing=not found and not lost,
    )


def _losses_to_baseline(readings: Readings) -> list[Loss]:
    run = readings.run
    timed = {one.params.race(): one for one in readings.all if one.params.kernel == run.baseline}
    # A kernel of the baseline's own kind that does not apply has lost a feature. Others just differ.
    kind = readings.facts(run.baseline or "")
    declined = [case for case in run.not_applicable if readings.facts(case.params.kernel) == kind]
    return [
        Loss(timed[case.params.race()], case)
        for case in (*run.failed, *run.skipped, *declined)
        if case.params.race() in timed and case.params.kernel != run.baseline
    ]


def _sorted_losses(losses: list[Loss], percent: float) -> tuple[list[Loss], list[Params]]:
    """Those that trip a gate, and the cases that only crossed a time limit within the noise."""
    near_limit = [loss.case.params for loss in losses if loss.is_within_noise(percent)]
    return [loss for loss in losses if not loss.is_within_noise(percent)], near_limit
