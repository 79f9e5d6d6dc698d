"""`skinbench run`."""

import signal
import sys
from contextlib import closing
from pathlib import Path
from typing import Any

import msgspec
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from harness.cli.output import REPORT, RESULTS, check_folder, new_folder, publish, writing
from harness.errors import InputError
from harness.machine.survey import survey
from harness.plan.costs import expected_seconds
from harness.plan.request import Request, parse_list, recorded_name
from harness.plan.suites import make_plan
from harness.plan.workloads import Subject
from harness.run import in_worker as bench
from harness.run.record import Record, new_results
from harness.run.runner import Runner
from harness.run.worker import Worker, WorkerFailed
from reports.results import result_file
from reports.results.schema import Results
from reports.wording.text import new_console, printable
from reports.wording.units import counted
from skin_kernels.two_arrays import NATIVE_PREFIX
from skin_rigs.rig import Rig

INTERRUPTED = 130
_RESUME = "it holds what was finished; run the same command with --out {} --resume to complete it"


def run_benchmarks(
    lists: dict[str, str | None],
    suite: str | None,
    timeout: float | None,
    model: Path | None,
    clip: str | None,
    gpu: str | None,
    label: str | None,
    budget_ms: float | None,
    out: Path | None,
    *,
    resume: bool,
) -> int:
    given: dict[str, Any] = {flag: parse_list(flag, text) for flag, text in lists.items() if text is not None}
    given |= {
        flag: value for flag, value in {"suite": suite, "timeout": timeout}.items() if value is not None
    }
    Request(**given).check()
    if budget_ms is not None and not 0 < budget_ms <= 1e6:
        raise InputError(f"--budget-ms must be above 0 and at most 1,000,000, not {budget_ms:g}")
    earlier = _earlier_run(out, resume=resume)
    if earlier and clip is None and earlier.skinbench.request.get("clip") is not None:
        clip = str(earlier.skinbench.request["clip"])
    subject = Subject(_load(model), clip)
    given |= {"character": subject.rig.identity, "clip": subject.clip_index}
    request = _resumed(earlier, given) if earlier else Request(**given)
    plan = make_plan(request, subject)
    _check_libraries(request)
    if out:
        check_folder(out)
    found = survey(gpu)
    if earlier and earlier.skinbench.machine != found.machine:
        raise InputError(
            f"the run in {out} began on another machine, GPU or set of libraries; start a new one"
        )
    out = out or new_folder()
    results = earlier or new_results(request, subject, plan, found.machine)
    run = results.skinbench
    run.label = run.label if label is None else printable(label)
    run.budget_ms = budget_ms or run.budget_ms

    console, graphics = new_console(), found.machine.graphics
    seconds = expected_seconds(plan, request.timeout, software=not graphics or graphics.kind == "software")
    wait = f"{seconds / 60:.0f} minutes" if seconds > 100 else f"{round(seconds, -1):.0f} seconds"
    if not run.complete:
        counts = f"{counted(len(plan.cases), 'case')}, each in {plan.sampling.processes} processes"
        console.print(f"{counts}. Expect about {wait} in all.")
    finished = _measure(Runner(plan, subject, found, Record(results), request.timeout), results, out)
    if not finished:
        print(f"skinbench: interrupted. {out / RESULTS} is valid, and {_RESUME.format(out)}", file=sys.stderr)
        return INTERRUPTED
    publish(results, out, console)
    return 1 if run.failed else 0


def _load(model: Path | None) -> Rig | None:
    if model is None:
        return None
    from skin_rigs.formats.load import load_model

    return load_model(model)


def _earlier_run(out: Path | None, *, resume: bool) -> Results | None:
    if out is None:
        if resume:
            raise InputError("--resume needs --out, the folder of the run to complete")
        return None
    with writing(out):
        existing = [out / name for name in (RESULTS, REPORT) if (out / name).exists()]
    if resume and out / RESULTS in existing:
        return result_file.load(out / RESULTS)
    if existing:
        raise InputError(
            f"{existing[0]} already exists; choose another --out, or give --resume to complete its run"
        )
    return None


def _resumed(earlier: Results, given: dict[str, Any]) -> Request:
    """A flag that is left out is taken from the file. One that is given must agree, but for the timeout."""
    if earlier.skinbench.runner != "skinbench":
        raise InputError("cannot resume: `skinbench run` did not begin this file")
    try:
        recorded = msgspec.convert(earlier.skinbench.request, Request)
    except msgspec.ValidationError as error:
        raise InputError(f"cannot resume: the file's request is damaged: {error}") from error
    if "kernels" not in given and any(kernel.startswith(NATIVE_PREFIX) for kernel in recorded.kernels):
        raise InputError(
            "cannot resume without --kernels: a result file does not hold the paths of libraries"
        )
    for flag, value in given.items():
        before = getattr(recorded, flag)
        if flag == "character" and value != before:
            raise InputError("cannot resume: the run began with another character; give the same --model")
        if flag != "timeout" and (tuple(map(recorded_name, value)) if flag == "kernels" else value) != before:
            raise InputError(
                f"cannot resume: the run began with another --{flag}; give the same, or leave it out"
            )
    request = msgspec.structs.replace(recorded, **given)
    request.check()
    return request


def _check_libraries(request: Request) -> None:
    for kernel in (kernel for kernel in request.kernels if kernel.startswith(NATIVE_PREFIX)):
        with Worker() as worker:
            try:
                worker.call(request.timeout + 30, bench.check_library, kernel)
            except WorkerFailed:
                continue  # It crashes as it loads, which its cases will report.


def _measure(runner: Runner, results: Results, out: Path) -> bool:
    """Whether it got to the end. The file is saved between steps only, when the results are whole."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    path = out / RESULTS

    def save() -> None:
        with writing(path, f"; {_RESUME.format(out)}" if path.exists() else ""):
            result_file.save(results, path)

    columns = (
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
        TextColumn("{task.description}", markup=False),
    )
    # Drawn between steps and not by a thread, which would compete with the kernels.
    progress = Progress(*columns, console=new_console(stderr=True), auto_refresh=False, transient=True)
    try:
        with progress, closing(runner.steps()) as steps:
            task = progress.add_task("", total=runner.step_count)
            for done, name in enumerate(steps):
                save()
                progress.update(task, description=name, completed=done, refresh=True)
        save()
    except KeyboardInterrupt:
        return False
    return True
