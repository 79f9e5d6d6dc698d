"""Generated pairs of rigs whose bones differ in their axes. Each clip is written from the poses that it must give."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from skin_rigs import ModelError, load
from tests.rigs.expected import assert_plays
from tests.rigs.skeletons import matrix, person, skeleton_file, triangles, written

SIDE = {
    "arm": ("chest", (0.2, 1.5, 0)),
    "forearm": ("arm", (0.5, 1.5, 0)),
    "hand": ("forearm", (0.8, 1.5, 0)),
    "finger": ("hand", (0.9, 1.5, 0)),
    "knuckle": ("finger", (0.94, 1.5, 0)),
    "nail": ("knuckle", (0.97, 1.5, 0)),
    "thumb": ("hand", (0.84, 1.5, 0.05)),
    "thigh": ("hips", (0.1, 0.9, 0)),
    "shin": ("thigh", (0.1, 0.5, 0)),
    "foot": ("shin", (0.1, 0.1, 0)),
    "toe": ("foot", (0.1, 0, 0.15)),
}
HUMAN = {
    "hips": (None, (0, 1, 0)),
    "spine": ("hips", (0, 1.2, 0)),
    "chest": ("spine", (0, 1.4, 0)),
    "head": ("chest", (0, 1.7, 0)),
    "ribbon": ("head", (0, 1.8, -0.1)),
    "bow": ("ribbon", (0, 1.9, -0.1)),
} | {
    name + side: (parent + side * (parent in SIDE), (sign * x, y, z))
    for side, sign in (("L", 1), ("R", -1))
    for name, (parent, (x, y, z)) in SIDE.items()
}
PARENTS = {name: parent for name, (parent, _) in HUMAN.items()}
A_POSE = {"armL": (0, 0, -50), "armR": (0, 0, 50)}
# The line of each limb, and its bones.
LIMBS = [((0, 1, 0), ["thighL", "shinL", "thighR", "shinR"]), ((0, 1, 0), ["shinR"]), ((0, 1, 0), ["spine"])]
LIMBS += [
    ((1, 0, 0), bones) for bones in (["armL"], ["forearmR"], ["armL", "forearmL"], ["fingerR", "knuckleR"])
]
LIMBS += [
    ((1, 0, 0), [f"{name}L" for name in ("arm", "forearm", "hand", "finger", "knuckle", "nail", "thumb")])
]


def stretched(rng):
    """Other proportions: each bone has another length."""
    joints = {"hips": HUMAN["hips"]}
    for name, (parent, place) in list(HUMAN.items())[1:]:
        joints[name] = (
            parent,
            joints[parent][1] + np.subtract(place, HUMAN[parent][1]) * rng.uniform(0.8, 1.25),
        )
    return joints


def motion(rng):
    return [{name: rng.normal(0, 15, 3) for name in HUMAN} for _ in range(3)]


def rolled(rng):
    line, bones = LIMBS[rng.integers(len(LIMBS))]
    return dict.fromkeys(bones, matrix(degrees=np.multiply(line, rng.choice([90, -90, 180]))))


def turned(rng, bones):
    """Axes of another convention, in which each bone's child lies elsewhere."""
    turns = Rotation.create_group("O").as_rotvec(degrees=True)
    sideways = [turn for turn in turns if abs(np.diag(matrix(degrees=turn))[:3]).max() < 0.5]
    return {bone: matrix(degrees=sideways[rng.integers(len(sideways))]) for bone in bones}


def reshaped(rng):
    """Another maker's proportions: each bone also points a little elsewhere."""
    return {
        name: (parent, place + rng.normal(0, 0.001, 3)) for name, (parent, place) in stretched(rng).items()
    }


def holding(rng, bends):
    """A motion in which these joints hardly leave their bends."""
    return [frame | {name: rng.normal(bend, 1) for name, bend in bends.items()} for frame in motion(rng)]


def combined(folder, frames, axes, *, nodes=None, bound=None, ours=None, our_bound=None, joints=HUMAN):
    """`frames` and the other poses are bends of the T-pose. The clip file has `axes`, and a skin if it is `bound`."""

    def theirs(bends):
        return {
            name: world @ axes.get(name, np.eye(4)) for name, world in person(bends, joints=HUMAN).items()
        }

    def file(rest, bind, *frames):
        result = skeleton_file(bind or rest, frames, PARENTS, bind, channels=("rotation",))
        for node, posed in zip(result.nodes, skeleton_file(rest, parents=PARENTS).nodes, strict=False):
            node["rotation"] = posed["rotation"]
        return result

    clip = file(theirs(nodes), None if bound is None else theirs(bound), *map(theirs, frames))
    model = file(person(ours, joints=joints), person(our_bound, joints=joints))
    return load(written(model, folder / "hero.glb"), written(clip, folder / "clip.glb"))


def check(folder, frames, axes, *, joints=HUMAN, tolerance=1e-4, **poses):
    hero = combined(folder, frames, axes, joints=joints, **poses)
    expected = {time: triangles(person(frame, joints=joints)) for time, frame in enumerate(frames)}
    assert_plays(hero, "clip", expected, tolerance)
    return " ".join(hero.notes)


@pytest.mark.parametrize("seed", range(12))
def test_a_roll_plays_rightly_where_both_files_have_a_t_pose(tmp_path, seed):
    rng = np.random.default_rng(seed)
    ours = [{"our_bound": A_POSE}, {"ours": A_POSE}, {"joints": stretched(rng)}][seed % 3]
    frames, axes = motion(rng), rolled(rng)
    check(tmp_path, frames, axes, **ours, **({"bound": {}, "nodes": frames[0]} if seed % 2 else {}))


@pytest.mark.parametrize("seed", range(8))
def test_a_small_roll_is_shown_by_the_limb_beneath_it_though_the_poses_differ(tmp_path, seed):
    rng = np.random.default_rng(seed)
    line, bones = LIMBS[seed % (len(LIMBS) - 1)]
    axes = dict.fromkeys(bones, matrix(degrees=np.multiply(line, rng.choice([-30, 30, 45]))))
    check(tmp_path, [{}] * (seed % 2) + motion(rng), axes, ours=A_POSE, our_bound=A_POSE)


@pytest.mark.parametrize("degrees", [(90, 0, 0), (0, 180, 0)])
def test_a_last_bone_that_stays_at_a_right_angle_has_other_axes(tmp_path, degrees):
    check(tmp_path, motion(np.random.default_rng(0)), {"toeL": matrix(degrees=degrees)})


@pytest.mark.parametrize("bone", ["forearmR", "nailL"])
def test_a_twist_that_may_be_a_roll_is_played_as_a_pose_with_a_note(tmp_path, bone):
    frames = [frame | {bone: (35 + n, 0, 0)} for n, frame in enumerate(motion(np.random.default_rng(0)))]
    assert bone in check(tmp_path, frames, {}, nodes=frames[0]).partition("proves it")[2]
    assert "axes" not in check(tmp_path, frames, {})


@pytest.mark.parametrize("seed", range(16))
def test_a_roll_with_no_pose_in_common_plays_rightly_or_is_refused(tmp_path, seed):
    rng = np.random.default_rng(seed)
    frames, axes = motion(rng), rolled(rng)
    try:
        check(tmp_path, frames, axes, nodes=[{}, *frames][seed % 4], ours=A_POSE, our_bound=A_POSE)
    except ModelError as error:
        assert any(bone in str(error).partition("nothing tells")[0] for bone in axes)  # noqa: PT017


@pytest.mark.parametrize("seed", range(12))
def test_an_odd_bone_skews_no_other(tmp_path, seed):
    rng = np.random.default_rng(seed)
    odd, bent = (
        rng.choice(["ribbon", "shinL", "forearmR", "spine"]),
        rng.choice(["fingerL", "nailL", "footR", "handL"]),
    )
    nodes = {bent: (0, 0, rng.uniform(10, 70))}
    joints = stretched(rng) if seed % 2 else HUMAN
    check(tmp_path, [nodes] * (seed % 4 == 0) + motion(rng), turned(rng, [odd]), nodes=nodes, joints=joints)


@pytest.mark.parametrize("seed", range(4))
def test_a_bend_in_a_rest_pose_is_not_taken_for_part_of_the_other_axes(tmp_path, seed):
    rng = np.random.default_rng(seed)
    check(tmp_path, motion(rng), turned(rng, HUMAN), nodes={"fingerL": (0, 0, -25), "shinR": (10, 0, 0)})


@pytest.mark.parametrize("seed", range(8))
def test_the_same_axes_play_whatever_the_nodes_hold(tmp_path, seed):
    rng = np.random.default_rng(seed)
    frames = [
        frame | {"forearmL": (rng.uniform(70, 110), 0, 0)} for frame in motion(rng)
    ]  # A palm that stays up.
    nodes = [*frames, motion(rng)[0]][seed % 4]
    check(tmp_path, frames, {}, nodes=nodes, our_bound=A_POSE, joints=stretched(rng) if seed < 4 else HUMAN)


@pytest.mark.parametrize(
    "bends",
    [
        {"armL": (65, 0, 0), "handL": (-65, 0, 0)},
        {"forearmR": (135, 0, 0)},
        {"fingerL": (0, 0, -90), "knuckleL": (0, 0, -90), "nailL": (0, 0, -90)},
        {"fingerL": (80, 0, 0), "knuckleL": (0, 140, 0), "nailL": (-115, 0, 0)},
    ],
    ids=["a hand that twists back", "a palm that stays up", "a fist", "a folded wing"],
)
def test_what_real_clips_hold_throughout_is_a_pose(tmp_path, bends):
    frames = holding(np.random.default_rng(0), bends)
    check(tmp_path, frames, {}, nodes=frames[0])


@pytest.mark.parametrize(
    ("bones", "degrees"),
    [
        (["toeL"], (180, 0, 0)),
        (["nailR"], (180, 0, 0)),
        (["nailR"], (0, 0, 120)),
        (["shinL"], (0, 60, 0)),
        (["armL", "forearmL"], (90, 0, 0)),
        (["fingerL", "knuckleL", "nailL"], (180, 0, 0)),
    ],
)
def test_axes_that_no_real_motion_would_explain_are_refused(tmp_path, bones, degrees):
    frames = motion(np.random.default_rng(1))
    with pytest.raises(ModelError, match=f"its bones {bones[0]}.* are turned throughout"):
        combined(tmp_path, frames, dict.fromkeys(bones, matrix(degrees=degrees)), nodes=frames[0])


def test_a_roll_in_a_rest_pose_is_refused_though_the_motion_hides_it(tmp_path):
    rng = np.random.default_rng(0)
    frames = holding(rng, {"armL": (-70, 0, 0), "handL": (70, 0, 0)})
    axes = dict.fromkeys(["armL", "forearmL"], matrix(degrees=(90, 0, 0)))
    with pytest.raises(ModelError, match=r"its bones .*armL.* are turned throughout"):
        combined(tmp_path, frames, axes, ours=A_POSE, our_bound=A_POSE, joints=reshaped(rng))


def test_a_still_last_bone_of_another_makers_rig_has_other_axes(tmp_path):
    """As the toe tips of Mixamo's clips have on a Ready Player Me avatar."""
    rng = np.random.default_rng(0)
    frames = [frame | {"toeL": (0, 0, 0)} for frame in motion(rng)]
    model = {"ours": A_POSE, "our_bound": A_POSE, "joints": reshaped(rng)}
    check(tmp_path, frames, {"toeL": matrix(degrees=(90, 0, 0))}, tolerance=5e-3, **model)


@pytest.mark.parametrize("seed", range(24))
def test_a_turn_that_is_neither_undone_nor_refused_is_noted(tmp_path, seed):
    rng = np.random.default_rng(seed)
    frames, bone = motion(rng), rng.choice(["nailL", "toeR", "knuckleL", "forearmR"])
    axes = {bone: matrix(degrees=(rng.uniform(20, 180), 0, 0))}
    files = [{}, {"nodes": frames[0]}, {"nodes": frames[0], "bound": {}}][seed % 3]
    try:
        hero = combined(tmp_path, frames, axes, **files)
    except ModelError as error:
        assert bone in str(error).partition("nothing tells")[0]  # noqa: PT017
    else:
        if "bound" in files or "proves it" not in " ".join(hero.notes):
            assert_plays(hero, "clip", {0: triangles(person(frames[0], joints=HUMAN))})


def test_a_rig_that_shares_only_a_bone_with_no_weights_is_refused(tmp_path):
    def rig(name):
        return {"root": matrix(), name: matrix((0, 1, 0))}, {name: "root"}

    rest, parents = rig("hips")
    model = skeleton_file(rest, parents=parents, skinned=rest)
    joints = np.uint16([[1, 0, 0, 0]] * 6)
    model.document["meshes"][0]["primitives"][0]["attributes"]["JOINTS_0"] = model.add(joints)
    rest, parents = rig("pelvis")
    clip = skeleton_file(rest, [rest, rest | {"pelvis": matrix((0, 1, 2))}], parents)
    with pytest.raises(
        ModelError, match=r"weighted bones by name\. It animates pelvis; the model's are hips"
    ):
        load(written(model, tmp_path / "hero.glb"), written(clip, tmp_path / "clip.glb"))
