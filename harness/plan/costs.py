"""Estimates of what a case will take, before it takes it. They decide what runs, and are never reported as times.

The rates are rough ones of a small machine.
"""

from collections.abc import Mapping

from harness.case import Case
from harness.plan.plans import Plan
from harness.plan.sampling_plans import Sampling
from harness.plan.workload_source import WorkloadSource
from skin_kernels.gpu.device import Adapter
from skin_kernels.job import Job

_PROCESS_BYTES = 250 * 2**20
_MESH_COPIES = 4  # The parent's, the one that is sent, the worker's and the kernel's.
_TRIANGLE_BYTES_PER_VERTEX = 16
_POSE_COPIES = 12
# The kernel's, the expected ones, and those that a GPU API and a frame add. Their buffers may be host memory.
_OUTPUT_COPIES_ON_CPU = 3
_OUTPUT_COPIES_ON_GPU = 4
_OUTPUT_COPIES_DRAWN = 8

_FULL_CHECKS = 3  # In each process.
_CHECK_SECONDS_PER_VERTEX = 0.25e-6
_CHECK_SECONDS_PER_BONE = 0.1e-6
_USUAL_INFLUENCES = 4
_EFFORT_WITH_FEATURES = 2
_SPOT_CHECK_SECONDS = 0.002  # After each round, with the probe.
_POSING_SECONDS_PER_BONE = 2e-6  # For all the poses of a workload.
_BUILDING_SECONDS_PER_VERTEX = 1.2e-6
_SET_UP_SECONDS_ON_CPU = 0.04
_SET_UP_SECONDS_ON_GPU = 0.2
_WARM_UP_SECONDS = 0.003
_GPU_WARM_UP_SECONDS = 0.04
_SOFTWARE_SECONDS_PER_VERTEX = 1e-7
_GPU_SECONDS_PER_VERTEX = 1e-9
_STARTING_SECONDS = 0.6  # For each kernel's worker.
_OTHER_SECONDS = 4.0  # Side measurements and the report.
_OTHER_STEPS = 14  # In each process beside the rounds: set-up, verification, latency and stages.


def memory_bytes(case: Case, job: Job) -> int:
    """The peak of the case's worker, and of its workload in the parent."""
    mesh = job.input_bytes_per_vertex
    if case.is_draw:
        mesh += _TRIANGLE_BYTES_PER_VERTEX
        outputs = _OUTPUT_COPIES_DRAWN
    else:
        outputs = _OUTPUT_COPIES_ON_GPU if case.api else _OUTPUT_COPIES_ON_CPU
    each_vertex = _MESH_COPIES * mesh + (case.spec.bytes_per_vertex if case.spec else 0)
    each_instance = (
        outputs * job.vertices * job.stored_bytes_per_vertex + _POSE_COPIES * job.pose_bytes_per_instance
    )
    return _PROCESS_BYTES + job.vertices * each_vertex + job.instances * each_instance


def verifying_seconds(job: Job) -> float:
    """In one process. The reference's work grows with the influences, the outputs and the features."""
    effort = max(1, job.influences / _USUAL_INFLUENCES) * (_EFFORT_WITH_FEATURES if job.features else 1)
    each_instance = effort * _CHECK_SECONDS_PER_VERTEX * job.vertices + _CHECK_SECONDS_PER_BONE * job.bones
    return _FULL_CHECKS * job.instances * each_instance


def posing_seconds(job: Job) -> float:
    return _POSING_SECONDS_PER_BONE * job.bones * job.instances


def fixed_seconds(case: Case, job: Job, sampling: Sampling) -> float:
    """What a process spends on a case however short its step."""
    setting_up = _SET_UP_SECONDS_ON_GPU if case.api else _SET_UP_SECONDS_ON_CPU
    return (
        setting_up + verifying_seconds(job) + sampling.rounds * (sampling.round_seconds + _SPOT_CHECK_SECONDS)
    )


def longest_step(case: Case, job: Job, sampling: Sampling, timeout: float) -> float:
    """The longest step with which the case keeps to both the timeout and its suite's time."""
    each_process = timeout / sampling.processes_for(case)
    left = each_process - posing_seconds(job) - fixed_seconds(case, job, sampling)
    return min(left / (sampling.rounds + _OTHER_STEPS), sampling.longest_step(case))


def expected_seconds(
    plan: Plan, workloads: WorkloadSource, adapters: Mapping[str, Adapter], timeout: float
) -> float:
    """For the whole run, so that the user knows whether to wait."""
    sampling = plan.sampling
    workers: dict[str, int] = {}
    total = _OTHER_SECONDS
    for group in plan.races:
        job = workloads.job_of(group[0])
        most_processes = 0
        for case in group:
            adapter = adapters.get(case.api or "")
            step = _step_seconds(case, adapter)
            if (case.api and not adapter) or step > longest_step(case, job, sampling, timeout):
                continue
            processes = sampling.processes_for(case)
            warm_up = _GPU_WARM_UP_SECONDS if adapter and not adapter.is_software else _WARM_UP_SECONDS
            steps = sampling.rounds * (warm_up + step) + _OTHER_STEPS * step
            total += processes * (fixed_seconds(case, job, sampling) + steps)
            most_processes = max(most_processes, processes)
            workers[case.params.kernel] = max(workers.get(case.params.kernel, 0), processes)
        total += most_processes * (_BUILDING_SECONDS_PER_VERTEX * job.vertices + posing_seconds(job))
    return total + _STARTING_SECONDS * sum(workers.values())


def _step_seconds(case: Case, adapter: Adapter | None) -> float:
    on_gpu = _SOFTWARE_SECONDS_PER_VERTEX if adapter and adapter.is_software else _GPU_SECONDS_PER_VERTEX
    seconds = case.work * on_gpu if case.is_draw else 0.0
    if case.spec:
        rate = on_gpu if case.spec.api else case.spec.seconds_per_vertex
        seconds += rate * case.params.vertices * case.params.instances
    return seconds
