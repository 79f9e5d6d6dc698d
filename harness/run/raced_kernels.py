"""The kernels in a race, by their specs. A user's kernel has to run to tell its spec, so a worker asks it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from harness.draw.apis import apis
from harness.errors import InputError
from harness.plan.request import Request
from harness.worker import Worker, WorkerFailed
from skin_kernels import KernelUnavailable
from skin_kernels.features import Feature
from skin_kernels.registry import BUILT_IN, spec_of
from skin_kernels.spec import KernelSpec

_LEAST_PATIENCE = 30.0  # Seconds. Loading is no case's work, so a short --timeout does not cut it off.


@dataclass(frozen=True)
class RacedKernels:
    specs: list[KernelSpec]
    # By name, for the kernels that did not load: what skips or fails each of their cases.
    problems: Mapping[str, KernelUnavailable | WorkerFailed]


def load_kernels(request: Request) -> RacedKernels:
    """A file that is no kernel is bad input. An installed package's fault is not, unless the user named it."""
    specs = []
    problems: dict[str, KernelUnavailable | WorkerFailed] = {}
    for kernel, name in request.recorded_names.items():
        if kernel in BUILT_IN:
            specs.append(BUILT_IN[kernel])
            continue
        try:
            with Worker() as worker:  # A fresh one, since two builds may need libraries of one name.
                spec = worker.call(
                    max(request.timeout, _LEAST_PATIENCE), _spec_of, kernel, bool(request.kernels)
                )
        except (KernelUnavailable, WorkerFailed) as error:
            problems[name] = error
            spec = KernelSpec(name, target="", features=frozenset(Feature))
        specs.append(replace(spec, name=name))
    return RacedKernels(specs, problems)


def _spec_of(kernel: str, was_named: bool) -> KernelSpec:
    try:
        spec = spec_of(kernel)
    except ValueError as error:
        if was_named:
            raise InputError(str(error)) from error
        raise
    if spec.api and spec.api not in apis():
        raise KernelUnavailable(f"{spec.name} skins through {spec.api}, which is none of {', '.join(apis())}")
    return spec
