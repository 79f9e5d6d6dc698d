"""The result file: pytest-benchmark's JSON plus a `skinbench` object. All times are in seconds."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, field
from msgspec.structs import replace

from reports.wording.units import counted

FORMAT_VERSION = 1

DeviceClass = Literal["cpu", "gpu", "software"]

# Checked on reading. The upper bounds are far above any real value, and keep arithmetic on them finite.
Sample = Annotated[float, Meta(ge=1e-12, le=1e9)]
Amount = Annotated[float, Meta(ge=0, le=1e9)]
Count = Annotated[int, Meta(ge=1, le=2**53)]
Whole = Annotated[int, Meta(ge=0, le=2**53)]
Base64 = Annotated[str, Meta(pattern=r"^[A-Za-z0-9+/=]*$")]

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
    order: str = "authored"  # or shuffled
    cache: str = "warm"  # or cold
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
        return parts + [f"{self.cache} cache"] * (self.cache != "warm")

    def describe(self) -> str:
        """The work in words."""
        parts = [self.scenario, counted(self.vertices, "vertex", "vertices")]
        parts += [f"crowd of {self.instances:,}"] * (self.instances > 1)
        parts += [counted(self.passes, "pass", "passes")] * (self.scenario == "draw")
        parts += self.settings()
        parts += [f"clip {self.clip}"] * (self.clip is not None)
        return ", ".join(filter(None, [*parts, self.unknown]))


class Device(Struct, frozen=True):
    name: str
    kind: DeviceClass = field(name="class")


class Profile(Struct, frozen=True, kw_only=True):
    """What one process measured of a case apart from its samples."""

    process: int = 0
    loading: Amount | None = (
        None  # Processor time once a process: imports, compiling or cached code, a context.
    )
    setup: Amount  # Creating the kernel and its first step: packing, building shaders, uploading.
    latency: Amount  # A lone step, waited for.
    stages: dict[str, Amount] = {}  # Of skin, upload, draw and readback, those that can be told apart.
    gpu: Amount | None = None  # A step by timer queries, where the timer passed its check.
    call_overhead: Amount | None = None  # A step's GL calls from Python, with next to no work in them.


class Extra(Struct, kw_only=True):
    """A benchmark's `extra_info`. The first five lists run parallel to `stats.data`, or are empty."""

    sample_processes: list[Whole] = []
    sample_rounds: list[Whole] = []  # Counted within the process.
    caller_seconds: list[Amount] = []  # The calling thread's time a step, less its waits on the GPU.
    all_cores_seconds: list[Amount] = []  # Processor time a step, over all threads of the process.
    probe_seconds: list[Sample] = []  # The fixed probe, in the same process, around the sample's round.
    profiles: list[Profile] = []
    device: Device
    error: Amount  # Against the float64 reference, as a share of the largest coordinate.
    bytes_moved: Whole  # By the skinning of one step, as the kernel declares.
    stored_bytes: Whole = 0  # Of skinned vertices kept for each instance.
    threads: Count = 1
    method: str = ""  # What the kernel and the scenario chose here, such as "blocks, ring".
    unit_normals: bool = False  # The kernel renormalises normals, which is more work than the others do.
    shader_runs_per_vertex: Amount | None = None  # In one pass of a draw, where the driver counts them.
    driver_messages: list[str] = []  # Performance warnings during warm-up.


class Stats(Struct):
    """pytest-benchmark's summary fields are derived from `data` on writing, and ignored on reading."""

    data: Annotated[list[Sample], Meta(min_length=1)]  # Seconds per step.


class Benchmark(Struct, kw_only=True):
    params: Params
    stats: Stats
    extra_info: Extra


class Unmeasured(Struct, frozen=True):
    """A case with no time, and why."""

    params: Params
    reason: str


class Series(Struct, kw_only=True):
    """Samples of something that is no kernel. The lists run parallel."""

    seconds: list[Sample] = []
    processes: list[Whole] = []


class Posing(Series, kw_only=True):
    """Seconds to pose all `instances` once."""

    method: str  # two-frame or hierarchy
    character: str
    bones: Count
    instances: Count


class Bandwidth(Series, kw_only=True):
    """Seconds for one copy that reads and writes `bytes_moved` in all."""

    device: DeviceClass
    bytes_moved: Count
    threads: Count = 1


class Probe(Series, kw_only=True):
    """A fixed piece of processor work, timed through the run to show drift."""

    elapsed: list[float] = []  # Since the run began.


class Character(Struct, frozen=True, kw_only=True):
    name: str
    vertices: int  # As authored, or at the default size.
    triangles: int
    bones: int
    influences: int  # Slots a vertex.
    mean_influences: float  # With a weight above zero.
    bones_per_block: float  # The mean over blocks of 16 vertices.
    poses: str  # Where they come from, such as 'clip 0 (Walk)' or 'generated: the model has no clips'.
    notes: list[str] = []  # What was repaired or left out.
    picture: Base64 | None = None  # A PNG of the posed character.


class Graphics(Struct, frozen=True, kw_only=True):
    renderer: str
    vendor: str
    version: str  # GL_VERSION, which names the driver too.
    kind: DeviceClass = field(name="class")
    context: str  # egl or glfw


class Machine(Struct, frozen=True, kw_only=True):
    """What stays the same between two runs on an unchanged machine."""

    processor: str
    architecture: str
    cores: int  # Physical.
    threads: int  # Logical, and open to this process.
    caches: dict[str, Whole] = {}  # Bytes that one core can use, by level: L1, L2, L3.
    vector_bits: int
    memory_bytes: Whole
    system: str
    graphics: Graphics | None = None
    versions: dict[str, str] = {}  # Python, skinbench and the libraries.


class Conditions(Struct, frozen=True, kw_only=True):
    """What may differ between two runs on one machine. None means that the system does not say."""

    busy_cores: float | None = None  # Taken by other programs, on average through the run.
    governor: str | None = None
    on_battery: bool | None = None
    unused_gpus: list[str] = []  # Likely to be faster than the one in use.


class Run(Struct, kw_only=True):
    """The top-level `skinbench` object."""

    format_version: int
    label: str = ""
    runner: str = "skinbench"  # or pytest, whose samples are one process's and not interleaved
    complete: bool = True
    request: dict[str, Any] = {}  # The suite and flags, by which `--resume` knows the run.
    machine: Machine
    conditions: Conditions = Conditions()
    characters: dict[str, Character] = {}
    skipped: list[Unmeasured] = []  # Could not run here, or not within the time or memory.
    not_applicable: list[Unmeasured] = []  # Has no meaning, such as vertex-shader in readback.
    failed: list[Unmeasured] = []  # Was wrong, crashed or hung.
    floors: list[Benchmark] = []
    posing: list[Posing] = []
    bandwidth: list[Bandwidth] = []
    probe: Probe = field(default_factory=Probe)
    budget_ms: Annotated[float, Meta(gt=0, le=1e9)] = 2.0


class Results(Struct, kw_only=True):
    datetime: str  # When the run began: ISO 8601, UTC.
    benchmarks: list[Benchmark] = []
    skinbench: Run
