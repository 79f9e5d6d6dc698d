"""What a kernel's worker does for the runner. A process has one bench, with the trials that are open on it."""

import gc
import importlib
import math
import time
from contextlib import suppress

from harness.errors import InputError
from harness.machine.probe import probe_seconds
from harness.plan.cases import Case
from harness.scenarios.sampling import Sample
from harness.scenarios.verified_case import Trial
from harness.scenarios.workload import Workload
from reports.results.schema import Extra
from skin_kernels import KernelUnavailable, Mesh, create
from skin_kernels.cpu.native import load_library
from skin_kernels.registry import BUILT_IN
from skin_kernels.two_arrays import NATIVE_PREFIX

_trials: dict[Case, Trial] = {}
_loading: list[float] = []


def check_library(kernel: str) -> None:
    try:
        load_library(kernel.removeprefix(NATIVE_PREFIX))
    except ValueError as error:
        raise InputError(str(error)) from error


def load(kernel: str, uses_gl: bool) -> None:
    """Import and compile our own code, which no case's timeout should pay for."""
    start = time.process_time()
    with suppress(KernelUnavailable):  # Each case will say so.
        if kernel in BUILT_IN:
            with create(kernel, Mesh([[0, 0, 0]], [[0, 0, 0]], [[0]], [[1]]), 1) as tiny:
                tiny.skin([[[[0] * 4] * 3]])
            _loading.append(time.process_time() - start)
        if uses_gl:
            from skin_kernels.gl.context import ensure_context

            ensure_context()
            importlib.import_module("harness.scenarios.draw_scenario")
    gc.collect()
    gc.freeze()  # Otherwise a full collection of the libraries' objects could land in a sample.


def open_trial(case: Case, workload: Workload) -> float:
    """Set up and verify, and give the time of a step."""
    _trials[case] = Trial(case, workload)
    return _trials[case].step_seconds


def run_round(case: Case, seconds: float) -> tuple[list[Sample], float]:
    """The samples, and the probe's time around them."""
    before = probe_seconds()
    samples = _trials[case].stream.round(seconds)
    return samples, math.sqrt(before * probe_seconds())


def conclude(case: Case, process: int, processor: str) -> Extra:
    try:
        return _trials[case].conclude(process, processor, _loading[0] if _loading else None)
    finally:
        close_trial(case)


def close_trial(case: Case) -> None:
    _trials.pop(case).close()
    gc.collect()  # A kernel in a cycle would keep its arrays.
