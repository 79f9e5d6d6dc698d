"""How the axes of two rigs' bones relate.

A bone has other axes only where a pose that both files hold shows them. Every other bone keeps the model's axes,
and the clip is refused if that bone's offsets or its motion speak against them. All angles are degrees.
"""

import numpy as np

from skin_kernels.data.arrays import Doubles
from skin_rigs.errors import FEW_NAMES, ModelError, listed
from skin_rigs.formats.clip_files.links import SharedRig
from skin_rigs.formats.clip_files.motion import Joint, beyond_real_clips
from skin_rigs.formats.clip_files.poses import EXACT, PROPORTIONS, Poses, best_turn, closest_poses
from skin_rigs.formats.clip_files.tree import degrees_between, degrees_of

_NOT_ROUNDING = 5.0
_VISIBLE = 15.0
_NEARLY_SQUARE = 75.0  # Other conventions turn a bone by a right angle or more.


def bone_turns(rig: SharedRig, up: Doubles) -> tuple[dict[int, Doubles], list[int]]:
    """For each bone with other axes, (3, 3): the model's axes in those of the clip file's bone.

    Then the bones that keep the model's axes with no proof, the likeliest to be wrong first.
    `up` turns the clip file's world upright.
    """
    if not rig.links or (poses := closest_poses(rig, up)).is_identical:
        return {}, []
    turns: dict[int, Doubles] = {}
    for bone in rig.bones:
        if _shows_other_axes(rig, poses, turns, bone):
            turns[bone] = poses.turns[bone]
    if poses.is_shared and 2 * len(turns) > len(rig.bones):  # Another convention, which spares no bone.
        return poses.turns, []
    kept = [bone for bone in rig.bones if bone in rig.ours.carriers and bone not in turns]
    least = _VISIBLE if poses.is_shared else EXACT  # In another pose, a twist may hide part of a roll.
    unproved = [bone for bone in kept if bone not in rig.tops and poses.hidden_turn(bone) > least]
    unlike = [bone for bone in kept if _offsets_differ(rig, bone)]
    joints = {bone: Joint(rig, turns, bone) for bone in rig.bones if unproved and bone not in rig.tops}
    twisted = [
        bone
        for bone in unproved
        if bone not in unlike
        and (beyond_real_clips(rig, joints, bone) or _is_turned_far(rig, poses, turns, bone))
    ]
    if unlike or twisted:
        raise _refusal(rig, poses, unlike, twisted)
    return turns, sorted(unproved, key=lambda bone: joints[bone].held, reverse=True)


def _shows_other_axes(rig: SharedRig, poses: Poses, turns: dict[int, Doubles], bone: int) -> bool:
    above, angle, is_top = rig.above[bone], poses.hidden_turn(bone), bone in rig.tops
    if above in turns and degrees_of(turns[above].T @ poses.turns[bone]) < EXACT:
        return True  # No pose would match its parent's axes by chance.
    if bone in poses.errors:
        points_alike = poses.is_one_shape and poses.errors[bone] < EXACT
        if points_alike and degrees_between(*rig.offsets(bone)).max() > _NOT_ROUNDING:
            return True
        if _offsets_differ(rig, bone):
            return poses.is_shared
        # A top bone's twist may be the way that the character faces.
        is_alone = poses.is_one_shape and not is_top and poses.is_rolled_alone(bone)
        if is_alone or (poses.is_rest and not poses.inexact):
            return angle > _NOT_ROUNDING
        is_at_rest = poses.is_rest and poses.is_shared
    elif poses.is_bind and rig.is_bound_in_both(bone):  # Nothing else tells a last bone's turn from a pose.
        inherited = 0.0 if is_top or above in turns else degrees_of(poses.turns[above])
        return bool(angle - inherited > (_NOT_ROUNDING if poses.is_one_shape else PROPORTIONS))
    else:
        is_at_rest = poses.is_rest and above not in poses.misfits
    return is_at_rest and not is_top and _is_turned_far(rig, poses, turns, bone)


def _is_turned_far(rig: SharedRig, poses: Poses, turns: dict[int, Doubles], bone: int) -> bool:
    """Whether a pose that is otherwise the model's turns this bone far, and nothing shows that to be motion."""
    is_last = bone not in poses.errors
    least = PROPORTIONS if (poses.is_shared or poses.is_one_shape) and not is_last else _NEARLY_SQUARE
    if not poses.are_alike or poses.hidden_turn(bone) < least or (follows := poses.limb_follows(bone)):
        return False
    if poses.is_rest and follows is not None:
        return True
    joint = Joint(rig, turns, bone)
    if is_last and poses.is_one_shape and joint.is_still:
        return False  # Exporters drop a constant curve, and leave its value in the node.
    return joint.held > least


def _offsets_differ(rig: SharedRig, bone: int) -> bool:
    """Whether its children lie elsewhere in its local axes than other proportions could explain."""
    if not any(link.is_fixed for link in rig.links_of[bone]):
        return False
    theirs, ours = rig.offsets(bone)
    # No turn explains children that have changed sides, as in a mirrored rig.
    have_changed_sides = np.median(degrees_between(theirs, ours)) > 2 * PROPORTIONS
    return bool(have_changed_sides or degrees_of(best_turn(theirs, ours)) > PROPORTIONS)


def _refusal(rig: SharedRig, poses: Poses, unlike: list[int], twisted: list[int]) -> ModelError:
    faults = {"have other axes than the model's": unlike, "are turned throughout or have other axes": twisted}
    found = (
        f"its bones {listed(map(rig.ours.name, bones))} {fault}" for fault, bones in faults.items() if bones
    )
    if poses.misfits:
        where = listed(map(rig.ours.name, poses.misfits), FEW_NAMES)
        reason = f"the two files rest in different poses, at {where}"
    else:
        reason = "it does not bind them, and its nodes may hold any pose"
    return ModelError(
        f"{'; '.join(found)}, and nothing tells how they relate: {reason}. "
        "Export the clip with its skin and in the model's rest pose, or retarget it in an animation tool"
    )
