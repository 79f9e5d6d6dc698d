"""The two ways in which vertices that are skinned on the processor reach the GPU."""

import ctypes
from collections.abc import Callable

import numpy as np

from harness.draw.gl.stored import Place, Stored, places_in
from harness.draw.renderer import DrawJob, Upload
from skin_kernels.features import Feature
from skin_kernels.gl.api import check_errors, gl
from skin_kernels.gl.calls import GlCalls
from skin_kernels.gl.context import ensure_context
from skin_kernels.gl.pose_buffers import most_in_a_batch, ring_length
from skin_kernels.gl.skinned_buffer import mark_unwritten
from skin_kernels.outputs import Outputs
from skin_kernels.pose import Pose
from skin_kernels.replay.call_list import CallList, Stage

RecordSkin = Callable[[CallList, Pose, Outputs], None]  # As a CPU kernel's `record_skin`.
_RING_VERSION = (4, 4)


class _Uploaded(Stored):
    """Steps take the buffers in turn, so the one before holds the last step's positions."""

    def __init__(self, scene: DrawJob, record_skin: RecordSkin) -> None:
        super().__init__(scene, scene.job)
        self._record_skin = record_skin
        self._buffers: list[int] = []

    def fetch(self, turn: int) -> Outputs:
        return self._read(self._buffer(turn))

    def _buffer(self, turn: int) -> int:
        return self._buffers[turn % len(self._buffers)]

    def _places(self, turn: int) -> tuple[Place, ...]:
        return places_in(self._buffer(turn), self.scene.job)


class SubData(_Uploaded):
    """Watte's way: skin into host memory, then `glBufferSubData` into a dynamic buffer."""

    upload = Upload.SUBDATA

    def __init__(self, scene: DrawJob, record_skin: RecordSkin) -> None:
        super().__init__(scene, record_skin)
        self._host = Outputs(scene.job).mark_unwritten()
        for _ in range(2 if scene.job.has(Feature.MOTION) else 1):
            self._buffers.append(self.objects.buffer(self._host.buffer, gl.GL_DYNAMIC_DRAW))

    def record_vertices(self, calls: CallList, pose: Pose, turn: int) -> None:
        job, record = self.scene.job, GlCalls(calls)
        with calls.stage(Stage.SKIN):
            self._record_skin(calls, pose, self._host)
        with calls.stage(Stage.UPLOAD):
            record.glBindBuffer(gl.GL_COPY_WRITE_BUFFER, self._buffer(turn))
            # Orphan it, or Apple's driver waits for the frames that still draw from it.
            record.glBufferData(gl.GL_COPY_WRITE_BUFFER, job.buffer_bytes, None, gl.GL_DYNAMIC_DRAW)
            record.upload(self._host.buffer, job.instances // most_in_a_batch(job, self.scene.batch))

    def mark_unwritten(self) -> None:
        self._host.mark_unwritten()
        for buffer in self._buffers:
            mark_unwritten(buffer, self.scene.job.buffer_bytes)


class Ring(_Uploaded):
    """Skin straight into a persistently mapped buffer that no frame in flight is reading."""

    upload = Upload.RING

    def __init__(self, scene: DrawJob, record_skin: RecordSkin) -> None:
        ensure_context().require(_RING_VERSION, "a persistently mapped ring")
        super().__init__(scene, record_skin)
        self._mapped = [self._new_mapped_buffer().mark_unwritten() for _ in range(ring_length(scene.job))]

    def record_vertices(self, calls: CallList, pose: Pose, turn: int) -> None:
        with calls.stage(Stage.SKIN):
            self._record_skin(calls, pose, self._mapped[turn % len(self._mapped)])

    def mark_unwritten(self) -> None:
        gl.glFinish()
        for outputs in self._mapped:
            outputs.mark_unwritten()

    def _new_mapped_buffer(self) -> Outputs:
        size = self.scene.job.buffer_bytes
        flags = gl.GL_MAP_WRITE_BIT | gl.GL_MAP_PERSISTENT_BIT | gl.GL_MAP_COHERENT_BIT
        self._buffers.append(self.objects.new("Buffers"))
        gl.glBindBuffer(gl.GL_ARRAY_BUFFER, self._buffers[-1])
        gl.glBufferStorage(gl.GL_ARRAY_BUFFER, size, None, flags)
        check_errors(f"making a mapped buffer of {size:,} bytes")
        pointer = gl.glMapBufferRange(gl.GL_ARRAY_BUFFER, 0, size, flags)  # GL aligns it to 64 bytes.
        check_errors("mapping a buffer")
        return Outputs(self.scene.job, np.ctypeslib.as_array((ctypes.c_uint8 * size).from_address(pointer)))


def uploaded(scene: DrawJob, record_skin: RecordSkin, upload: Upload | None = None) -> Stored:
    """With no `upload`: the ring where the driver has one."""
    if upload is None:
        upload = Upload.RING if ensure_context().version >= _RING_VERSION else Upload.SUBDATA
    return Ring(scene, record_skin) if upload == Upload.RING else SubData(scene, record_skin)
