"""Skinning many frames with any kernel, into arrays that the caller keeps."""

from skin_kernels import Mesh, create
from skin_kernels.arrays import Floats, aligned_zeros
from skin_kernels.features import Feature
from skin_kernels.registry import spec_of
from skin_rigs.morphing import morphed


class Skinner:
    def __init__(self, mesh: Mesh, bones: int) -> None:
        self._mesh, self._bones = mesh, bones

    def skin(self, name: str, palettes: Floats, weights: Floats) -> tuple[Floats, Floats]:
        shape = len(palettes), self._mesh.vertices, 3
        positions, normals = aligned_zeros(shape), aligned_zeros(shape)
        if weights.any() and Feature.MORPHS not in spec_of(name).features:
            for frame in range(len(palettes)):
                with create(name, morphed(self._mesh, weights[frame]), self._bones) as kernel:
                    kernel.skin(palettes[frame, None])
                    kernel.read(out=(positions[frame, None], normals[frame, None]))
        elif len(palettes):
            features = [Feature.MORPHS] if weights.any() else []
            with create(name, self._mesh, self._bones, len(palettes), features=features) as kernel:
                kernel.skin(palettes, weights if features else None)
                kernel.read(out=(positions, normals))
        return positions, normals
