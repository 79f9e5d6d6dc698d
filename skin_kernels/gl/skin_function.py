"""Skinning as a GLSL function for a vertex shader, with the mesh and the poses that feed it."""

import ctypes
from collections.abc import Iterator, Sequence

import numpy as np

from skin_kernels.features import Feature
from skin_kernels.gl.api import gl
from skin_kernels.gl.calls import GlCalls
from skin_kernels.gl.kernel import GlKernel
from skin_kernels.gl.mesh_arrays import SET, MeshArrays, stream_attribute
from skin_kernels.gl.morphs import MorphTextures
from skin_kernels.gl.objects import Objects
from skin_kernels.gl.palettes import PaletteStorage
from skin_kernels.gl.program import Program, Unit
from skin_kernels.gl.shader import Glsl, constants_of, defines, shader, users_shader
from skin_kernels.gl.stored import SkinnedBuffer
from skin_kernels.pose import Pose

_ATTRIBUTE_SETS = 2  # Any more influences come from a texture buffer, since attributes run out.
_FIRST_SET_LOCATION = 3
_CAPTURED = ("skinnedPosition", "skinnedNormal", "skinnedTangent")
_JOINT_TYPES = {1: gl.GL_UNSIGNED_BYTE, 2: gl.GL_UNSIGNED_SHORT}


class SkinFunction:
    """Its programs can call what skin_vertex.glsl defines. `file` holds a user's `skin`, in the place of ours."""

    def __init__(self, kernel: GlKernel, storage: type[PaletteStorage], file: str | None = None) -> None:
        objects, job = kernel.objects, kernel.job
        self._objects, self._job = objects, job
        self._storage = storage(objects, kernel.context, job, kernel.batch)
        self._morphs = MorphTextures(objects, job, kernel.mesh, kernel.batch) if job.targets else None
        self._skin = users_shader(file, kernel.context.version) if file else shader("skin")
        arrays = MeshArrays.of(job, kernel.mesh)
        self._bind_pose = [objects.buffer(values) for values in arrays.bind_pose]
        self._sets = [list(map(objects.buffer, pair)) for pair in arrays.sets()[:_ATTRIBUTE_SETS]]
        self._further = self._further_influences(arrays)
        self._points_array = self.new_vertex_array(objects)
        # A context with no surface refuses every draw without a framebuffer, even a discarded one.
        self._framebuffer = objects.framebuffer(1, 1)

    def new_vertex_array(self, objects: Objects) -> int:
        """It is left bound. Each attribute has its own buffer, so a depth pass fetches no normal."""
        name, start = objects.new("VertexArrays"), ctypes.c_void_p(0)
        gl.glBindVertexArray(name)
        for location, (output, buffer) in enumerate(zip(self._job.outputs, self._bind_pose, strict=True)):
            gl.glBindBuffer(gl.GL_ARRAY_BUFFER, buffer)
            stream_attribute(location, output)
        is_packed = self._job.has(Feature.PACKED)
        weight_type = gl.GL_UNSIGNED_BYTE if is_packed else gl.GL_FLOAT
        for number, (joints, weights) in enumerate(self._sets):
            location = _FIRST_SET_LOCATION + 2 * number
            gl.glBindBuffer(gl.GL_ARRAY_BUFFER, joints)
            gl.glEnableVertexAttribArray(location)
            gl.glVertexAttribIPointer(location, SET, _JOINT_TYPES[self._job.joint_bytes], 0, start)
            gl.glBindBuffer(gl.GL_ARRAY_BUFFER, weights)
            gl.glEnableVertexAttribArray(location + 1)
            gl.glVertexAttribPointer(location + 1, SET, weight_type, is_packed, 0, start)
        return name

    def program(self, objects: Objects, main: Glsl, fragment: Glsl, captured: Sequence[str] = ()) -> Program:
        constants = constants_of(self._job)
        inputs = shader("formats", "mesh_attributes") + self._storage.glsl + shader("bones", "morphs")
        # A user's text comes last, so that even a missing brace is reported in its own file.
        vertex = constants + inputs + shader("skin_vertex") + main + self._skin
        stages = {gl.GL_VERTEX_SHADER: vertex, gl.GL_FRAGMENT_SHADER: constants + fragment}
        program = Program(objects, stages, captured)
        program.assign_units([Unit.furtherInfluences])
        self._storage.prepare(program)
        if self._morphs:
            self._morphs.prepare(program)
        return program

    def points_program(self, *, capturing: bool) -> Program:
        captured = _CAPTURED[: len(self._job.outputs)] if capturing else ()
        main = defines(CAPTURING=capturing) + shader("points")
        return self.program(self._objects, main, shader("no_fragment"), captured)

    def record_upload(self, record: GlCalls, pose: Pose, turn: int) -> None:
        self._storage.record_upload(record, pose.palettes, turn)
        if self._morphs:
            self._morphs.weights.record_upload(record, pose.morph_weights, turn)

    def record_batches(self, record: GlCalls, program: Program, turn: int) -> Iterator[int]:
        """Bind the textures and palettes of the program in use. The caller draws each batch's instances."""
        if self._further:
            record.bind_texture_buffer(Unit.furtherInfluences, self._further)
        if self._morphs:
            self._morphs.record_bind(record, program, turn)
        for instances in self._storage.record_batches(record, program, turn):
            if len(instances) < self._job.instances:
                record.glUniform1i(program["firstInstance"], instances.start)
            yield len(instances)

    def record_points(self, record: GlCalls, program: Program, turn: int) -> None:
        """Run the program once for every vertex of every instance."""
        self._record_state(record, program)
        self._record_draws(record, program, turn)

    def record_capture(self, record: GlCalls, program: Program, output: SkinnedBuffer, turn: int) -> None:
        """Likewise, and store what it computes."""
        self._record_state(record, program)
        ranges = zip(output.offsets(turn), self._job.outputs, strict=True)
        for index, (offset, stream) in enumerate(ranges):
            record.glBindBufferRange(gl.GL_TRANSFORM_FEEDBACK_BUFFER, index, output.name, offset, stream.size)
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

    def _further_influences(self, arrays: MeshArrays) -> int:
        """A texture of (joint, weight), or 0 if the attributes hold all."""
        first = SET * _ATTRIBUTE_SETS
        if self._job.influences <= first:
            return 0
        dtype, layout = (
            (np.uint16, gl.GL_RG16UI) if self._job.has(Feature.PACKED) else (np.float32, gl.GL_RG32F)
        )
        pairs = np.stack([arrays.joints[:, first:], arrays.weights[:, first:]], axis=-1, dtype=dtype)
        buffer = self._objects.buffer(np.ascontiguousarray(pairs))
        return self._objects.buffer_texture(buffer, layout, pairs.size // 2)
