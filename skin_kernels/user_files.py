"""A user's own shader or Python file."""

import hashlib
import importlib.util
import inspect
import re
import sys
import zlib
from functools import cache
from importlib.machinery import SourceFileLoader
from pathlib import Path

from skin_kernels.features import PLAIN, Features, parse_features
from skin_kernels.kernel import CpuKernel, KernelUnavailable

MAX_SHADER_BYTES = 2**20


def file_hash(*files: str | Path) -> str:
    """A short digest of the files' bytes, which tells a rebuilt kernel from the one that was timed."""
    digest = hashlib.sha256()
    for file in files:
        digest.update(Path(file).read_bytes())
    return digest.hexdigest()[:16]


def shader_source(file: str) -> str:
    """A shader's text, with no byte-order mark and with plain line ends."""
    path = Path(file)
    try:
        if path.stat().st_size > MAX_SHADER_BYTES:
            raise ValueError(
                f"{path.name} is larger than the {MAX_SHADER_BYTES >> 20} MiB that a shader may have"
            )
        return path.read_text("utf-8-sig")
    except OSError as error:
        raise ValueError(f"{path.name} cannot be read: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise ValueError(f"{path.name} is not UTF-8 text; save it as that") from error


def declared_features(file: str, label: str = "features") -> Features:
    """The features that a shader lists in a comment, as `// features: tangents, morphs` or `// requires: packed`."""
    found = re.search(rf"^[ \t]*//[ \t]*{label}:(.*)$", shader_source(file), re.MULTILINE)
    try:
        return parse_features(found[1].replace(",", " ").split()) if found else PLAIN
    except ValueError as error:
        raise ValueError(f"{Path(file).name}: {error}") from error


@cache
def python_kernel_class(file: str) -> type[CpuKernel]:
    """The one `CpuKernel` that the file defines. Base classes of that one do not count."""
    path, name = Path(file), f"skinbench_user_{zlib.crc32(file.encode(errors='replace')):08x}"
    loader = SourceFileLoader(name, file)
    spec = importlib.util.spec_from_loader(name, loader)
    assert spec
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    sys.path.append(str(path.parent))  # It may import its neighbours.
    try:
        loader.exec_module(module)
    except ImportError as error:
        raise KernelUnavailable(f"{path.name} cannot be imported ({error}); install what it needs") from error
    except SyntaxError as error:
        raise ValueError(f"{path.name}, line {error.lineno}: {error.msg}") from error
    defined = {
        value
        for value in vars(module).values()
        if inspect.isclass(value) and issubclass(value, CpuKernel) and value.__module__ == name
    }
    leaves = [own for own in defined if not any(own in other.__mro__[1:] for other in defined)]
    if len(leaves) != 1:
        names = ", ".join(sorted(own.__name__ for own in leaves)) or "none"
        raise ValueError(f"{path.name} must define one class that derives from CpuKernel; it has {names}")
    return leaves[0]
