"""The mesh and the poses on the GPU, in parts that fit the adapter's limits."""

from typing import Any

from skin_kernels.gpu.kernel import Batch
from skin_kernels.gpu.mesh import MorphTables
from skin_kernels.job import BONE_BYTES, FLOAT_BYTES, Job
from skin_kernels.kernel import KernelUnavailable
from skin_kernels.mesh import Mesh
from skin_kernels.pose import Pose
from skin_kernels.replay.call_list import CallList
from skin_kernels.wgpu import streams
from skin_kernels.wgpu.calls import Range
from skin_kernels.wgpu.device import WgpuDevice
from skin_kernels.wgpu.launches import BINDING_LIMIT, Binding, Chunk, batches, runs, steps_kept
from skin_kernels.wgpu.shader import job_constants
from skin_kernels.wgpu.stored import vertices_in_a_binding

_ROW_BYTES = 4 * FLOAT_BYTES
_FIRST_BINDING = 1


class Inputs:
    """The mesh has buffers for each span of vertices, and the poses one for each block of instances."""

    def __init__(
        self, device: WgpuDevice, job: Job, mesh: Mesh, most_vertices: int, most_instances: int
    ) -> None:
        """The last two are what one dispatch or draw can take."""
        self._device = device
        self._job = job
        self._words = streams.VertexWords.of(job)
        self.influence_bytes = FLOAT_BYTES * (self._words.joints + self._words.weights)  # Of one vertex.
        morphs = MorphTables.of(mesh) if job.targets else None
        self._spans = self._split_vertices(morphs, most_vertices)
        blocks = self._split_instances(most_instances)
        self.parts = [Chunk(block, span) for block in blocks for span in self._spans]
        self._mesh_buffers = {span: self._upload_span(mesh, morphs, span) for span in self._spans}
        poses = steps_kept(job) * len(blocks[0])
        self._morph_weights_at = poses * job.bones * BONE_BYTES
        size = -(-poses * job.pose_bytes_per_instance // _ROW_BYTES) * _ROW_BYTES
        self.pose_buffers = {block: device.memory.buffer(size) for block in blocks}

    @property
    def constants(self) -> dict[str, int | bool]:
        return job_constants(self._job) | {
            "DIRECTION_WORDS": self._words.directions,
            "JOINT_BITS": 8 * self._job.joint_bytes,
            "JOINT_WORDS": self._words.joints,
            "WEIGHT_WORDS": self._words.weights,
            "MORPH_WEIGHTS_AT": self._morph_weights_at // _ROW_BYTES,
        }

    def require_one_span(self) -> None:
        """For an indexed draw, whose triangles may use any vertex."""
        if len(self._spans) > 1:
            most = self._device.gpu.limits[BINDING_LIMIT]
            raise KernelUnavailable(
                f"a draw binds the whole mesh, which does not fit this adapter's {BINDING_LIMIT} of {most:,}"
            )

    def bindings(self, part: Chunk, stages: int) -> list[Binding]:
        buffers = *self._mesh_buffers[part.vertices], self.pose_buffers[part.instances]
        return [
            Binding(number, Range.whole(own), stages) for number, own in enumerate(buffers, _FIRST_BINDING)
        ]

    def record_upload(self, calls: CallList, pose: Pose, turn: int, batch: Batch) -> None:
        job, write = self._job, self._device.commands.write
        for block, buffer in self.pose_buffers.items():
            for instances in batches(block, batch):
                own = slice(instances.start, instances.stop)
                first = Chunk(block, self._spans[0]).first_pose(instances.start, turn, job)
                write(calls, buffer, first * job.bones * BONE_BYTES, pose.palettes[own])
                if job.targets:
                    offset = self._morph_weights_at + first * job.targets * FLOAT_BYTES
                    write(calls, buffer, offset, pose.morph_weights[own])

    def _split_vertices(self, morphs: MorphTables | None, most: int) -> list[range]:
        job, limits = self._job, self._device.gpu.limits
        widest = max(FLOAT_BYTES * self._words.directions, self.influence_bytes)
        self._device.memory.require(BINDING_LIMIT, widest, "a vertex's influences take {} bytes")
        length = min(
            job.vertices,
            limits[BINDING_LIMIT] // widest,
            vertices_in_a_binding(self._device, job),
            most,
        )
        while True:
            spans = runs(job.vertices, length)
            largest = max(streams.morph_table_bytes(morphs, span) for span in spans) if morphs else 0
            if length == 1:
                self._device.memory.require(BINDING_LIMIT, largest, "a vertex's morphs take {} bytes")
            if largest <= limits[BINDING_LIMIT]:
                return spans
            length = -(-length // 2)

    def _split_instances(self, most: int) -> list[range]:
        job, limits = self._job, self._device.gpu.limits
        pose_bytes = steps_kept(job) * job.pose_bytes_per_instance
        self._device.memory.require(
            BINDING_LIMIT, pose_bytes + _ROW_BYTES, "one instance's pose takes {} bytes"
        )
        length = min(
            (limits[BINDING_LIMIT] - _ROW_BYTES) // pose_bytes,
            max(1, vertices_in_a_binding(self._device, job) // job.vertices),
            most,
        )
        return runs(job.instances, length)

    def _upload_span(self, mesh: Mesh, morphs: MorphTables | None, span: range) -> list[Any]:
        job, memory, own = self._job, self._device.memory, slice(span.start, span.stop)
        buffers = [
            memory.buffer_of(mesh.positions[own]),
            memory.buffer_of(streams.directions(job, mesh, own)),
            memory.buffer_of(streams.influences(job, mesh, own)),
        ]
        if morphs:
            return [*buffers, memory.buffer_of(streams.morph_table(morphs, span))]
        return [*buffers, memory.buffer(_ROW_BYTES)]
