"""`skinbench skin`, `inspect` and `view`."""

import math
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from harness.cli.output import check_output, writing
from harness.errors import InputError
from harness.plan.request import check_kernel
from harness.poses.crowd import benchmark_clip
from harness.poses.humanoid import build_humanoid
from harness.poses.statistics import bones_per_block, influence_counts
from harness.run.worker import Worker, WorkerFailed
from harness.scenarios.scenario import checked_error
from reports.wording.text import printable
from skin_kernels import KernelUnavailable, Mesh, create
from skin_kernels.arrays import Doubles, Floats
from skin_rigs import ModelError, hierarchy, load, two_frame
from skin_rigs.rig import Clip, Rig, triangles_of

_SCREENSHOT_PIXELS = 800
_SKIN_SECONDS = 600.0


@dataclass(frozen=True)
class PoseFlags:
    clip: str | None
    time: float
    method: str
    loop: bool
    fade_to: str | None
    fade: float
    root_space: bool


def skin_model(model: Path, flags: PoseFlags, kernel: str, out: Path, clips: Sequence[Path] = ()) -> int:
    check_kernel(kernel)
    if not math.isfinite(flags.time):
        raise InputError(f"--time must be a finite number of seconds, not {flags.time}")
    if not 0 <= flags.fade <= 1:
        raise InputError(f"--fade must be from 0 to 1, not {flags.fade:g}")
    if flags.method not in ("hierarchy", "two-frame"):
        raise InputError(f"--method has no {flags.method!r}; choose from hierarchy, two-frame")
    with Worker() as worker:  # It starts while the model loads.
        rig = load(model, clips).rig
        palettes = _palettes(rig, flags)
        check_output(out, ".npz", [model])
        try:
            positions, normals = worker.call(_SKIN_SECONDS, _skin, kernel, rig.mesh, palettes)
        except KernelUnavailable as error:
            raise InputError(f"{kernel} cannot run here: {error}") from error
        except WorkerFailed as error:
            print(f"skinbench: {printable(f'{kernel} failed: {error}')}", file=sys.stderr)
            return 1
    with writing(out), out.open("wb") as file:
        np.savez(file, positions=positions[0], normals=normals[0])
    _print([*(f"Note: {note}" for note in rig.notes), f"Wrote {rig.mesh.vertices:,} vertices to {out}"])
    return 0


def inspect_model(model: Path, clips: Sequence[Path] = ()) -> None:
    rig = load(model, clips).rig
    mesh, counts = rig.mesh, influence_counts(rig.mesh)
    _print(
        [
            f"{rig.name} ({rig.identity})",
            f"Vertices: {mesh.vertices}",
            f"Triangles: {len(triangles_of(mesh))}",
            f"Bones: {rig.skeleton.bones}",
            f"Bones per block of 16 vertices: {bones_per_block(mesh.joints, mesh.weights):.1f}",
            f"Influences: up to {max(counts)} a vertex",
            *(
                f"  {number}: {count} vertices ({count / mesh.vertices:.0%})"
                for number, count in counts.items()
            ),
            f"Clips: {len(rig.clips) or 'none, so benchmarks use generated poses'}",
            *(
                f"  {n}: {clip.name or '(no name)'}, {clip.start:.3g} to {clip.end:.3g} s"
                for n, clip in enumerate(rig.clips)
            ),
            f"Repairs and omissions: {len(rig.notes) or 'none'}",
            *(f"  {note}" for note in rig.notes),
        ]
    )


def view_model(
    model: Path | None, screenshot: Path | None, clip: str | None, kernel: str, clips: Sequence[Path] = ()
) -> None:
    check_kernel(kernel)
    rig = load(model, clips).rig if model else build_humanoid()
    first_clip = _clip(rig, clip) or benchmark_clip(rig, None)[0]
    if not len(triangles_of(rig.mesh)):
        raise InputError(f"{model}: it has no triangles to draw")
    _print([f"Note: {note}" for note in rig.notes])
    try:
        if screenshot:
            from harness.viewer.picture import portrait_png

            check_output(screenshot, ".png")
            picture = portrait_png(rig, first_clip, _SCREENSHOT_PIXELS, kernel)
            with writing(screenshot):
                screenshot.write_bytes(picture)
            _print([f"Wrote {screenshot}"])
        else:
            from harness.viewer.window import show

            show(rig, first_clip, kernel)
    except (KernelUnavailable, ValueError) as error:
        raise InputError(str(error)) from error


def _print(lines: list[str]) -> None:
    for line in lines:
        print(printable(line))


def _clip(rig: Rig, wanted: str | None) -> Clip | None:
    return None if wanted is None else rig.clips[rig.clip_index(wanted)]


def _palettes(rig: Rig, flags: PoseFlags) -> Floats:
    clips = [_clip(rig, flags.clip), *([] if flags.fade_to is None else [_clip(rig, flags.fade_to)])]
    times = [
        float(hierarchy.looped(clip, flags.time - clip.start)) if clip and flags.loop else flags.time
        for clip in clips
    ]
    try:
        with np.errstate(all="ignore"):
            return hierarchy.checked_palettes(rig.mesh, _posed(rig, clips, times, flags))
    except (ModelError, np.linalg.LinAlgError) as error:
        raise InputError(f"{rig.name} cannot be posed so: {error}") from error


def _posed(rig: Rig, clips: list[Clip | None], times: list[float], flags: PoseFlags) -> Doubles:
    if flags.method == "hierarchy":
        poses = [
            hierarchy.sample_clip(rig.skeleton, clip, time) for clip, time in zip(clips, times, strict=True)
        ]
        local = hierarchy.cross_fade(poses[0], poses[1], flags.fade) if poses[1:] else poses[0]
        return hierarchy.palettes_of(rig.skeleton, local, root_space=flags.root_space)
    baked = [two_frame.bake(rig.skeleton, clip, root_space=flags.root_space) for clip in clips]
    if not all(clip.rigid for clip in baked):
        raise ModelError("its bones scale, and a two-frame keyframe holds no scale")
    frames = list(map(two_frame.sample, baked, times))
    return two_frame.palettes_of(two_frame.blend(frames[0], frames[-1], flags.fade))


def _skin(name: str, mesh: Mesh, palettes: Floats) -> tuple[Floats, Floats]:
    try:
        kernel = create(name, mesh, palettes.shape[1])
    except ValueError as error:  # A library that is missing, or lacks a symbol.
        raise InputError(str(error)) from error
    with kernel:
        kernel.skin(palettes)
        outputs = kernel.read()
        checked_error(kernel, palettes, *outputs)
    return outputs
