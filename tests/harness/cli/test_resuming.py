"""`--resume` goes on only with the machine, the character and the code that the run began with."""

import json

import pytest

from tests.conftest import ROOT
from tests.rigs.writing import Gltf

pytestmark = pytest.mark.usefixtures("brief")


def test_another_character_machine_or_build_is_refused_and_the_file_stays(command, tmp_path):
    kernel, path = tmp_path / "mine.py", tmp_path / "o/results.json"
    kernel.write_bytes((ROOT / "examples/python/einsum.py").read_bytes())
    run = ("run", "--kernels", "py:mine.py", "--vertices", "300", "--out", "o")
    assert command(*run)[0] == 0

    def refusal(*flags):
        before = path.read_bytes()
        status, _, errors = command(*run, "--resume", *flags)
        assert (status, path.read_bytes()) == (2, before)
        return errors

    assert "another character" in refusal("--model", Gltf().write(tmp_path))
    document = json.loads(path.read_bytes())
    document["skinbench"]["machine"]["processor"] = "Another"
    path.write_text(json.dumps(document))
    assert "another machine" in refusal()
    kernel.write_text(kernel.read_text() + "# Rebuilt.\n")
    assert "the file of py:mine has changed" in refusal()
