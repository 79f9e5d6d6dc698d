"""`skinbench doctor`."""

from harness.machine import description as machine
from harness.machine.survey import survey
from harness.plan.request import Request
from harness.plan.suites import make_plan
from harness.plan.workloads import Subject
from harness.run import in_worker as bench
from harness.run.side_measurements import conditions
from harness.run.worker import Worker, WorkerFailed
from reports.wording.cautions import cautions_for_machine
from reports.wording.facts import machine_facts
from reports.wording.text import printable
from skin_kernels import KernelUnavailable


def examine() -> int:
    """Status 1 if a kernel is wrong, crashes or hangs. One that cannot run here is no fault."""
    found, subject, request = survey(), Subject(), Request(vertices=(1_000,))
    lines = [f"{name}: {value}" for name, value in machine_facts(found.machine).items()]
    lines += [
        "",
        "GPUs, for --gpu:",
        *([f"  {n}: {gpu.renderer} ({gpu.kind})" for n, gpu in found.gpus.items()] or ["  none"]),
    ]
    for caution in cautions_for_machine(found.machine, conditions(found, [machine.busy_cores()])):
        lines += ["", f"Warning: {caution}"]
    print(*map(printable, lines), "", "Kernels:", sep="\n", flush=True)
    status = 0
    for case in make_plan(request, subject).cases:
        with Worker() as worker:
            try:
                worker.call(request.timeout, bench.open_trial, case, subject.workload(case))
                state = "verified"
            except KernelUnavailable as error:
                state = f"skipped: {error}"
            except WorkerFailed as error:
                state, status = f"FAILED: {error}", 1
        print(printable(f"  {case.kernel}: {state}"), flush=True)
    return status
