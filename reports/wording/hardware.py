"""The sentences and tables that compare several runs."""

from collections.abc import Collection

from reports.analysis.changes import Change, paired
from reports.analysis.crossovers import gpu_crossover
from reports.analysis.machines import gpu_names
from reports.analysis.ranking import winners
from reports.analysis.readings import Readings, TimedCase
from reports.results.params import Params
from reports.wording import cells
from reports.wording.crossovers import crossover_sentence
from reports.wording.facts import graphics_by_api, machine_facts
from reports.wording.fleet import Fleet, Standing
from reports.wording.gaps import gaps_of
from reports.wording.table import Cell, Row, Table
from reports.wording.text import capitalised, printable
from reports.wording.units import counted, duration, factor, factor_span, listed

_MOST_RATIOS = 6_000  # In one table. Each takes about a millisecond to work out.
_RATIO_NOTE = (
    "Speed is the baseline's time over the run's, with its 95% interval: above 1 is faster. It is never corrected. "
    "Between runs of one machine, a wider interval that allows for the machine's drift follows where it differs."
)


def outcome(fleet: Fleet, standing: Standing) -> str:
    """Which run wins a job, and by how much over the next."""
    first, second, *_ = standing.best.items()
    change = fleet.change(first, second)
    times = f"{duration(first[1].seconds())} against {duration(second[1].seconds())}"
    interval = _interval(change, is_speed=False)
    work = standing.job.describe()
    if change.raw_low <= 1:
        ratio = f"{factor(change.ratio)} ({interval})"
        return f"{first[0]} and {second[0]} tie: at {work}, they take {times}, a ratio of {ratio}."
    speed = f"{factor(change.ratio)} as fast as {second[0]} ({interval})"
    verdict = "wins" if change.low > 1 else "leads, though drift may explain it"
    return f"{first[0]} {verdict}: at {work}, it is {speed}, with {times}."


def remarks(fleet: Fleet, standings: list[Standing]) -> list[str]:
    sharing = fleet.sharing_with(fleet.baseline)
    if not sharing:
        return ["No machine wins: no two runs timed a case with the same character and work."]
    sentences = []
    if not standings:
        sentences.append(
            "No machine wins: the cases that the runs share cannot win, as on a software renderer."
        )
    sentences.append(f"The baseline is {fleet.baseline}.")
    if fleet.baseline != fleet.wanted_baseline:
        sentences[-1] = (
            f"The baseline is {fleet.baseline}, since {fleet.wanted_baseline} shares no case with the others."
        )
    told = {fleet.baseline, fleet.wanted_baseline, *sharing}
    if apart := [name for name in fleet.runs if name not in told]:
        sentences.append(f"No case is shared between the baseline and {listed(apart)}.")
    if len({fleet.runs[name].run.timing for name in (fleet.baseline, *sharing)}) > 1:
        sentences.append(
            "Some runs were timed in an older way, which counted Python's calls and made GPUs look slower."
        )
    return sentences


def standing_table(fleet: Fleet, standing: Standing) -> Table:
    base = fleet.baseline, standing.best[fleet.baseline]
    rows: list[dict[str, Cell | str]] = [
        {
            "Run": name,
            "Step": duration(reading.seconds()),
            "Speed": Cell(factor(1), "baseline")
            if name == fleet.baseline
            else _speed(fleet.change(base, (name, reading))),
            "Best kernel": reading.label,
        }
        for name, reading in standing.best.items()
    ]
    return Table.of(capitalised(standing.job.describe()), rows)


def relative(fleet: Fleet, jobs: Collection[Params] = ()) -> Table:
    """Each case that the baseline shares, with each run's time and its speed. With `jobs`, for those alone."""
    base = fleet.runs[fleet.baseline]
    twins = {name: dict(paired(base, fleet.runs[name])) for name in fleet.sharing_with(fleet.baseline)}
    reasons = {name: {gap.params: str(gap) for gap in gaps_of(fleet.runs[name].run)} for name in twins}
    shared = [reading for reading in base.all if any(reading in own for own in twins.values())]
    if jobs:
        shared = [reading for reading in shared if reading.params.race() in jobs]
    nearest = sorted(shared, key=lambda reading: base.distance_from_defaults(reading.params))
    shown = set(nearest[: _MOST_RATIOS // max(len(twins), 1)])
    rows = []
    for reading in (reading for reading in shared if reading in shown):
        names: dict[str, Cell | str] = {"Work": reading.params.describe(), "Kernel": cells.kernel(reading)}
        speeds = {}
        steps = {f"Step: {fleet.baseline}": Cell(duration(reading.seconds()))}
        for name, own in twins.items():
            if twin := own.get(reading):
                speeds[f"Speed: {name}"] = _speed(fleet.change((fleet.baseline, reading), (name, twin)))
                steps[f"Step: {name}"] = _twin_step(twin)
            else:
                speeds[f"Speed: {name}"] = Cell(printable(reasons[name].get(reading.params, "not run")))
                steps[f"Step: {name}"] = Cell("")
        rows.append(Row({**names, **speeds, **steps}, recedes=reading.is_naive, case=reading.params))
    notes = [_RATIO_NOTE]
    if omitted := len(shared) - len(shown):
        notes.append(
            f"Left out for length: {counted(omitted, 'shared case')}. `skinbench report --csv` has every time."
        )
    return Table(f"Speed relative to {fleet.baseline}", rows, notes, names=2)


def fastest(fleet: Fleet) -> Table:
    rows = [
        {"Run": name, "Work": job.describe()} | _fastest_in(readings, job)
        for name, readings in fleet.runs.items()
        for job in map(readings.headline, readings.scenarios)
    ]
    return Table.of("The fastest kernel of each run", rows, names=2)


def machines(fleet: Fleet) -> Table:
    rows = [
        {"Run": name, "Date": began(readings)}
        | {"Character": ", ".join(character.name for character in readings.run.characters.values())}
        | machine_facts(readings.run.machine)
        for name, readings in fleet.runs.items()
    ]
    return Table.of("Hardware and versions", rows)


def headline(readings: Readings) -> str:
    """One run's machine, character and date."""
    run = readings.run
    software = [
        f"{g.renderer} [software]" for g in graphics_by_api(run.machine).values() if g.kind == "software"
    ]
    processor = f"{run.machine.processor}, {counted(run.machine.threads, 'thread')}"
    characters = [character.name for character in run.characters.values()]
    return " · ".join([processor, *(gpu_names(run.machine) or software[:1]), *characters, began(readings)])


def fleet_headline(fleet: Fleet) -> str:
    """The runs' characters, and their first and last day."""
    runs = fleet.runs.values()
    characters = dict.fromkeys(character.name for run in runs for character in run.run.characters.values())
    days = sorted(run.results.datetime[:10] for run in runs)
    return " · ".join([*characters, " to ".join(dict.fromkeys([days[0], days[-1]]))])


def began(readings: Readings) -> str:
    return readings.results.datetime[:16].replace("T", " ")


def _fastest_in(readings: Readings, job: Params) -> dict[str, str]:
    best = winners(readings.jobs[job])
    if not best:
        return {"Fastest": "none can win"}
    names = listed([reading.label for reading in best])
    found = gpu_crossover(readings, job)
    return {
        "Step": duration(best[0].seconds()),
        "Fastest": f"{names} (a tie)" if len(best) > 1 else names,
        "Crossover": crossover_sentence(found) if found else "",
    }


def _twin_step(twin: TimedCase) -> Cell:
    return Cell(duration(twin.seconds()), "software" if twin.on_software else "")


def _speed(change: Change) -> Cell:
    return Cell(factor(1 / change.ratio), _interval(change, is_speed=True))


def _interval(change: Change, *, is_speed: bool) -> str:
    """Of the time's ratio, or of the speed's, which is its inverse."""

    def between(low: float, high: float) -> str:
        return factor_span(1 / high, 1 / low) if is_speed else factor_span(low, high)

    if "none" in (change.old.time.basis, change.new.time.basis):
        return "no interval"
    text = between(change.raw_low, change.raw_high)
    if change.raw_low <= 1 <= change.raw_high:
        return f"{text}, {cells.WITHIN_NOISE}"
    return f"{text}; allowing for drift, {between(change.low, change.high)}" if change.is_widened else text
