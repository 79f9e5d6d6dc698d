"""A worker for each kernel, so that one's crash or hang costs the others nothing."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Concatenate, ParamSpec, TypeVar

import numpy as np

from harness.case import Case
from harness.character.workload import Workload
from harness.machine.inventory import PATIENCE
from harness.plan import costs
from harness.run import in_worker
from harness.run.preparation import Preparation
from harness.verify.checking import Checking
from harness.worker import Pending, Worker, WorkerFailed
from skin_kernels.cpu.cores import available_threads
from skin_kernels.spec import KernelSpec

P = ParamSpec("P")
T = TypeVar("T")
_COMPILING_VERTICES = 16_384
_VERIFYING_MARGIN = 3  # For a machine that is slower than the forecast, or busy.


class KernelWorkers:
    def __init__(self, prepared: Preparation) -> None:
        self._prepared = prepared
        self._workers: dict[str, Worker] = {}
        self._exposed: set[str] = set()  # Kernels whose workers were alive when a user's shader failed.
        self._has_loaded = False
        self._coming: Sequence[Case] = prepared.plan.cases

    def expect(self, cases: Sequence[Case]) -> None:
        """Further workers load only the APIs of these cases, since each takes a second or two."""
        self._coming = cases

    def is_alive(self, case: Case) -> bool:
        worker = self._workers.get(case.params.kernel)
        return worker is not None and worker.alive

    def start(self, cases: Iterable[Case]) -> None:
        """Those that these cases lack. It returns when all are idle, so that none disturbs a timing."""
        specs = {case.params.kernel: case.spec for case in cases if not self.is_alive(case)}
        loading: dict[str, Pending[None]] = {}
        for kernel, spec in specs.items():
            if len(loading) == available_threads() and not self._has_loaded:
                self._finish_loading(*loading.popitem())  # So that the rest find what it has compiled.
            loading[kernel] = self._begin_loading(kernel, spec)
        while loading:
            self._finish_loading(*loading.popitem())

    def call(
        self, function: Callable[Concatenate[Case, P], T], case: Case, /, *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """The time that our own verifying takes never makes a kernel count as hung."""
        verifying = costs.verifying_seconds(self._prepared.workloads.job_of(case))
        timeout = self._prepared.request.timeout + math.floor(_VERIFYING_MARGIN * verifying)
        return self._workers[case.params.kernel].call(timeout, function, case, *args, **kwargs)

    def open_case(self, case: Case, workload: Workload, checking: Checking) -> float:
        """Set up and verify, and give the time of a step."""
        if case.spec and case.spec.is_ours and not case.spec.api:
            part = workload.mesh.take(np.arange(min(workload.mesh.vertices, _COMPILING_VERTICES)))
            self._workers[case.params.kernel].call(PATIENCE, in_worker.compile_for, case, part, workload.job)
        return self.call(in_worker.open_case, case, workload, checking)

    def is_to_blame(self, failed: Case) -> bool:
        """A user's shader can reset the GPU under every worker. Our own code then gets a second try."""
        if failed.api and failed.spec and not failed.spec.is_ours:
            self._exposed.update(self._workers)
            return True
        return not (failed.api and failed.params.kernel in self._exposed)

    def close(self) -> None:
        """`start` gives fresh ones afterwards."""
        while self._workers:
            self._workers.popitem()[1].close()

    def _begin_loading(self, kernel: str, spec: KernelSpec | None) -> Pending[None]:
        inventory = self._prepared.inventory
        needed = {case.api for case in self._coming if case.params.kernel == kernel}
        api_names = [api for api in inventory.in_use if api in needed]
        self._workers[kernel] = Worker(inventory.environment)
        self._exposed.discard(kernel)
        return self._workers[kernel].send(in_worker.load, spec, api_names)

    def _finish_loading(self, kernel: str, loading: Pending[None]) -> None:
        self._has_loaded = True
        try:
            loading.result(PATIENCE)
        except WorkerFailed:  # Each case meets the cause again, in a worker that has loaded nothing.
            self._workers[kernel] = Worker(self._prepared.inventory.environment)
