"""VRM avatars and VRM Animation."""

import numpy as np
import pytest

from skin_rigs import ModelError, load
from tests.rigs.expected import assert_plays
from tests.rigs.skeletons import PERSON, matrix, person, skeleton_file, triangles, written
from tests.rigs.writing import POSITIONS, Gltf
from tests.rigs.writing_fbx import turned

ROLES = [
    "hips",
    "chest",
    "head",
    "leftUpperArm",
    "leftLowerArm",
    "leftHand",
    "leftUpperLeg",
    "leftFoot",
    "leftToes",
]
HUMANOID = {"humanBones": {role: {"node": node} for node, role in enumerate(ROLES)}}
BENDS = {"hips": (0, 30, 0), "chest": (20, 0, 10), "arm": (0, 0, -70), "thigh": (-45, 0, 0)}


@pytest.fixture
def stride(tmp_path):
    """By a rig of half the size, with other names and axes."""

    def halved(pose):
        return {n: matrix(scale=0.5) @ w @ matrix(degrees=(90, 0, 0), scale=2) for n, w in pose.items()}

    clip = skeleton_file(halved(person()), [halved(person()), halved(person(BENDS, (0, 0, 2)))])
    for number, node in enumerate(clip.nodes):
        node["name"] = f"J{number}"
    clip.document["extensions"] = {"VRMC_vrm_animation": {"humanoid": HUMANOID}}
    return written(clip, tmp_path / "stride.vrma")


def test_an_avatar_takes_the_turns_and_the_scaled_hips(tmp_path, stride):
    lanky = PERSON | {"hand": ("forearm", (0.95, 1.5, 0))}
    avatar = skeleton_file(person(joints=lanky), skinned=person(joints=lanky))
    avatar.document["extensions"] = {"VRMC_vrm": {"humanoid": HUMANOID}}
    hero = load(written(avatar, tmp_path / "a.vrm"), stride)
    assert_plays(hero, "stride", {1: triangles(person(BENDS, (0, 0, 2), lanky))})


def test_an_old_avatar_keeps_facing_back(tmp_path, stride):
    back = {name: matrix(degrees=(0, 180, 0)) @ world for name, world in person().items()}
    avatar = skeleton_file({name: matrix(world[:3, 3]) for name, world in back.items()}, skinned=back)
    bones = [{"bone": role, "node": node} for node, role in enumerate(ROLES)]
    avatar.document["extensions"] = {"VRM": {"humanoid": {"humanBones": bones}}}
    hero = load(written(avatar, tmp_path / "a.vrm"), stride)
    assert_plays(hero, "stride", {1: turned(triangles(person(BENDS, (0, 0, 2))), 180, "y")})


def test_without_both_maps_it_is_refused(tmp_path, stride):
    plain = written(skeleton_file(person(), skinned=person()), tmp_path / "a.glb")
    for clip in (stride, written(skeleton_file(person(), [person()]), tmp_path / "bare.vrma")):
        with pytest.raises(ModelError, match="VRM Animation"):
            load(plain, clip)


def expression(index, **more):
    return {"morphTargetBinds": [{"node": 0, "index": index, "weight": 1}]} | more


OLD_GROUPS = [{"presetName": "joy", "binds": [{"mesh": 0, "index": 1, "weight": 50}]}]


@pytest.mark.parametrize(
    ("kind", "content", "moves"),
    [
        ("VRMC_vrm", {"blink": expression(0), "happy": expression(1)}, {0.2: (0.4, 0.4), 0.8: (1, 1)}),
        (
            "VRMC_vrm",
            {"blink": expression(0), "happy": expression(1, overrideBlink="blend")},
            {0.2: (0.24, 0.4)},
        ),
        ("VRMC_vrm", {"blink": expression(0, isBinary=True)}, {0.2: (0, 0), 0.3: (1, 0)}),
        ("VRM", OLD_GROUPS, {0.2: (0, 0.2)}),
    ],
    ids=["clamped", "overridden", "binary", "0.x"],
)
def test_expressions_weigh_the_targets_that_they_bind(tmp_path, kind, content, moves):
    avatar, frames = Gltf(), [{"weight": matrix((x, 0, 0))} for x in (0, 2)]
    avatar.add_morphs([[1, 0, 0], [0, 1, 0]])
    avatar.document["extensions"] = {
        kind: {"humanoid": {"humanBones": {"hips": {"node": 1}}}}
        | (
            {"blendShapeMaster": {"blendShapeGroups": content}}
            if kind == "VRM"
            else {"expressions": {"preset": content}}
        )
    }
    clip = skeleton_file(frames[0], frames)
    weights = {"preset": {"blink": {"node": 0}, "happy": {"node": 0}}}
    clip.document["extensions"] = {"VRMC_vrm_animation": {"expressions": weights}}
    hero = load(avatar.write(tmp_path), written(clip, tmp_path / "face.vrma"))
    assert_plays(hero, "face", {time: np.add(POSITIONS, [*move, 0]) for time, move in moves.items()})


def test_node_constraints_get_a_note(tmp_path):
    avatar = Gltf()
    avatar.nodes[2]["extensions"] = {"VRMC_node_constraint": {"constraint": {"roll": {"source": 1}}}}
    assert "node constraints" in load(avatar.write(tmp_path)).notes[-1]
