"""What a case is: every input that changes its work."""

from typing import Annotated

from msgspec import Meta, Struct
from msgspec.structs import replace

from reports.wording.units import counted

Count = Annotated[int, Meta(ge=1, le=2**53)]

# The `kernel` of a draw that skins nothing: the floor under every kernel's draw.
FLOOR = "unskinned"
_OPTIONS = ("threads", "upload", "palette")


class Params(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Every input that changes the work. An absent key means its default."""

    kernel: str
    scenario: str  # skin, draw or readback
    vertices: Count  # Of one instance; the true count.
    instances: Count
    passes: Count
    character: str  # A key of `Run.characters`.
    clip: int | None = None  # An index. Default: the first clip that moves, else generated poses.
    bones: Count | None = None  # Reshapes the built-in character.
    influences: Count | None = None  # Likewise.
    order: str = "authored"  # or shuffled, or by-bones
    cache: str = "warm"  # or cold
    features: str = ""  # Their names, sorted and joined by +.
    batch: str = "crowd"  # or character
    api: str = (
        "gl"  # What draws. Outside `draw` it stays at its default, and the device names a kernel's API.
    )
    # How one kernel goes about the work; the keys above are the work itself.
    threads: Count | None = None  # simd-threads. Default: all cores.
    upload: str | None = None  # CPU kernels in draw: subdata or ring. Default: ring where the driver has it.
    palette: str | None = None  # vertex-shader: uniform-array, uniform-, texture- or storage-buffer.
    unknown: str = ""  # Set on reading: keys that this version does not know, so that such cases stay apart.

    @property
    def name(self) -> str:
        """The case's name, which is also its test id under pytest."""
        parts = [self.scenario, self.kernel, f"{self.vertices}v", f"{self.instances}i", f"{self.passes}p"]
        for key, default in zip(
            reversed(self.__struct_fields__), reversed(self.__struct_defaults__), strict=False
        ):
            if (value := getattr(self, key)) != default:
                parts.insert(5, f"{key}={value}")
        return "-".join([*parts, self.character])

    @property
    def variant(self) -> str:
        """The kernel with its options."""
        options = [f"{key}={value}" for key in _OPTIONS if (value := getattr(self, key)) is not None]
        return f"{self.kernel} ({', '.join(options)})" if options else self.kernel

    def job(self, kernel: str = "") -> "Params":
        """The same work for another kernel, with no options. With no kernel it stands for the work alone."""
        return replace(self, kernel=kernel, threads=None, upload=None, palette=None)

    def settings(self) -> list[str]:
        """The bones, influences, order and cache in words, where they are not the defaults."""
        counts = {"bone": self.bones, "influence": self.influences}
        parts = [counted(count, noun) for noun, count in counts.items() if count]
        parts += [f"{self.order} order"] * (self.order != "authored")
        parts += [f"{self.cache} cache"] * (self.cache != "warm")
        parts += [self.features] * bool(self.features)
        return parts + ["a batch for each character"] * (self.batch != "crowd")

    def describe(self) -> str:
        """The work in words."""
        parts = [self.scenario, counted(self.vertices, "vertex", "vertices")]
        parts += [f"crowd of {self.instances:,}"] * (self.instances > 1)
        parts += [counted(self.passes, "pass", "passes")] * (self.scenario == "draw")
        parts += self.settings()
        parts += [f"through {self.api}"] * (self.api != "gl")
        parts += [f"clip {self.clip}"] * (self.clip is not None)
        return ", ".join(filter(None, [*parts, self.unknown]))
