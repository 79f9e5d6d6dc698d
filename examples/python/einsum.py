"""A starting point for your own kernel in Python. It needs no package and no install:

skinbench run --kernels numpy,py:examples/python/einsum.py --features plain,tangents
"""

import numpy as np

from skin_kernels import CpuKernel


class Einsum(CpuKernel):
    supported_features = ("tangents",)  # Leave this out for the plain job alone.

    def skin_into(self, palettes, positions, normals, tangents=None):
        mesh = self.mesh
        for instance, palette in enumerate(palettes):
            blended = np.einsum("vk,vkij->vij", mesh.weights, palette[mesh.joints])
            linear, translation = blended[:, :, :3], blended[:, :, 3]
            positions[instance] = np.einsum("vij,vj->vi", linear, mesh.positions) + translation
            normals[instance] = np.einsum("vij,vj->vi", linear, mesh.normals)
            if tangents is not None:
                tangents[instance, :, :3] = np.einsum("vij,vj->vi", linear, mesh.tangents[:, :3])
                tangents[instance, :, 3] = mesh.tangents[:, 3]
