"""What a run times beside the kernels: posing, and the copies that give the hardware's limit."""

import math
import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

from harness.errors import WrongResult
from harness.machine.description import available_memory
from harness.poses.crowd import crowd_times
from reports.results.schema import Bandwidth, Posing
from skin_kernels.arrays import aligned_zeros
from skin_kernels.cpu.cores import available_threads
from skin_rigs.rig import Clip, Skeleton

_SAMPLES = 5
# What a plain kernel moves at 1,000 to 4 million vertices: from in the cache to far beyond it.
_COPY_BYTES = [72 * vertices for vertices in (1_000, 10_000, 100_000, 1_000_000, 4_000_000)]
_MOST_BONES_POSED = 2_000_000


def time_posing(
    character: str, skeleton: Skeleton, clip: Clip, crowds: Iterable[int], process: int
) -> tuple[list[Posing], list[str]]:
    """The series, and a note for each that could not be had."""
    from harness.poses.posers import MAX_KEYS, POSERS

    if sum(len(track.times) for track in clip.tracks) > MAX_KEYS:
        return [], [f"Posing is not timed: the clip has more than {MAX_KEYS:,} keys."]
    series, notes = [], []
    for instances in (crowd for crowd in crowds if crowd * skeleton.bones <= _MOST_BONES_POSED):
        times = crowd_times(clip, instances, 0)
        for method, poser_class in POSERS.items():
            poser = poser_class(skeleton, clip, instances)
            try:
                poser.verify(times)
            except WrongResult as error:
                notes.append(f"Posing by {method} is not timed, since float32 is not enough here: {error}.")
                continue
            seconds = _samples(partial(_repeat, partial(poser.pose, times)))
            shape = {"bones": skeleton.bones, "instances": instances}
            series.append(
                Posing(
                    seconds=seconds,
                    processes=[process] * _SAMPLES,
                    method=method,
                    character=character,
                    **shape,
                )
            )
    return series, notes


def time_cpu_copies(process: int) -> list[Bandwidth]:
    sizes, series = _sizes_that_fit(), []
    source, destination = aligned_zeros((2, sizes[-1] // 2 + 2048), np.uint8)
    source[:] = destination[:] = 1
    for threads in {1, available_threads()}:
        with ThreadPoolExecutor(threads) as pool:
            for size in sizes:
                shares = [np.array_split(array[: size // 2], threads) for array in (destination, source)]
                copies = [partial(np.copyto, *pair) for pair in zip(*shares, strict=True)]
                seconds = _samples(partial(_repeat_together, pool, copies))
                series.append(
                    Bandwidth(
                        seconds=seconds,
                        processes=[process] * _SAMPLES,
                        device="cpu",
                        bytes_moved=size,
                        threads=threads,
                    )
                )
    return series


def time_gpu_copies(process: int) -> list[Bandwidth]:
    from harness.scenarios.gl_scenarios import BufferCopy

    series = []
    for size in _sizes_that_fit()[2:]:
        copy = BufferCopy(size)
        copy.run(32)  # Wakes the GPU.
        series.append(
            Bandwidth(
                seconds=_samples(copy.run), processes=[process] * _SAMPLES, device="gpu", bytes_moved=size
            )
        )
        copy.objects.close()
    return series


def _sizes_that_fit() -> list[int]:
    return [size for size in _COPY_BYTES if size == _COPY_BYTES[0] or 4 * size < available_memory()]


def _repeat(work: Callable[[], object], count: int) -> None:
    for _ in range(count):
        work()


def _repeat_together(pool: ThreadPoolExecutor, works: Sequence[Callable[[], object]], count: int) -> None:
    others = [pool.submit(_repeat, work, count) for work in works[1:]]
    _repeat(works[0], count)
    for other in others:
        other.result()


def _samples(run: Callable[[int], object]) -> list[float]:
    """Seconds for one repeat, in samples of a few milliseconds after two that warm up."""
    seconds, count = [], 1
    for _ in range(2 + _SAMPLES):
        start = time.perf_counter()
        run(count)
        seconds.append((time.perf_counter() - start) / count)
        count = math.ceil(0.003 / seconds[-1])
    return seconds[2:]
