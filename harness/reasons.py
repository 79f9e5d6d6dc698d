"""Why a case has no time, in words that can be shared: whole, but with no path of the user's."""

import os
import re
import signal
from pathlib import Path

from harness.errors import WrongResult
from skin_kernels import KernelUnavailable

MAX_CHARACTERS = 4_000
_OUTPUT_LINES = 12
_SIGKILL = 9  # Windows has no such name.
_WINDOWS_CRASHES = {
    0xC0000005: "access violation",
    0xC000001D: "illegal instruction",
    0xC00000FD: "stack overflow",
    0xC0000374: "heap corruption",
    0xC0000409: "aborted",
}

# Each pattern matches the folders of a path. A slash that follows a value divides, and two begin a comment.
_START = r"(?<![\w)\]/*.\\])"
_NAME = r"""[^\s\\/:*?"'<>|;]+"""
_SPACED_NAME = rf"{_NAME}(?: (?!\.\.?[\\/]){_NAME})*"  # It ends where a relative path begins.
_MAYBE_SPACED_FOLDERS = re.compile(rf"{_START}/(?:{_SPACED_NAME}/)+")
_FOLDERS = re.compile(
    "|".join(
        [
            rf"""(?<=['"])(?:~|\.\.?)?/(?:{_SPACED_NAME}/)+""",  # Quotes show where one with spaces ends.
            rf"{_START}(?:file://|~|\.\.?)/(?:{_NAME}/)*",
            rf"{_START}/(?:[A-Za-z][\w.-]{{2,}}/(?:{_NAME}/)*|(?:[\w.-]+/){{2,}})",  # Not `a /b/c`.
            rf"{_START}(?:\\+\?\\+)?[A-Za-z]:(?:\\+|/)(?:{_SPACED_NAME}[\\/]+)*",
            rf"{_START}\\\\+(?:{_SPACED_NAME}\\+)+",
            rf"{_START}\.\.?\\+(?:{_SPACED_NAME}\\+)*",
            r"(?<![\w/\\.-])(?:[\w.-]+[\\/]+)+(?=[\w-]+\.[a-z]{2,}['\"])",  # 'relative/file.bin'
        ]
    )
)
_TERMINAL_CODES = re.compile(r"\x1b\[[0-9;]*[A-Za-z]|[\x00-\x08\x0b-\x1f\x7f]")


def reason_for(error: BaseException) -> str:
    if isinstance(error, MemoryError):
        return "ran out of memory"
    if isinstance(error, WrongResult | KernelUnavailable):
        return shareable(str(error))
    return shareable(f"raised {type(error).__name__}: {error}")


def crash_reason(status: int, output: str, whereabouts: str = "") -> str:
    """The reason for a process that ended with this status, after printing `output`."""
    if status == -_SIGKILL:
        return "killed by SIGKILL, most likely because it ran out of memory"
    if -status in list(signal.Signals):
        reason = f"crashed: {signal.strsignal(-status)} ({signal.Signals(-status).name})"
    elif status in _WINDOWS_CRASHES:
        reason = f"crashed: {_WINDOWS_CRASHES[status]} (0x{status:X})"
    else:
        reason = f"crashed: its process ended with status {status}"
    reason += whereabouts
    lines = [line for line in output.splitlines() if line.strip()]
    # Rust gives the cause of a panic first, and then much about aborting.
    panics = [number for number, line in enumerate(lines) if "panicked at" in line]
    telling = lines[panics[0] :][:_OUTPUT_LINES] if panics else lines[-_OUTPUT_LINES:]
    return shareable("\n".join([f"{reason}. Its last output:", *telling])) if telling else reason


def shareable(text: str) -> str:
    """The text with each path cut down to its last name. Lines and their indents stay."""
    text = _TERMINAL_CODES.sub("", text[: 4 * MAX_CHARACTERS]).encode(errors="replace").decode()
    for folder in sorted({str(Path.cwd()), os.path.expanduser("~")}, key=len, reverse=True):  # noqa: PTH111
        if Path(folder).name:  # These two may be named after the user, so even their last names go.
            text = re.sub(_START + re.escape(folder) + r"(?![\w-])", ".", text)
    text = _MAYBE_SPACED_FOLDERS.sub(_without_existing_folders, text)
    text = _FOLDERS.sub("", text)
    text = "\n".join(line.rstrip() for line in text.strip().splitlines())
    return text if len(text) <= MAX_CHARACTERS else text[: MAX_CHARACTERS - 1] + "…"


def _without_existing_folders(match: re.Match[str]) -> str:
    """Only the disk can tell `/mnt/My Game/lib/` from `/mnt/x or a/`."""
    return "" if " " in match[0] and os.path.isdir(match[0]) else match[0]  # noqa: PTH112
