"""What scenarios that use GL share, and the GL kernels in `skin` and `readback`."""

import ctypes
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from statistics import median

import numpy as np

from harness.draw.gl.pacing import Pacer
from harness.scenarios.scenario import Breakdown, Scenario, checked_error
from harness.scenarios.workload import Workload
from skin_kernels.arrays import Floats
from skin_kernels.gl.api import check_errors, gl, integer
from skin_kernels.gl.context import ensure_context
from skin_kernels.gl.kernel import GlKernel
from skin_kernels.gl.objects import Objects
from skin_kernels.gl.timer import gpu_seconds, timer_is_credible, wall_seconds
from skin_kernels.two_arrays import new_outputs

Stages = dict[str, Callable[[], object]]
_MESSAGES, _MESSAGE_BYTES = 8, 4096


class GlScenario(Scenario):
    def __init__(self, workload: Workload) -> None:
        super().__init__(workload)
        self.context, self.objects, self.pacer = ensure_context(), Objects(), Pacer()
        self.renderer = "software" if self.context.is_software else "gpu"

    @abstractmethod
    def stages(self, palettes: Floats) -> Stages:
        """A step's work in its parts."""

    @property
    def waited(self) -> float:
        return self.pacer.waited

    def finish(self) -> None:
        self.pacer.finish()

    def driver_messages(self) -> list[str]:
        if self.context.version < (4, 3):
            return []
        anything = gl.GL_DONT_CARE
        gl.glDebugMessageControl(anything, anything, anything, 0, None, False)
        gl.glDebugMessageControl(anything, gl.GL_DEBUG_TYPE_PERFORMANCE, anything, 0, None, True)
        gl.glEnable(gl.GL_DEBUG_OUTPUT)
        self.step(self.workload.poses[-1])
        self.finish()
        gl.glDisable(gl.GL_DEBUG_OUTPUT)
        messages, text = [], ctypes.create_string_buffer(_MESSAGE_BYTES)
        for _ in range(integer(gl.GL_DEBUG_LOGGED_MESSAGES)):
            gl.glGetDebugMessageLog(1, _MESSAGE_BYTES, None, None, None, None, None, text)
            messages.append(text.value.decode(errors="replace").strip())
        return list(dict.fromkeys(messages))[:_MESSAGES]

    def breakdown(self, repeats: int) -> Breakdown:
        """Each stage alone on the wall clock, and the step's GPU work by the timer."""
        walls, on_gpu, poses = defaultdict(list), [], self.workload.poses
        for turn in range(repeats):
            stages = self.stages(poses[turn % len(poses)])
            if len(stages) > 1:
                for name, stage in stages.items():
                    walls[name].append(wall_seconds(stage))
            if timer_is_credible():
                on_gpu.append(sum(self._gpu_seconds(name, stage) for name, stage in stages.items()))
                gl.glFinish()
        check_errors("timing the stages")
        return Breakdown(
            {name: median(times) for name, times in walls.items()}, median(on_gpu) if on_gpu else None
        )

    def close(self) -> None:
        self.finish()
        self.objects.close()

    def _gpu_seconds(self, name: str, stage: Callable[[], object]) -> float:
        return gpu_seconds(stage)


class GlSkin(GlScenario):
    def __init__(self, kernel: GlKernel, workload: Workload) -> None:
        super().__init__(workload)
        self._kernel = kernel

    def stages(self, palettes: Floats) -> Stages:
        return {"skin": partial(self._kernel.submit, palettes)}

    def step(self, palettes: Floats) -> None:
        self._kernel.submit(palettes)
        self.pacer.end_frame()

    def verify(self, palettes: Floats) -> float:
        self.step(palettes)
        self.finish()
        check_errors("skinning")
        return checked_error(self._kernel, palettes, *self._kernel._read())


class GlReadback(GlScenario):
    """Each step waits for its own vertices, so its time is the latency."""

    def __init__(self, kernel: GlKernel, workload: Workload) -> None:
        super().__init__(workload)
        self._kernel, self._outputs = kernel, new_outputs(kernel)

    def stages(self, palettes: Floats) -> Stages:
        return {"skin": partial(self._kernel.submit, palettes), "readback": self._read}

    def step(self, palettes: Floats) -> None:
        self._kernel.submit(palettes)
        self._read()

    def verify(self, palettes: Floats) -> float:
        for values in self._outputs:
            values[:] = np.nan
        self.step(palettes)
        check_errors("reading back")
        return checked_error(self._kernel, palettes, *self._outputs)

    def _read(self) -> None:
        self._kernel.skinned().read_into(*self._outputs)


class BufferCopy:
    """The GPU's limit: a copy between buffers that reads and writes `bytes_moved` in all."""

    def __init__(self, bytes_moved: int) -> None:
        ensure_context()
        self.objects, self._size = Objects(), bytes_moved // 8 * 4
        # Random, since a GPU may compress what is uniform.
        content = np.resize(np.random.default_rng(0).random(2**18, np.float32), self._size // 4)
        self._buffers = [self.objects.buffer(content, gl.GL_DYNAMIC_COPY) for _ in range(2)]

    def run(self, copies: int) -> None:
        gl.glBindBuffer(gl.GL_COPY_READ_BUFFER, self._buffers[0])
        gl.glBindBuffer(gl.GL_COPY_WRITE_BUFFER, self._buffers[1])
        for _ in range(copies):
            gl.glCopyBufferSubData(gl.GL_COPY_READ_BUFFER, gl.GL_COPY_WRITE_BUFFER, 0, 0, self._size)
        gl.glFinish()
