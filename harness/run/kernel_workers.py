"""A worker for each kernel and instruction set, so that one's crash or hang costs the others nothing."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Concatenate, ParamSpec, TypeVar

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
K = TypeVar("K")
T = TypeVar("T")
_VERIFYING_MARGIN = 3  # For a machine that is slower than the forecast, or busy.


def one_on_each_core(items: Iterable[K], begin: Callable[[K], T]) -> Iterator[tuple[K, T]]:
    """Begin each item's work, and yield it to be waited for, so that no more run at once than there are cores."""
    begun = deque[tuple[K, T]]()
    for item in items:
        begun.append((item, begin(item)))
        if len(begun) == available_threads():
            yield begun.popleft()
    yield from begun


class KernelWorkers:
    def __init__(self, prepared: Preparation) -> None:
        self._prepared = prepared
        self._workers: dict[WorkerKey, Worker] = {}
        self._exposed: set[WorkerKey] = set()  # The workers that were alive when a user's shader failed.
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
        for key, loading in one_on_each_core(lacking, lambda key: self._begin_loading(key, lacking[key])):
            try:
                loading.result(PATIENCE)
            except WorkerFailed:  # Each case meets the cause again, in a worker that has loaded nothing.
                self._workers[key] = self._new_worker(key)

    def call(
        self, function: Callable[Concatenate[Case, P], T], case: Case, /, *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Call a function in the case's worker."""
        return self._workers[case.worker_key].call(self._timeout(case), function, case, *args, **kwargs)

    def begin_last_check(self, case: Case) -> Callable[[], None]:
        """Begin to check the case's last step, and give a function that waits for the outcome."""
        pending = self._workers[case.worker_key].send(in_worker.check_last_step, case)
        return partial(pending.result, self._timeout(case))

    def begin_receiving(self, case: Case, workloads: Sequence[Workload]) -> Callable[[], None]:
        """Begin to give the case's worker its workloads, and give a function that waits until it is ready."""
        return partial(
            self._workers[case.worker_key].send(in_worker.receive, case, workloads).result, PATIENCE
        )

    def race_options(self, case: Case, racer: Case, candidates: Sequence[RacedOptions]) -> RacedOptions:
        return self.call(in_worker.race_options, case, racer, candidates)

    def open_case(self, case: Case, workloads: Sequence[Workload], checking: Checking) -> float:
        """Set up and verify one case by itself, and give the time of a step."""
        self.begin_receiving(case, workloads)()
        return self.call(in_worker.open_case, case, checking)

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

    def _new_worker(self, key: WorkerKey) -> Worker:
        return Worker(self._prepared.inventory.environment | (environment_for(key.isa) if key.isa else {}))

    def _begin_loading(self, key: WorkerKey, specs: list[KernelSpec]) -> Pending[None]:
        drawn = {case.api for case in self._coming if case.worker_key == key and case.is_draw}
        drawing_apis = [api for api in self._prepared.inventory.in_use if api in drawn]
        self._workers[key] = self._new_worker(key)
        self._exposed.discard(key)
        return self._workers[key].send(in_worker.load, specs, drawing_apis)
