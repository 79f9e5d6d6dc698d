"""No wrong kernel gets a time, and its author is told where to look."""

import re
from dataclasses import replace

import numpy as np
import pytest

from harness.character.humanoid import build_humanoid
from harness.errors import WrongResult
from harness.plan.workload_source import WorkloadSource
from harness.verify.checking import Checking
from skin_kernels.accuracy import TOLERANCE
from tests.harness.scenarios.cases import measured, opened

pytestmark = pytest.mark.usefixtures("planted")
THOROUGH = Checking(seconds=60)  # So the count of steps ends it, however slow the machine.
FAULTS = {
    "slightly": r"1 wrong and 0 unwritten.*First: instance 0, vertex 10, with joints \(.*weights \(.*wanted \(.*got \(",
    "tailless": "0 wrong and 48 unwritten.*only the tail, from vertex 992",
    "uniform": "only later instances, from instance 1",
    "translating": "in normals.*translated normals",
    "stale": "the previous pose",
    "zeroing": "changed its palettes",
    "flattening": "changed the mesh's positions",
    "overrunning": "4 bytes past the end of positions",
    "underrunning": "8 bytes before the start of normals",
    "lazy": "the previous pose, as if the step were skipped",
    "alternating": "the previous pose, as if the step were skipped",
    "tiring": "skipped or cached",
    "caching": "serves results from a cache",
    "guessing": "as from a cache of results",
    "racing": "vertex 777.*look for a race",
}


def in_other_units(bind_units):
    """The built-in character in a world of metres, with its bind pose in other units, as exporters leave it."""
    rig = build_humanoid(1_000)
    mesh = rig.mesh.replace(positions=rig.mesh.positions * bind_units)
    skeleton = replace(rig.skeleton, inverse_binds=rig.skeleton.inverse_binds / [*[bind_units] * 3, 1])
    return WorkloadSource(replace(rig, mesh=mesh, skeleton=skeleton))


@pytest.fixture(scope="module", params=[None, 100, 8_000], ids=["built-in", "centimetres", "integers"])
def workloads(request):
    return request.param and in_other_units(request.param)


@pytest.mark.parametrize("kernel", FAULTS)
def test_a_planted_fault_is_named(workloads, kernel):
    with pytest.raises(WrongResult, match=FAULTS[kernel]):
        measured(kernel, workloads, THOROUGH)


@pytest.mark.parametrize("kernel", ["right", "numba", "simd"])
def test_an_honest_kernel_keeps_a_wide_margin(workloads, kernel):
    _, extra = measured(kernel, workloads, THOROUGH)
    assert 0 < extra.error < TOLERANCE / 20
    assert extra.checked_steps > 128


@pytest.mark.parametrize(
    ("kernel", "feature", "cause"),
    [
        ("tangential", "tangents", "translated tangents"),
        ("dropping", "morphs", r"morph target \d+ is left out"),
        ("unnormalised", "unit-normals", "not brought to unit length"),
        ("truncating", "packed", "wrong result in normals"),
        ("unflipped", "dual-quaternion", "opposite signs"),
    ],
)
def test_a_fault_in_a_feature_is_named(kernel, feature, cause):
    with pytest.raises(WrongResult, match=cause):
        measured(kernel, features=feature)
    assert measured("featured", features=feature)[1].error < TOLERANCE / 10


def test_both_arrays_are_saved(tmp_path):
    with pytest.raises(WrongResult) as caught:
        measured("slightly", checking=Checking(evidence=tmp_path))
    with np.load(tmp_path / re.search(r"wrong-\S+\.npz", str(caught.value))[0]) as arrays:
        is_off = np.abs(arrays["got_positions"] - arrays["wanted_positions"]) > 1e-4
    assert np.argwhere(is_off).tolist() == [[0, 10, 1]]


def test_no_timed_step_repeats_a_pose(monkeypatch):
    from tests.planted import Right

    seen, skin_into = [], Right.skin_into

    def spy(kernel, palettes, *outputs):
        seen.append(palettes[-1].tobytes())
        skin_into(kernel, palettes, *outputs)

    monkeypatch.setattr(Right, "skin_into", spy)
    with opened("right") as case:
        case.take_steps(200)
    assert len(set(seen)) == len(seen) > 200


@pytest.mark.parametrize("kernel", ["slightly", "tailless", "stale", "zeroing", "flattening", "overrunning"])
def test_a_brief_check_still_holds_a_timed_step_to_every_value(kernel):
    with pytest.raises(WrongResult, match=FAULTS[kernel]):
        measured(kernel, checking=Checking(is_brief=True))
