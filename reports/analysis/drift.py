"""Telling a change from the machine's own drift, between two runs of one machine."""

import math
from dataclasses import dataclass

import numpy as np

from reports.analysis.readings import TimedCase
from reports.analysis.statistics import Mean, Rounds, difference, logarithms, round_medians

_ANY_SENSITIVITY = (0.0, 2.0)  # From a kernel that ignores the drift to one that feels it twice as much.
_TELLING_SPREAD = 0.05  # A probe that varies less within the runs shows only its own noise.
_ATTENUATION = 1.25  # The probe's noise flattens a fitted slope, so the truth may be this much steeper.
_FEWEST_ROUNDS = 12


@dataclass(frozen=True)
class Levelled:
    """The logarithm of new over old, with the drift taken out."""

    change: Mean
    least: float  # What `change.value` would be at either end of the case's possible sensitivity.
    most: float
    probe: float  # The logarithm of the probe's own ratio.


def levelled(old: TimedCase, new: TimedCase) -> Levelled | None:
    """Kernels feel a drift unequally, so each case's sensitivity is fitted to its own rounds."""
    if not (old.case.extra_info.probe_seconds and new.case.extra_info.probe_seconds):
        return None
    runs = [(logarithms(reading.rounds()), _probe(reading)) for reading in (new, old)]
    low, best, high = _sensitivity(runs)
    new_rounds, old_rounds = ({key: times[key] - best * probe[key] for key in times} for times, probe in runs)
    change = difference(new_rounds, old_rounds)
    probe = difference(runs[0][1], runs[1][1]).value
    ends = [change.value + (best - slope) * probe for slope in (low, high)]
    return Levelled(change, min(ends), max(ends), probe)


def _probe(reading: TimedCase) -> Rounds:
    extra = reading.case.extra_info
    return logarithms(round_medians(extra.probe_seconds, extra.sample_processes, extra.sample_rounds))


def _sensitivity(runs: list[tuple[Rounds, Rounds]]) -> tuple[float, float, float]:
    """The slope of time on probe within the runs, where no change of code can enter: lowest, best, highest."""

    def centred(rounds: Rounds) -> np.ndarray:
        values = np.array(list(rounds.values()))
        return values - values.mean()

    times, probes = (np.concatenate([centred(run[side]) for run in runs]) for side in (0, 1))
    if len(times) < _FEWEST_ROUNDS or probes.std() < _TELLING_SPREAD:
        return _ANY_SENSITIVITY[0], 0.0, _ANY_SENSITIVITY[1]
    slope, freedom = probes @ times / (probes @ probes), len(times) - 3
    error = math.sqrt(np.square(times - slope * probes).sum() / freedom / (probes @ probes))
    margin = Mean(slope, error, freedom).margin()
    low, best, high = np.clip([slope - margin, slope, (slope + margin) * _ATTENUATION], *_ANY_SENSITIVITY)
    return float(low), float(best), float(high)
