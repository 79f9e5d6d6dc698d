"""Real files, against positions from other programs."""

import json
import struct

import numpy as np
import pytest

from harness.character.crowd import benchmark_clip
from skin_rigs import ModelError, load
from skin_rigs.formats.load import load_model
from tests.rigs.expected import assert_matches, assert_plays, expectation, names_in, posed
from tests.rigs.skeletons import written
from tests.rigs.writing import Gltf

# ufbx does not match Maya on a skinned mesh whose own node is animated. That file gets a note.
MATCHED = [name for name in names_in("known-limits") if "maya_transformed_skin" not in name]


def assert_plays_as_expected(hero, expected):
    for sample in expected["samples"]:
        times = [sample["time"] or 0] * 2  # Two, for compiled posing.
        positions, _ = hero.skin(sample["clip"], times, kernel="numpy")
        assert_matches(positions[1], expected, sample)
        assert_matches(posed(hero.rig, sample["clip"], sample["time"] or 0)[0], expected, sample)


@pytest.mark.parametrize("name", names_in("gltf") + names_in("assimp") + MATCHED)
def test_expected_positions(shared, name):
    expected = expectation(shared, name)
    assert_plays_as_expected(load(shared / expected["model"]), expected)


def test_fbx_6100_plays_as_its_later_export(shared):
    expected = expectation(shared, "assimp/maya_game_sausage_7500_binary_combined")
    assert_plays_as_expected(load(shared / expected["model"].replace("7500", "6100")), expected)


def test_the_inputs_from_bug_reports(shared):
    for name, expected in json.loads((shared / "reported/expected.json").read_text("utf-8")).items():
        hero = load(shared / "reported" / name)
        assert_plays(hero, expected["clip"], {expected["time"]: expected["positions"]}, 1e-5)
    assert load(shared / "reported/iqm_one_joint.iqm").bones == 1


def test_the_reported_rigs(shared):
    folder = shared / "reported/rigs"
    for name, expected in json.loads((folder / "expected.json").read_text("utf-8")).items():
        hero = load(folder / name, "clips" in expected and folder / expected["clips"], attachments=True)
        if name == "vrm_constraint.vrm":
            assert "constraints" in hero.notes[-1]
        else:
            assert_plays(hero, expected["clip"], {expected["time"]: expected["positions"]})


@pytest.mark.parametrize("name", ["generator/Animation_Skin_01.gltf", "ufbx/maya_dq_weights_7500_binary.fbx"])
def test_a_file_whose_nodes_are_posed_plays_its_own_clips(shared, name):
    rig = load(shared / "models" / name, shared / "models" / name).rig
    assert posed(rig, -1, 0.4)[0] == pytest.approx(posed(rig, len(rig.clips) // 2 - 1, 0.4)[0], abs=1e-6)


def test_a_real_character_takes_its_own_clips_from_another_file(shared):
    expected = expectation(shared, "gltf/CesiumMan")
    hero = load(shared / expected["model"], [shared / "models/khronos/draco/CesiumMan-draco.gltf"])
    samples = [sample | {"clip": 1} for sample in expected["samples"] if sample["clip"] == 0]
    assert (len(samples) > 0, hero.notes) == (True, [])
    assert_plays_as_expected(hero, expected | {"samples": samples})


@pytest.mark.parametrize("name", ["Sit_Chair_Idle", "Spellcast_Raise", "2H_Ranged_Shooting", "2H_Melee_Idle"])
def test_a_real_clip_that_holds_twists_plays_with_no_skin_and_no_rest_pose(shared, tmp_path, name):
    path = shared / "models/characters/Knight.glb"
    content = path.read_bytes()
    end = 20 + int.from_bytes(content[12:16], "little")
    document, binary = json.loads(content[20:end]), content[end + 8 :]
    clip = next(clip for clip in document["animations"] if clip["name"] == name)
    for channel in clip["channels"]:
        keys = document["accessors"][clip["samplers"][channel["sampler"]]["output"]]
        start = document["bufferViews"][keys["bufferView"]]["byteOffset"] + keys.get("byteOffset", 0)
        first_key = struct.unpack_from(f"<{keys['type'][-1]}f", binary, start)
        document["nodes"][channel["target"]["node"]][channel["target"]["path"]] = first_key
    nodes = [{key: node[key] for key in node.keys() - {"mesh", "skin"}} for node in document["nodes"]]
    alone = Gltf()
    alone.document, alone.binary = document | {"nodes": nodes, "skins": [], "animations": [clip]}, binary
    hero = load(path, written(alone, tmp_path / "alone.glb"))
    assert_plays(hero, "alone", {0.3: hero.skin(name, [0.3], kernel="numpy")[0][0]})


@pytest.mark.parametrize(
    ("name", "note"),
    [
        ("assimp/BCN_Epileptic.X", ""),
        ("assimp/SimpleCube.md5mesh", "Generated normals"),
        ("assimp/Testwuson.X", "constant pose"),
        ("assimp/WusonSMD.smd", "texture is missing"),
        ("assimp/anim_test.x", "has no node"),
        ("assimp/animation_with_skeleton.fbx", "Renormalised"),
        ("assimp/huesitos.fbx", "Renormalised"),
        ("characters/Knight.glb", "meshes with no skin"),
        ("characters/RobotExpressive.glb", "animated morph"),
        ("ufbx/blender_293_half_skinned_7400_binary.fbx", "no weight"),
        ("ufbx/maya_dq_weights_7500_binary.fbx", "dual quaternions"),
        ("ufbx/maya_transformed_skin_7700_binary.fbx", "own node is animated"),
    ],
)
def test_it_loads_with_its_note_and_can_be_benchmarked(shared, name, note):
    rig = load_model(shared / "models" / name)
    assert note in " ".join(rig.notes)
    assert rig.mesh.weights.sum(axis=1) == pytest.approx(1, abs=1e-5)
    for clip in (None, *range(len(rig.clips))):
        assert np.isfinite(posed(rig, clip, 0.3)).all()
    assert benchmark_clip(rig, None)[0].tracks


def test_a_model_with_no_skin_is_refused(shared):
    with pytest.raises(ModelError, match="no skin"):
        load_model(shared / "models/khronos/InterpolationTest.glb")


@pytest.mark.parametrize("name", ["anim_test.x", "WusonSMD.smd", "library_animation_clips.dae"])
def test_a_text_model_as_windows_saves_it_and_cut_short(shared, tmp_path, name):
    source, copy = shared / "models/assimp" / name, tmp_path / f"Hérös 猫 {name.upper()}"
    content = source.read_bytes().replace(b"\r\n", b"\n")
    copy.write_bytes(b"\xef\xbb\xbf" + content.replace(b"\n", b"\r\n"))
    clean, saved = load_model(source), load_model(copy)
    assert saved.identity == clean.identity
    assert np.array_equal(posed(saved, 0, 0.2), posed(clean, 0, 0.2))
    copy.write_bytes(content[: len(content) * 9 // 10])
    with pytest.raises(ModelError, match=r"truncated|cannot read"):
        load_model(copy)
