"""Mesh, the reference, native libraries and kernels from other packages."""

import subprocess
import sys

import numpy as np
import pytest

from skin_kernels import KernelUnavailable, Mesh, create, kernel_names
from skin_kernels.accuracy import TOLERANCE, relative_error
from skin_kernels.reference import skin_reference
from tests.kernels.checks import assert_right_in_two_poses
from tests.kernels.meshes import random_mesh, random_palettes

GOOD = {"positions": [[0, 0, 0]], "normals": [[0, 1, 0]], "joints": [[0, 1]], "weights": [[0.5, 0.5]]}


@pytest.mark.parametrize(
    "bad",
    [
        {"positions": [0, 0, 0]},
        {"positions": [[np.nan, 0, 0]]},
        {"normals": [[1e300, 0, 0]]},
        {"joints": [[-1, 0]]},
        {"joints": [[65_535, 0]]},
        {"joints": [[0.5, 0]]},
        {"weights": [[1]]},
        {"weights": [["a", "b"]]},
        {"triangles": [[0, 0, 1]]},
    ],
)
def test_a_bad_mesh_is_refused(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        Mesh(**GOOD | bad)


def test_a_mesh_keeps_read_only_copies():
    positions = np.zeros((1, 3), np.float32)
    mesh = Mesh(**GOOD | {"positions": positions})
    positions += 1
    assert not mesh.positions.any()
    assert not mesh.positions.flags.writeable


def test_the_reference_is_the_sum_in_the_definition():
    mesh, palettes = random_mesh(7), random_palettes(instances=2).astype(float)
    positions, normals = skin_reference(mesh, palettes)
    for instance, vertex in np.ndindex(2, 7):
        matrix = sum(
            float(w) * palettes[instance, j]
            for j, w in zip(mesh.joints[vertex], mesh.weights[vertex], strict=True)
        )
        assert positions[instance, vertex] == pytest.approx(matrix @ [*mesh.positions[vertex], 1], abs=1e-12)
        assert normals[instance, vertex] == pytest.approx(matrix @ [*mesh.normals[vertex], 0], abs=1e-12)


def test_the_error_sees_one_bad_value_and_judges_unit_normals_by_direction():
    mesh, palettes = random_mesh(5000), random_palettes()
    positions, normals = skin_reference(mesh, palettes)
    unit = normals / np.linalg.norm(normals, axis=-1, keepdims=True)
    assert relative_error(mesh, palettes, positions, unit) > TOLERANCE
    assert relative_error(mesh, palettes, positions, unit, may_renormalise=True) <= TOLERANCE
    assert relative_error(mesh, palettes, positions, -unit, may_renormalise=True) > TOLERANCE
    normals[0, -1, 2] = np.nan
    assert relative_error(mesh, palettes, positions, normals) == np.inf


def test_the_library_stands_alone_and_imports_no_gl():
    script = (
        "import sys, skin_kernels as k; k.create('simd', k.Mesh([[0,0,0]], [[0,0,0]], [[0]], [[1]]), 1);"
        "print({'OpenGL', 'glfw', 'harness', 'reports'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


def test_the_c_example_is_right(build_library):
    assert_right_in_two_poses(f"native:{build_library()}", random_mesh(101, 5), 19, instances=3)


def test_a_library_that_cannot_be_used_is_named(build_library, tmp_path):
    mesh, text = random_mesh(5), tmp_path / "text.so"
    text.write_text("not a library")
    for path, cause in {
        tmp_path / "gone.so": "no such file",
        text: "cannot be loaded",
        build_library(edits={"void skinbench_close": "void other"}): "no symbol skinbench_close",
    }.items():
        with pytest.raises(ValueError, match=cause):
            create(f"native:{path}", mesh, 19)
    with pytest.raises(KernelUnavailable, match="declined"):
        create(f"native:{build_library(edits={'return mesh;': 'return 0;'})}", mesh, 19)


@pytest.mark.usefixtures("planted")
def test_a_package_adds_kernels_but_cannot_replace_ours():
    assert "right" in kernel_names()
    assert_right_in_two_poses("right", random_mesh(20), 19)
    assert_right_in_two_poses("simd", random_mesh(20), 19)
