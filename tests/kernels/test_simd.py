"""Every method of the tuned path, with every tail, in every build."""

import os
import platform
import subprocess
import sys

import numpy as np
import pytest

from skin_kernels import create
from skin_kernels.cpu.simd import kernel as simd
from skin_kernels.cpu.simd import threaded
from skin_kernels.cpu.simd.packing import METHODS, WINDOW
from skin_kernels.cpu.simd.target import LANES
from skin_kernels.cpu.simd.tasks import SPAN
from skin_kernels.two_arrays import new_outputs
from tests.conftest import ROOT
from tests.kernels.checks import assert_right_in_two_poses
from tests.kernels.meshes import random_mesh, random_palettes

SIZES = [
    *range(1, 34),
    WINDOW - 1,
    WINDOW,
    WINDOW + 1,
    WINDOW + LANES + 3,
    SPAN - 1,
    SPAN,
    SPAN + 1,
    2 * SPAN + 21,
]
BUILDS = {"16 lanes on any processor": (16, {})}
if platform.machine() in ("x86_64", "AMD64"):
    BUILDS["SSE"] = 4, {"NUMBA_CPU_NAME": "x86-64", "NUMBA_CPU_FEATURES": "+sse2"}
if LANES >= 8:
    BUILDS["AVX2"] = 8, {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx,+avx2,+fma"}


@pytest.mark.parametrize("method", METHODS)
class TestEveryMethod:
    def test_tails(self, method):
        for vertices in SIZES:
            assert_right_in_two_poses("simd", random_mesh(vertices, layout="shuffled"), 19, 2, method=method)

    def test_influences(self, method):
        for influences in (1, 2, 3, 4, 5, 8, 9):
            assert_right_in_two_poses("simd", random_mesh(75, influences, 300), 300, method=method)

    def test_stores_past_the_cache_on_several_threads(self, method, monkeypatch):
        monkeypatch.setattr(simd, "CACHED_BYTES", 0)
        monkeypatch.setattr(simd, "NEAR_BYTES", 0)
        monkeypatch.setattr(threaded, "VERTICES_PER_THREAD", 1)
        for vertices, instances in ((3 * SPAN + 5, 2), (SPAN, 3), (37, 700)):
            assert_right_in_two_poses(
                "simd-threads", random_mesh(vertices), 19, instances, method=method, threads=3
            )

    def test_nothing_is_written_past_the_outputs(self, method):
        with create("simd", random_mesh(21), 19, method=method) as kernel:
            positions, normals = new_outputs(create("numpy", random_mesh(64), 19))
            kernel.skin_into(random_palettes(), positions[:, :21], normals[:, :21])
        assert positions[:, :21].all()
        assert not positions[:, 21:].any()
        assert not normals[:, 21:].any()


@pytest.mark.parametrize("build", BUILDS)
def test_every_method_in_another_build(build):
    lanes, environment = BUILDS[build]
    choose = f"assert target.LANES == {lanes}" if environment else f"target.LANES = {lanes}"
    script = (
        f"from skin_kernels.cpu.simd import target; {choose}; import pytest; raise SystemExit(pytest.main("
        "['-q', '-p', 'no:cacheprovider', 'tests/kernels/test_simd.py::TestEveryMethod', "
        "'tests/harness/poses/test_posers.py']))"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=ROOT, env=os.environ | environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize(("layout", "method"), [("coherent", "blocks"), ("scattered", "per-vertex")])
def test_the_mesh_chooses_the_method(layout, method):
    assert create("simd", random_mesh(5000, bones=64, layout=layout), 64)._method == method


def test_shuffled_vertices_with_few_bone_sets_are_sorted():
    mesh = random_mesh(5000)
    joints = np.random.default_rng(0).integers(12, size=(5000, 1)) * 4 + np.arange(4)
    weights = np.tile([0.5, 0.3, 0.2, 0], (5000, 1))
    assert (
        create("simd", type(mesh)(mesh.positions, mesh.normals, joints, weights), 48)._method
        == "sorted-blocks"
    )


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux places its helpers")
def test_impatience_with_helpers_moves_neither_the_result_nor_the_caller(monkeypatch):
    monkeypatch.setattr(threaded, "_PATIENCE_SECONDS", 0)
    cores = os.sched_getaffinity(0)
    assert_right_in_two_poses("simd-threads", random_mesh(SPAN), 19, 40, threads=4)
    assert os.sched_getaffinity(0) == cores


@pytest.mark.parametrize("options", [{"method": "magic"}, {"threads": 0}, {"threads": 1.5}])
def test_bad_options_are_refused(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        create("simd-threads", random_mesh(5), 19, **options)
