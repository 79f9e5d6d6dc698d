"""Draws of vertices that are skinned already."""

import ctypes
from abc import abstractmethod
from dataclasses import dataclass, replace

import numpy as np

from harness.draw.gl.sources import INDEX_BYTES, Source, drawing_shader, record_instanced
from harness.draw.renderer import DrawJob
from skin_kernels.features import Feature
from skin_kernels.gl.api import gl
from skin_kernels.gl.calls import GlCalls
from skin_kernels.gl.context import ensure_context
from skin_kernels.gl.glsl import Glsl, constants_of, shader
from skin_kernels.gl.kernel import PrePassKernel
from skin_kernels.gl.mesh_arrays import stream_attribute
from skin_kernels.gl.program import Program
from skin_kernels.gl.skinned_buffer import read_buffer
from skin_kernels.gpu.kernel import Batch
from skin_kernels.job import Job
from skin_kernels.outputs import Outputs
from skin_kernels.pose import Pose
from skin_kernels.replay.call_list import CallList, Stage

_LAST_POSITION_LOCATION = 3
_INSTANCE_LOCATION = 4


@dataclass(frozen=True)
class Place:
    """Of one stream of vertices."""

    buffer: int
    offset: int


def places_in(buffer: int, job: Job) -> tuple[Place, ...]:
    return tuple(Place(buffer, output.offset) for output in job.outputs)


class Stored(Source):
    """`stored` is the job of the vertices: one instance that is drawn for all, or a range for each instance.

    Instancing cannot give each its own range, so a crowd is one multi-draw with a base vertex for each. An
    attribute tells the shader its instance, since on some Macs `gl_VertexID` leaves out the base vertex.
    """

    def __init__(self, scene: DrawJob, stored: Job) -> None:
        super().__init__(scene)
        self._stored = stored
        self._has_indirect_draws = ensure_context().version >= (4, 3)
        self._arrays: dict[tuple[Place, ...], int] = {}
        self._commands: dict[range, int] = {}
        numbers = np.arange(scene.job.instances, dtype=np.int32)
        self._base_vertices = numbers * np.int32(stored.vertices if stored.instances > 1 else 0)
        # Older drivers have no base instance either, so there every vertex carries its instance's number.
        is_multi_draw = stored.instances > 1 and scene.batch is Batch.CROWD
        self._numbers_each_vertex = is_multi_draw and not self._has_indirect_draws
        self._numbers = self.objects.buffer(
            numbers.repeat(stored.vertices if self._numbers_each_vertex else 1)
        )

    def record_draw(self, record: GlCalls, program: Program, indices: range, turn: int) -> None:
        record.glBindVertexArray(self._vertex_array(turn))
        instances, start = self.scene.job.instances, INDEX_BYTES * indices.start
        if self.scene.batch is Batch.CHARACTER:
            for instance, base in enumerate(self._base_vertices.tolist()):
                record.glUniform1i(program["firstInstance"], instance)
                record.glDrawElementsBaseVertex(
                    gl.GL_TRIANGLES, len(indices), gl.GL_UNSIGNED_INT, start, base
                )
        elif self._stored.instances == 1:
            record_instanced(record, indices, instances)
        elif self._has_indirect_draws:
            record.glBindBuffer(gl.GL_DRAW_INDIRECT_BUFFER, self._commands_for(indices))
            record.glMultiDrawElementsIndirect(gl.GL_TRIANGLES, gl.GL_UNSIGNED_INT, None, instances, 0)
        else:
            counts = np.full(instances, len(indices), np.int32)
            starts = np.full(instances, start, np.uintp)
            record.glMultiDrawElementsBaseVertex(
                gl.GL_TRIANGLES, counts, gl.GL_UNSIGNED_INT, starts, instances, self._base_vertices
            )

    @abstractmethod
    def _places(self, turn: int) -> tuple[Place, ...]:
        """Of each of the job's outputs."""

    def _last_positions(self, turn: int) -> Place:
        return self._places(turn - 1)[0]

    def _read(self, buffer: int) -> Outputs:
        outputs = Outputs(self._stored)
        read_buffer(buffer, 0, outputs.buffer)
        return outputs

    def _program(self, vertex_main: Glsl, fragment: Glsl) -> Program:
        motion = self.scene.job.features & {Feature.MOTION}
        constants = constants_of(
            replace(self._stored, features=self._stored.features - {Feature.MOTION} | motion)
        )
        vertex = constants + shader("formats") + drawing_shader("stored_vertex") + vertex_main
        return Program(
            self.objects, {gl.GL_VERTEX_SHADER: vertex, gl.GL_FRAGMENT_SHADER: constants + fragment}
        )

    def _vertex_array(self, turn: int) -> int:
        streams = dict(enumerate(zip(self._places(turn), self._stored.outputs, strict=True)))
        if self.scene.job.has(Feature.MOTION):
            streams[_LAST_POSITION_LOCATION] = self._last_positions(turn), self._stored.outputs[0]
        key = tuple(place for place, _ in streams.values())
        if key not in self._arrays:
            self._arrays[key] = self.objects.new("VertexArrays")
            gl.glBindVertexArray(self._arrays[key])
            gl.glBindBuffer(gl.GL_ELEMENT_ARRAY_BUFFER, self._index_buffer)
            for location, (place, output) in streams.items():
                gl.glBindBuffer(gl.GL_ARRAY_BUFFER, place.buffer)
                stream_attribute(location, output, place.offset)
            gl.glBindBuffer(gl.GL_ARRAY_BUFFER, self._numbers)
            gl.glEnableVertexAttribArray(_INSTANCE_LOCATION)
            gl.glVertexAttribIPointer(_INSTANCE_LOCATION, 1, gl.GL_INT, 0, ctypes.c_void_p(0))
            gl.glVertexAttribDivisor(_INSTANCE_LOCATION, 0 if self._numbers_each_vertex else 1)
        return self._arrays[key]

    def _commands_for(self, indices: range) -> int:
        if indices not in self._commands:
            # The count of indices, that of instances, the first index, the base vertex and the base instance.
            rows = [
                (len(indices), 1, indices.start, base, instance)
                for instance, base in enumerate(self._base_vertices.tolist())
            ]
            self._commands[indices] = self.objects.buffer(np.array(rows, np.uint32))
        return self._commands[indices]


class PrePass(Stored):
    def __init__(self, scene: DrawJob, kernel: PrePassKernel) -> None:
        super().__init__(scene, kernel.job)
        self._kernel = kernel

    def record_vertices(self, calls: CallList, pose: Pose, turn: int) -> None:
        with calls.stage(Stage.SKIN):
            self._kernel.record_skin(calls, pose, turn)

    def fetch(self, turn: int) -> Outputs:
        return self._kernel.fetch(turn)

    def mark_unwritten(self) -> None:
        self._kernel.mark_unwritten()

    def _places(self, turn: int) -> tuple[Place, ...]:
        output = self._kernel.output
        return tuple(Place(output.name, offset) for offset in output.offsets(turn))


class Fixed(Stored):
    """Vertices that no step changes."""

    def __init__(self, scene: DrawJob, vertices: Outputs, previous: Outputs | None) -> None:
        super().__init__(scene, vertices.job)
        self._buffer = self.objects.buffer(vertices.buffer)
        self._previous = Place(self.objects.buffer(previous.arrays[0]), 0) if previous else self._places(0)[0]

    def record_vertices(self, calls: CallList, pose: Pose, turn: int) -> None:
        """They are there already."""

    def fetch(self, turn: int) -> Outputs:
        return self._read(self._buffer)

    def mark_unwritten(self) -> None:
        """No kernel writes here."""

    def _places(self, turn: int) -> tuple[Place, ...]:
        return places_in(self._buffer, self._stored)

    def _last_positions(self, turn: int) -> Place:
        return self._previous
