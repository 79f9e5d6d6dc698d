"""The machine's GPUs. The functions that touch a driver are meant to run in a worker."""

import re
import sys

from harness.errors import InputError
from reports.results.schema import Graphics
from skin_kernels import KernelUnavailable
from skin_kernels.gl.egl import DEVICE_VARIABLE

_DISCRETE = re.compile(
    r"nvidia|geforce|quadro|tesla|radeon.*\b(rx|pro|vii)\b|instinct|\barc\b.*\b[ab]\d{3}", re.I
)


def describe_graphics() -> Graphics:
    from skin_kernels.gl.context import ensure_context

    context = ensure_context()
    return Graphics(
        renderer=context.renderer,
        vendor=context.vendor,
        version=context.version_text,
        kind="software" if context.is_software else "gpu",
        context=context.made_by,
    )


def list_gpus() -> dict[int, Graphics]:
    """Those that can be chosen, by EGL's index. It leaves another context current, so it needs its own process."""
    if sys.platform != "linux":
        return {}
    found = {}
    try:
        from skin_kernels.gl import api, egl  # noqa: F401  The first sets PyOpenGL up.

        for index, device in enumerate(egl.devices()):
            if (make_current := egl.context_on(device)) and make_current():
                found[index] = describe_graphics()
    except KernelUnavailable:
        pass
    return found


def environment_for(wanted: str, gpus: dict[int, Graphics]) -> dict[str, str]:
    """What makes workers use the GPU with that index, or with those words in its name."""
    if sys.platform != "linux":
        raise InputError(
            "--gpu works on Linux only; here, choose Python's GPU in the system's graphics settings"
        )
    named = [index for index, gpu in gpus.items() if wanted.casefold() in gpu.renderer.casefold()]
    matches = [index for index in gpus if str(index) == wanted] or ([] if len(wanted) < 3 else named)
    if len(matches) != 1:
        listed = "; ".join(f"{index}: {gpu.renderer}" for index, gpu in gpus.items()) or "none"
        raise InputError(f"--gpu {wanted} matches {len(matches) or 'none'} of this machine's GPUs ({listed})")
    return {DEVICE_VARIABLE: str(matches[0])}


def faster_unused(used: Graphics | None, gpus: dict[int, Graphics]) -> list[str]:
    """A guess from the names: a discrete GPU beats an integrated one, which beats software."""

    def rank(gpu: Graphics) -> int:
        return 0 if gpu.kind == "software" else 2 if _DISCRETE.search(gpu.renderer) else 1

    return [gpu.renderer for gpu in gpus.values() if used and rank(gpu) > rank(used)]
