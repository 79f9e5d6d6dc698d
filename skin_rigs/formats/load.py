"""From a path to a rig, or to a refusal that names the file and the cause."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from skin_rigs.errors import ModelError
from skin_rigs.formats.assimp.reader import read_with_assimp
from skin_rigs.formats.files import Files
from skin_rigs.formats.gltf.reader import read_gltf
from skin_rigs.formats.repair import repaired
from skin_rigs.rig import Rig


def load_model(path: str | Path, clips: Sequence[Path] = ()) -> Rig:
    if clips:
        raise NotImplementedError("clips from other files")
    files = Files(Path(path))
    try:
        content = files.read(files.path)
        is_gltf = files.path.suffix.lower() in (".gltf", ".glb", ".vrm") or content.startswith(b"glTF")
        with np.errstate(all="ignore"):  # What overflows is refused as not finite.
            model = (read_gltf if is_gltf else read_with_assimp)(files, content)
            # A name's bytes need not be UTF-8, but the result file's must.
            name = files.path.name.encode(errors="replace").decode()
            return repaired(model, name, f"model-{files.digest}")
    except ModelError as error:
        raise ModelError(f"{path}: {error}") from error
