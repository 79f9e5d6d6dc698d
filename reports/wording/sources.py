"""Where figures come from. Every chart, table and verdict that leaves a page carries these lines."""

from collections.abc import Mapping

from reports.analysis.machines import gpu_names
from reports.analysis.readings import Readings
from reports.wording.cautions import cautions_of
from reports.wording.facts import graphics_by_api
from reports.wording.run_names import began, subjects
from reports.wording.units import counted, listed

_MOST_NAMED = 4


def setting(readings: Readings) -> str:
    """One run's machine, characters and date."""
    run = readings.run
    software = [
        f"{g.renderer} [software]" for g in graphics_by_api(run.machine).values() if g.kind == "software"
    ]
    processor = f"{run.machine.processor}, {counted(run.machine.threads, 'thread')}"
    names = subjects(readings.results)
    if run.scene and not all(reading.params.scene for reading in readings.all):
        names = [*names[1:], f"also {names[0]}"]  # A suite's scene is one job among others.
    if len(names) == 1 and not run.scene:
        names = [f"character {names[0]}"]
    if len(names) > _MOST_NAMED:
        names[_MOST_NAMED - 1 :] = [f"{len(names) - _MOST_NAMED + 1} more characters"]
    return " · ".join([processor, *(gpu_names(run.machine) or software[:1]), *names, start(readings)])


def start(readings: Readings) -> str:
    return f"{began(readings.results):%Y-%m-%d %H:%M}"


def doubts(readings: Readings) -> list[str]:
    """A run's warnings in short, without their advice."""
    run = readings.run
    found = [] if any(reading.on_gpu for reading in readings.all) else ["No GPU was measured."]
    if run.failed:
        found.append(f"{counted(len(run.failed), 'case')} failed.")
    return [*found, *(caution.fact for caution in cautions_of(run))]


def run_source(readings: Readings) -> list[str]:
    label = f"{readings.run.label}: " if readings.run.label else ""
    warnings = " ".join(doubts(readings))
    return [f"Measured on {label}{setting(readings)}.", *([f"Warnings: {warnings}"] if warnings else [])]


def fleet_source(runs: Mapping[str, Readings]) -> list[str]:
    return [*(f"{name}: {setting(readings)}." for name, readings in runs.items()), *fleet_doubts(runs)]


def fleet_doubts(runs: Mapping[str, Readings]) -> list[str]:
    """Each warning once, after the runs that it holds for."""
    holders: dict[str, list[str]] = {}
    for name, readings in runs.items():
        for doubt in doubts(readings):
            holders.setdefault(doubt, []).append(name)
    by_runs: dict[str, list[str]] = {}
    for doubt, names in holders.items():
        by_runs.setdefault("every run" if len(names) == len(runs) else listed(names), []).append(doubt)
    return [f"Warning for {names}: {' '.join(own)}" for names, own in by_runs.items()]
