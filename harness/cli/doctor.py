"""`skinbench doctor`."""

from contextlib import closing
from statistics import median

from harness.case import Case
from harness.draw.apis import apis
from harness.errors import ExitStatus
from harness.machine.adapters import GpuChoice
from harness.machine.description import busy_cores
from harness.machine.inventory import Inventory
from harness.plan.request import parse_request
from harness.run import in_worker
from harness.run.kernel_workers import KernelWorkers
from harness.run.preparation import Preparation, load_workloads, prepare
from harness.run.side_measurements import conditions
from harness.worker import WorkerFailed
from reports.wording.cautions import cautions_for_machine
from reports.wording.facts import machine_facts
from reports.wording.text import printable
from reports.wording.units import duration
from skin_kernels import KernelUnavailable

_VERTICES = 1_000
_ROUND_SECONDS = 0.01


def examine(choice: GpuChoice) -> ExitStatus:
    """It fails if a kernel is wrong, crashes or hangs. One that cannot run here is no fault."""
    request = parse_request({"vertices": _VERTICES, "scenarios": "skin,draw"})
    prepared = prepare(request, load_workloads(None, None), choice)
    _print(_about_machine(prepared.inventory))
    _print(["", f"Kernels, at {_VERTICES:,} vertices:"])
    status = ExitStatus.FINE
    with closing(KernelWorkers(prepared)) as workers:
        workers.start(case for case in prepared.plan.cases if case.spec and prepared.can_run(case))
        for spec in prepared.kernels.specs:
            times = []
            problems: dict[str, list[str]] = {}
            for case in (case for case in prepared.plan.cases if case.spec == spec):
                try:
                    times.append(f"{_name(case)} {duration(_step_seconds(case, prepared, workers))}")
                except KernelUnavailable as error:
                    problems.setdefault(f"skipped: {error}", []).append(_name(case))
                except WorkerFailed as error:
                    problems.setdefault(f"FAILED: {error}", []).append(_name(case))
                    status = ExitStatus.FAILED
            _print(_about_kernel(spec.name, times, problems))
    return status


def _about_machine(inventory: Inventory) -> list[str]:
    lines = [f"{name}: {value}" for name, value in machine_facts(inventory.machine).items()]
    lines += ["", "GPUs, for --gpu and --backend:"]
    for index, adapter in enumerate(inventory.adapters):
        used = inventory.in_use.get(adapter.api)
        is_used = used is not None and (used.name, used.backend) == (adapter.name, adapter.backend)
        facts = [adapter.kind.value, f"{apis()[adapter.api].title} through {adapter.backend}"]
        if is_used:
            facts.append("in use")
        lines.append(f"  {index}: {adapter.name} ({', '.join(facts)})")
    lines += [f"  none for {apis()[api].title}: {reason}" for api, reason in inventory.why_not.items()]
    cautions = cautions_for_machine(inventory.machine, conditions(inventory, [busy_cores()]))
    for caution in [*inventory.notes, *cautions]:
        lines += ["", f"Warning: {caution}"]
    return lines


def _step_seconds(case: Case, prepared: Preparation, workers: KernelWorkers) -> float:
    """By all the calls that a run makes, so that whatever would fail there fails here."""
    prepared.check_can_run(case)
    workers.start([case])
    workers.open_case(case, prepared.workloads.workload(case), prepared.checking(case, 0, None))
    samples = workers.call(in_worker.run_round, case, _ROUND_SECONDS).taken.samples
    workers.call(in_worker.conclude, case, 0, prepared.inventory.machine.processor)
    return median(sample.wall for sample in samples)


def _name(case: Case) -> str:
    return f"draw through {case.api}" if case.is_draw else case.params.scenario


def _about_kernel(kernel: str, times: list[str], problems: dict[str, list[str]]) -> list[str]:
    lines = [f"  {kernel}: verified; {', '.join(times)}"] if times else []
    for problem, names in problems.items():
        where = f" ({', '.join(names)})" if times or len(problems) > 1 else ""
        first, *rest = problem.splitlines()
        lines += [f"  {kernel}{where}: {first}", *(f"    {line}" for line in rest)]
    return lines


def _print(lines: list[str]) -> None:
    print(*map(printable, lines), sep="\n", flush=True)
