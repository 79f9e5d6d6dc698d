"""Whether two runs share their hardware. Files name no host, so equal hardware counts as one machine."""

import re

from reports.results.schema import Machine, Run

# Mesa ends a GPU's name with its driver's versions, as in "(navi21, LLVM 15.0.6, DRM 3.49, 6.1.0)".
_DRIVER_VERSIONS = re.compile(r" \([^()]*\b(?:DRM|LLVM) \d[^()]*\)$")
_GIB = 2**30


def hardware_of(machine: Machine) -> tuple[object, ...]:
    """Drivers and libraries may differ."""
    processor = machine.processor, machine.architecture, machine.cores, machine.threads
    memory = *sorted(machine.caches.items()), round(machine.memory_bytes / _GIB)
    return *processor, *memory, machine.system, *gpu_names(machine)


def gpu_names(machine: Machine) -> list[str]:
    """The real GPUs in use, each once however many APIs name it."""
    names: list[str] = []
    for graphics in (machine.graphics, *(machine.other_apis[api] for api in sorted(machine.other_apis))):
        if graphics and graphics.kind == "gpu" and not any(same_gpu(graphics.renderer, n) for n in names):
            names.append(_DRIVER_VERSIONS.sub("", graphics.renderer))
    return names


def same_gpu(first: str, second: str) -> bool:
    """Whether two APIs' names are of one GPU. Each adds words of its own, such as "/PCIe/SSE2" or "Mesa"."""
    shorter, longer = sorted((_DRIVER_VERSIONS.sub("", name) for name in (first, second)), key=len)
    return shorter in longer


def same_probe(old: Run, new: Run) -> bool:
    """The probe runs on Python and numpy, so with other versions it is another probe."""
    same_code = all(
        old.machine.versions.get(name) == new.machine.versions.get(name) for name in ("Python", "numpy")
    )
    return same_code and hardware_of(old.machine) == hardware_of(new.machine)
