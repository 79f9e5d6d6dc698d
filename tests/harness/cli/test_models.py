"""`skin`, `inspect` and `view` on morphs, clip files and odd scales."""

import numpy as np
import pytest

from tests.rigs.writing import POSITIONS, TURNED, Gltf

SHIFTED_KERNEL = """
from skin_kernels import CpuKernel

class Shifted(CpuKernel):
    def skin_into(self, palettes, positions, normals):
        positions[...], normals[...] = self.mesh.positions + 1, self.mesh.normals
"""


@pytest.fixture
def talker(tmp_path):
    model = Gltf()
    model.add_morphs([[0, 0, 1]], weights=[1])
    model.add_weights_clip([0, 4])
    return model.write(tmp_path)


@pytest.mark.parametrize(
    ("flags", "distance"),
    [
        ("", 1),
        ("--clip Talk --time 0.5", 2),
        ("--clip Talk --time 1.5 --loop --kernel python", 2),
        ("--clip Talk --time 0.5 --method two-frame", 2),
        ("--fade-to Talk --time 1 --fade 0.5", 2.5),
    ],
)
def test_skin_plays_morphs_and_writes_the_triangles(command, tmp_path, talker, flags, distance):
    status, output, _ = command("skin", talker, *flags.split(), "--out", "a.npz")
    assert (status, "unit length" in output, "a zip" in output) == (0, False, False)
    with np.load(tmp_path / "a.npz") as arrays:
        assert arrays["positions"] == pytest.approx(np.add(POSITIONS, [0, 0, distance]), abs=1e-6)
        assert arrays["triangles"].tolist() == [[0, 1, 2], [2, 1, 3]]


def test_skin_says_what_may_surprise(command, tmp_path):
    model = Gltf()
    model.nodes[1]["scale"] = [0.01] * 3
    status, output, _ = command("skin", model.write(tmp_path), "--out", "a.obj")
    assert status == 0
    assert "normals are far from unit length, about 0.01" in output
    assert "a.obj is a NumPy .npz archive" in output
    with np.load(tmp_path / "a.obj") as arrays:
        assert arrays["normals"] == pytest.approx(np.tile([0, 0, 0.01], (4, 1)))


def test_skin_writes_nothing_from_a_wrong_kernel(command, tmp_path, talker):
    (tmp_path / "shifted.py").write_text(SHIFTED_KERNEL)
    status, _, errors = command("skin", talker, "--kernel", "py:shifted.py", "--out", "a.npz")
    assert (status, (tmp_path / "a.npz").exists()) == (1, False)
    assert "vertex 0" in errors


def test_the_commands_take_clips(command, tmp_path):
    model = Gltf()
    model.nodes[2]["name"] = "spine"
    path = model.write(tmp_path)
    model.nodes[0].clear()
    (tmp_path / "wave.glb").write_bytes(model.glb())
    assert (
        command("skin", path, "--clips", "wave.glb", "--clip", "wave", "--time", 1, "--out", "a.npz")[0] == 0
    )
    with np.load(tmp_path / "a.npz") as arrays:
        assert arrays["positions"] == pytest.approx(np.array(TURNED), abs=1e-6)
    assert "1: wave, 0 to 1 s" in command("inspect", path, "--clips", "wave.glb")[1]
    for line in ("inspect wave.glb", "view --clips wave.glb"):
        status, _, errors = command(*line.split())
        assert (status, "--clips" in errors) == (2, True)
