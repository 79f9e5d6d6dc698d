"""A matched bone moves in the world as it does in the clip's own file, or the file is refused."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from skin_rigs import ModelError, load
from tests.rigs.expected import assert_plays, needs_assimp
from tests.rigs.skeletons import PARENTS, PERSON, matrix, person, skeleton_file, triangles, written
from tests.rigs.writing_fbx import TRIANGLE, Fbx, turned

REST = person()
BENDS = {
    "hips": (0, 30, 0),
    "chest": (20, 0, 10),
    "arm": (0, 0, -70),
    "hand": (40, 0, 0),
    "thigh": (-45, 0, 0),
}
STRIDE = person(BENDS, (0, 0, 2))
ROTATIONS = ("rotation",)


@pytest.fixture
def combined(tmp_path):
    return lambda model, clip: load(
        written(model, tmp_path / "hero.glb"), written(clip, tmp_path / "clip.glb")
    )


def in_axes(pose, axes):
    return {name: world @ axes.get(name, np.eye(4)) for name, world in pose.items()}


def random_turn(rng):
    return Rotation.random(random_state=rng).as_rotvec(degrees=True)


def exporter(rng, has_own_axes):
    """A way to write any pose: with its own units, helper nodes and perhaps axes. Returns it and the parents."""
    unit = rng.choice([1, 0.01, 0.0254])
    axes = {name: matrix(degrees=random_turn(rng) * has_own_axes, scale=unit) for name in PERSON}
    helpers = {
        name: matrix(degrees=random_turn(rng), scale=rng.choice([1, unit])) for name in ("Armature", "root")
    }
    helpers = {name: world for name, world in helpers.items() if rng.random() < 0.6}
    chain = [None, *helpers, "hips"]
    parents = PARENTS | dict(zip(chain[1:], chain, strict=False))
    split = rng.choice(list(PERSON)[1:])  # A converter's node stands between this bone and its parent.
    between, offset = f"{split}_{rng.integers(10**6)}", matrix(rng.normal(size=3), random_turn(rng))
    parents |= {between: parents[split], split: between}

    def export(pose):
        bones = in_axes(pose, axes)
        return helpers | bones | {between: bones[parents[between]] @ offset}

    return export, parents


@pytest.mark.parametrize("seed", range(24))
def test_any_two_exporters_of_one_rig_agree(combined, seed):
    rng, has_own_axes = np.random.default_rng(seed), seed % 2
    frames = [person({name: rng.normal(0, 35, 3) for name in PERSON}, rng.normal(size=3)) for _ in range(2)]
    (ours, our_parents), (theirs, their_parents) = (exporter(rng, has_own_axes) for _ in range(2))
    heading = matrix(degrees=(0, rng.choice([0, 180, 37]), 0))
    facing = {name: heading @ world for name, world in REST.items()}
    model = skeleton_file(ours(facing), parents=our_parents, skinned=facing)
    nodes = REST if has_own_axes else frames[0]
    hero = combined(model, skeleton_file(theirs(nodes), list(map(theirs, frames)), their_parents))
    assert_plays(hero, "clip", {time: triangles(frame) for time, frame in enumerate(frames)}, 2e-4)


def test_a_moving_helper_that_the_model_lacks_is_baked_in(combined):
    carried = [
        {"cart": cart} | {n: cart @ w for n, w in REST.items()}
        for cart in (matrix(), matrix(degrees=(0, 120, 0)))
    ]
    clip = skeleton_file(carried[0], carried, PARENTS | {"hips": "cart"})
    hero = combined(skeleton_file(REST, skinned=REST), clip)
    assert_plays(hero, "clip", {time: turned(triangles(REST), 120 * time, "y") for time in (0.2, 0.5, 1)})


def test_a_bone_with_another_parent_follows_its_own_path(combined):
    clip = skeleton_file(REST, [REST, STRIDE], PARENTS | {"foot": None, "hand": "head"})
    assert_plays(
        combined(skeleton_file(REST, skinned=REST), clip), "clip", {0: triangles(REST), 1: triangles(STRIDE)}
    )


@pytest.mark.parametrize(
    "axes", [{}, dict.fromkeys(PERSON, matrix(degrees=(0, 0, 90)))], ids=["same", "other"]
)
def test_other_proportions_stay_the_models(combined, axes):
    lanky = PERSON | {"head": ("chest", (0, 1.9, 0)), "hand": ("forearm", (0.95, 1.5, 0))}
    rest = person(joints=lanky)
    clip = skeleton_file(REST, [REST, person(BENDS)], channels=ROTATIONS)
    hero = combined(skeleton_file(in_axes(rest, axes), skinned=rest), clip)
    assert_plays(hero, "clip", {1: triangles(person(BENDS, joints=lanky))})


@pytest.mark.parametrize(
    ("bone", "roll", "first"),
    [("thigh", (0, 90, 0), REST), ("forearm", (180, 0, 0), STRIDE)],
    ids=["bend", "rest"],
)
def test_a_roll_about_the_bone_is_found_by_a_bend_below_it_or_a_true_rest_pose(combined, bone, roll, first):
    model = skeleton_file(in_axes(REST, {bone: matrix(degrees=roll)}), skinned=REST)
    assert_plays(combined(model, skeleton_file(REST, [first, STRIDE])), "clip", {1: triangles(STRIDE)})


def test_a_twist_or_a_scale_in_the_first_frame_is_a_pose(combined):
    twisted = person({"forearm": (90, 0, 0), "head": (0, 70, 0)})
    doubled = {name: matrix((0, -1, 0), scale=2) @ world for name, world in REST.items()}
    for first in (twisted, doubled):
        hero = combined(skeleton_file(REST, skinned=REST), skeleton_file(first, [first, STRIDE]))
        assert_plays(hero, "clip", {0: triangles(first), 1: triangles(STRIDE)})


@pytest.mark.parametrize("nodes", [STRIDE, person({"arm": (0, 0, -45)})], ids=["first frame", "A-pose"])
def test_other_axes_in_another_pose_are_refused_with_the_bones(combined, nodes):
    model = skeleton_file(in_axes(REST, {"arm": matrix(degrees=(0, 0, 90))}), skinned=REST)
    with pytest.raises(ModelError, match=r"its bones arm have other axes .* different poses, at .*arm"):
        combined(model, skeleton_file(nodes, [STRIDE, STRIDE]))


def test_a_bind_pose_relates_a_file_whose_nodes_are_posed(combined):
    model = skeleton_file(in_axes(REST, {"arm": matrix(degrees=(0, 0, 90))}), skinned=REST)
    clip = skeleton_file(REST, [STRIDE, STRIDE], skinned=REST)
    clip.nodes[3]["rotation"] = Rotation.from_rotvec(BENDS["arm"], degrees=True).as_quat().tolist()
    assert_plays(combined(model, clip), "clip", {1: triangles(STRIDE)})


def test_a_still_clip_of_the_rest_pose_does_not_make_it_a_mere_frame(combined):
    model = skeleton_file(
        in_axes(REST, dict.fromkeys(["forearm", "hand"], matrix(degrees=(90, 0, 0)))), skinned=REST
    )
    clip = skeleton_file(REST, [STRIDE, person({"thigh": (20, 0, 0)})])
    head = clip.add(np.float32([[0, 0, 0, 1]]))
    still = {"samplers": [{"input": clip.add(np.float32([[0]])), "output": head}], "name": "T-pose"}
    clip.document["animations"].append(
        still | {"channels": [{"sampler": 0, "target": {"node": 2, "path": "rotation"}}]}
    )
    assert_plays(combined(model, clip), "clip/0", {0: triangles(STRIDE)})


def test_a_clip_that_lies_in_its_own_file_says_so(combined):
    lying = person({"hips": (-90, 0, 0)})
    hero = combined(skeleton_file(REST, skinned=REST), skeleton_file(lying, [lying, lying]))
    assert_plays(hero, "clip", {1: triangles(lying)})
    assert "lying or upside down" in hero.notes[-1]


def test_twin_armatures_are_told_apart_by_their_names_or_refused(combined):
    bones = {"a": matrix(), "b": matrix((5, 0, 0))}
    model = skeleton_file({"A": matrix(), "B": matrix()} | bones, parents={"a": "A", "b": "B"}, skinned=bones)
    model.nodes[2]["name"] = model.nodes[3]["name"] = "bone"

    def rising(armature):
        frames = [{armature: matrix(), "bone": matrix((5, y, 0))} for y in (0, 4)]
        return skeleton_file(frames[0], frames, {"bone": armature})

    assert_plays(combined(model, rising("B")), "clip", {1: triangles(bones | {"b": matrix((5, 4, 0))})})
    with pytest.raises(ModelError, match="1 and the model 2 nodes called bone"):
        combined(model, rising("C"))


def test_a_bone_is_matched_before_a_group_of_its_name(combined):
    model = skeleton_file({"chest_": matrix()} | REST, parents=PARENTS | {"hips": "chest_"}, skinned=REST)
    model.nodes[0]["name"], model.nodes[2]["name"] = "chest", "mixamorig:chest"
    assert_plays(combined(model, skeleton_file(REST, [REST, STRIDE])), "clip", {1: triangles(STRIDE)})


@pytest.mark.parametrize(("ours", "theirs", "stretch"), [(1, 2, 1), (2, 1, 2), (2, 2, 1)])
def test_scale_is_inherited_as_the_clip_file_says(tmp_path, ours, theirs, stretch):
    model, source = Fbx(), Fbx()
    for file, inheritance in ((model, ours), (source, theirs)):
        parent = file.node("parent")
        bone = file.node("bone", parent, T=(1, 0, 0), InheritType=inheritance)
        if file is model:
            file.mesh(bone, bound_at=(1, 0, 0))
        file.take("stretch")
        file.animate(parent, "Lcl Scaling", X={0: 1, 1: 3})
        file.animate(bone, "Lcl Rotation", Z={0: 0, 1: 90})
    hero = load(model.write(tmp_path), source.write(tmp_path, "clip.fbx"))
    arm = turned(TRIANGLE - [1, 0, 0], 45)
    assert_plays(hero, "clip", {0.5: arm * [stretch, 1, 1] + [2, 0, 0]})
    assert_plays(hero, "stretch", {0.5: arm * [3 - ours, 1, 1] + [2, 0, 0]})


@needs_assimp
@pytest.mark.parametrize(
    ("end", "offset", "frames"),
    [
        ("End site", "0 40 0", "0 100 0 0 0 0 0 0 0\n0 100 200 0 0 0 90 0 0"),
        ("END  SITE", "0 0 4", "0 0 10 0 0 0 0 0 0\n0 -20 10 0 0 0 0 0 -90"),
        ("end tip", "0 40 0", "0 100 0 0 0 0 0 0 0\n0 100 200 0 0 0 90 0 0"),
    ],
    ids=["centimetres", "z up", "lower case"],
)
def test_a_bvh_has_any_units_and_names_with_spaces(tmp_path, end, offset, frames):
    turns = "Zrotation Xrotation Yrotation"
    text = (
        f"HIERARCHY\nROOT Bip01 hips\n{{\nOFFSET 0 0 0\nCHANNELS 6 Xposition Yposition Zposition {turns}\n"
        f"\tJOINT Bip01 chest {{\nOFFSET {offset}\nCHANNELS 3 {turns}\n{end}\n{{\nOFFSET {offset}\n}}\n}}\n}}\n"
        f"MOTION\nFrames: 2\nFrame Time: 1\n{frames}\n"
    )
    if end.islower():
        text = text.lower().replace("bip01", "Bip01").replace("frames: ", "frames :")
    (tmp_path / "walk.bvh").write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    joints = {name: PERSON[name] for name in ("hips", "chest")}
    model = skeleton_file(person(joints=joints), skinned=person(joints=joints))
    for node in model.nodes:
        node["name"] = f"Bip01 {node['name']}"
    hero = load(written(model, tmp_path / "hero.glb"), tmp_path / "walk.bvh")
    assert_plays(hero, "walk", {1: triangles(person({"chest": (0, 0, 90)}, (0, 0, 2), joints))})
