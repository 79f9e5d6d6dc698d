"""The packages that decode a format. Not every platform has a build of each, so any may be absent."""

import importlib
from typing import Any

from skin_rigs.errors import ModelError


def decoder(module: str, needed_for: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise missing(module.replace("_", "-"), needed_for) from error


def missing(package: str, needed_for: str) -> ModelError:
    return ModelError(
        f"{needed_for} needs the package {package}, which is not installed or cannot be loaded. Install it if "
        "it has a build for this Python and system, or export the model as uncompressed glTF"
    )
