"""Several runs side by side."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime

from reports.analysis.compare import change_between, same_probe
from reports.analysis.ranking import gpu_crossover, winners
from reports.analysis.readings import Reading, Readings
from reports.results.schema import Results
from reports.wording.facts import hardware_of, machine_facts, run_names
from reports.wording.tables import Rows
from reports.wording.units import duration, listed, significant
from reports.wording.verdict import overtaking


@dataclass(frozen=True)
class Fleet:
    runs: dict[str, Readings]  # By a distinct name.
    baseline: str

    @classmethod
    def of(cls, runs: list[Results], baseline: int) -> "Fleet":
        names = run_names(runs)
        return cls(dict(zip(names, map(Readings, runs), strict=True)), names[baseline])

    def machines(self) -> Rows:
        return [
            {"Run": name, "Date": readings.results.datetime[:16].replace("T", " ")}
            | {"Character": ", ".join(character.name for character in readings.run.characters.values())}
            | machine_facts(readings.run.machine)
            for name, readings in self.runs.items()
        ]

    def fastest(self) -> Rows:
        rows = []
        for name, readings in self.runs.items():
            for scenario in readings.scenarios:
                job, found = readings.headline(scenario), gpu_crossover(readings, scenario)
                best = winners(readings.jobs[job])
                rows.append(
                    {
                        "Run": name,
                        "Work": job.describe(),
                        "Fastest": listed([r.label for r in best]) + " (a tie)" * (len(best) > 1)
                        if best
                        else "no verdict",
                        "Step": duration(best[0].seconds()) if best else "",
                        "Crossover": overtaking(found, "the GPU", "the CPU", "vertex", "vertices")
                        if found
                        else "no GPU was measured against the CPU",
                    }
                )
        return rows

    def relative(self, *, headlines_only: bool = False) -> Rows:
        """Each run's speed over the baseline's, for the cases whose params all match."""
        base = self.runs[self.baseline]
        jobs = [base.headline(scenario) for scenario in base.scenarios] if headlines_only else base.jobs
        others = {name: {r.params: r for r in run.all} for name, run in self.runs.items() if run is not base}
        rows = []
        for reading in (reading for job in jobs for reading in base.jobs[job]):
            speeds = {
                f"Speed: {name}": _speed(
                    reading, own.get(reading.params), level=same_probe(base.run, self.runs[name].run)
                )
                for name, own in others.items()
            }
            if any(speeds.values()):
                rows.append(
                    {
                        "Work": reading.params.describe(),
                        "Kernel": reading.label,
                        "Baseline": duration(reading.seconds()),
                    }
                    | speeds
                )
        return rows

    def histories(self) -> list[list[Readings]]:
        """The runs of each machine that has several, oldest first."""
        by_machine = defaultdict(list)
        for readings in self.runs.values():
            if readings.all:
                by_machine[hardware_of(readings.run.machine)].append(readings)
        return [sorted(runs, key=_began) for runs in by_machine.values() if len(runs) > 1]


def _began(readings: Readings) -> float:
    return datetime.fromisoformat(readings.results.datetime).timestamp()


def _speed(base: Reading, other: Reading | None, *, level: bool) -> str:
    if other is None:
        return ""
    change = change_between(base, other, 1, level=level)
    remarks = " [software]" * other.on_software + " (within noise)" * (change.low <= 1 <= change.high)
    return f"{significant(1 / change.ratio)}×{remarks}"
