"""What the pages fold away below their verdict: each part's heading, its line of summary and its contents."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from reports.analysis.readings import SETTINGS, Readings
from reports.output.charts import of_fleet, of_run
from reports.output.charts.bars import BarChart
from reports.output.charts.lines import LineChart
from reports.output.charts.looks import Looks
from reports.results.params import Params
from reports.wording import hardware, sweeps, tables
from reports.wording.fleet import Fleet, Standing
from reports.wording.gaps import STATUS_WORDS, causes, gaps_of
from reports.wording.table import Table
from reports.wording.terms import terms_in
from reports.wording.text import capitalised
from reports.wording.units import counted, listed
from reports.wording.verdict import Verdict

_MOST_JOBS = 12  # With a table of their own in one scenario's part.
_SCENARIOS = {
    "skin": "Skinning alone, into the memory of whichever processor does it.",
    "draw": "A whole frame: skinning, any upload, and the passes that draw the result.",
    "readback": "Skinning whose result the CPU needs, as for physics or picking.",
}


@dataclass(frozen=True)
class Sentences:
    title: str
    lines: list[str]


Block = Table | BarChart | LineChart | Sentences


@dataclass(frozen=True)
class Section:
    title: str
    summary: str
    blocks: list[Block] = field(default_factory=list)

    @property
    def anchor(self) -> str:
        return re.sub(r"\W+", "-", self.title.lower())

    @property
    def terms(self) -> dict[str, str]:
        return terms_in(block for block in self.blocks if isinstance(block, Table))


def run_parts(readings: Readings, verdicts: list[Verdict], looks: Looks) -> list[Section]:
    run = readings.run
    findings = (Sentences(verdict.title, _findings(verdict)) for verdict in verdicts)
    parts = [_part("More findings", "What the verdict rests on, and the answers for other jobs.", *findings)]
    for scenario in readings.scenarios:
        blocks = _scenario_blocks(readings, scenario, verdicts, looks)
        parts.append(_part(capitalised(scenario), _SCENARIOS.get(scenario, "Its times."), *blocks))
    effects = tables.effects(readings)
    if effects:
        parts.append(
            _part("Features and options", " ".join(f"{table.title}." for table in effects), *effects)
        )
    set_up = tables.set_up(readings) if readings.all else None
    summary = "What lies outside a step: starting a kernel, posing the bones, and how fast memory is copied."
    parts.append(_part("Other costs", summary, set_up, tables.posing(run), tables.copies(run)))
    every_case = tables.every_case(readings)
    parts.append(_part("Every case", _tally(readings), every_case))
    untimed = [status for status in STATUS_WORDS if status != "failed"]
    reasons = (Sentences(capitalised(STATUS_WORDS[status]), causes(run, status)) for status in untimed)
    parts.append(_part("Cases with no time", "By their cause.", *reasons))
    return [part for part in parts if part.blocks]


def fleet_parts(fleet: Fleet, standings: list[Standing], looks: Looks) -> list[Section]:
    others = (hardware.standing_table(fleet, standing) for standing in standings[1:])
    relative = hardware.relative(fleet)
    shared = f"{counted(len(relative.rows), 'shared case')}, with each run's time and its speed over {fleet.baseline}."
    parts = [
        _part("Other scenarios", "Each run by its best kernel.", *others),
        _part("Every case", shared, relative),
        _part(
            "By size",
            "Each run's fastest kernel, and where its GPU takes over.",
            *of_fleet.size_charts(fleet),
            hardware.fastest(fleet),
        ),
        _part("History", "The runs of one machine, through time.", *of_fleet.history_charts(fleet, looks)),
        _part("Machines", "Processors, GPUs, drivers and versions.", hardware.machines(fleet)),
    ]
    return [part for part in parts if part.blocks]


def _part(title: str, summary: str, *blocks: Block | None) -> Section:
    return Section(title, summary, [block for block in blocks if block and not _is_empty(block)])


def _is_empty(block: Block) -> bool:
    if isinstance(block, Table):
        return not block.rows
    return isinstance(block, Sentences) and not block.lines


def _findings(verdict: Verdict) -> list[str]:
    return (
        verdict.details
        if verdict.is_main
        else [verdict.recommendation, *verdict.crossovers, *verdict.details]
    )


def _scenario_blocks(
    readings: Readings, scenario: str, verdicts: list[Verdict], looks: Looks
) -> Iterator[Block | None]:
    jobs = [verdict.job for verdict in verdicts if verdict.job.scenario == scenario]
    if not any(verdict.is_main for verdict in verdicts if verdict.job == jobs[0]):  # Or it opens the page.
        yield of_run.ranking(readings, jobs[0], looks)
    yield from tables.rankings(readings, jobs[:_MOST_JOBS])
    if further := jobs[_MOST_JOBS:]:
        yield Sentences(
            "Further jobs", [f"The figures of {counted(len(further), 'more job')} are under Every case."]
        )
    yield of_run.stages(readings, jobs[0])
    for job in {job.api: job for job in reversed(jobs)}.values():  # The first job of each API.
        yield from _sweeps(readings, job, looks)


def _sweeps(readings: Readings, job: Params, looks: Looks) -> Iterator[Block | None]:
    yield sweeps.winner_map(readings, job)
    for axis in ("vertices", "instances"):
        if len(readings.along(job, axis)) > 1:
            yield of_run.per_vertex_along(readings, job, axis, looks)
            yield sweeps.per_vertex_along(readings, job, axis)
    if len(readings.along(job, *SETTINGS)) > 1:
        yield sweeps.steps_by_setting(readings, job)


def _tally(readings: Readings) -> str:
    counts = {"timed": len(readings.all) + len(readings.floors)}
    counts |= {words: len(gaps_of(readings.run, status)) for status, words in STATUS_WORDS.items()}
    tally = [
        f"{count:,} {words.replace('does not apply', 'not applicable')}"
        for words, count in counts.items()
        if count
    ]
    return f"{listed(tally or ['None'])}, with all figures and every reason."
