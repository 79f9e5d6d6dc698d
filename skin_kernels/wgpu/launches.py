"""Work is split into parts that fit the adapter's limits, and a part into dispatches or draws."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from skin_kernels.features import Feature
from skin_kernels.gpu.kernel import Batch
from skin_kernels.job import FLOAT_BYTES, GUARD_BYTES, Job
from skin_kernels.wgpu.api import wgpu
from skin_kernels.wgpu.calls import Pass, Range
from skin_kernels.wgpu.device import WgpuDevice
from skin_kernels.wgpu.memory import Usage

BINDING_LIMIT = "max-storage-buffer-binding-size"
Stages = wgpu.ShaderStage
# In every output, a multiple of this many vertices is an offset at which a binding may start.
ALIGNED_VERTICES = GUARD_BYTES // FLOAT_BYTES
_LAUNCH_BINDING = 0


def steps_kept(job: Job) -> int:
    return 2 if job.has(Feature.MOTION) else 1


def runs(count: int, length: int) -> list[range]:
    return [range(start, min(start + length, count)) for start in range(0, count, length)]


def batches(instances: range, batch: Batch) -> list[range]:
    """What each upload, dispatch or draw takes."""
    return [instances] if batch is Batch.CROWD else [range(own, own + 1) for own in instances]


@dataclass(frozen=True)
class Chunk:
    """What one bind group reaches."""

    instances: range
    vertices: range

    def outputs(self, job: Job) -> range:
        """From its first output vertex to its last."""
        first = self.instances[0] * job.vertices + self.vertices.start
        return range(first, self.instances[-1] * job.vertices + self.vertices.stop)

    def first_pose(self, instance: int, turn: int, job: Job) -> int:
        """With motion, the poses of even and of odd steps lie one behind the other."""
        return turn % steps_kept(job) * len(self.instances) + instance - self.instances.start


@dataclass(frozen=True)
class Binding:
    number: int
    range: Range
    stages: int
    kind: str = "read-only-storage"


@dataclass(frozen=True)
class Launch:
    """One dispatch or draw."""

    group: Any
    offset: int  # Of its `Launch` in the table, as the shaders see it.
    vertices: int
    instances: int

    def bind(self, current: Pass) -> None:
        current.bind(0, self.group, self.offset)


class Launches:
    """A step's dispatches or draws, with the layout of their bind groups."""

    def __init__(
        self,
        device: WgpuDevice,
        job: Job,
        parts: Sequence[Chunk],
        batch: Batch,
        bindings_of: Callable[[Chunk, int], list[Binding]],
    ) -> None:
        """`bindings_of` takes a part and a turn."""
        gpu, turns = device.gpu, range(steps_kept(job))
        fields = [
            _launch_fields(job, part, instances.start, turn)
            for turn in turns
            for part in parts
            for instances in batches(part.instances, batch)
        ]
        stride = GUARD_BYTES  # The coarsest alignment.
        rows = np.zeros((len(fields), stride // FLOAT_BYTES), np.uint32)
        rows[:, : len(fields[0])] = fields
        table = Range(device.memory.buffer_of(rows, Usage.UNIFORM), 0, stride)
        offsets = iter(range(0, rows.nbytes, stride))

        first = bindings_of(parts[0], 0)
        launch = Binding(_LAUNCH_BINDING, table, first[0].stages, "uniform")
        self.layout = gpu.create_bind_group_layout(entries=[_layout_entry(own) for own in (launch, *first)])
        self._by_turn: list[list[Launch]] = [[] for _ in turns]
        for turn in turns:
            for part in parts:
                entries = [_group_entry(own) for own in (launch, *bindings_of(part, turn))]
                group = gpu.create_bind_group(layout=self.layout, entries=entries)
                for instances in batches(part.instances, batch):
                    self._by_turn[turn].append(
                        Launch(group, next(offsets), len(part.vertices), len(instances))
                    )
        device.connection.check()

    def at(self, turn: int) -> list[Launch]:
        return self._by_turn[turn % len(self._by_turn)]


def _launch_fields(job: Job, part: Chunk, instance: int, turn: int) -> tuple[int, ...]:
    """As `Launch` in vertex_formats.wgsl."""
    first_output = (
        part.outputs(job).start % ALIGNED_VERTICES + (instance - part.instances.start) * job.vertices
    )
    first_pose = part.first_pose(instance, turn, job)
    return len(part.vertices), first_pose, first_output, instance, part.first_pose(instance, turn - 1, job)


def _layout_entry(binding: Binding) -> dict[str, Any]:
    buffer = {"type": binding.kind, "has_dynamic_offset": binding.number == _LAUNCH_BINDING}
    return {"binding": binding.number, "visibility": binding.stages, "buffer": buffer}


def _group_entry(binding: Binding) -> dict[str, Any]:
    return {"binding": binding.number, "resource": dict(vars(binding.range))}
