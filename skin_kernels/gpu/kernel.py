"""The base class of kernels that skin on a GPU, through any API."""

from abc import abstractmethod
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from enum import StrEnum
from functools import cached_property
from typing import ClassVar

from skin_kernels.arrays import Floats
from skin_kernels.gpu.device import Device
from skin_kernels.kernel import Kernel
from skin_kernels.mesh import Mesh
from skin_kernels.outputs import Outputs
from skin_kernels.pose import Pose
from skin_kernels.replay.call_list import CallList
from skin_kernels.spec import Way


class Batch(StrEnum):
    CROWD = "crowd"  # One upload, dispatch and draw for all instances.
    CHARACTER = "character"  # One of each for every instance.


class GpuKernel(Kernel):
    """Steps are recorded, and `turn` is a step's place in the cycle, so a kernel keeps no count of its own.

    A recorded step reads its pose's memory when it is replayed. With `motion`, the step at `turn - 1` is the last.
    """

    api: ClassVar[str]
    way: ClassVar[Way] = Way.PRE_PASS
    device: Device

    def __init__(
        self,
        mesh: Mesh,
        bones: int,
        instances: int,
        features: Iterable[str] = (),
        *,
        batch: str = Batch.CROWD,
    ) -> None:
        if batch not in list(Batch):
            raise ValueError(f"batch must be one of {', '.join(Batch)}, not {batch!r}")
        super().__init__(mesh, bones, instances, features)
        self.job, self.batch = self._skinning_job, Batch(batch)

    @abstractmethod
    def record_skin(self, calls: CallList, pose: Pose, turn: int) -> None:
        """Upload the pose, and skin every vertex. The device's `record_end_of_step` follows."""

    def record_readback(self, calls: CallList, host: Outputs, turn: int) -> None:
        """After `record_skin`: wait for the vertices, and copy their buffer to `host`. Not for a vertex shader."""
        raise NotImplementedError

    @abstractmethod
    def fetch(self, turn: int) -> Outputs:
        """After the device's `finish`: the latest step's buffer, guards included, read by an untimed path.

        A vertex shader runs again on the palettes that the step left on the GPU, and this time stores.
        """

    @abstractmethod
    def mark_unwritten(self) -> None:
        """Fill every buffer of outputs, as `Outputs.mark_unwritten` does."""

    def _using_device(self, doing: str) -> AbstractContextManager[object]:
        """Around the public calls, for an API whose state the caller shares."""
        return nullcontext()

    @cached_property
    def _lone_step(self) -> tuple[Pose, CallList]:
        pose, calls = Pose.blank(self.job), CallList()
        self.record_skin(calls, pose, 0)
        self.device.record_end_of_step(calls, 0)
        calls.end_step()
        return pose, calls

    def _skin(self, palettes: Floats, morph_weights: Floats | None = None) -> None:
        with self._using_device("skinning"):
            pose, calls = self._lone_step
            pose.palettes[...] = palettes
            if morph_weights is not None:
                pose.morph_weights[...] = morph_weights
            calls.run()
            self.device.finish()

    def _read(self) -> tuple[Floats, ...]:
        with self._using_device("reading"):
            return self.fetch(0).floats()
