"""What a file of timing 1 leaves unsaid, or says only in words."""

import re

from reports.results.schema import Benchmark, KernelFacts, Unmeasured

_KERNELS = {
    "python": KernelFacts(way="cpu", is_naive=True),
    "numpy": KernelFacts(way="cpu", is_naive=True),
    "numba": KernelFacts(way="cpu", is_naive=True),
    "vertex-shader": KernelFacts(way="vertex-shader", api="gl"),
    "transform-feedback": KernelFacts(way="pre-pass", api="gl"),
    "compute": KernelFacts(way="pre-pass", api="gl"),
}
_UPLOADS = ("ring", "subdata")
_SLOW_STEP = re.compile(
    r"too slow for the time budget: a step (?:took|would take about) (\d[\d,]{0,20}(?:\.\d+)?) (s|ms|µs|ns)\b"
)
_UNITS = {"s": 1.0, "ms": 1e-3, "µs": 1e-6, "ns": 1e-9}


def kernel_facts(kernel: str, case: Benchmark | None) -> KernelFacts:
    """For a kernel that `Run.kernels` lacks. An unknown one is judged by what one of its cases recorded."""
    if kernel in _KERNELS:
        return _KERNELS[kernel]
    if case is None or case.extra_info.device.kind == "cpu":
        return KernelFacts(way="cpu")
    extra = case.extra_info
    return KernelFacts(
        way="pre-pass" if extra.stored_bytes else "vertex-shader", api=extra.device.api or "gl"
    )


def upload_used(case: Benchmark) -> str | None:
    named = (part for part in case.extra_info.method.split(", ") if part in _UPLOADS)
    return case.extra_info.upload or case.params.upload or next(named, None)


def slow_step(case: Unmeasured) -> float | None:
    """The seconds of the step for which a case was skipped as too slow."""
    if case.step_seconds is not None:
        return case.step_seconds
    found = _SLOW_STEP.match(case.reason)
    return float(found[1].replace(",", "")) * _UNITS[found[2]] if found else None
