"""The real window, driven under Xvfb."""

import os
import subprocess
import sys
import time

import numpy as np
import pytest
from PIL import Image, ImageGrab

from tests.conftest import program


@pytest.fixture
def display():
    with subprocess.Popen(
        [program("Xvfb"), "-displayfd", "1", "-screen", "0", "1000x800x24"], stdout=subprocess.PIPE
    ) as server:
        yield f":{server.stdout.readline().decode().strip()}"
        server.terminate()


def wait_for(condition, seconds=90):
    end = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < end, "it never happened"
        time.sleep(0.1)
    return value


def test_keys_and_the_mouse_drive_the_window(display):
    environment = {
        name: value
        for name, value in os.environ.items()
        if name not in ("WAYLAND_DISPLAY", "PYOPENGL_PLATFORM")
    }
    environment["DISPLAY"] = display

    def xdotool(*arguments):
        return subprocess.run(
            [program("xdotool"), *arguments], env=environment, capture_output=True, text=True
        ).stdout.strip()

    def press(key, title):
        xdotool("key", key)
        wait_for(lambda: title in xdotool("getwindowname", window))

    def changes():
        before = ImageGrab.grab(xdisplay=display).tobytes()
        time.sleep(0.3)
        return before != ImageGrab.grab(xdisplay=display).tobytes()

    with subprocess.Popen([sys.executable, "-m", "skinbench", "view"], env=environment) as viewer:
        try:
            window = wait_for(lambda: xdotool("search", "--name", "ms a frame"))
            xdotool("mousemove", "--window", window, "400", "300", "windowfocus", window)
            wait_for(changes)
            press("k", "transform-feedback")
            press("c", "Wave")
            press("Up", "crowd of 4")
            press("space", "paused")
            wait_for(lambda: not changes())
            still = ImageGrab.grab(xdisplay=display).tobytes()
            xdotool(
                "mousedown",
                "1",
                "sleep",
                "0.2",
                "mousemove_relative",
                "90",
                "0",
                "sleep",
                "0.2",
                "mouseup",
                "1",
            )
            wait_for(lambda: ImageGrab.grab(xdisplay=display).tobytes() != still)
            xdotool("key", "Escape")
            assert viewer.wait(30) == 0
        finally:
            viewer.kill()


@pytest.mark.gl
def test_a_screenshot_shows_the_textured_character(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "skinbench", "view", "--screenshot", tmp_path / "a.png"], check=True
    )
    red, _, blue = np.asarray(Image.open(tmp_path / "a.png")).astype(int).transpose(2, 0, 1)
    shirt, shoes = np.argwhere(blue > red + 70), np.argwhere(red > blue + 110)
    assert len(shirt) > 2_000
    assert shoes[:, 0].mean() > shirt[:, 0].mean() + 200
