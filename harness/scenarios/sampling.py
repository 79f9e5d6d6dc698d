"""Sampling a steady stream of steps."""

import itertools
import math
import time
from collections.abc import Callable
from dataclasses import dataclass

from harness.scenarios.scenario import Scenario

SAMPLE_SECONDS = 0.002
GL_SAMPLE_SECONDS = 0.005  # Longer, since every sample ends by draining the queue.
GPU_WARM_UP_SECONDS = 0.03  # A GPU clocks down while other kernels are timed.
_LONG_STEP = 0.02  # Such a step warms the caches for itself.


@dataclass(frozen=True)
class Sample:
    """Seconds a step."""

    wall: float
    caller: float
    all_cores: float


class Stream:
    def __init__(
        self,
        scenario: Scenario,
        evict: Callable[[], object] | None = None,
        clock: Callable[[], float] = time.perf_counter,
    ) -> None:
        """With `evict`, that runs before every step, outside the time."""
        self._scenario, self._evict, self._clock = scenario, evict, clock
        self.poses = itertools.cycle(scenario.workload.poses)
        self._step_seconds = 0.0

    def sample(self, steps: int) -> Sample:
        scenario, step = self._scenario, self._scenario.step
        poses = list(itertools.islice(self.poses, steps))
        if self._evict:
            self._evict()
        waited, used = scenario.waited, time.process_time()
        start = self._clock()
        for palettes in poses:
            step(palettes)
        scenario.finish()
        wall = self._clock() - start
        used, waited = time.process_time() - used, scenario.waited - waited
        self._step_seconds = max(wall / steps, 1e-9)
        return Sample(self._step_seconds, max(wall - waited, 0) / steps, used / steps)

    def round(self, seconds: float) -> list[Sample]:
        """Warm up, then sample for about that long, and at least once."""
        renderer = self._scenario.renderer
        if renderer == "gpu" or (self._step_seconds < _LONG_STEP and not self._evict):
            self._for(GPU_WARM_UP_SECONDS if renderer == "gpu" else SAMPLE_SECONDS)
        return self._for(seconds)

    def _for(self, seconds: float) -> list[Sample]:
        end, samples = self._clock() + seconds, list[Sample]()
        while not samples or self._clock() < end:
            length = GL_SAMPLE_SECONDS if self._scenario.renderer else SAMPLE_SECONDS
            alone = self._evict or not self._step_seconds
            samples.append(self.sample(1 if alone else math.ceil(length / self._step_seconds)))
        return samples
