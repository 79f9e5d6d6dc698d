"""The old name of vertex_shader.py."""

from skin_kernels.wgpu.vertex_shader import WgpuVertexKernel

__all__ = ["WgpuVertexKernel"]
