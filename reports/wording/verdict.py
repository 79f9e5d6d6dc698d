"""The answer in plain sentences, computed from the results."""

from collections.abc import Iterator

from reports.analysis.ranking import (
    Crossover,
    characters_within,
    crossover,
    gpu_crossover,
    gpu_metric,
    is_faster,
    winners,
)
from reports.analysis.readings import SETTINGS, Metric, Reading, Readings
from reports.results.params import Params
from reports.wording.units import counted, duration, listed, size_in_bytes

_FLOOR_EXPLAINS = 1.1  # A draw within this factor of the floor is the geometry's cost, not the skinning's.


def verdict(readings: Readings) -> list[str]:
    run = readings.run
    sentences = [f"{counted(len(run.failed), 'case')} failed, and got no time."] if run.failed else []
    if not readings.all:
        return [*sentences, "Nothing was timed."]
    if not any(reading.on_gpu for reading in readings.all):
        sentences.append(_no_gpu(readings))
    for scenario in readings.scenarios:
        job = readings.headline(scenario)
        if scenario == "draw":
            by_passes = readings.along(job, "passes")
            for drawn in dict.fromkeys([by_passes[0], by_passes[-1]]):
                sentences += _draw_winners(readings, drawn)
            sentences += _pre_pass(readings, job)
        elif best := winners(readings.jobs[job]):
            sentences.append(
                f"{_about(job)}: {_outcome(best)} at {duration(best[0].seconds())} a step; {_spends(best[0])}."
            )
        if found := gpu_crossover(readings, scenario):
            sentences.append(
                f"In {scenario}, {overtaking(found, 'the GPU', 'the best CPU kernel', 'vertex', 'vertices')}."
            )
        sentences += _budget(readings, job)
    return [*sentences, *_basis(readings)]


def overtaking(found: Crossover, who: str, whom: str, unit: str, units: str) -> str:
    if found.ahead is None:
        most = counted(found.behind or 0, unit, units)
        return f"the point where {who} overtakes {whom} is not reached by {most}, the most measured"
    if found.behind is None:
        return f"{who} already leads {whom} at {counted(found.ahead, unit, units)}, the fewest measured"
    return f"{who} overtakes {whom} between {found.behind:,} and {counted(found.ahead, unit, units)}"


def _about(job: Params) -> str:
    return job.describe().capitalize()


def _no_gpu(readings: Readings) -> str:
    graphics = readings.run.machine.graphics
    if not graphics:
        return "No GPU was measured: this machine has no OpenGL."
    if graphics.kind == "software":
        return (
            f"No GPU was measured: {graphics.renderer} is a software renderer, "
            "so its figures win nothing and draws get no verdict."
        )
    return "No GPU kernel was timed."


def _outcome(best: list[Reading]) -> str:
    names = [reading.label for reading in best]
    return f"{names[0]} wins" if len(best) == 1 else f"{listed(names)} tie"


def _spends(reading: Reading) -> str:
    extra, name = reading.case.extra_info, reading.params.variant
    if not reading.on_gpu:
        return f"{name} spends {counted(extra.threads, 'core')}"
    memory = (
        f"{size_in_bytes(extra.stored_bytes)} of GPU memory a character"
        if extra.stored_bytes
        else "no memory"
    )
    return f"{name} spends {memory}" + ", and Python's GL calls bound its time" * reading.call_bound


def _draw_winners(readings: Readings, job: Params) -> Iterator[str]:
    contenders = [reading for reading in readings.jobs[job] if reading.can_win]
    floor = readings.floors.get(job)
    if not contenders:
        return
    on_gpu = gpu_metric([*contenders, floor] if floor else contenders)
    bounds: dict[str, Metric] = {"CPU-bound": "caller", "GPU-bound": on_gpu}
    for bound, metric in bounds.items():
        if not (best := winners(contenders, metric)):
            continue
        opening = (
            f"{_about(job)}, if the frame is {bound}"
            + " (by wall time, with no credible GPU timer)" * (metric == "wall")
        )
        if not (floor and floor.rounds(metric)):
            yield f"{opening}: {_outcome(best)} at {duration(best[0].seconds(metric))} a step; {_spends(best[0])}."
        elif bound == "GPU-bound" and all(_floor_explains(floor, r, metric) for r in contenders):
            cause = (
                "bound by Python's GL calls" if metric == "wall" and floor.call_bound else "geometry-bound"
            )
            least = duration(floor.seconds(metric))
            yield f"{opening}: {cause}. Every kernel is within 10% of an unskinned draw's {least}."
        else:
            above = best[0].seconds(metric) - floor.seconds(metric)
            cost = duration(above) if is_faster(floor, best[0], metric) else "nothing measurable"
            yield f"{opening}: {_outcome(best)}, adding {cost} to an unskinned draw; {_spends(best[0])}."


def _floor_explains(floor: Reading, reading: Reading, metric: Metric) -> bool:
    return reading.seconds(metric) <= _FLOOR_EXPLAINS * floor.seconds(metric)


def _pre_pass(readings: Readings, headline: Params) -> Iterator[str]:
    """For the character itself, and for the largest mesh that was drawn in several pass counts."""
    swept = [job for job in readings.along(headline, "vertices") if len(readings.along(job, "passes")) > 1]
    for job in dict.fromkeys([headline, *swept[-1:]]):
        metric = gpu_metric(
            [r for other in readings.along(job, "passes") for r in readings.jobs[other] if r.on_gpu]
        )
        found = crossover(
            readings,
            job,
            "passes",
            lambda r: r.on_gpu and r.params.kernel != "vertex-shader",
            lambda r: r.params.kernel == "vertex-shader",
            metric,
        )
        if found:
            clause = overtaking(found, "a pre-pass", "the vertex shader", "pass", "passes")
            yield f"At {job.vertices:,} vertices, {clause}."


def _budget(readings: Readings, job: Params) -> Iterator[str]:
    best = {
        other.instances: found[0]
        for other in readings.along(job, "instances")
        if (found := winners(readings.jobs[other]))
    }
    if not best:
        return
    budget = readings.run.budget_ms
    count = characters_within(budget / 1e3, {size: reading.seconds() for size, reading in best.items()})
    nearest = min(best, key=lambda size: max(size / max(count, 1), count / size))
    doing = {"draw": f"skinned and drawn in {counted(job.passes, 'pass', 'passes')}", "readback": "read back"}
    basis = (
        f"at the rate of a crowd of {max(best):,}, the largest measured"
        if count > max(best)
        else "by the crowds measured"
    )
    crowd = f"About {counted(count, 'character')}" if count else "Not one character"
    yield (
        f"{crowd} of {job.vertices:,} vertices can be {doing.get(job.scenario, 'skinned')} "
        f"in {budget:g} ms with {best[nearest].label}, {basis}."
    )


def _basis(readings: Readings) -> Iterator[str]:
    job = readings.headline(readings.scenarios[0])
    character = readings.run.characters.get(job.character)
    parts = [f"{job.order} vertex order"]
    if character:
        parts.append(counted(job.influences or character.influences, "influence"))
        parts.append(counted(job.bones or character.bones, "bone"))
    threads = counted(max(reading.case.extra_info.threads for reading in readings.all), "thread")
    yield f"This rests on {listed([*parts, f'up to {threads}', f'a {job.cache} cache'])}."
    usual = {reading.label for reading in winners(readings.jobs[job])}
    for other in readings.along(job, *SETTINGS):
        best = winners(readings.jobs[other])
        raced = usual & {reading.label for reading in readings.jobs[other]}
        if raced and not raced & {reading.label for reading in best}:
            yield f"The winner changes for {other.describe()}: {_outcome(best)}."
