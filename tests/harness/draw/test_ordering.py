import numpy as np

from harness.character.humanoid import build_humanoid
from harness.draw.ordering import cache_ordered


def test_ordering_keeps_the_triangles_and_suits_a_vertex_cache():
    def misses(triangles):
        cache, count = [], 0
        for vertex in triangles.ravel().tolist():
            if vertex not in cache:
                cache, count = [*cache[-31:], vertex], count + 1
        return count

    scrambled = np.random.default_rng(0).permutation(build_humanoid(1_000).mesh.triangles)[50:]
    ordered = cache_ordered(scrambled)
    assert sorted(map(tuple, ordered.tolist())) == sorted(map(tuple, scrambled.tolist()))
    assert misses(ordered) < 1.2 * 1_000 < misses(scrambled)
