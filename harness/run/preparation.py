"""All that is settled before a run's first case. `skinbench run`, `doctor` and `pytest --benchmark` share it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from harness.case import Case
from harness.errors import InputError
from harness.machine.adapters import GpuChoice
from harness.machine.inventory import Inventory, take_inventory
from harness.plan.plans import Plan, check_request, make_plan
from harness.plan.request import Request
from harness.plan.workload_source import WorkloadSource
from harness.run.raced_kernels import RacedKernels, load_kernels
from harness.verify.checking import Checking
from skin_kernels import KernelUnavailable
from skin_rigs import load

# For checking further steps, to find a kernel that is wrong only now and then. Ours are under our tests too.
_CHECKING_OURS_SECONDS = 0.02
_CHECKING_FIRST_SECONDS = 0.5
_CHECKING_AGAIN_SECONDS = 0.1


@dataclass(frozen=True)
class Preparation:
    request: Request
    workloads: WorkloadSource
    kernels: RacedKernels
    inventory: Inventory
    plan: Plan

    def can_run(self, case: Case) -> bool:
        return case.params.kernel not in self.kernels.problems and case.api not in self.inventory.why_not

    def check_can_run(self, case: Case) -> None:
        """Raises `KernelUnavailable` or `WorkerFailed` if the case's kernel or API did not load."""
        if problem := self.kernels.problems.get(case.params.kernel):
            raise type(problem)(str(problem))
        if case.api in self.inventory.why_not:
            raise KernelUnavailable(self.inventory.why_not[case.api])

    def checking(self, case: Case, process: int, folder: Path | None) -> Checking:
        """A wrong kernel's arrays are saved in `folder`."""
        evidence = folder and folder.resolve()  # A kernel may change its worker's working folder.
        if case.spec is None or case.spec.is_ours:
            return Checking(_CHECKING_OURS_SECONDS, evidence, is_brief=process > 0)
        return Checking(_CHECKING_FIRST_SECONDS if process == 0 else _CHECKING_AGAIN_SECONDS, evidence)


def load_workloads(
    model: str | Path | None, clip: str | None, clips: Sequence[str | Path] = ()
) -> WorkloadSource:
    if model is None and clips:
        raise InputError("--clips adds clips to your own character, so it needs --model")
    return WorkloadSource(None if model is None else load(model, clips).rig, clip)


def prepare(request: Request, workloads: WorkloadSource, choice: GpuChoice) -> Preparation:
    check_request(request, workloads)
    kernels = load_kernels(request)
    inventory = take_inventory(choice)
    plan = make_plan(request, workloads, kernels.specs, inventory.in_use)
    return Preparation(request, workloads, kernels, inventory, plan)
