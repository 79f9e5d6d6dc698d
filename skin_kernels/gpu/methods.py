"""The methods of both compute kernels. No one is the best on every GPU, so a run races them."""

from dataclasses import dataclass

METHODS = tuple(f"{stores}-{group}" for stores in ("direct", "staged") for group in (32, 64, 128, 256))
DEFAULT_METHOD = "direct-64"  # Whole waves on every GPU, and no shared memory.


@dataclass(frozen=True)
class Method:
    # Three floats go through shared memory, so that neighbouring lanes store neighbouring floats.
    is_staged: bool
    group: int  # The vertices of a work group.

    @classmethod
    def named(cls, name: str) -> "Method":
        stores, group = name.split("-")
        return cls(stores == "staged", int(group))
