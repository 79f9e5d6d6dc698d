"""The flags of `run`, `verify` and `doctor`."""

from typing import Any

import typer

from harness.cli.flags import Backend, Gpu, JobFlags, RunFlags, with_flags


@with_flags(RunFlags)
def run(**flags: Any) -> None:
    """Verify and time the kernels, and write a report."""
    from harness.cli.run import run_benchmarks

    raise typer.Exit(run_benchmarks(RunFlags.of(flags)))


@with_flags(JobFlags)
def verify(**flags: Any) -> None:
    """Run every check on the kernels, and time nothing."""
    from harness.cli.verifying import verify_kernels

    raise typer.Exit(verify_kernels(JobFlags.of(flags)))


def doctor(gpu: Gpu = None, backend: Backend = None) -> None:
    """Describe this machine, list its GPUs, and verify and time each kernel."""
    from harness.cli.doctor import examine
    from harness.machine.adapters import GpuChoice

    raise typer.Exit(examine(GpuChoice(gpu, backend)))
