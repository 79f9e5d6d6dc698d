"""The positions in ../shared/expected, which come from other programs than ours."""

import json
import sys

import numpy as np
import pytest
from scipy.spatial import KDTree

from skin_kernels.reference import skin_reference
from skin_rigs.hierarchy import pose
from tests.conftest import SHARED

needs_assimp = pytest.mark.skipif(
    sys.platform == "win32" and sys.version_info < (3, 12), reason="no Assimp 6 here"
)


def names_in(folder):
    """With no shared folder, one name, so that the test is skipped with the reason."""
    return [f"{folder}/{path.stem}" for path in sorted((SHARED / "expected" / folder).glob("*.json"))] or [
        folder
    ]


def expectation(shared, name):
    return json.loads((shared / "expected" / f"{name}.json").read_text(encoding="utf-8"))


def posed(rig, clip=None, time=0.0):
    """Positions and normals by the float64 reference."""
    positions, normals = skin_reference(
        rig.mesh, pose(rig.skeleton, None if clip is None else rig.clips[clip], time)
    )
    return positions[0], normals[0]


def assert_matches(positions, expected, sample):
    tolerance = 1e-4 * np.linalg.norm(np.subtract(sample["max"], sample["min"]))
    if "indices" in expected:
        assert len(positions) == expected["vertices"]
        distances = np.linalg.norm(positions[expected["indices"]] - sample["points"], axis=1)
    else:
        distances, _ = KDTree(positions).query(sample["points"])
    assert distances.max() <= tolerance
    assert np.abs(positions.min(axis=0) - sample["min"]).max() <= tolerance
    assert np.abs(positions.max(axis=0) - sample["max"]).max() <= tolerance


def assert_plays(hero, clip, frames, tolerance=1e-4):
    """`frames` gives the positions for each time."""
    positions, _ = hero.skin(clip, list(frames), kernel="numpy")
    np.testing.assert_allclose(positions, np.array(list(frames.values()), float), atol=tolerance)
