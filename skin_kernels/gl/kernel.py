"""What the GL kernels share."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from skin_kernels.features import EVERY_FEATURE
from skin_kernels.gl.api import check_errors, gl
from skin_kernels.gl.calls import GlCalls
from skin_kernels.gl.context import current_handle, ensure_context, refuse_if_forked
from skin_kernels.gl.device import GlDevice
from skin_kernels.gl.mesh_arrays import SET, bytes_per_influence
from skin_kernels.gl.objects import Objects, callers_bindings
from skin_kernels.gl.stored import SkinnedBuffer
from skin_kernels.gpu.kernel import Batch, GpuKernel
from skin_kernels.gpu.mesh import morph_bytes
from skin_kernels.mesh import Mesh
from skin_kernels.outputs import Outputs
from skin_kernels.replay.call_list import CallList


class GlKernel(GpuKernel):
    api = "gl"
    supported_features = EVERY_FEATURE
    device: GlDevice

    def __init__(
        self,
        mesh: Mesh,
        bones: int,
        instances: int,
        features: Iterable[str] = (),
        *,
        batch: str = Batch.CROWD,
    ) -> None:
        super().__init__(mesh, bones, instances, features, batch=batch)
        self.device = GlDevice.open()
        self.context = self.device.context
        self.objects = Objects()

    def bytes_moved(self) -> int:
        job = self.job
        each_vertex = job.input_bytes_per_vertex + self._unused_influences() * bytes_per_influence(job)
        each_instance = job.vertices * each_vertex + job.pose_bytes_per_instance + morph_bytes(job, self.mesh)
        return job.instances * each_instance

    def close(self) -> None:
        self.objects.close()
        super().close()

    def _unused_influences(self) -> int:
        """Those that fill the last set."""
        return -self.job.influences % SET

    @contextmanager
    def _setting_up(self) -> Iterator[None]:
        try:
            with self._using_device("setting up"):
                yield
        except BaseException:
            self.objects.close()
            raise

    @contextmanager
    def _using_device(self, doing: str) -> Iterator[None]:
        refuse_if_forked()
        if (current_handle() or ensure_context().handle) != self.context.handle:
            raise RuntimeError("this kernel was made in another OpenGL context; make that one current")
        gl.glGetError()  # One that is pending is the caller's.
        with callers_bindings():
            yield
            check_errors(doing)


class PrePassKernel(GlKernel):
    """It stores its vertices in `output`, from which frames draw."""

    output: SkinnedBuffer

    def record_readback(self, calls: CallList, host: Outputs, turn: int) -> None:
        self.output.record_readback(GlCalls(calls), host)

    def fetch(self, turn: int) -> Outputs:
        return self.output.fetch(turn)

    def mark_unwritten(self) -> None:
        self.output.mark_unwritten()

    def bytes_moved(self) -> int:
        return super().bytes_moved() + sum(output.size for output in self.job.outputs)
