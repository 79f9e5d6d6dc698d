"""A window with the character animating, and keys that switch what skins it."""

import time
from collections import deque
from statistics import median
from typing import Any

import glfw
import numpy as np

from harness.errors import InputError
from harness.poses.crowd import crowd_times
from harness.viewer.picture import PITCH, YAW, Picture
from reports.wording.text import printable
from skin_kernels import KernelUnavailable, kernel_names
from skin_kernels.arrays import Floats
from skin_kernels.gl.window import open_window
from skin_rigs import hierarchy
from skin_rigs.rig import Clip, Rig

_CROWDS = (1, 4, 16, 64, 256, 1024)
_FADE_SECONDS = 0.3
_KEYS = "K kernel, C clip, Up/Down crowd, Space pause, drag to orbit"


def show(rig: Rig, clip: Clip, kernel: str) -> None:
    try:
        window = open_window(900, 700, visible=True)
    except KernelUnavailable as error:
        raise InputError(f"no window can open ({error}); --screenshot FILE.png needs no display") from error
    glfw.make_context_current(window)
    glfw.swap_interval(0)  # With vsync the frame time would be the display's.
    viewer = _Viewer(window, rig, clip, kernel)
    while not glfw.window_should_close(window):
        viewer.frame()
    viewer.picture.close()
    glfw.destroy_window(window)


class _Viewer:
    def __init__(self, window: Any, rig: Rig, clip: Clip, kernel: str) -> None:
        self._window, self._rig, self._kernel, self._crowd = window, rig, kernel, 1
        self._kernels = list(dict.fromkeys([*kernel_names(), kernel]))
        self._clips = list(rig.clips if clip in rig.clips else (clip, *rig.clips))
        self._clip = self._fading_from = clip
        self._seconds, self._fade, self._paused = 0.0, 1.0, False
        self._yaw, self._pitch, self._zoom = YAW, PITCH, 1.0
        self._cursor = glfw.get_cursor_pos(window)
        self._last_frame = self._last_title = time.perf_counter()
        self._frames: deque[tuple[float, float]] = deque(maxlen=30)  # Seconds in all, and in posing.
        self.picture = Picture(rig, kernel, clip)
        glfw.set_key_callback(window, self._on_key)
        glfw.set_cursor_pos_callback(window, self._on_move)
        glfw.set_scroll_callback(window, self._on_scroll)

    def frame(self) -> None:
        glfw.poll_events()
        start = time.perf_counter()
        elapsed, self._last_frame = start - self._last_frame, start
        self._seconds += 0 if self._paused else elapsed
        self._fade = min(1.0, self._fade + elapsed / _FADE_SECONDS)
        palettes = self._pose()
        posing = time.perf_counter() - start
        width, height = glfw.get_framebuffer_size(self._window)
        self.picture.draw(palettes, 0, (max(width, 1), max(height, 1)), self._yaw, self._pitch, self._zoom)
        glfw.swap_buffers(self._window)
        self._frames.append((time.perf_counter() - start, posing))
        if start - self._last_title > 0.2:
            self._last_title = start
            glfw.set_window_title(self._window, printable(self._title()))

    def _title(self) -> str:
        frame, posing = (1e3 * median(times) for times in zip(*self._frames, strict=True))
        state = [
            self._kernel,
            self._clip.name or f"clip {self._clips.index(self._clip)}",
            f"crowd of {self._crowd}",
        ]
        state += ["paused"] * self._paused + [f"{frame:.1f} ms a frame, {posing:.1f} of it posing in numpy"]
        return " | ".join(["skinbench", *state, _KEYS])

    def _pose(self) -> Floats:
        def sampled(clip: Clip) -> hierarchy.LocalPoses:
            times = hierarchy.looped(clip, crowd_times(clip, self._crowd, 0) - clip.start + self._seconds)
            return hierarchy.sample_clip(self._rig.skeleton, clip, times)

        poses = sampled(self._clip)
        if self._fade < 1:
            poses = hierarchy.cross_fade(sampled(self._fading_from), poses, self._fade)
        return hierarchy.checked_palettes(self._rig.mesh, hierarchy.palettes_of(self._rig.skeleton, poses))

    def _switch(self, kernel: str, crowd: int) -> bool:
        try:
            picture = Picture(self._rig, kernel, self._clip, crowd)
        except (KernelUnavailable, MemoryError) as error:
            print(printable(f"{kernel} cannot draw a crowd of {crowd}: {error}"))
            return False
        self.picture.close()
        self.picture, self._kernel, self._crowd = picture, kernel, crowd
        self._frames.clear()
        return True

    def _on_key(self, window: Any, key: int, code: int, action: int, modifiers: int) -> None:
        if action != glfw.PRESS:
            return
        if key == glfw.KEY_ESCAPE:
            glfw.set_window_should_close(window, True)
        elif key == glfw.KEY_SPACE:
            self._paused = not self._paused
        elif key == glfw.KEY_C:
            self._fading_from, self._fade = self._clip, 0.0
            self._clip = self._clips[(self._clips.index(self._clip) + 1) % len(self._clips)]
        elif key == glfw.KEY_K:
            after = self._kernels.index(self._kernel) + 1
            any(self._switch(kernel, self._crowd) for kernel in self._kernels[after:] + self._kernels[:after])
        elif key in (glfw.KEY_UP, glfw.KEY_DOWN):
            place = _CROWDS.index(self._crowd) + (1 if key == glfw.KEY_UP else -1)
            if 0 <= place < len(_CROWDS):
                self._switch(self._kernel, _CROWDS[place])

    def _on_move(self, window: Any, x: float, y: float) -> None:
        if glfw.get_mouse_button(window, glfw.MOUSE_BUTTON_LEFT) == glfw.PRESS:
            self._yaw -= 0.01 * (x - self._cursor[0])
            self._pitch = float(np.clip(self._pitch + 0.01 * (y - self._cursor[1]), -1.5, 1.5))
        self._cursor = x, y

    def _on_scroll(self, window: Any, sideways: float, up: float) -> None:
        self._zoom = float(np.clip(self._zoom * 1.1**up, 0.1, 50))
