"""A drawable's shader, bind groups and draw calls in wgpu."""

from abc import ABC, abstractmethod
from functools import partial
from typing import cast

from harness.draw.renderer import Drawable, DrawJob, Place
from harness.draw.sources import InShader, Stored
from skin_kernels.features import Feature
from skin_kernels.gpu.batches import ALIGNED_VERTICES, Chunk, runs
from skin_kernels.gpu.inputs import job_constants
from skin_kernels.gpu.stored import binding_bytes, vertices_in_a_binding
from skin_kernels.job import Job, Output
from skin_kernels.wgpu.api import lib
from skin_kernels.wgpu.calls import Pass, Range
from skin_kernels.wgpu.device import WgpuDevice
from skin_kernels.wgpu.launches import BINDING_LIMIT, Binding, Launches, Stages
from skin_kernels.wgpu.memory import Usage
from skin_kernels.wgpu.shader import Shader, constants_text, shader_text
from skin_kernels.wgpu.vertex_shader import WgpuVertexKernel

_FIRST_BINDING = 6  # As in stored_fetch.wgsl.


class WgpuDrawable(ABC):
    shader: Shader  # It defines what passes.wgsl fetches. Drawables with equal ones share their pipelines.

    def __init__(self, device: WgpuDevice, draw_job: DrawJob) -> None:
        self._device, self.draw_job = device, draw_job
        self._indices = device.memory.buffer_of(draw_job.triangles, Usage.INDEX)

    @staticmethod
    def of(device: WgpuDevice, drawable: Drawable) -> "WgpuDrawable":
        source = drawable.source
        if isinstance(source, InShader):
            return _Skinning(device, drawable.draw_job, cast(WgpuVertexKernel, source.kernel))
        return _Stored(device, drawable.draw_job, cast(Stored, source))

    @abstractmethod
    def launches(self, turn: int) -> Launches: ...

    def record_draw(self, drawing: Pass, turn: int) -> None:
        drawing.record("SetIndexBuffer", self._indices, lib.WGPUIndexFormat_Uint32, 0, self._indices.size)
        for launch in self.launches(turn).at(turn):
            launch.bind(drawing)
            drawing.record("DrawIndexed", self.draw_job.triangles.size, launch.instances, 0, 0, 0)


class _Skinning(WgpuDrawable):
    def __init__(self, device: WgpuDevice, draw_job: DrawJob, kernel: WgpuVertexKernel) -> None:
        kernel.inputs.require_one_span()
        super().__init__(device, draw_job)
        self.shader, self._launches = kernel.shader, kernel.launches

    def launches(self, turn: int) -> Launches:
        return self._launches


class _Stored(WgpuDrawable):
    def __init__(self, device: WgpuDevice, draw_job: DrawJob, source: Stored) -> None:
        job = draw_job.job
        needed = binding_bytes(job, job.vertices)
        device.memory.require(BINDING_LIMIT, needed, "drawing one instance binds {} bytes")
        super().__init__(device, draw_job)
        self._source, self._one_for_all = source, source.job.instances == 1
        at_a_time = (
            job.instances
            if self._one_for_all
            else vertices_in_a_binding(device.memory.limit(BINDING_LIMIT), job) // job.vertices
        )
        self._chunks = [Chunk(instances, range(job.vertices)) for instances in runs(job.instances, at_a_time)]
        self._launches: dict[tuple[Place, ...], Launches] = {}
        any_size = Job(1, 1, 1, 1, job.features)
        constants = constants_text(job_constants(any_size) | {"ONE_FOR_ALL": self._one_for_all})
        fetching = shader_text("formats") + shader_text("stored_fetch", package=__package__)
        self.shader = Shader(constants + fetching)

    def launches(self, turn: int) -> Launches:
        job, outputs = self.draw_job.job, self._source.job.outputs
        now = list(zip(self._source.places(turn), outputs, strict=True))
        last = self._source.places(turn - job.has(Feature.MOTION))[0], outputs[0]
        streams = [now[0], now[1], now[-1], last]  # With no tangents, the normals fill their binding.
        key = tuple(place for place, _ in streams)
        if key not in self._launches:
            bindings = partial(self._bindings, streams)
            one_turn = job.without(Feature.MOTION)
            self._launches[key] = Launches(
                self._device, one_turn, self._chunks, self.draw_job.batch, bindings
            )
        return self._launches[key]

    def _bindings(self, streams: list[tuple[Place, Output]], chunk: Chunk, turn: int) -> list[Binding]:
        vertices = chunk.vertices if self._one_for_all else chunk.outputs(self._source.job)
        first = vertices.start - vertices.start % ALIGNED_VERTICES
        ranges = (
            Range(
                place.buffer,
                place.offset + first * own.vertex_bytes,
                (vertices.stop - first) * own.vertex_bytes,
            )
            for place, own in streams
        )
        return [Binding(number, own, Stages.VERTEX) for number, own in enumerate(ranges, _FIRST_BINDING)]
