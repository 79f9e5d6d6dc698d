"""What a shader gets: its constants, and the mesh and the poses in storage buffers that fit the GPU's limits."""

from collections.abc import Iterator

import numpy as np

from skin_kernels.arrays import Floats
from skin_kernels.features import Feature
from skin_kernels.gpu.batches import Batch, Chunk, batches, first_pose, runs, steps_kept
from skin_kernels.gpu.device import Limit
from skin_kernels.gpu.mesh import GpuMesh, MorphTables, VertexWords, Words
from skin_kernels.gpu.stored import vertices_in_a_binding
from skin_kernels.job import BONE_BYTES, FLOAT_BYTES, Job, rounded_up
from skin_kernels.pose import Pose

Constants = dict[str, int | bool]
ROW_BYTES = 4 * FLOAT_BYTES


def job_constants(job: Job) -> Constants:
    sizes = {
        "VERTICES": job.vertices,
        "INFLUENCES": job.influences,
        "BONES": job.bones,
        "INSTANCES": job.instances,
        "TARGETS": job.targets,
        "JOINT_BITS": 8 * job.joint_bytes,
    }
    return sizes | {feature.name: job.has(feature) for feature in Feature}


def stream_constants(job: Job) -> Constants:
    """The job's constants, and those that describe the mesh's streams."""
    words = VertexWords.of(job)
    sizes = {"DIRECTION_WORDS": words.directions, "JOINT_WORDS": words.joints, "WEIGHT_WORDS": words.weights}
    return job_constants(job) | sizes


class InputLayout:
    """A job's input buffers: the mesh's for each span of vertices, and one of poses for each block of instances.

    A pose buffer holds all its palettes, then all its morph weights. Most jobs are one span and one block.
    """

    def __init__(
        self, job: Job, mesh: GpuMesh, binding: Limit, most_vertices: int, most_instances: int
    ) -> None:
        """`binding` limits a buffer's bytes, and the last two what one dispatch or draw takes."""
        self._job = job
        self.spans = _split_vertices(job, mesh.morphs, binding, most_vertices)
        self.blocks = _split_instances(job, binding, most_instances)
        self.chunks = [Chunk(block, span) for block in self.blocks for span in self.spans]
        poses = steps_kept(job) * len(self.blocks[0])
        self._morph_weights_at = poses * job.bones * BONE_BYTES
        self.pose_buffer_bytes = rounded_up(poses * job.pose_bytes_per_instance, ROW_BYTES)
        self.constants = stream_constants(job) | {"MORPH_WEIGHTS_AT": self._morph_weights_at // ROW_BYTES}

    def uploads(self, pose: Pose, block: range, batch: Batch, turn: int) -> Iterator[tuple[int, Floats]]:
        """What a step writes to a block's pose buffer: each offset, and the values for it."""
        job = self._job
        for instances in batches(block, batch):
            own, first = slice(instances.start, instances.stop), first_pose(job, block, instances.start, turn)
            yield first * job.bones * BONE_BYTES, pose.palettes[own]
            if job.targets:
                yield self._morph_weights_at + first * job.targets * FLOAT_BYTES, pose.morph_weights[own]


def mesh_arrays(mesh: GpuMesh, span: range) -> list[Words]:
    """The contents of a span's buffers: its three streams, and its morph table or a word in its place."""
    return [*mesh.streams(span), mesh.morphs.table(span) if mesh.morphs else np.zeros(1, np.uint32)]


def _split_vertices(job: Job, morphs: MorphTables | None, binding: Limit, most: int) -> list[range]:
    words = VertexWords.of(job)
    widest = max(FLOAT_BYTES * words.directions, words.influence_bytes)
    binding.require(widest, "a vertex's influences take {} bytes")
    length = min(job.vertices, binding.most // widest, vertices_in_a_binding(binding, job), most)
    while True:
        spans = runs(job.vertices, length)
        largest = max(map(morphs.table_bytes, spans)) if morphs else 0
        if length == 1:
            binding.require(largest, "a vertex's morphs take {} bytes")
        if largest <= binding.most:
            return spans
        length = -(-length // 2)


def _split_instances(job: Job, binding: Limit, most: int) -> list[range]:
    pose_bytes = steps_kept(job) * job.pose_bytes_per_instance
    binding.require(pose_bytes + ROW_BYTES, "one instance's pose takes {} bytes")
    by_outputs = max(1, vertices_in_a_binding(binding, job) // job.vertices)
    return runs(job.instances, min((binding.most - ROW_BYTES) // pose_bytes, by_outputs, most))
