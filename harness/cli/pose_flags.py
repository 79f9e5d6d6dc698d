"""The one pose that the flags of `skinbench skin` ask for."""

import math
from dataclasses import dataclass

import numpy as np

from harness.errors import InputError
from skin_kernels.arrays import Doubles, aligned_copy
from skin_kernels.pose import Pose
from skin_rigs import Character, ModelError, hierarchy, two_frame
from skin_rigs.rig import Clip, Skeleton

_METHODS = ("hierarchy", "two-frame")


@dataclass(frozen=True)
class PoseFlags:
    clip: str | None
    time: float
    method: str
    loop: bool
    fade_to: str | None
    fade: float | None
    root_space: bool

    @property
    def share(self) -> float:
        """The second clip's share in a cross-fade."""
        return 0.5 if self.fade is None else self.fade

    def check(self) -> None:
        if not math.isfinite(self.time):
            raise InputError(f"--time must be a finite number of seconds, not {self.time}")
        if self.clip is None and self.fade_to is None and (self.time or self.loop):
            flag = "--time" if self.time else "--loop"
            raise InputError(
                f"{flag} needs --clip, since the rest pose does not move; `skinbench inspect` lists the clips"
            )
        if self.fade is not None and self.fade_to is None:
            raise InputError("--fade needs --fade-to, the clip to fade to")
        if not 0 <= self.share <= 1:
            raise InputError(f"--fade must be from 0 to 1, not {self.share:g}")
        if self.method not in _METHODS:
            raise InputError(f"--method has no {self.method!r}; choose from {', '.join(_METHODS)}")


_Moment = tuple[Clip | None, float]


def posed(hero: Character, flags: PoseFlags) -> Pose:
    wanted = [flags.clip] if flags.fade_to is None else [flags.clip, flags.fade_to]
    moments = [_moment(hero, clip, flags) for clip in wanted]
    try:
        with np.errstate(all="ignore"):
            if flags.method == "hierarchy" and flags.fade_to is None and not flags.root_space:
                palettes = hero.pose(*moments[0])
            else:
                method = _by_hierarchy if flags.method == "hierarchy" else _by_two_frames
                palettes = hierarchy.checked_palettes(hero.mesh, method(hero.rig.skeleton, moments, flags))
            weights = [hero.morph_weights(*moment) for moment in moments]
    except (ModelError, np.linalg.LinAlgError) as error:
        raise InputError(f"{hero.rig.name} cannot be posed so: {error}") from error
    return Pose(palettes, aligned_copy(weights[0] + flags.share * (weights[-1] - weights[0])))


def _moment(hero: Character, wanted: str | None, flags: PoseFlags) -> _Moment:
    if wanted is None:
        return None, flags.time
    clip = hero.rig.clips[hero.rig.clip_index(wanted)]
    return clip, float(hierarchy.looped(clip, flags.time - clip.start)) if flags.loop else flags.time


def _by_hierarchy(skeleton: Skeleton, moments: list[_Moment], flags: PoseFlags) -> Doubles:
    poses = [hierarchy.sample_clip(skeleton, *moment) for moment in moments]
    local = hierarchy.cross_fade(poses[0], poses[1], flags.share) if poses[1:] else poses[0]
    return hierarchy.palettes_of(skeleton, local, root_space=flags.root_space)


def _by_two_frames(skeleton: Skeleton, moments: list[_Moment], flags: PoseFlags) -> Doubles:
    frames = []
    for clip, time in moments:
        baked = two_frame.bake(skeleton, clip, root_space=flags.root_space)
        if not baked.rigid:
            raise ModelError("its bones scale, and a two-frame keyframe holds no scale")
        frames.append(two_frame.sample(baked, time))
    return two_frame.palettes_of(two_frame.blend(frames[0], frames[-1], flags.share))
