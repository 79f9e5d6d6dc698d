"""`skinbench skin`, `inspect` and `view`."""

import io
import math
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from harness.character.crowd import benchmark_clip
from harness.character.humanoid import build_humanoid
from harness.character.influences import bones_per_block, influence_counts
from harness.cli.output import check_output, write_file
from harness.cli.pose_flags import PoseFlags, posed
from harness.errors import InputError, WrongResult
from harness.plan.request import check_kernel
from harness.verify.diagnosis import Mismatch, describe_mismatch, describe_stray_store
from harness.worker import Worker, WorkerFailed
from reports.wording.text import printable
from skin_kernels import KernelUnavailable, Mesh
from skin_kernels.accuracy import TOLERANCE, vertex_errors
from skin_kernels.arrays import Floats
from skin_kernels.features import PLAIN, Feature
from skin_kernels.job import Job
from skin_kernels.outputs import Outputs
from skin_kernels.pose import Pose
from skin_kernels.registry import spec_of
from skin_rigs import load
from skin_rigs.rig import triangles_of
from skin_rigs.skinning import skin_frames

_SCREENSHOT_PIXELS = 800
_SKIN_SECONDS = 600.0
_FAR_FROM_UNIT = 1.25  # As a factor, either way. Blending alone shortens the median normal by far less.


def skin_model(model: Path, flags: PoseFlags, kernel: str, out: Path, clips: Sequence[Path] = ()) -> int:
    check_kernel(kernel)
    flags.check()
    with Worker() as worker:  # It starts while the model loads.
        hero = load(model, clips)
        pose = posed(hero, flags)
        check_output(out, ".npz", [model, *clips])
        try:
            positions, normals = worker.call(_SKIN_SECONDS, _verified_skin, kernel, hero.mesh, pose)
        except KernelUnavailable as error:
            raise InputError(f"{kernel} cannot run here: {error}") from error
        except WorkerFailed as error:
            for line in f"skinbench: {kernel} failed: {error}".splitlines():
                print(printable(line), file=sys.stderr)
            return 1
    triangles, archive = triangles_of(hero.mesh), io.BytesIO()
    np.savez(archive, positions=positions, normals=normals, triangles=triangles)
    write_file(out, archive.getvalue())
    notes = hero.notes + _normals_notes(normals)
    if out.suffix.lower() != ".npz":
        notes.append(
            f"{out.name} is a NumPy .npz archive (a zip), whatever its suffix says; numpy.load reads it."
        )
    written = (
        f"Wrote {hero.mesh.vertices:,} vertices to {out}, with their normals and {len(triangles):,} triangles"
    )
    _print([*(f"Note: {note}" for note in notes), written])
    return 0


def inspect_model(model: Path, clips: Sequence[Path] = ()) -> None:
    hero = load(model, clips)
    mesh, counts = hero.mesh, influence_counts(hero.mesh)
    lines = [
        f"{hero.rig.name} ({hero.rig.identity})",
        f"Vertices: {mesh.vertices}",
        f"Triangles: {len(triangles_of(mesh))}",
        f"Tangents: {'none' if mesh.tangents is None else 'yes'}",
        f"Morph targets: {len(mesh.morphs) or 'none'}",
        f"Bones: {hero.bones}",
        f"Bones per block of 16 vertices: {bones_per_block(mesh.joints, mesh.weights):.1f}",
        f"Influences: up to {max(counts)} a vertex",
    ]
    lines += [
        f"  {number}: {count} vertices ({count / mesh.vertices:.0%})" for number, count in counts.items()
    ]
    lines.append(f"Clips: {len(hero.clips) or 'none, so benchmarks use generated poses'}")
    for index, name in enumerate(hero.clips):
        start, end = hero.span(index)
        lines.append(f"  {index}: {name or '(no name)'}, {start:.3g} to {end:.3g} s")
    lines.append(f"Repairs and omissions: {len(hero.notes) or 'none'}")
    _print(lines + [f"  {note}" for note in hero.notes])


def view_model(
    model: Path | None, screenshot: Path | None, clip: str | None, kernel: str, clips: Sequence[Path] = ()
) -> None:
    check_kernel(kernel)
    if clips and not model:
        raise InputError("--clips needs a model to add them to")
    rig = load(model, clips).rig if model else build_humanoid()
    first_clip = benchmark_clip(rig, None)[0] if clip is None else rig.clips[rig.clip_index(clip)]
    if not len(triangles_of(rig.mesh)):
        raise InputError(f"{model}: it has no triangles to draw")
    _print([f"Note: {note}" for note in rig.notes])
    try:
        if screenshot:
            from harness.viewer.picture import portrait_png

            check_output(screenshot, ".png")
            write_file(screenshot, portrait_png(rig, first_clip, _SCREENSHOT_PIXELS, kernel))
            _print([f"Wrote {screenshot}"])
        else:
            from harness.viewer.window import show

            show(rig, first_clip, kernel)
    except (KernelUnavailable, ValueError) as error:
        raise InputError(str(error)) from error


def _print(lines: list[str]) -> None:
    for line in lines:
        print(printable(line))


def _normals_notes(normals: Floats) -> list[str]:
    length = float(np.median(np.linalg.norm(normals.astype(np.float64), axis=1)))
    if length and abs(math.log(length)) > math.log(_FAR_FROM_UNIT):
        return [
            f"The normals are far from unit length, about {length:.3g}: skinning gives them the model's scale "
            "and does not renormalise. Normalise them before you use them."
        ]
    return []


def _verified_skin(name: str, mesh: Mesh, pose: Pose) -> tuple[Floats, Floats]:
    """Runs in the worker. The reference morphs the mesh itself, whether or not the kernel does."""
    bones = pose.palettes.shape[1]
    job = Job.of(mesh, bones, 1, frozenset({Feature.MORPHS}) if mesh.morphs else PLAIN)
    outputs, given = Outputs(job).mark_unwritten(), pose.copy()
    try:
        positions, normals = skin_frames(name, mesh, given.palettes, given.morph_weights, out=outputs.arrays)
    except ValueError as error:  # A library that is missing, or lacks a symbol.
        raise InputError(str(error)) from error
    if stray := describe_stray_store(outputs):
        raise WrongResult(stray)
    errors = vertex_errors(job, mesh, pose, outputs.arrays, may_renormalise=spec_of(name).may_renormalise)
    if max(own.max() for own in errors) > TOLERANCE:
        mismatch = Mismatch(
            mesh, pose, previous_pose=pose, nudged_bone=None, outputs=outputs, errors=errors, right_steps=0
        )
        raise WrongResult(describe_mismatch(mismatch, None))
    return positions[0], normals[0]
