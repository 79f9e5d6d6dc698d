"""Kernels in WGSL, on Vulkan, Metal or Direct3D 12."""
