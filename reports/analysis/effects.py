"""What a feature, a vertex order or a kind of batch does to each way's best kernel."""

from dataclasses import dataclass
from typing import Literal

from msgspec.structs import replace

from reports.analysis.ranking import best_by_way
from reports.analysis.readings import Readings, TimedCase
from reports.analysis.statistics import Ratio, ratio_apart
from reports.results.params import Params

Setting = Literal["features", "order", "batch"]

# What a job is held against: the first of these values that was measured.
_USUAL: dict[Setting, tuple[str, ...]] = {
    "features": ("",),
    "order": ("authored", "shuffled"),
    "batch": ("crowd",),
}


@dataclass(frozen=True)
class Effect:
    """One kernel with the setting, and without it where that was measured."""

    changed: TimedCase
    usual: TimedCase | None

    @property
    def ratio(self) -> Ratio | None:
        if self.usual is None:
            return None
        return ratio_apart(
            self.changed.rounds(), self.usual.rounds(), self.changed.seconds() / self.usual.seconds()
        )


def effects(readings: Readings, setting: Setting) -> list[Effect]:
    jobs = [job for job in readings.plain_jobs if getattr(job, setting) not in _USUAL[setting]]
    return [effect for job in jobs for effect in effects_on(readings, job, setting)]


def effects_on(readings: Readings, job: Params, setting: Setting) -> list[Effect]:
    twins = (replace(job, **{setting: value}) for value in _USUAL[setting])
    twin = next((readings.jobs[other] for other in twins if other in readings.jobs), [])
    usual = {reading.params.variant: reading for reading in twin}
    own = readings.jobs[job]
    best = best_by_way(own) | best_by_way([reading for reading in own if reading.params.variant in usual])
    return [Effect(reading, usual.get(reading.params.variant)) for reading in best.values()]
