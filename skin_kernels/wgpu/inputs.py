"""The mesh and the poses in wgpu's buffers."""

from skin_kernels.gpu.batches import Batch, Chunk
from skin_kernels.gpu.inputs import InputLayout, mesh_arrays
from skin_kernels.gpu.mesh import GpuMesh
from skin_kernels.job import Job
from skin_kernels.kernel import KernelUnavailable
from skin_kernels.mesh import Mesh
from skin_kernels.pose import Pose
from skin_kernels.replay.call_list import CallList
from skin_kernels.wgpu.calls import Range
from skin_kernels.wgpu.device import WgpuDevice
from skin_kernels.wgpu.launches import BINDING_LIMIT, Binding

_FIRST_BINDING = 1


class Inputs(InputLayout):
    def __init__(
        self, device: WgpuDevice, job: Job, mesh: Mesh, most_vertices: int, most_instances: int
    ) -> None:
        memory, arrays = device.memory, GpuMesh.of(job, mesh)
        self._commands, self._binding = device.commands, memory.limit(BINDING_LIMIT)
        super().__init__(job, arrays, self._binding, most_vertices, most_instances)
        self._mesh_buffers = {
            span: list(map(memory.buffer_of, mesh_arrays(arrays, span))) for span in self.spans
        }
        self._pose_buffers = {block: memory.buffer(self.pose_buffer_bytes) for block in self.blocks}

    def require_one_span(self) -> None:
        """Refuse a mesh that is split. An indexed draw's triangles may use any vertex."""
        if len(self.spans) > 1:
            raise KernelUnavailable(
                f"a draw binds the whole mesh, but this GPU's {BINDING_LIMIT} is {self._binding.most:,}"
            )

    def bindings(self, chunk: Chunk, stages: int) -> list[Binding]:
        buffers = *self._mesh_buffers[chunk.vertices], self._pose_buffers[chunk.instances]
        return [
            Binding(number, Range.whole(own), stages) for number, own in enumerate(buffers, _FIRST_BINDING)
        ]

    def record_upload(self, calls: CallList, pose: Pose, turn: int, batch: Batch) -> None:
        for block, buffer in self._pose_buffers.items():
            for offset, values in self.uploads(pose, block, batch, turn):
                self._commands.write(calls, buffer, offset, values)
