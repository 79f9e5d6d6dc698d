"""A short race among a kernel's options, so that each kernel is timed at its best on this device."""

from collections.abc import Sequence
from contextlib import ExitStack
from statistics import median

from harness.case import Case, RacedOptions
from harness.character.workload import Workload
from harness.scenarios.sampling import Sampler
from harness.scenarios.stream import Stream, members_of
from skin_kernels import KernelUnavailable

_ROUNDS, _ROUND_SECONDS = 3, 0.004
_CLEAR_WIN = 0.97  # A later candidate must take less than this share of the best one's time.


def fastest_options(
    workloads: Sequence[Workload], case: Case, candidates: Sequence[RacedOptions]
) -> RacedOptions:
    """Each candidate meets the best so far in interleaved rounds, so only two are in memory at a time."""
    best: RacedOptions = {}
    champion = None
    with ExitStack() as champions:
        for options in candidates:
            with ExitStack() as stack:
                try:
                    challenger = _sampler(case.with_raced(options), workloads, stack)
                except KernelUnavailable:  # Such as a work group that is too large for the device.
                    continue
                if champion is None or _beats(challenger, champion):
                    champions.close()
                    champions.push(stack.pop_all())
                    best, champion = options, challenger
    return best


def _sampler(case: Case, workloads: Sequence[Workload], stack: ExitStack) -> Sampler:
    sampler = Stream(case, members_of(case, workloads), stack).sampler
    for _ in range(2):  # The first step compiles and allocates.
        sampler.lone_step()
    return sampler


def _beats(challenger: Sampler, champion: Sampler) -> bool:
    ratios = [_step_seconds(challenger) / _step_seconds(champion) for _ in range(_ROUNDS)]
    return median(ratios) < _CLEAR_WIN


def _step_seconds(sampler: Sampler) -> float:
    return median(sample.wall for sample in sampler.round(_ROUND_SECONDS).samples)
