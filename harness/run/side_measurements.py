"""Filling in what a result file holds beside the cases: posing, bandwidth, the picture and the conditions."""

import base64
from collections.abc import Callable, Iterable
from statistics import fmean
from typing import Any

import msgspec

from harness.machine import bandwidth as extras
from harness.machine import description as machine
from harness.machine import devices as gpus
from harness.machine.survey import PATIENCE, Survey
from harness.plan.workloads import Subject
from harness.run.record import extend_series
from harness.run.worker import Worker, WorkerFailed
from reports.results.schema import Conditions, Run
from skin_kernels import KernelUnavailable
from skin_rigs.rig import Clip, Rig, triangles_of

_PICTURE_PIXELS = 300


def add_extras(run: Run, subject: Subject, survey: Survey, crowds: Iterable[int], process: int) -> None:
    """A part that fails leaves a note, and the run goes on."""
    rig, graphics = subject.rig, survey.machine.graphics
    character = run.characters[rig.identity]
    notes, picture = list(character.notes), character.picture
    worker = Worker(survey.environment)

    def attempt(what: str, function: Callable[..., Any], *arguments: Any) -> Any:
        nonlocal worker
        worker = worker if worker.alive else Worker(survey.environment)
        try:
            return worker.call(PATIENCE, function, *arguments)
        except (KernelUnavailable, WorkerFailed) as error:
            notes.append(f"{what} is missing: {error}.")
            return None

    try:
        arguments = rig.identity, rig.skeleton, subject.clip, sorted({1, 1_000, *crowds}), process
        posing, problems = attempt("Posing", extras.time_posing, *arguments) or ([], [])
        copies = attempt("The copy bandwidth", extras.time_cpu_copies, process) or []
        if graphics and graphics.kind == "gpu":
            copies += attempt("The GPU's bandwidth", extras.time_gpu_copies, process) or []
        if graphics and not picture and len(triangles_of(rig.mesh)):
            picture = attempt("The picture", _picture, rig, subject.clip)
    finally:
        worker.close()
    extend_series(run.posing, posing)
    extend_series(run.bandwidth, copies)
    notes = list(dict.fromkeys(notes + problems))
    run.characters[rig.identity] = msgspec.structs.replace(character, notes=notes, picture=picture)


def conditions(survey: Survey, busy_cores: list[float]) -> Conditions:
    return Conditions(
        busy_cores=fmean(busy_cores),
        governor=machine.governor(),
        on_battery=machine.on_battery(),
        unused_gpus=gpus.faster_unused(survey.machine.graphics, survey.gpus),
    )


def _picture(rig: Rig, clip: Clip) -> str:
    from harness.viewer.picture import portrait_png

    return base64.b64encode(portrait_png(rig, clip, _PICTURE_PIXELS)).decode()
