"""A pose of each rig, compared joint by joint. All angles are degrees."""

from itertools import product

import numpy as np
from scipy.spatial.transform import Rotation

from skin_kernels.data.arrays import Doubles
from skin_rigs.formats.clip_files.links import Link, SharedRig
from skin_rigs.formats.clip_files.tree import axes_of, degrees_between, degrees_of, yaw
from skin_rigs.transforms import nearest_rotation, normalised

EXACT = 1.0
PROPORTIONS = 40.0  # Other proportions turn an offset by less. Other conventions turn it by 90 or 180.
_OFF_AXIS = 20.0
_ALIKE = 20.0  # One maker's A-pose is within 15 of another's T-pose at most joints.
_ROUNDING = 0.25  # Two makers' rigs of one convention can agree within 0.8.
# Of the rig's size: how far other proportions may put a bone's end aside. An A-pose's is 0.12.
_LARGEST_MISFIT = 0.06
_SAME_LENGTH = 1e-3


class Poses:
    """The model's pose is turned to the clip file's heading, and then bent at each joint until its bones point alike.

    No bend twists a bone, so what remains between two bones' axes is other axes, or a twist in one of the poses.
    """

    def __init__(
        self, rig: SharedRig, theirs: Doubles, ours: Doubles, *, is_rest: bool, is_bind: bool
    ) -> None:
        self._rig = rig
        # Of the clip file's. With neither, it is one of its frames.
        self.is_rest, self.is_bind = is_rest, is_bind
        self._theirs = {bone: theirs[rig.theirs.scaled(rig.pairs[bone])] for bone in rig.bones}
        self._ours = {bone: ours[rig.ours.scaled(bone)] for bone in rig.bones}
        self._size = np.linalg.norm(np.ptp([matrix[:3, 3] for matrix in self._ours.values()], axis=0))
        evidence = [link for link in rig.links if link.is_fixed] or rig.links
        ratios = np.divide(*np.linalg.norm(self._offsets(evidence), axis=-1))
        # With the same proportions, any difference is a bend.
        self._is_one_rig = len(ratios) > 1 and np.ptp(ratios) < _SAME_LENGTH * ratios.max()
        self._heading = self._best_heading(evidence)
        # How far apart two bones point, before any bend. A last bone has none.
        self.errors: dict[int, float] = {}
        self.bends: dict[int, Doubles] = {}  # What each joint needs, after those above it.
        self.misfits: list[int] = []  # The bones that point elsewhere than other proportions could explain.
        # What remains: the model's axes in those of the clip file's bone.
        self.turns: dict[int, Doubles] = {}
        carried: dict[int, Doubles] = {}
        for bone in rig.bones:
            carried[bone] = self._bent(bone, carried.get(rig.above[bone], self._heading))
            self.turns[bone] = axes_of(self._theirs[bone]).T @ carried[bone] @ axes_of(self._ours[bone])
        self.inexact = sum(not error < EXACT for error in self.errors.values())
        self.is_identical = not self.inexact and max(map(degrees_of, self.turns.values())) < EXACT
        # Whether the two are one pose, such as a T-pose.
        self.is_shared = not self.inexact or (is_rest and not self.misfits)
        # Two thirds of the joints agree in a T-pose and an A-pose, and not in a moment of motion.
        bends = degrees_of(np.array([*self.bends.values()] or [np.eye(3)]))
        usual_bend = float(np.quantile(bends, 2 / 3, method="inverted_cdf"))
        self.are_alike = self.is_shared or is_bind or usual_bend < _ALIKE
        self.is_one_shape = usual_bend < _ROUNDING

    def hidden_turn(self, bone: int) -> float:
        """The part of its turn that no child's offset shows: a roll about a limb, or all of a last bone's."""
        if bone not in self.errors:
            return float(degrees_of(self.turns[bone]))
        ours = self._rig.offsets(bone)[1]
        return 0.0 if is_spread(ours) else abs(float(twist_about(ours[0], self.turns[bone])))

    def _witness(self, bone: int) -> int | None:
        """The nearest bone beneath that a twist of this one would move, such as a foot or a hand with a thumb."""
        line = self._offsets(self._rig.links_of[bone])[1, 0]
        for below in filter(self.bends.__contains__, self._rig.from_bone_down(bone)[1:]):
            ours = self._offsets(self._rig.links_of[below])[1]
            if is_spread(ours) or abs(degrees_between(ours[0], line) - 90) < 90 - PROPORTIONS:
                return below
        return None

    def is_rolled_alone(self, bone: int) -> bool:
        """Whether the limb beneath has one shape in both poses, down to a bone that a twist would have moved."""
        witness, alike = self._witness(bone), [bone]
        for above in alike:
            children = (link.child for link in self._rig.links_of[above])
            alike += [child for child in children if degrees_of(self.bends.get(child, np.eye(3))) < EXACT]
        return any(below == witness or degrees_of(self.turns[below]) < EXACT for below in alike[1:])

    def limb_follows(self, bone: int) -> bool | None:
        """Whether the limb beneath turned with the bone, as in a twist and not in a roll. None if it is straight."""
        if bone not in self.errors or (witness := self._witness(bone)) is None:
            return None
        line = self._theirs[witness][:3, 3] - self._theirs[self._rig.above[witness]][:3, 3]
        return abs(float(twist_about(line, self.bends[witness]))) > self.hidden_turn(bone) / 2

    def _offsets(self, links: list[Link]) -> Doubles:
        """(2, links, 3): in the clip file's world, and in the model's."""
        poses = self._theirs, self._ours
        return np.reshape([p[k.child][:3, 3] - p[k.parent][:3, 3] for p in poses for k in links], (2, -1, 3))

    def _bent(self, bone: int, carried: Doubles) -> Doubles:
        """The rotation from the model's world to the clip file's at this bone, given that at its parent."""
        links = self._rig.links_of[bone]
        fixed = [link for link in links if link.is_fixed]
        theirs, ours = self._offsets(fixed or links)
        apart = degrees_between(theirs, ours @ carried.T)
        if not fixed and not (links and apart.max() < PROPORTIONS):  # A child that slides may be anywhere.
            return carried
        errors = degrees_between(theirs, ours @ self._heading.T)
        self.errors[bone], self.bends[bone] = float(errors.max()), best_turn(theirs, ours @ carried.T)
        aside = np.radians(errors) * np.linalg.norm(ours, axis=1) / self._size
        whole = degrees_of(best_turn(theirs, ours @ self._heading.T))  # A thumb may start anywhere on a hand.
        if not (whole < PROPORTIONS and aside.max() < _LARGEST_MISFIT):
            self.misfits.append(bone)
        elif not self._is_one_rig and degrees_between(*self._rig.offsets(bone)).max() > EXACT:
            return carried  # Other proportions may be the cause, and the model keeps its own.
        return self.bends[bone] @ carried

    def _best_heading(self, links: list[Link]) -> Doubles:
        """A straight chain fits every heading, so the likelier ones come first."""
        theirs, ours = normalised(self._offsets(links))
        top = self._rig.bones[0]
        faces_back = axes_of(self._theirs[top]) @ axes_of(self._ours[top]).T @ yaw(np.pi)
        angles = [np.pi] * bool(degrees_of(faces_back) < _OFF_AXIS) + [0, np.pi, np.pi / 2, -np.pi / 2]
        if len(links) > 2:  # The heading that each link alone asks for, so that a bent limb skews no other.
            angles += np.unique(np.arctan2(*theirs.T[::2]) - np.arctan2(*ours.T[::2]))[
                :: len(links) // 64 + 1
            ].tolist()
        misfits = np.array([degrees_between(theirs, ours @ yaw(angle).T).sum() for angle in angles])
        return yaw(angles[np.argmax(misfits <= 1.1 * misfits.min() + 0.1)])


def closest_poses(rig: SharedRig, up: Doubles) -> Poses:
    """Either file's nodes may be posed, so each bind pose is tried too. `up` turns the clip file's world upright."""
    theirs = [(rig.theirs.bind_pose, True)] * bool(rig.theirs.binds) + [(rig.theirs.world, False)]
    tried = [
        Poses(
            rig, up @ their_pose, our_pose, is_rest=is_bind or not rig.theirs.holds_a_frame, is_bind=is_bind
        )
        for (their_pose, is_bind), our_pose in product(theirs, (rig.ours.bind_pose, rig.ours.world))
    ]
    return min(
        tried, key=lambda p: (not p.is_identical, p.inexact > 0, not p.is_rest, len(p.misfits), p.inexact)
    )


def is_spread(offsets: Doubles) -> bool:
    """Whether they lie along more than one line, so that they show a roll."""
    return bool((np.abs(degrees_between(offsets, offsets[:1]) - 90) < 90 - _OFF_AXIS).any())


def best_turn(theirs: Doubles, ours: Doubles) -> Doubles:
    """The least rotation that points our offsets as theirs."""
    if is_spread(ours):
        return nearest_rotation(np.nan_to_num(normalised(theirs).T @ normalised(ours)))
    longest = np.linalg.norm(ours, axis=1).argmax()
    towards = np.outer(normalised(theirs[longest]), normalised(ours[longest]))
    return nearest_rotation(np.nan_to_num(towards) + 1e-7 * np.eye(3))


def twist_about(axis: Doubles, turns: Doubles) -> Doubles:
    """From -180 to 180, for each rotation. A reflection is as far from none as can be."""
    quaternions = Rotation.from_matrix(nearest_rotation(np.nan_to_num(turns))).as_quat(canonical=True)
    halves = np.arctan2(quaternions[..., :3] @ normalised(axis), quaternions[..., 3])
    return np.where(np.linalg.det(turns) < 0, 180, np.degrees(2 * halves))
