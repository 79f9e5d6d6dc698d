"""Asking the machine about itself, in workers, since a driver may crash on the question."""

from dataclasses import dataclass

import msgspec

from harness.machine import devices as gpus
from harness.machine.description import describe_machine
from harness.run.worker import Worker, WorkerFailed
from reports.results.schema import Graphics, Machine
from skin_kernels import KernelUnavailable

PATIENCE = 600.0  # Seconds for our own work outside any case, a first compilation included.
_DRIVER_PATIENCE = 60.0


@dataclass(frozen=True)
class Survey:
    machine: Machine
    gpus: dict[int, Graphics]
    environment: dict[str, str]  # For workers, to use the chosen GPU.
    why_no_gl: str


def survey(gpu: str | None = None) -> Survey:
    with Worker() as describer, Worker() as lister:
        describer.send(describe_machine, None)
        lister.send(gpus.list_gpus)
        listed = _listed(lister) if gpu is not None else None
        environment = gpus.environment_for(gpu, listed or {}) if gpu is not None else {}
        graphics, why_no_gl = None, ""
        with Worker(environment) as prober:
            try:
                graphics = prober.call(_DRIVER_PATIENCE, gpus.describe_graphics)
            except (KernelUnavailable, WorkerFailed) as error:
                why_no_gl = str(error)
        machine = msgspec.structs.replace(describer.receive(PATIENCE), graphics=graphics)
        return Survey(machine, listed or _listed(lister), environment, why_no_gl)


def _listed(lister: Worker) -> dict[int, Graphics]:
    try:
        return lister.receive(_DRIVER_PATIENCE)
    except WorkerFailed:
        return {}
