"""The flags of `run` and `doctor`."""

from typing import Any

import typer

from harness.cli.flags import Backend, Gpu, RunFlags, with_run_flags
from harness.interrupts import uninterrupted


@with_run_flags
def run(**flags: Any) -> None:
    """Verify and time the kernels, and write a report."""
    with uninterrupted():  # Ctrl-C within a library's import can come out as some other error.
        from harness.cli.run import run_benchmarks

    raise typer.Exit(run_benchmarks(RunFlags.of(flags)))


def doctor(gpu: Gpu = None, backend: Backend = None) -> None:
    """Describe this machine, list its GPUs, and verify and time each kernel."""
    with uninterrupted():
        from harness.cli.doctor import examine
        from harness.machine.adapters import GpuChoice

    raise typer.Exit(examine(GpuChoice(gpu, backend)))
