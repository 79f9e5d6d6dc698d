"""`skinbench verify`."""

from tests.conftest import ROOT


def test_right_kernels_pass_and_nothing_is_written(command, tmp_path):
    kernels = ("--kernels", f"py:{ROOT / 'examples/python/einsum.py'}", "--kernels", "simd")
    status, output, _ = command("verify", *kernels, "--vertices", "300", "--features", "plain,tangents")
    assert status == 0
    for kernel in ("py:einsum", "simd"):
        assert f"{kernel}: verified; skin, 300 vertices; skin, 300 vertices, tangents" in output
    assert not list(tmp_path.iterdir())


def test_a_wrong_kernel_gets_its_diagnosis(command, planted):
    status, output, _ = command("verify", "--kernels", "wrong", "--vertices", "300")
    assert (status, "wrong: FAILED: wrong result" in output) == (1, True)


def test_nothing_verified_is_no_pass(command):
    status, output, _ = command("verify", "--kernels", "numba", "--features", "tangents")
    assert (status, "numba does not do tangents" in output) == (1, True)
