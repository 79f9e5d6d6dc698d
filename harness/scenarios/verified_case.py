"""One case, set up and verified. `skinbench run` and `pytest --benchmark` share it."""

import time
from collections.abc import Callable
from contextlib import ExitStack
from functools import cache, partial
from statistics import median

import numpy as np

from harness.machine.description import last_level_cache
from harness.plan.cases import Case
from harness.scenarios.cpu_scenario import CpuSkin
from harness.scenarios.sampling import Stream
from harness.scenarios.scenario import Breakdown, Scenario
from harness.scenarios.workload import Workload
from reports.results.params import FLOOR, Params
from reports.results.schema import Device, Extra, Profile
from skin_kernels import CpuKernel, Kernel, Mesh, create
from skin_kernels.arrays import Floats
from skin_kernels.two_arrays import runs_on_gl

_DETAIL_SECONDS, _MOST_REPEATS = 0.005, 15


class Trial:
    """Making one raises `KernelUnavailable` for a skip, and anything else for a failure."""

    def __init__(self, case: Case, workload: Workload) -> None:
        self._case, self._workload = case, workload
        if case.uses_gl:  # Before a CPU kernel is set up for nothing.
            from skin_kernels.gl.context import ensure_context

            self._context = ensure_context()
        with ExitStack() as stack:
            start = time.perf_counter()
            self.kernel = _kernel(case, workload, stack)
            self.scenario = _scenario(case.params, self.kernel, workload, stack)
            self.stream = Stream(self.scenario, evictor() if case.params.cache == "cold" else None)
            self.scenario.step(workload.poses[-1])
            self.scenario.finish()
            self._setup = time.perf_counter() - start
            self._error = 0.0
            self.verify()
            self.verify()
            self.step_seconds = self.stream.sample(1).wall
            self.close = stack.pop_all().close

    def verify(self) -> None:
        """On the next pose, so that stale output fails."""
        self._error = max(self._error, self.scenario.verify(next(self.stream.poses)))

    def conclude(self, process: int, processor: str, loading: float | None = None) -> Extra:
        """Verify once more, since a kernel may go wrong with time, and tell all but the samples."""
        self.verify()
        scenario, kernel = self.scenario, self.kernel
        repeats = min(_MOST_REPEATS, int(_DETAIL_SECONDS / self.step_seconds))
        latency = median([self.step_seconds, *(self.stream.sample(1).wall for _ in range(repeats))])
        # A software renderer's steps are slow and its details say little, so it gives them once.
        detailed = scenario.renderer == "gpu" or process == 0
        parts = scenario.breakdown(max(1, repeats)) if detailed else Breakdown()
        overhead = self._call_overhead() if scenario.renderer and process == 0 else None
        on_gl = scenario.renderer and not isinstance(kernel, CpuKernel)
        stores = kernel and self._case.params.kernel != "vertex-shader"
        profile = Profile(
            process=process,
            loading=loading,
            setup=self._setup,
            latency=latency,
            stages=parts.stages,
            gpu=parts.gpu,
            call_overhead=overhead,
        )
        return Extra(
            profiles=[profile],
            device=Device(self._context.renderer, scenario.renderer)
            if on_gl and scenario.renderer
            else Device(processor, "cpu"),
            error=self._error,
            bytes_moved=int(kernel.bytes_moved()) if kernel else 0,
            stored_bytes=24 * self._workload.mesh.vertices if stores else 0,
            threads=kernel.choices_made().threads if kernel else 1,
            method=", ".join(filter(None, [kernel.choices_made().method if kernel else "", scenario.method])),
            unit_normals=_renormalises(kernel, self._workload),
            shader_runs_per_vertex=parts.shader_runs_per_vertex,
            driver_messages=scenario.driver_messages() if process == 0 else [],
        )

    def _call_overhead(self) -> float:
        """The same GL calls on one triangle."""
        mesh = self._workload.mesh
        arrays = (values[[0, 0, 0]] for values in (mesh.positions, mesh.normals, mesh.joints, mesh.weights))
        tiny = Workload(Mesh(*arrays, triangles=[[0, 1, 2]]), self._workload.poses)
        with ExitStack() as stack:
            on_cpu = isinstance(self.kernel, CpuKernel)
            kernel = (
                _Idle(tiny.mesh, tiny.bones, tiny.instances) if on_cpu else _kernel(self._case, tiny, stack)
            )
            stream = Stream(_scenario(self._case.params, kernel, tiny, stack))
            return median(sample.caller for sample in stream.round(_DETAIL_SECONDS))


class _Idle(CpuKernel):
    def skin_into(self, palettes: Floats, positions: Floats, normals: Floats) -> None:
        pass


def _renormalises(kernel: Kernel | None, workload: Workload) -> bool:
    """Blending two different rotations shortens a normal, unless the kernel restores its length."""
    if not (kernel and type(kernel).__name__ == "NativeKernel"):
        return False
    kernel.skin(workload.poses[0])
    squares = np.square(kernel.read()[1][0, :100_000]).sum(axis=1)
    return bool(np.abs(squares - 1).max() < 2e-3)


def _kernel(case: Case, workload: Workload, stack: ExitStack) -> Kernel | None:
    if case.kernel == FLOOR:
        return None
    options = {"threads": case.params.threads, "palette": case.params.palette}
    given = {name: value for name, value in options.items() if value is not None}
    return stack.enter_context(
        create(case.kernel, workload.mesh, workload.bones, workload.instances, **given)
    )


def _scenario(params: Params, kernel: Kernel | None, workload: Workload, stack: ExitStack) -> Scenario:
    if params.scenario != "draw" and isinstance(kernel, CpuKernel):
        return CpuSkin(kernel, workload)
    if not (kernel is None or isinstance(kernel, CpuKernel) or runs_on_gl(params.kernel)):
        raise TypeError("a kernel from another package must derive from skin_kernels.CpuKernel")
    from harness.scenarios.draw_scenario import Draw
    from harness.scenarios.gl_scenarios import GlReadback, GlSkin
    from skin_kernels.gl.kernel import GlKernel

    scenario: Scenario
    if isinstance(kernel, GlKernel) and params.scenario != "draw":
        scenario = (GlSkin if params.scenario == "skin" else GlReadback)(kernel, workload)
    else:
        scenario = Draw(kernel, workload, params.passes, params.upload)
    stack.callback(scenario.close)
    return scenario


@cache
def evictor() -> Callable[[], object]:
    """Stands for the rest of a frame: it writes to every line of twice the last-level cache."""
    lines = np.ones((2 * last_level_cache() // 64, 8), np.int64)[:, 0]
    return partial(np.add, lines, 1, lines)
