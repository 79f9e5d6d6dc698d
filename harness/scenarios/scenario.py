"""What a step does in each scenario, for any kernel and any GPU API."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from skin_kernels import CpuKernel
from skin_kernels.gpu.device import Device
from skin_kernels.gpu.kernel import GpuKernel
from skin_kernels.job import Job
from skin_kernels.outputs import Outputs
from skin_kernels.pose import Pose
from skin_kernels.replay.call_list import CallList, Stage


class Scenario(ABC):
    """It does not own its kernel. `turn` is a step's place in the recorded cycle."""

    device: Device | None = None
    is_pipelined = False  # A step may end with its work still on the GPU.
    host_stages: tuple[Stage, ...] = ()  # Those of a pipelined step that give the GPU nothing to do.

    @abstractmethod
    def record(self, calls: CallList, poses: Sequence[Pose], turn: int) -> None:
        """Record one step, with a pose for each member."""

    @abstractmethod
    def outputs(self, turn: int) -> list[Outputs]:
        """Each member's vertices of the latest step, after `finish`."""

    @abstractmethod
    def mark_unwritten(self) -> None: ...

    def finish(self) -> None:
        if self.device:
            self.device.finish()


class InHostMemory(Scenario):
    """A CPU kernel in `skin` and in `readback`, which are one job for it."""

    def __init__(self, kernel: CpuKernel, job: Job) -> None:
        self._kernel = kernel
        self._outputs = Outputs(job)

    def record(self, calls: CallList, poses: Sequence[Pose], turn: int) -> None:
        with calls.stage(Stage.SKIN):
            self._kernel.record_skin(calls, poses[0], self._outputs)

    def outputs(self, turn: int) -> list[Outputs]:
        return [self._outputs]

    def mark_unwritten(self) -> None:
        self._outputs.mark_unwritten()


class OnDevice(Scenario):
    """A GPU kernel in `skin`."""

    device: Device
    is_pipelined = True

    def __init__(self, kernel: GpuKernel) -> None:
        self._kernel = kernel
        self.device = kernel.device

    def record(self, calls: CallList, poses: Sequence[Pose], turn: int) -> None:
        with calls.stage(Stage.SKIN):
            self._kernel.record_skin(calls, poses[0], turn)
        self.device.record_end_of_step(calls, turn)

    def outputs(self, turn: int) -> list[Outputs]:
        return [self._kernel.fetch(turn)]

    def mark_unwritten(self) -> None:
        self._kernel.mark_unwritten()


class ReadBack(Scenario):
    """A GPU kernel in `readback`. Each step waits for its own vertices, so its time is the GPU's latency."""

    device: Device

    def __init__(self, kernel: GpuKernel) -> None:
        self._kernel = kernel
        self.device = kernel.device
        self._host = Outputs(kernel.job)

    def record(self, calls: CallList, poses: Sequence[Pose], turn: int) -> None:
        with calls.stage(Stage.SKIN):
            self._kernel.record_skin(calls, poses[0], turn)
        with calls.stage(Stage.READBACK):
            self._kernel.record_readback(calls, self._host, turn)
        self.device.record_end_of_step(calls, turn)

    def outputs(self, turn: int) -> list[Outputs]:
        return [self._host]

    def mark_unwritten(self) -> None:
        self._kernel.mark_unwritten()
        self._host.mark_unwritten()
