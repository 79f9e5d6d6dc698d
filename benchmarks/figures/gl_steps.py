"""What a GL step costs beyond the GPU's work, and how near `compute` comes to the GPU's bandwidth."""

import os
import subprocess
import sys
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.figures.race import Ratio, time_ratio
from benchmarks.figures.table import row
from harness.character.crowd import crowd_palettes
from harness.character.humanoid import build_humanoid
from skin_kernels import KernelUnavailable, Mesh, create
from skin_kernels.accuracy import TOLERANCE, vertex_errors
from skin_kernels.gpu.kernel import GpuKernel
from skin_kernels.pose import Pose
from skin_kernels.replay.call_list import CYCLE, CallList
from skin_rigs.rig import Rig

_ROOT = Path(__file__).resolve().parents[2]
_RELEASE = "3ddaf99"
_CALLS = 1_000  # In one go, so that the loop or the pipe around them counts for nothing.
# Each of these programs takes _CALLS steps of `compute` for every line that it reads.
_STEPS_NOW = "from benchmarks.figures.gl_steps import serve_steps; serve_steps()"
_RELEASED_STEPS = f"""
import sys
from harness.rig.crowd import crowd_palettes
from harness.rig.humanoid import build_humanoid
from harness.measure.gl_scenarios import GlSkin
from harness.measure.workload import Workload
from skin_kernels import create

rig = build_humanoid(10_000)
poses = tuple(crowd_palettes(rig, rig.clips[0], 1, step) for step in range(8))
skin = GlSkin(create("compute", rig.mesh, rig.skeleton.bones), Workload(rig.mesh, poses))
for _ in sys.stdin:
    for step in range({_CALLS}):
        skin.step(poses[step % 8])
    print(flush=True)
"""


def rows() -> Iterator[str]:
    work = "`compute` on a driver that does nothing"
    yield row(work, "time over the first release's", _or_why_not(_over_the_release), most=0.1)
    work = "`vertex-shader` on 10 vertices, llvmpipe"
    yield row(work, "time in bare PyOpenGL calls", _or_why_not(_in_bare_calls), most=6)
    work = "`compute` at 8 million vertices"
    yield row(work, "share of a buffer copy's bandwidth", _or_why_not(_share_of_a_copy), least=0.8)


def serve_steps() -> None:
    rig = build_humanoid(10_000)
    with _kernel("compute", rig, rig.mesh) as kernel:
        calls, _ = _recorded(kernel, rig)  # Such a driver computes nothing to verify.
        for _ in sys.stdin:
            calls.run(_CALLS)
            print(flush=True)


def _or_why_not(measure: Callable[[], Ratio | str]) -> Ratio | str:
    try:
        return measure()
    except KernelUnavailable as error:
        return str(error)


def _over_the_release() -> Ratio | str:
    from skin_kernels.gl.context import ensure_context

    context = ensure_context()
    context.require((4, 3), "a compute shader")
    if "Mesa" not in context.version_text:
        return "needs Mesa"
    with TemporaryDirectory() as folder:
        archive = Path(folder, "release.zip")
        if subprocess.run(["git", "archive", "-o", archive, _RELEASE], cwd=_ROOT).returncode:
            return "needs the project's git history"
        with zipfile.ZipFile(archive) as files:
            files.extractall(folder)
        with _stepping(_STEPS_NOW, _ROOT) as now, _stepping(_RELEASED_STEPS, Path(folder)) as released:
            return time_ratio(now, released)


@contextmanager
def _stepping(program: str, tree: Path) -> Iterator[Callable[[], None]]:
    """A process that runs the program on that tree's code and Mesa's no-op driver."""
    environment = os.environ | {"GALLIUM_NOOP": "true", "PYTHONPATH": str(tree)}
    command, pipe = [sys.executable, "-c", program], subprocess.PIPE
    with subprocess.Popen(command, cwd=tree, env=environment, stdin=pipe, stdout=pipe, bufsize=0) as child:

        def take_steps() -> None:
            assert child.stdin
            assert child.stdout
            child.stdin.write(b"\n")
            if not child.stdout.readline():
                raise SystemExit("a process that took GL steps has failed")

        take_steps()
        yield take_steps


def _in_bare_calls() -> Ratio | str:
    from skin_kernels.gl.api import gl

    def bare_calls() -> None:
        bind, target = gl.glBindBuffer, gl.GL_ARRAY_BUFFER
        for _ in range(_CALLS):
            bind(target, 0)

    rig = build_humanoid()
    with _kernel("vertex-shader", rig, rig.mesh.take(range(10))) as kernel:
        if "llvmpipe" not in kernel.device.adapter.name:
            return "needs llvmpipe"
        return time_ratio(_verified(kernel, rig), bare_calls) * _CALLS


def _share_of_a_copy() -> Ratio | str:
    from skin_kernels.gl.device import GlDevice

    device = GlDevice.open()
    if device.adapter.is_software:
        return "no GPU"
    rig = build_humanoid(8_000_000)
    with (
        _kernel("compute", rig, rig.mesh) as kernel,
        device.copying(kernel.bytes_moved() // 2) as record_copy,
    ):
        copies, steps = CallList(), _verified(kernel, rig)
        record_copy(copies)
        device.record_end_of_step(copies, 0)
        copies.end_step()

        def finished(calls: CallList) -> Callable[[], None]:
            def run() -> None:
                calls.run(4 * CYCLE)
                device.finish()

            return run

        return time_ratio(finished(copies), finished(steps))


def _kernel(name: str, rig: Rig, mesh: Mesh) -> GpuKernel:
    kernel = create(name, mesh, rig.skeleton.bones)
    assert isinstance(kernel, GpuKernel)
    return kernel


def _recorded(kernel: GpuKernel, rig: Rig) -> tuple[CallList, list[Pose]]:
    calls = CallList()
    poses = [Pose.of(kernel.job, crowd_palettes(rig, rig.clips[0], 1, turn)) for turn in range(CYCLE)]
    for turn, pose in enumerate(poses):
        kernel.record_skin(calls, pose, turn)
        kernel.device.record_end_of_step(calls, turn)
        calls.end_step()
    return calls, poses


def _verified(kernel: GpuKernel, rig: Rig) -> CallList:
    calls, poses = _recorded(kernel, rig)
    calls.run()
    kernel.device.finish()
    errors = vertex_errors(kernel.job, kernel.mesh, poses[0], kernel.fetch(0).floats())
    if (error := max(own.max() for own in errors)) > TOLERANCE:
        raise SystemExit(f"a GL kernel is wrong: error {error:.2g}")
    return calls
