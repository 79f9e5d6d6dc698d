"""Work past an adapter's limits is split or skipped. The limits are lowered, so that small meshes meet them."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skin_kernels import KernelUnavailable, create
from tests.kernels.checks import assert_recorded_step_is_right, assert_right_in_two_poses
from tests.kernels.meshes import dressed, random_mesh
from tests.kernels.wgpu.devices import BINDING, GROUPS, own_device

pytestmark = pytest.mark.wgpu
KERNELS = ["wgpu-vertex", "wgpu-compute"]


@pytest.mark.parametrize("name", KERNELS)
@settings(max_examples=12)
@given(
    vertices=st.sampled_from([1, 37, 65, 301, 700]),
    influences=st.sampled_from([1, 3, 4, 9]),
    instances=st.integers(1, 11),
    features=st.sampled_from(["plain", "tangents+morphs", "game+dual-quaternion"]),
    batch=st.sampled_from(["crowd", "character"]),
    binding=st.sampled_from([2048, 5000, 2**14]),
)
def test_any_split_gives_the_same_vertices(name, vertices, influences, instances, features, batch, binding):
    mesh = dressed(random_mesh(vertices, influences))
    with (
        own_device({BINDING: binding, GROUPS: 3}),
        create(name, mesh, 19, instances, features=features, batch=batch) as kernel,
    ):
        assert_recorded_step_is_right(kernel)


@pytest.mark.parametrize(
    ("vertices", "instances", "limits", "parts"),
    [(640, 1, {GROUPS: 2}, 5), (10, 7, {GROUPS: 2}, 4), (10, 9, {BINDING: 2048}, 5)],
    ids=["vertices by groups", "instances by groups", "instances by palettes"],
)
def test_work_is_split_no_further_than_it_must_be(vertices, instances, limits, parts):
    with own_device(limits), create("wgpu-compute", random_mesh(vertices), 19, instances) as kernel:
        assert len(kernel.launches.at(0)) == parts
        assert_recorded_step_is_right(kernel)


def test_a_crowd_past_the_adapters_own_count_of_groups():
    assert_right_in_two_poses("wgpu-compute", random_mesh(2, 1, bones=1), 1, 65_536 + 70)


@pytest.mark.parametrize("name", KERNELS)
@pytest.mark.parametrize(
    ("mesh", "bones", "features", "limits", "cause"),
    [
        (random_mesh(9), 100, "plain", {BINDING: 4096}, f"pose takes 4,816 bytes, .* {BINDING} is 4,096"),
        (random_mesh(9, 800), 19, "plain", {BINDING: 4096}, f"influences take 4,800 bytes, .* {BINDING}"),
        (dressed(random_mesh(2), 400), 19, "morphs", {BINDING: 4096}, f"morphs take .* {BINDING}"),
        (
            random_mesh(5000),
            19,
            "plain",
            {"max-buffer-size": 2**16, BINDING: 2**16},
            "max-buffer-size is 65,536",
        ),
    ],
)
def test_what_cannot_be_split_is_skipped_with_the_limit_named(name, mesh, bones, features, limits, cause):
    with own_device(limits), pytest.raises(KernelUnavailable, match=cause):
        create(name, mesh, bones, features=features)
