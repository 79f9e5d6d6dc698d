"""Skinning as a GLSL function for a vertex shader, with the mesh and the poses that feed it."""

import ctypes
from collections.abc import Iterator, Sequence

from skin_kernels.features import Feature
from skin_kernels.gl.api import gl
from skin_kernels.gl.calls import GlCalls
from skin_kernels.gl.kernel import GlKernel
from skin_kernels.gl.objects import Objects
from skin_kernels.gl.palettes import PaletteStorage
from skin_kernels.gl.pose_buffers import TextureRing
from skin_kernels.gl.program import Program, Unit
from skin_kernels.gl.shader import Glsl, defines, shader, users_shader
from skin_kernels.gl.stored import StoredVertices, stream_attribute
from skin_kernels.gpu.inputs import stream_constants
from skin_kernels.gpu.mesh import GpuMesh, VertexWords
from skin_kernels.job import FLOAT_BYTES
from skin_kernels.pose import Pose

_SET = 4  # Influences in one attribute.
_IN_ATTRIBUTES = 2 * _SET  # Any more come from a texture buffer, since attributes run out.
_FIRST_SET_LOCATION = 3
_CAPTURED = ("skinnedPosition", "skinnedNormal", "skinnedTangent")
_OUR_BLOCKS = ("Palettes", "LastPalettes")
_TYPES = {1: gl.GL_UNSIGNED_BYTE, 2: gl.GL_UNSIGNED_SHORT, 4: gl.GL_FLOAT}  # By their bytes.


class SkinFunction:
    """Makes programs that can call what vertex_inputs.glsl defines. `file` holds a user's `skin`."""

    def __init__(self, kernel: GlKernel, storage: type[PaletteStorage], file: str | None = None) -> None:
        objects, job, mesh = kernel.objects, kernel.job, GpuMesh.of(kernel.job, kernel.mesh)
        self._objects, self._job, self._version = objects, job, kernel.context.version
        self._storage = storage(objects, kernel.context, job, kernel.batch)
        self._skin = users_shader(file, self._version) if file else shader("skin")
        streams = mesh.streams(range(job.vertices))
        self._positions, self._directions, self._influences = map(objects.buffer, streams)
        self._textures: dict[Unit, int] = {}
        if job.influences > _IN_ATTRIBUTES:
            words = streams[-1].size
            self._textures[Unit.influenceWords] = objects.buffer_texture(self._influences, gl.GL_R32UI, words)
        self._morph_weights = None
        if mesh.morphs:
            for unit, values, layout, components in (
                (Unit.morphStarts, mesh.morphs.starts, gl.GL_R32UI, 1),
                (Unit.morphTargets, mesh.morphs.targets, gl.GL_R32UI, 1),
                (Unit.morphDeltas, mesh.morphs.deltas, gl.GL_RG32F, 2),  # Three components need OpenGL 4.0.
            ):
                self._textures[unit] = objects.buffer_texture(
                    objects.buffer(values), layout, values.size // components
                )
            size = job.instances * job.targets * FLOAT_BYTES
            self._morph_weights = TextureRing(objects, job, kernel.batch, size, gl.GL_R32F)
        self._points_array = self.new_vertex_array(objects)
        # A context with no surface refuses every draw without a framebuffer, even a discarded one.
        self._framebuffer = objects.framebuffer(1, 1)

    def new_vertex_array(self, objects: Objects) -> int:
        """A vertex array over the mesh, left bound."""
        name, (positions, *directions) = objects.new("VertexArrays"), self._job.outputs
        gl.glBindVertexArray(name)
        gl.glBindBuffer(gl.GL_ARRAY_BUFFER, self._positions)
        stream_attribute(0, positions)
        gl.glBindBuffer(gl.GL_ARRAY_BUFFER, self._directions)
        offset, stride = 0, sum(output.vertex_bytes for output in directions)
        for location, output in enumerate(directions, start=1):
            stream_attribute(location, output, offset, stride)
            offset += output.vertex_bytes
        gl.glBindBuffer(gl.GL_ARRAY_BUFFER, self._influences)
        for first in range(0, min(self._job.influences, _IN_ATTRIBUTES), _SET):
            self._influence_attributes(first)
        return name

    def program(self, objects: Objects, main: Glsl, fragment: Glsl, captured: Sequence[str] = ()) -> Program:
        constants = defines(**stream_constants(self._job))
        inputs = self._storage.glsl + shader("formats", "vertex_inputs", "morphs", "palettes")
        # A user's text comes last, so that even a missing brace is reported in its own file.
        vertex = constants + inputs + main + self._skin
        stages = {gl.GL_VERTEX_SHADER: vertex, gl.GL_FRAGMENT_SHADER: constants + fragment}
        program = Program(objects, stages, captured)
        if self._skin.users_file:
            blocks = [
                *program.uniform_blocks(),
                *(program.storage_blocks() if self._version >= (4, 3) else ()),
            ]
            ours = _OUR_BLOCKS if self._storage.has_blocks else ()
            self._skin.refuse_unbound([block for block in blocks if block not in ours])
        program.assign_units([*self._textures, Unit.morphWeights, Unit.lastMorphWeights])
        self._storage.prepare(program)
        return program

    def points_program(self, *, capturing: bool) -> Program:
        captured = _CAPTURED[: len(self._job.outputs)] if capturing else ()
        main = defines(CAPTURING=capturing) + shader("points")
        return self.program(self._objects, main, shader("no_fragment"), captured)

    def record_upload(self, record: GlCalls, pose: Pose, turn: int) -> None:
        self._storage.record_upload(record, pose.palettes, turn)
        if self._morph_weights:
            self._morph_weights.record_upload(record, pose.morph_weights, turn)

    def record_batches(self, record: GlCalls, program: Program, turn: int) -> Iterator[int]:
        """Bind the textures and palettes of the program in use. The caller draws each batch's instances."""
        for unit, texture in self._textures.items():
            record.bind_texture_buffer(unit, texture)
        if self._morph_weights:
            self._morph_weights.record_bind(record, Unit.morphWeights, turn)
            if program.uses(Unit.lastMorphWeights.name):
                self._morph_weights.record_bind(record, Unit.lastMorphWeights, turn - 1)
        for instances in self._storage.record_batches(record, program, turn):
            if len(instances) < self._job.instances:
                record.glUniform1i(program["firstInstance"], instances.start)
            yield len(instances)

    def record_points(self, record: GlCalls, program: Program, turn: int) -> None:
        """Run the program once for every vertex of every instance."""
        self._record_state(record, program)
        self._record_draws(record, program, turn)

    def record_capture(self, record: GlCalls, program: Program, stored: StoredVertices, turn: int) -> None:
        """Run a capturing program for every vertex of every instance, and store what it computes."""
        self._record_state(record, program)
        ranges = zip(stored.offsets(turn), self._job.outputs, strict=True)
        for index, (offset, stream) in enumerate(ranges):
            record.glBindBufferRange(
                gl.GL_TRANSFORM_FEEDBACK_BUFFER, index, stored.buffer, offset, stream.size
            )
        record.glEnable(gl.GL_RASTERIZER_DISCARD)
        record.glBeginTransformFeedback(gl.GL_POINTS)
        self._record_draws(record, program, turn)
        record.glEndTransformFeedback()
        record.glDisable(gl.GL_RASTERIZER_DISCARD)
        # Any other use of a buffer that is still bound is undefined.
        for index in range(len(self._job.outputs)):
            record.glBindBufferBase(gl.GL_TRANSFORM_FEEDBACK_BUFFER, index, 0)

    def _record_state(self, record: GlCalls, program: Program) -> None:
        record.glBindFramebuffer(gl.GL_DRAW_FRAMEBUFFER, self._framebuffer)
        record.glUseProgram(program.name)
        record.glBindVertexArray(self._points_array)

    def _record_draws(self, record: GlCalls, program: Program, turn: int) -> None:
        for instances in self.record_batches(record, program, turn):
            record.glDrawArraysInstanced(gl.GL_POINTS, 0, self._job.vertices, instances)

    def _influence_attributes(self, first: int) -> None:
        """Feed the joints and the weights of a set of influences, with the padding that makes them whole words."""
        words, is_packed = VertexWords.of(self._job), self._job.has(Feature.PACKED)
        location, stride = _FIRST_SET_LOCATION + 2 * first // _SET, words.influence_bytes

        def layout(start: int, length: int, each: int) -> tuple[int, int, ctypes.c_void_p]:
            components = min(_SET, FLOAT_BYTES * length // each - first)
            return components, _TYPES[each], ctypes.c_void_p(FLOAT_BYTES * start + first * each)

        components, kind, offset = layout(0, words.joints, self._job.joint_bytes)
        gl.glEnableVertexAttribArray(location)
        gl.glVertexAttribIPointer(location, components, kind, stride, offset)
        components, kind, offset = layout(words.joints, words.weights, 1 if is_packed else FLOAT_BYTES)
        gl.glEnableVertexAttribArray(location + 1)
        gl.glVertexAttribPointer(location + 1, components, kind, is_packed, stride, offset)
