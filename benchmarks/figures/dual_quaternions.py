"""`Kernel.skin` of `simd` at 10,000 vertices: the step with dual quaternions over the plain one."""

import timeit
from functools import partial

from harness.character.crowd import crowd_palettes
from harness.character.humanoid import build_humanoid
from skin_kernels import create

STEPS, ROUNDS = 100, 300


def main() -> None:
    rig = build_humanoid(10_000)
    palettes = crowd_palettes(rig, rig.clips[0], 1, 0)
    steps = {
        job: partial(create("simd", rig.mesh, rig.skeleton.bones, features=[job]).skin, palettes)
        for job in ("plain", "dual-quaternion")
    }
    rounds = [[timeit.timeit(step, number=STEPS) / STEPS for step in steps.values()] for _ in range(ROUNDS)]
    plain, dual = map(min, zip(*rounds, strict=True))
    print(f"plain {plain * 1e6:.2f} us, dual-quaternion {dual * 1e6:.2f} us: {dual / plain:.2f} times")


if __name__ == "__main__":
    main()
