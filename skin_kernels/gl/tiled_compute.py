"""The tuned compute shader, whose loads and stores are all contiguous across a work group."""

import math
from collections.abc import Iterator

import numpy as np

from skin_kernels.arrays import Indices
from skin_kernels.gl.api import block_limit, gl, most_work_groups, refuse_past
from skin_kernels.gl.calls import GlCalls
from skin_kernels.gl.kernel import PrePassKernel
from skin_kernels.gl.mesh_arrays import MeshArrays
from skin_kernels.gl.morphs import MorphTextures
from skin_kernels.gl.palettes import TextureBuffer
from skin_kernels.gl.pose_buffers import most_in_a_batch
from skin_kernels.gl.program import Program
from skin_kernels.gl.shader import constants_of, defines, shader
from skin_kernels.job import FLOAT_BYTES, GUARD_BYTES
from skin_kernels.pose import Pose

GROUP = 128  # Vertices in a work group, and in a tile of the mesh.
_WIDEST_LOAD = 4  # Words.
# In every output, a multiple of so many vertices starts on the coarsest alignment that a driver may ask for.
_ALIGNED_VERTICES = GUARD_BYTES // FLOAT_BYTES
_BLOCK_LIMIT = "GL_MAX_SHADER_STORAGE_BLOCK_SIZE"


class TiledCompute:
    def __init__(self, kernel: PrePassKernel) -> None:
        objects, job = kernel.objects, kernel.job
        self._job, self._output = job, kernel.output
        self._palettes = TextureBuffer(objects, kernel.context, job, kernel.batch)
        self._morphs = MorphTextures(objects, job, kernel.mesh, kernel.batch) if job.targets else None
        tiles = _tiles_of(MeshArrays.of(job, kernel.mesh))
        self._tiles = objects.buffer(tiles)
        self._tile_bytes = tiles[0].nbytes
        sizes = constants_of(job) + defines(GROUP=GROUP, PLANES=tiles.shape[1], PLANE_WORDS=tiles.shape[3])
        inputs = shader("formats", "mesh_tiles") + self._palettes.glsl + shader("bones", "morphs")
        source = sizes + inputs + shader("skin", "compute", version=430)
        self._program = Program(objects, {gl.GL_COMPUTE_SHADER: source})
        self._palettes.prepare(self._program)
        if self._morphs:
            self._morphs.prepare(self._program)
        self.dispatches = list(self._split(most_in_a_batch(job, kernel.batch)))

    def record_upload(self, record: GlCalls, pose: Pose, turn: int) -> None:
        self._palettes.record_upload(record, pose.palettes, turn)
        if self._morphs:
            self._morphs.weights.record_upload(record, pose.morph_weights, turn)

    def record_dispatches(self, record: GlCalls, turn: int) -> None:
        record.glUseProgram(self._program.name)
        self._palettes.record_bind(record, self._program, turn)
        if self._morphs:
            self._morphs.record_bind(record, self._program, turn)
        for instances, vertices in self.dispatches:
            self._record_dispatch(record, instances, vertices, turn)

    def _record_dispatch(self, record: GlCalls, instances: range, vertices: range, turn: int) -> None:
        storage, groups = gl.GL_SHADER_STORAGE_BUFFER, math.ceil(len(vertices) / GROUP)
        tiles_start = vertices.start // GROUP * self._tile_bytes
        record.glBindBufferRange(storage, 0, self._tiles, tiles_start, groups * self._tile_bytes)
        first = instances.start * self._job.vertices + vertices.start
        early = first % _ALIGNED_VERTICES
        streams = zip(self._job.outputs, self._output.offsets(turn), strict=True)
        for binding, (output, offset) in enumerate(streams, start=1):
            start = offset + (first - early) * output.vertex_bytes
            size = (early + len(instances) * len(vertices)) * output.vertex_bytes
            record.glBindBufferRange(storage, binding, self._output.name, start, size)
        record.glUniform4i(self._program["part"], instances.start, vertices.start, len(vertices), early)
        record.glDispatchCompute(groups, len(instances), 1)

    def _split(self, most_instances: int) -> Iterator[tuple[range, range]]:
        """Instances and vertices. It is one dispatch, unless that is past the driver's blocks or work groups."""
        widest = max(output.vertex_bytes for output in self._job.outputs)
        most_bytes = block_limit(_BLOCK_LIMIT) - _ALIGNED_VERTICES * widest
        refuse_past(_BLOCK_LIMIT, self._tile_bytes, most_bytes, "bytes")
        across, down = most_work_groups()
        crowd, mesh = range(self._job.instances), range(self._job.vertices)
        span = GROUP * min(across, most_bytes // self._tile_bytes)
        batch = min(most_instances, down, most_bytes // (widest * len(mesh))) if span >= len(mesh) else 1
        for instance in crowd[::batch]:
            for vertex in mesh[::span]:
                yield crowd[instance : instance + batch], mesh[vertex : vertex + span]


def _tiles_of(arrays: MeshArrays) -> Indices:
    """(tiles, planes, GROUP, words of a plane), laid out as mesh_tiles.glsl describes."""
    vertices = len(arrays.joints)
    fields = [*arrays.bind_pose, *(values for pair in arrays.sets() for values in pair)]
    columns = [column for values in fields for column in values.view(np.uint32).reshape(vertices, -1).T]
    width, whole = math.gcd(len(columns), _WIDEST_LOAD), vertices // GROUP
    tiles = np.zeros((math.ceil(vertices / GROUP), len(columns) // width, GROUP, width), np.uint32)
    for number, column in enumerate(columns):
        words = tiles[:, number // width, :, number % width]
        words[:whole] = column[: whole * GROUP].reshape(whole, GROUP)
        words[whole:, : vertices % GROUP] = column[whole * GROUP :]
    return tiles
