"""Several runs side by side: their names, their baseline, and who leads a job."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime

from reports.analysis.changes import Change, change_between, paired
from reports.analysis.jobs import asked_jobs
from reports.analysis.machines import hardware_of, same_probe
from reports.analysis.ranking import winners
from reports.analysis.readings import Readings, TimedCase
from reports.results.params import Params
from reports.results.schema import Results
from reports.wording.facts import run_names
from reports.wording.gaps import gaps_of


@dataclass(frozen=True)
class Standing:
    """A job, with each run's best kernel in it, fastest first."""

    job: Params
    best: dict[str, TimedCase]


class Fleet:
    def __init__(self, runs: list[Results], wanted_baseline: int | None = None) -> None:
        self.runs = dict(zip(run_names(runs), map(Readings, runs), strict=True))
        self.wanted_baseline = list(self.runs)[wanted_baseline or 0]
        self.baseline = self.wanted_baseline
        if not self.sharing_with(self.baseline):
            best_connected = max(self.runs, key=lambda name: len(self.sharing_with(name)))
            if self.sharing_with(best_connected):
                self.baseline = best_connected

    def sharing_with(self, name: str) -> list[str]:
        """The other runs that timed a case of this one's."""
        own = self.runs[name]
        return [
            other
            for other, readings in self.runs.items()
            if other != name and own.jobs.keys() & readings.jobs.keys() and paired(own, readings)
        ]

    def change(self, old: tuple[str, TimedCase], new: tuple[str, TimedCase]) -> Change:
        """Between two readings, each with the name of its run."""
        level = same_probe(self.runs[old[0]].run, self.runs[new[0]].run) and old[1].params == new[1].params
        return change_between(old[1], new[1], 1, level=level)

    def standings(self) -> list[Standing]:
        """For each scenario, the job that the most runs share with the baseline and that is nearest to its verdict."""
        base = self.runs[self.baseline]
        jobs = dict.fromkeys([*asked_jobs(base), *sorted(base.jobs, key=base.distance_from_defaults)])
        found: dict[str, Standing] = {}
        for job in sorted(jobs, key=lambda job: -len(self._entrants(job))):
            if job.scenario not in found and len(self._entrants(job)) > 1:
                best = self._best_in(job)
                if len(best) > 1 and self.baseline in best:
                    found[job.scenario] = Standing(job, best)
        return list(found.values())

    def histories(self) -> list[dict[str, Readings]]:
        """The runs of each machine that has several, oldest first."""
        by_machine: dict[object, dict[str, Readings]] = defaultdict(dict)
        for name, readings in sorted(self.runs.items(), key=lambda run: _began(run[1])):
            if readings.all:
                by_machine[hardware_of(readings.run.machine)][name] = readings
        return [runs for runs in by_machine.values() if len(runs) > 1]

    def _entrants(self, job: Params) -> list[str]:
        return [name for name, run in self.runs.items() if any(r.can_win for r in run.jobs.get(job, ()))]

    def _best_in(self, job: Params) -> dict[str, TimedCase]:
        """A kernel counts only if every run tried it, or the choice of kernels would decide between machines."""
        tried = {name: _tried(self.runs[name], job) for name in self._entrants(job)}
        common = tried.get(self.baseline, set())
        names = []
        for name, kernels in tried.items():
            if common & kernels:
                common = common & kernels
                names.append(name)
        leaders = {
            n: winners([r for r in self.runs[n].jobs[job] if r.params.kernel in common]) for n in names
        }
        best = {name: found[0] for name, found in leaders.items() if found}
        return dict(sorted(best.items(), key=lambda entry: entry[1].seconds()))


def _tried(readings: Readings, job: Params) -> set[str]:
    """The kernels that were timed, and those that the machine could not run."""
    skipped = {gap.params.kernel for gap in gaps_of(readings.run, "skipped") if gap.params.race() == job}
    return skipped | {reading.params.kernel for reading in readings.jobs[job]}


def _began(readings: Readings) -> float:
    return datetime.fromisoformat(readings.results.datetime).timestamp()
