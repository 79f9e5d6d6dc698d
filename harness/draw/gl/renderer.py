"""OpenGL as a `Renderer`."""

from typing import cast

from harness.draw.gl.frame import GlFrame
from harness.draw.gl.sources import InShader, Source
from harness.draw.gl.stored import Fixed, PrePass
from harness.draw.gl.uploads import uploaded
from harness.draw.renderer import DrawJob, Frame, Renderer, Upload
from skin_kernels import CpuKernel
from skin_kernels.gl.kernel import PrePassKernel
from skin_kernels.gl.vertex_shader import VertexShaderKernel
from skin_kernels.gpu.kernel import GpuKernel
from skin_kernels.outputs import Outputs
from skin_kernels.spec import Way


class GlRenderer(Renderer):
    def of_gpu_kernel(self, scene: DrawJob, kernel: GpuKernel) -> Frame:
        return GlFrame(source_of(scene, kernel))

    def of_cpu_kernel(self, scene: DrawJob, kernel: CpuKernel, upload: Upload | None) -> Frame:
        return GlFrame(uploaded(scene, kernel.record_skin, upload))

    def of_fixed_vertices(self, scene: DrawJob, vertices: Outputs, previous: Outputs | None) -> Frame:
        return GlFrame(Fixed(scene, vertices, previous))


def source_of(scene: DrawJob, kernel: GpuKernel) -> Source:
    """A kernel offers a draw one of two things: a function for its vertex shader, or a buffer."""
    if kernel.way is Way.VERTEX_SHADER:
        return InShader(scene, cast(VertexShaderKernel, kernel))
    return PrePass(scene, cast(PrePassKernel, kernel))
