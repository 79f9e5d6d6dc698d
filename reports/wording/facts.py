"""Machines in words, and whether two runs share one."""

from reports.results.schema import Machine, Results
from reports.wording.text import printable
from reports.wording.units import size_in_bytes


def machine_facts(machine: Machine) -> dict[str, str]:
    graphics = machine.graphics
    caches = sorted(machine.caches.items())
    facts = {
        "Processor": f"{machine.processor} ({machine.architecture})",
        "Cores": f"{machine.cores}, with {machine.threads} threads",
        "Caches": ", ".join(f"{level} {size_in_bytes(size)}" for level, size in caches) or "unknown",
        "Vector width": f"{machine.vector_bits} bits",
        "Memory": size_in_bytes(machine.memory_bytes),
        "System": machine.system,
        "Renderer": graphics.renderer + " [software]" * (graphics.kind == "software")
        if graphics
        else "no OpenGL",
        "Driver": f"{graphics.vendor}, {graphics.version}, through {graphics.context}"
        if graphics
        else "none",
    }
    return facts | {name: version for name, version in machine.versions.items() if name not in facts}


def hardware_of(machine: Machine) -> tuple[object, ...]:
    """Files name no host, so runs on equal hardware count as one machine. Drivers and libraries may differ."""
    processor = (
        machine.processor,
        machine.architecture,
        machine.cores,
        machine.threads,
        *sorted(machine.caches.items()),
    )
    return *processor, round(machine.memory_bytes / 2**30), machine.system


def run_names(runs: list[Results]) -> list[str]:
    """A distinct name for each run: its label, or else its processor."""
    names = [printable(run.skinbench.label or run.skinbench.machine.processor) for run in runs]
    if len(set(names)) == len(names):
        return names
    return [f"{number}. {name}" for number, name in enumerate(names, 1)]
