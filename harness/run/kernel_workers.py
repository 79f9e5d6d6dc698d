"""A worker for each kernel and instruction set, so that one's crash or hang costs the others nothing."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Concatenate, ParamSpec, TypeVar

import numpy as np

from harness.case import Case, RacedOptions, WorkerKey
from harness.character.workload import Workload
from harness.machine.inventory import PATIENCE
from harness.run import in_worker
from harness.run.preparation import Preparation
from harness.verify.checking import Checking
from harness.worker import Pending, Worker, WorkerFailed
from skin_kernels.cpu.cores import available_threads
from skin_kernels.cpu.isa import environment_for
from skin_kernels.spec import KernelSpec

P = ParamSpec("P")
T = TypeVar("T")
_COMPILING_VERTICES = 16_384
_VERIFYING_MARGIN = 3  # For a machine that is slower than the forecast, or busy.


class KernelWorkers:
    def __init__(self, prepared: Preparation) -> None:
        self._prepared = prepared
        self._workers: dict[WorkerKey, Worker] = {}
        self._exposed: set[WorkerKey] = set()  # The workers that were alive when a user's shader failed.
        self._has_loaded = False
        self._coming: Sequence[Case] = prepared.plan.cases

    def expect(self, cases: Sequence[Case]) -> None:
        """Further workers load only the APIs that these cases draw through, since each takes a second or two."""
        self._coming = cases

    def is_alive(self, case: Case) -> bool:
        worker = self._workers.get(case.worker_key)
        return worker is not None and worker.alive

    def start(self, cases: Iterable[Case]) -> None:
        """Start the workers that these cases lack. It returns when all are idle, so that none disturbs a timing."""
        lacking = {case.worker_key: case.specs for case in cases if not self.is_alive(case)}
        loading: dict[WorkerKey, Pending[None]] = {}
        for key, specs in lacking.items():
            if len(loading) == available_threads() and not self._has_loaded:
                self._finish_loading(*loading.popitem())  # So that the rest find what it has compiled.
            loading[key] = self._begin_loading(key, specs)
        while loading:
            self._finish_loading(*loading.popitem())

    def call(
        self, function: Callable[Concatenate[Case, P], T], case: Case, /, *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Call a function in the case's worker."""
        return self._workers[case.worker_key].call(self._timeout(case), function, case, *args, **kwargs)

    def begin_last_check(self, case: Case) -> Callable[[], None]:
        """Begin to check the case's last step, and give a function that waits for the outcome."""
        pending = self._workers[case.worker_key].send(in_worker.check_last_step, case)
        return partial(pending.result, self._timeout(case))

    def race_options(
        self, case: Case, workloads: Sequence[Workload], candidates: Sequence[RacedOptions]
    ) -> RacedOptions:
        self._compile_for(case, workloads)
        return self.call(in_worker.race_options, case, workloads, candidates)

    def open_case(self, case: Case, workloads: Sequence[Workload], checking: Checking) -> float:
        """Set up and verify, and give the time of a step."""
        self._compile_for(case, workloads)
        return self.call(in_worker.open_case, case, workloads, checking)

    def is_to_blame(self, failed: Case) -> bool:
        """A user's shader can reset the GPU under every worker. Our own code then gets a second try."""
        if failed.api and not failed.is_ours:
            self._exposed.update(self._workers)
            return True
        return not (failed.api and failed.worker_key in self._exposed)

    def close(self) -> None:
        """End all workers. `start` gives fresh ones afterwards."""
        while self._workers:
            self._workers.popitem()[1].close()

    def _timeout(self, case: Case) -> float:
        """The time that our own verifying takes never makes a kernel count as hung."""
        verifying = math.floor(_VERIFYING_MARGIN * self._prepared.costs.proving_seconds(case))
        return self._prepared.request.timeout + verifying

    def _compile_for(self, case: Case, workloads: Sequence[Workload]) -> None:
        for member, workload in zip(case.members, workloads, strict=True):
            if member.spec and member.spec.is_ours and member.spec.compiles_for_isa:
                part = workload.mesh.take(np.arange(min(workload.mesh.vertices, _COMPILING_VERTICES)))
                self._workers[case.worker_key].call(
                    PATIENCE, in_worker.compile_for, member, part, workload.job
                )

    def _new_worker(self, key: WorkerKey) -> Worker:
        return Worker(self._prepared.inventory.environment | (environment_for(key.isa) if key.isa else {}))

    def _begin_loading(self, key: WorkerKey, specs: list[KernelSpec]) -> Pending[None]:
        drawn = {case.api for case in self._coming if case.worker_key == key and case.is_draw}
        drawing_apis = [api for api in self._prepared.inventory.in_use if api in drawn]
        self._workers[key] = self._new_worker(key)
        self._exposed.discard(key)
        return self._workers[key].send(in_worker.load, specs, drawing_apis)

    def _finish_loading(self, key: WorkerKey, loading: Pending[None]) -> None:
        self._has_loaded = True
        try:
            loading.result(PATIENCE)
        except WorkerFailed:  # Each case meets the cause again, in a worker that has loaded nothing.
            self._workers[key] = self._new_worker(key)
