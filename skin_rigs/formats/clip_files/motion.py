"""How far the clips hold a joint from the model's rest. All angles are degrees.

With no rest pose in common, a rolled bone and a twisted joint are the same bytes. So each limit here lies just past
what was measured in right clips from KayKit, Ready Player Me, Mixamo, ozz-animation and Khronos.
"""

import numpy as np

from skin_kernels.data.arrays import Doubles
from skin_rigs.formats.clip_files.links import SharedRig
from skin_rigs.formats.clip_files.poses import EXACT, twist_about
from skin_rigs.formats.clip_files.tree import axes_of, degrees_between, degrees_of

_MOST_TWIST = 150.0  # A forearm holds 135.
_MOST_UNDONE_BY_CHILD = 45.0  # An upper arm undoes 36 of a chest's twist.
_MOST_UNDONE = 70.0  # A hand undoes 67 of an upper arm's.
_MOST_BEND = 100.0  # Of a last bone. A fingertip holds 69, and a fist can bend it by a right angle.


class Joint:
    """The motion of a bone that is no top. `turns` has the bones whose axes are known to differ."""

    def __init__(self, rig: SharedRig, turns: dict[int, Doubles], bone: int) -> None:
        self.bone, self.is_last = bone, not rig.links_of[bone]
        parent = rig.above[bone]
        rest = rig.ours.between(parent, rig.ours.scaled(bone))
        path = rig.theirs.path(*(rig.theirs.scaled(rig.pairs[node]) for node in (parent, bone)))
        before, after = (turns.get(node, np.eye(3)) for node in (parent, bone))
        # Its rotations from the model's rest. They and the two lines are in the bone's local axes.
        frames = (before @ axes_of(rest)).T @ axes_of(rig.theirs.throughout(*path)) @ after
        from_parent = rest[:3, 3] @ rest[:3, :3]
        line = from_parent if self.is_last else rig.offsets(bone)[1, 0]
        twists = twist_about(line, frames)
        self.mean_twist = _mean(twists)
        self.mean_twist_from_parent = _mean(twist_about(from_parent, frames))
        self.held_twist = _held(twists)
        self.held_bend = _held(degrees_between(frames @ line, line))
        # What other axes could explain and no child's offset would show.
        self.held = _held(degrees_of(frames)) if self.is_last else self.held_twist
        self.is_still = degrees_of(frames[0].T @ frames).max() < EXACT


def beyond_real_clips(rig: SharedRig, joints: dict[int, Joint], bone: int) -> bool:
    """Whether the clips hold this joint as other axes would make them, and as no real clip was seen to."""
    joint = joints[bone]
    if joint.held_twist > _MOST_TWIST or (joint.is_last and joint.held_bend > _MOST_BEND):
        return True
    # A roll reads as a twist, which the first bone beneath that is not rolled undoes.
    limb = [bone] if abs(joint.mean_twist) > _MOST_UNDONE_BY_CHILD else []
    for above in limb:
        for below in (joints[link.child] for link in rig.links_of[above]):
            undone = min(abs(joint.mean_twist), -np.sign(joint.mean_twist) * below.mean_twist_from_parent)
            if undone > (_MOST_UNDONE_BY_CHILD if above == bone else _MOST_UNDONE):
                return True
            if below.held_bend < _MOST_BEND:  # Past a fold, as in a wing, twists go either way.
                limb.append(below.bone)
    return False


def _mean(angles: Doubles) -> float:
    return float(np.angle(np.exp(1j * np.radians(angles)).mean(), deg=True))


def _held(angles: Doubles) -> float:
    """The size of their mean, or 0 if the joint ever comes halfway back from it."""
    mean = abs(_mean(angles))
    return mean if np.abs(angles).min() > mean / 2 else 0.0
