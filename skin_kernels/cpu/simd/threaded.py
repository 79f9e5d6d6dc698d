"""The tuned path on all cores."""

from collections.abc import Iterable
from dataclasses import replace

from skin_kernels.arrays import checked_count
from skin_kernels.cpu.cores import available_threads
from skin_kernels.cpu.simd.kernel import SimdKernel
from skin_kernels.cpu.team import Team
from skin_kernels.kernel import Choices
from skin_kernels.mesh import Mesh

MAX_THREADS = 1024
VERTICES_PER_THREAD = 60_000  # With less work than this each, waking a thread costs more than it saves.


class ThreadedSimdKernel(SimdKernel):
    """`threads` is the most that a step may use. By default: every core open to this process."""

    def __init__(
        self,
        mesh: Mesh,
        bones: int,
        instances: int,
        features: Iterable[str] = (),
        *,
        method: str | None = None,
        threads: int | None = None,
        team: int | None = None,
    ) -> None:
        most = available_threads() if threads is None else checked_count("threads", threads, MAX_THREADS)
        super().__init__(mesh, bones, instances, features, method=method)
        self._team = None
        count = min(most, mesh.vertices * self.instances // VERTICES_PER_THREAD)
        if team is not None:
            count = checked_count("team", team, most if threads else MAX_THREADS)
        if count > 1:
            shares = self._shares(count)
            self._team = Team(self._function, shares, counters=shares[0].values.counters)
            self._enter_at(self._team.function, self._team.state)

    def choices_made(self) -> Choices:
        return replace(super().choices_made(), threads=self._team.threads if self._team else 1)

    def close(self) -> None:
        if self._team:
            self._team.close()
        super().close()
