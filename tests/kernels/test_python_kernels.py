"""Users' kernels in Python: in a file of their own, or in an installed package."""

import sys
from types import ModuleType

import pytest

from skin_kernels import KernelUnavailable, create, kernel_names, registry
from skin_kernels.registry import spec_of
from tests.conftest import ROOT
from tests.kernels.checks import assert_recorded_step_is_right, assert_right_in_two_poses
from tests.kernels.meshes import dressed, random_mesh

EXAMPLE = ROOT / "examples/python/einsum.py"
# As the first release's manual had it, with names of its own that the base class must leave alone.
RELEASED = """
import numpy as np
from skin_kernels import CpuKernel, KernelUnavailable

class Mine(CpuKernel):
    def __init__(self, mesh, bones, instances, *, chunk=1):
        super().__init__(mesh, bones, instances)
        if mesh.influences > 4:
            raise KernelUnavailable("too many influences")
        self._job = self.outputs = self.chunk = chunk

    def skin_into(self, palettes, positions, normals):
        mesh = self.mesh
        blended = np.einsum("vk,nvkij->nvij", mesh.weights, palettes[:, mesh.joints])
        positions[:] = np.einsum("nvij,vj->nvi", blended[..., :3], mesh.positions) + blended[..., 3]
        normals[:] = np.einsum("nvij,vj->nvi", blended[..., :3], mesh.normals)
"""
OPTED_IN = """
from skin_kernels import CpuKernel, create

class Mine(CpuKernel):
    supported_features = ["game", "dual-quaternion"]

    def __init__(self, mesh, bones, instances, features=()):
        super().__init__(mesh, bones, instances, features)
        self.inner = create("numpy", self.mesh, bones, instances, features=self.features)

    def skin_into(self, palettes, positions, normals, **more):
        self.inner.skin_into(palettes, positions, normals, **more)
"""


@pytest.fixture(params=["file", "package"])
def kernel_from(request, tmp_path, monkeypatch):
    """Gives the name of the kernel that a source defines."""

    def write(source):
        module = tmp_path / f"{tmp_path.name}.py"
        module.write_text(source)
        if request.param == "file":
            return f"py:{module}"
        info = tmp_path / "mine-1.dist-info"
        info.mkdir()
        (info / "METADATA").write_text("Name: mine\nVersion: 1\n")
        (info / "entry_points.txt").write_text(f"[skinbench.kernels]\nmine = {module.stem}:Mine")
        monkeypatch.syspath_prepend(tmp_path)
        registry._plug_ins.cache_clear()
        return "mine"

    yield write
    registry._plug_ins.cache_clear()


@pytest.mark.parametrize("job", ["plain", "tangents"])
def test_the_example_is_right(job):
    assert spec_of(f"py:{EXAMPLE}").name == "py:einsum"
    assert_right_in_two_poses(f"py:{EXAMPLE}", dressed(random_mesh(50)), 19, 2, features=job)


def test_a_kernel_written_for_the_first_release_works(kernel_from):
    name, mesh = kernel_from(RELEASED), dressed(random_mesh(50))
    assert_right_in_two_poses(name, mesh, 19, 2)
    with create(name, mesh, 19, 2, chunk=7) as kernel:
        assert kernel.chunk == 7
        assert_recorded_step_is_right(kernel)
    with pytest.raises(KernelUnavailable, match="does not do tangents"):
        create(name, mesh, 19, features=["tangents"])
    with pytest.raises(KernelUnavailable, match="too many influences"):
        create(name, random_mesh(5, 5), 19)


def test_a_kernel_opts_in_to_features(kernel_from):
    name, mesh = kernel_from(OPTED_IN), dressed(random_mesh(50))
    for job in ("plain", "morphs", "game+dual-quaternion"):
        assert_right_in_two_poses(name, mesh, 19, 2, features=job)
        with create(name, mesh, 19, 2, features=job) as kernel:
            assert_recorded_step_is_right(kernel)


def test_a_file_may_have_any_name_line_ends_a_base_class_and_neighbours(tmp_path):
    (tmp_path / "neighbour_of_a_kernel.py").write_text("CHUNK = 3")
    source = f"\ufefffrom neighbour_of_a_kernel import CHUNK\n{RELEASED}\nclass Leaf(Mine): size = CHUNK\n"
    file = tmp_path / "my kernel é.v2.py"
    file.write_bytes(source.replace("\n", "\r\n").encode())
    assert create(f"py:{file}", random_mesh(5), 19).size == 3


@pytest.mark.parametrize(
    ("source", "error", "cause"),
    [
        ("from skin_kernels import CpuKernel", ValueError, "must define one class .* it has none"),
        (RELEASED + "class Other(CpuKernel): pass", ValueError, "it has Mine, Other"),
        ("\ndef (:", ValueError, "mine.py, line 2"),
        ("import a_package_that_is_missing", KernelUnavailable, "a_package_that_is_missing"),
    ],
)
def test_a_file_that_cannot_be_used_is_named(tmp_path, source, error, cause):
    (tmp_path / "mine.py").write_text(source)
    with pytest.raises(error, match=cause):
        create(f"py:{tmp_path / 'mine.py'}", random_mesh(5), 19)


@pytest.mark.usefixtures("planted")
def test_a_package_adds_kernels_but_cannot_replace_ours():
    assert "right" in kernel_names()
    assert_right_in_two_poses("right", random_mesh(20), 19)
    assert_right_in_two_poses("simd", random_mesh(20), 19)


def two_builds(root, imports, files):
    """The kernels of the folders old and new, whose `files` differ in the `BUILD` that they name."""
    kernels = []
    for build in ("old", "new"):
        source = f"{imports}\n{RELEASED}\n    def build(self):\n        {files['method']}\n"
        for name, text in {**files, "mine.py": source}.items():
            (root / build / name).parent.mkdir(parents=True, exist_ok=True)
            (root / build / name).write_text(text.replace("BUILD", repr(build)))
        kernels.append(create(f"py:{root / build / 'mine.py'}", random_mesh(5), 19))
    return kernels


CORE = {"core.py": "NAME = BUILD"}
PACKAGE = {
    "core/__init__.py": "def name():\n from .deep import NAME\n return NAME",
    "core/deep.py": "NAME = BUILD",
}
OWN_PATH = "import sys, os; sys.path.insert(0, os.path.join(os.path.dirname(__file__), 'lib')); import core"


@pytest.fixture
def _clean_imports(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield
    for name in ("core", "core.deep", "middle"):
        sys.modules.pop(name, None)


@pytest.mark.usefixtures("_clean_imports")
@pytest.mark.parametrize(
    ("imports", "method", "files"),
    [
        ("import core", "return core.NAME", CORE),
        ("", "from core import NAME; return NAME", CORE),
        ("import importlib; core = importlib.import_module('core')", "return core.NAME", CORE),
        (
            "import middle",
            "return middle.name()",
            CORE | {"middle.py": "def name():\n import core\n return core.NAME"},
        ),
        ("import core", "return core.name()", PACKAGE),
        ("", "import core.deep; return core.deep.NAME", {"core/deep.py": "NAME = BUILD"}),
        (OWN_PATH, "return core.NAME", {"lib/core.py": "NAME = BUILD"}),
    ],
    ids=["at the top", "in a method", "by importlib", "in a neighbour", "package", "namespace", "own path"],
)
def test_two_builds_each_get_their_own_neighbour(tmp_path, imports, method, files):
    old, new = two_builds(tmp_path, imports, files | {"method": method})
    assert [kernel.build() for kernel in (new, old, new, old)] == ["new", "old", "new", "old"]


@pytest.mark.usefixtures("_clean_imports")
def test_the_callers_module_of_that_name_is_neither_used_nor_lost(tmp_path):
    ours = sys.modules["core"] = ModuleType("core")
    kernels = two_builds(tmp_path, "import core", CORE | {"method": "return core.NAME"})
    assert [kernel.build() for kernel in kernels] == ["old", "new"]
    assert sys.modules["core"] is ours
    assert len({spec_of(f"py:{tmp_path / build / 'mine.py'}").file_hash for build in ("old", "new")}) == 2


@pytest.mark.usefixtures("_clean_imports")
def test_a_neighbour_does_not_hide_an_installed_package(tmp_path):
    old, _ = two_builds(tmp_path, "", {"numpy.py": "", "method": "return np"})
    assert old.build() is sys.modules["numpy"]
