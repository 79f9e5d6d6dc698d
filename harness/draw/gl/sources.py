"""The ways in which a draw gets its vertices, and the one that skins them as it draws."""

from abc import ABC, abstractmethod

from harness.draw.renderer import DrawJob, Upload
from skin_kernels.gl.api import gl
from skin_kernels.gl.calls import GlCalls
from skin_kernels.gl.glsl import Glsl, shader
from skin_kernels.gl.objects import Objects
from skin_kernels.gl.program import Program
from skin_kernels.gl.vertex_shader import VertexShaderKernel
from skin_kernels.outputs import Outputs
from skin_kernels.pose import Pose
from skin_kernels.replay.call_list import CallList, Stage

INDEX_BYTES = 4


def drawing_shader(*names: str) -> Glsl:
    return shader(*names, package="harness.draw.gl")


class Source(ABC):
    """Its programs can call `fetchVertex`, `fetchPosition`, `fetchLastPosition`, `instanceIndex` and `vertexIndex`."""

    upload: Upload | None = None

    def __init__(self, scene: DrawJob) -> None:
        assert scene.mesh.triangles is not None
        self.scene = scene
        self.objects = Objects()
        self.all_indices = range(scene.mesh.triangles.size)
        self._index_buffer = self.objects.buffer(scene.mesh.triangles)

    def program(self, vertex_main: Glsl, fragment: Glsl) -> Program:
        """Its vertex stage can also call `project(position)`, by the uniform `view`. It is left in use."""
        program = self._program(drawing_shader("project") + vertex_main, fragment)
        gl.glUniform1i(program["columns"], self.scene.layout.columns)
        gl.glUniform1f(program["spacing"], self.scene.layout.spacing)
        return program

    @abstractmethod
    def record_vertices(self, calls: CallList, pose: Pose, turn: int) -> None:
        """All that comes before a frame's draws, in the stages skin and upload."""

    @abstractmethod
    def record_draw(self, record: GlCalls, program: Program, indices: range, turn: int) -> None:
        """Draw that part of the index buffer for every instance, with the program in use."""

    @abstractmethod
    def fetch(self, turn: int) -> Outputs: ...

    @abstractmethod
    def mark_unwritten(self) -> None: ...

    @abstractmethod
    def _program(self, vertex_main: Glsl, fragment: Glsl) -> Program: ...


def record_instanced(record: GlCalls, indices: range, instances: int) -> None:
    start = INDEX_BYTES * indices.start
    record.glDrawElementsInstanced(gl.GL_TRIANGLES, len(indices), gl.GL_UNSIGNED_INT, start, instances)


class InShader(Source):
    def __init__(self, scene: DrawJob, kernel: VertexShaderKernel) -> None:
        super().__init__(scene)
        self._kernel = kernel
        self._array = kernel.function.new_vertex_array(self.objects)
        gl.glBindBuffer(gl.GL_ELEMENT_ARRAY_BUFFER, self._index_buffer)

    def record_vertices(self, calls: CallList, pose: Pose, turn: int) -> None:
        with calls.stage(Stage.SKIN):
            self._kernel.function.record_upload(GlCalls(calls), pose, turn)

    def record_draw(self, record: GlCalls, program: Program, indices: range, turn: int) -> None:
        record.glBindVertexArray(self._array)
        for instances in self._kernel.function.record_batches(record, program, turn):
            record_instanced(record, indices, instances)

    def fetch(self, turn: int) -> Outputs:
        return self._kernel.fetch(turn)

    def mark_unwritten(self) -> None:
        self._kernel.mark_unwritten()

    def _program(self, vertex_main: Glsl, fragment: Glsl) -> Program:
        return self._kernel.function.program(self.objects, vertex_main, fragment)
