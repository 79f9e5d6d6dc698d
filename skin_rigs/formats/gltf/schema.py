"""The parts of a glTF document that we read. Decoding checks their types and ignores the rest."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, TypeVar

from msgspec import Meta, Raw, Struct, field

from skin_rigs.errors import ModelError

T = TypeVar("T")
Index = Annotated[int, Meta(ge=0, le=2**53)]
Positive = Annotated[int, Meta(ge=1, le=2**53)]
Triple = tuple[float, float, float]
Quadruple = tuple[float, float, float, float]


def pick(items: Sequence[T], index: int, kind: str) -> T:
    if index >= len(items):
        raise ModelError(f"it refers to {kind} {index}, but has only {len(items)}")
    return items[index]


class Object(Struct, rename="camel", gc=False):
    pass


class Buffer(Object):
    byte_length: Index
    uri: str | None = None


class Meshopt(Object):
    buffer: Index
    byte_length: Positive
    byte_stride: Annotated[int, Meta(ge=1, le=256)]
    count: Positive
    mode: Literal["ATTRIBUTES", "TRIANGLES", "INDICES"]
    byte_offset: Index = 0
    filter: Literal["NONE", "OCTAHEDRAL", "QUATERNION", "EXPONENTIAL", "COLOR"] = "NONE"


class Draco(Object):
    buffer_view: Index
    attributes: dict[str, Index]


class TextureTransform(Object):
    offset: tuple[float, float] = (0.0, 0.0)
    rotation: float = 0.0
    scale: tuple[float, float] = (1.0, 1.0)


class Pointer(Object):
    pointer: str


class Texture(Object):
    source: Index | None = None
    extensions: "Extensions | None" = None


class Visibility(Object):
    visible: bool = True


class Extensions(Object):
    meshopt: Meshopt | None = field(default=None, name="EXT_meshopt_compression")
    khr_meshopt: Meshopt | None = field(default=None, name="KHR_meshopt_compression")
    draco: Draco | None = field(default=None, name="KHR_draco_mesh_compression")
    transform: TextureTransform | None = field(default=None, name="KHR_texture_transform")
    pointer: Pointer | None = field(default=None, name="KHR_animation_pointer")
    webp: Texture | None = field(default=None, name="EXT_texture_webp")
    visibility: Visibility | None = field(default=None, name="KHR_node_visibility")
    constraint: Any = field(default=None, name="VRMC_node_constraint")


class BufferView(Object):
    buffer: Index
    byte_length: Index
    byte_offset: Index = 0
    byte_stride: Index = 0
    extensions: Extensions | None = None


class SparsePart(Object):
    buffer_view: Index
    byte_offset: Index = 0
    component_type: Literal[5121, 5123, 5125] = 5125  # Of the indices.


class Sparse(Object):
    count: Positive
    indices: SparsePart
    values: SparsePart


class Accessor(Object):
    component_type: int
    count: Index
    type: str
    buffer_view: Index | None = None
    byte_offset: Index = 0
    normalized: bool = False
    sparse: Sparse | None = None


class Primitive(Object):
    attributes: dict[str, Index]
    indices: Index | None = None
    material: Index | None = None
    mode: Literal[0, 1, 2, 3, 4, 5, 6] = 4
    targets: list[dict[str, Index]] = []
    extras: Any = None  # Some exporters put the mesh's `targetNames` here.
    extensions: Extensions | None = None


class Mesh(Object):
    primitives: list[Primitive]
    weights: list[float] = []
    extras: Any = None  # By custom it holds `targetNames`.
    name: Any = ""


class Node(Object):
    children: list[Index] = []
    mesh: Index | None = None
    skin: Index | None = None
    matrix: Annotated[list[float], Meta(min_length=16, max_length=16)] | None = None
    translation: Triple = (0.0, 0.0, 0.0)
    rotation: Quadruple = (0.0, 0.0, 0.0, 1.0)
    scale: Triple = (1.0, 1.0, 1.0)
    weights: list[float] | None = None
    name: Any = ""  # A name of another type is no reason to refuse.
    extensions: Extensions | None = None


def name_of(named: Node | Mesh) -> str:
    return named.name if isinstance(named.name, str) else ""


class Skin(Object):
    joints: Annotated[list[Index], Meta(min_length=1)]
    inverse_bind_matrices: Index | None = None


class Scene(Object):
    nodes: list[Index] = []


class Target(Object):
    path: str
    node: Index | None = None
    extensions: Extensions | None = None


class Channel(Object):
    sampler: Index
    target: Target


class Sampler(Object):
    input: Index
    output: Index
    interpolation: Literal["STEP", "LINEAR", "CUBICSPLINE"] = "LINEAR"


class Animation(Object):
    channels: list[Channel] = []
    samplers: list[Sampler] = []
    name: str = ""


class Image(Object):
    uri: str | None = None
    buffer_view: Index | None = None


class TextureInfo(Object):
    index: Index
    tex_coord: Index = 0
    extensions: Extensions | None = None


class Pbr(Object):
    base_color_factor: Quadruple = (1.0, 1.0, 1.0, 1.0)
    base_color_texture: TextureInfo | None = None


class Material(Object):
    pbr_metallic_roughness: Pbr = field(default_factory=Pbr)


class Header(Object):
    """Decoded first, since another version's document has another shape."""

    asset: dict[str, Any]
    extensions_required: list[str] = []


class Document(Object):
    scene: Index = 0
    scenes: list[Scene] = []
    nodes: list[Node] = []
    meshes: list[Mesh] = []
    skins: list[Skin] = []
    animations: list[Animation] = []
    accessors: list[Accessor] = []
    buffer_views: list[BufferView] = []
    buffers: list[Buffer] = []
    materials: list[Material] = []
    textures: list[Texture] = []
    images: list[Image] = []
    extensions: dict[str, Raw] | None = None
