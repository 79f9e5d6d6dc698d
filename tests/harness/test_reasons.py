import signal
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.reasons import MAX_CHARACTERS, crash_reason, shareable

SHADER_ERROR = """\
error: expected `;`, found "}"
   ┌─ wgsl:12:5
12 │     let w = weights[i]/total/2.0 + (a+b)/len/count; // by/from the sum
   │     ^^^ /* either/or */ x /= 255.0; y = a /b/c; z = 1./3./scale; v.x/v.w/v.z
0:7(3): error: 'a/b' is no "I/O" type, in 1/2 of https://example.org/spec/page"""


@pytest.mark.parametrize(
    ("text", "shared"),
    [
        ("cannot open /home/ada/lib/x.so: bad", "cannot open x.so: bad"),
        ("cannot open /srv/x.so or a/b", "cannot open x.so or a/b"),
        ("No file: '/Volumes/Ada Lovelace/my lib.so'", "No file: 'my lib.so'"),
        ("No file: 'ada/tables/x.bin'", "No file: 'x.bin'"),
        ("in ~/ada/x.py and ../ada/y.py", "in x.py and y.py"),
        ("panicked at /x/.cargo/wgpu-0.1/src/lib.rs:5:9:", "panicked at lib.rs:5:9:"),
        (r"No file: 'C:\Users\Ada Lovelace\x.dll'", "No file: 'x.dll'"),
        (r"No file: 'C:\\Users\\Ada Lovelace\\x.dll'", "No file: 'x.dll'"),
        (r"C:\Program Files (x86)\Ada\x.dll is bad", "x.dll is bad"),
        (r"D:/ada/x.dll and \\server\ada\y.dll", "x.dll and y.dll"),
        (r"in .\x.py and ..\ada\y.py", "in x.py and y.py"),
        ("\x1b[31mred\x1b[0m\r\n  indented\r\n", "red\n  indented"),
        (SHADER_ERROR, SHADER_ERROR),
    ],
)
def test_a_reason_loses_its_paths_and_nothing_else(text, shared):
    assert shareable(text) == shared


def test_folders_with_spaces_and_the_users_own_names_go(tmp_path, monkeypatch):
    folder = tmp_path / "Ada Lovelace" / "my game"
    folder.mkdir(parents=True)
    assert shareable(f"{folder / 'x.so'}: bad") == "x.so: bad"
    monkeypatch.chdir(folder)
    assert shareable(f"{folder / 'x.so'} is not in {folder}") == "x.so is not in ."
    assert shareable(f"cannot write to {Path.home()}") == "cannot write to ."


@given(
    st.lists(st.from_regex(r"[a-z][a-z0-9_.-]{2,8}", fullmatch=True), min_size=1, max_size=5), st.booleans()
)
def test_any_absolute_path_is_cut_to_its_last_name(folders, on_windows):
    path = "\\".join(["C:", *folders, "k.so"]) if on_windows else "/".join(["", *folders, "k.so"])
    assert shareable(f"in {path}, line 3") == "in k.so, line 3"


def test_a_long_reason_is_cut_visibly():
    lines = "a line of a compiler's log\n" * 100
    assert shareable(lines) == lines.strip()
    cut = shareable(lines * 1000)
    assert (len(cut), cut[-1]) == (MAX_CHARACTERS, "…")


def test_a_crash_gives_its_cause():
    assert "(SIGSEGV)" in crash_reason(-signal.SIGSEGV, "")
    assert crash_reason(0xC0000005, "") == "crashed: access violation (0xC0000005)"
    chatter = "step\n" * 50
    panic = "thread panicked at /build/wgpu/src/lib.rs:5:9:\nBuffer is invalid\n" + "  in a frame\n" * 50
    assert crash_reason(3, chatter + panic).splitlines()[1:3] == [
        "thread panicked at lib.rs:5:9:",
        "Buffer is invalid",
    ]
    assert crash_reason(3, chatter + "assertion failed").endswith("step\nassertion failed")
