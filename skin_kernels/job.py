"""The job as data: what a step takes, what it stores, and where each output lies in their shared buffer."""

from dataclasses import dataclass, replace
from functools import cached_property

from skin_kernels.features import PLAIN, Feature, Features
from skin_kernels.mesh import Mesh

FLOAT_BYTES = 4
BONE_SHAPE = (3, 4)
BONE_BYTES = 12 * FLOAT_BYTES
BYTE_JOINTS = 256  # With more bones, even a packed mesh has 16-bit joints.
# Unused bytes on both sides of each output, which show a stray store. Also the coarsest alignment of any GPU.
GUARD_BYTES = 256

_PAGE = 4096
# Large outputs would start at one place in their pages. Stores to them then collide, which made streaming
# stores 1.7 times slower on AMD's Zen 3. So each starts this far into its page.
_STAGGERS = (GUARD_BYTES, GUARD_BYTES + _PAGE // 2, GUARD_BYTES + _PAGE // 4)
_STAGGERED_FROM = 16 * _PAGE


@dataclass(frozen=True)
class Output:
    """One stream of skinned values, for all instances, tightly packed in the caller's vertex order."""

    name: str  # positions, normals or tangents
    components: int
    is_packed: bool  # One 10-10-10-2 word a vertex, in place of float32 components.
    offset: int  # In the shared buffer; a multiple of GUARD_BYTES.
    vertex_bytes: int
    size: int

    @property
    def end(self) -> int:
        return self.offset + self.size


@dataclass(frozen=True)
class Job:
    vertices: int  # Of one instance.
    influences: int
    bones: int
    instances: int
    features: Features = PLAIN
    targets: int = 0  # Morph targets; none without the feature.

    @classmethod
    def of(cls, mesh: Mesh, bones: int, instances: int, features: Features = PLAIN) -> "Job":
        if Feature.TANGENTS in features and mesh.tangents is None:
            raise ValueError("the feature tangents needs a mesh with tangents")
        if Feature.MORPHS in features and not mesh.morphs:
            raise ValueError("the feature morphs needs a mesh with morph targets")
        targets = len(mesh.morphs) if Feature.MORPHS in features else 0
        return cls(mesh.vertices, mesh.influences, bones, instances, features, targets)

    def has(self, feature: Feature) -> bool:
        return feature in self.features

    def without(self, *features: Feature) -> "Job":
        targets = 0 if Feature.MORPHS in features else self.targets
        return replace(self, features=self.features - set(features), targets=targets)

    @property
    def palette_shape(self) -> tuple[int, ...]:
        return self.instances, self.bones, *BONE_SHAPE

    @cached_property
    def outputs(self) -> tuple[Output, ...]:
        components = {"positions": 3, "normals": 3}
        if self.has(Feature.TANGENTS):
            components["tangents"] = 4
        outputs, end = [], 0
        for (name, count), stagger in zip(components.items(), _STAGGERS, strict=False):
            is_packed = name != "positions" and self.has(Feature.PACKED)
            vertex_bytes = FLOAT_BYTES if is_packed else FLOAT_BYTES * count
            if end < _STAGGERED_FROM:
                offset = _rounded_up(end, GUARD_BYTES) + GUARD_BYTES
            else:
                offset = _rounded_up(end, _PAGE) + stagger
            size = vertex_bytes * self.vertices * self.instances
            outputs.append(Output(name, count, is_packed, offset, vertex_bytes, size))
            end = offset + size
        return tuple(outputs)

    @property
    def buffer_bytes(self) -> int:
        """Of the buffer that holds all outputs and their guards."""
        return _rounded_up(self.outputs[-1].end, GUARD_BYTES) + GUARD_BYTES

    @property
    def output_bytes_per_vertex(self) -> int:
        return sum(output.vertex_bytes for output in self.outputs)

    @property
    def stored_bytes_per_vertex(self) -> int:
        """What a kernel that stores its output keeps: with `motion`, the last step's positions too."""
        previous = self.outputs[0].vertex_bytes if self.has(Feature.MOTION) else 0
        return self.output_bytes_per_vertex + previous

    @property
    def joint_bytes(self) -> int:
        return 1 if self.has(Feature.PACKED) and self.bones <= BYTE_JOINTS else 2

    @property
    def input_bytes_per_vertex(self) -> int:
        """The bind pose, which has the outputs' formats, and the influences. Morph targets are not counted."""
        weight_bytes = 1 if self.has(Feature.PACKED) else FLOAT_BYTES
        return self.output_bytes_per_vertex + self.influences * (self.joint_bytes + weight_bytes)

    @property
    def pose_bytes_per_instance(self) -> int:
        return self.bones * BONE_BYTES + self.targets * FLOAT_BYTES


def _rounded_up(size: int, multiple: int) -> int:
    return -(-size // multiple) * multiple
