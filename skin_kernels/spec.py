"""All that the harness may know of a kernel, readable without importing it."""

from dataclasses import dataclass
from enum import StrEnum

from skin_kernels.features import PLAIN, Features


class Way(StrEnum):
    """The three answers to "where should I skin?"."""

    CPU = "cpu"
    VERTEX_SHADER = "vertex-shader"
    PRE_PASS = "pre-pass"


@dataclass(frozen=True)
class KernelSpec:
    name: str  # As results record it: a user's file by its prefix and its stem.
    target: str  # The class, as `module:name`.
    way: Way = Way.CPU
    api: str | None = None  # The GPU API that it skins through.
    features: Features = PLAIN
    options: frozenset[str] = frozenset()
    file: str | None = None  # The user's library, shader or module. The class gets it as the keyword `file`.
    is_ours: bool = False  # All of its code is the project's, and under its tests.
    is_naive: bool = False  # It is there to be read and compared with, and nobody would ship it.
    may_renormalise: bool = False  # Its normals may be of unit length unasked, and by an estimate.
    # Rough, for forecasts only: the plain step on a small machine, and memory beyond the mesh's arrays.
    seconds_per_vertex: float = 4e-9
    bytes_per_vertex: int = 0

    @property
    def stores_output(self) -> bool:
        return self.way is not Way.VERTEX_SHADER

    @property
    def key(self) -> str:
        """As `create` takes it."""
        return self.name if self.file is None else f"{self.name.partition(':')[0]}:{self.file}"
