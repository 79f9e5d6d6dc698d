"""Kernels by name. A built-in kernel's module is imported only when the kernel is created."""

import inspect
import pkgutil
import re
from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

from skin_kernels.features import EVERY_FEATURE, Feature, Features, joined, parse_features
from skin_kernels.kernel import CpuKernel, Kernel, KernelUnavailable
from skin_kernels.mesh import Mesh
from skin_kernels.spec import KernelSpec, Way
from skin_kernels.user_files import declared_features, python_kernel_class

ENTRY_POINT_GROUP = "skinbench.kernels"


def _ours(name: str, target: str, *options: str, **facts: Any) -> KernelSpec:
    facts.setdefault("features", EVERY_FEATURE)
    return KernelSpec(name, f"skin_kernels.{target}", options=frozenset(options), is_ours=True, **facts)


_WATTES: dict[str, Any] = {"is_naive": True, "features": frozenset()}
_SPECS = (
    _ours(
        "python", "cpu.python_loops:PythonKernel", seconds_per_vertex=6e-6, bytes_per_vertex=1100, **_WATTES
    ),
    _ours("numpy", "cpu.numpy_einsum:NumpyKernel", seconds_per_vertex=2e-7, is_naive=True),
    _ours("numba", "cpu.numba_loops:NumbaKernel", seconds_per_vertex=2e-8, **_WATTES),
    _ours("simd", "cpu.simd.kernel:SimdKernel", "method"),
    _ours("simd-threads", "cpu.simd.threaded:ThreadedSimdKernel", "method", "threads"),
    _ours(
        "vertex-shader",
        "gl.vertex_shader:VertexShaderKernel",
        "batch",
        "palette",
        api="gl",
        way=Way.VERTEX_SHADER,
    ),
    _ours(
        "transform-feedback",
        "gl.transform_feedback:TransformFeedbackKernel",
        "batch",
        api="gl",
        way=Way.PRE_PASS,
    ),
    _ours("compute", "gl.compute:ComputeKernel", "batch", api="gl", way=Way.PRE_PASS),
    _ours("wgpu-vertex", "wgpu.vertex:WgpuVertexKernel", "batch", api="wgpu", way=Way.VERTEX_SHADER),
    _ours("wgpu-compute", "wgpu.compute:WgpuComputeKernel", "batch", api="wgpu", way=Way.PRE_PASS),
)
BUILT_IN = {spec.name: spec for spec in _SPECS}
_SHADER_PREFIXES = ("vertex-shader", "compute", "wgpu-vertex", "wgpu-compute")
FILE_PREFIXES = ("native", "py", *_SHADER_PREFIXES)


def kernel_names() -> list[str]:
    """The built-in kernels, then those that installed packages add. `native:PATH` and its like work too."""
    return [*BUILT_IN, *_plug_ins()]


def create(
    name: str, mesh: Mesh, bones: int, instances: int = 1, *, features: Iterable[str] = (), **options: Any
) -> Kernel:
    """Set up the kernel called `name` for `mesh`. Further keywords are that kernel's options."""
    wanted = parse_features(features) - {Feature.MOTION}  # Only a draw has motion.
    return build(spec_of(name), mesh, bones, instances, wanted, options)


def build(
    spec: KernelSpec, mesh: Mesh, bones: int, instances: int, features: Features, options: dict[str, Any]
) -> Kernel:
    if unknown := [option for option in options if option not in spec.options]:
        known = ", ".join(sorted(spec.options)) or "none"
        raise ValueError(f"{spec.name} has no option {unknown[0]!r}; its options: {known}")
    if lacking := features - spec.features:
        raise KernelUnavailable(f"{spec.name} does not do {joined(lacking)}")
    if spec.way is Way.CPU:
        features -= {Feature.MOTION}  # The renderer keeps the last step's positions for it.
    keywords = dict(options)
    if features:  # A plug-in that knows nothing of features never meets the keyword.
        keywords["features"] = features
    if spec.file and not spec.target:
        return python_kernel_class(spec.file)(mesh, bones, instances, **keywords)
    if spec.file:
        keywords["file"] = spec.file
    return _imported(spec.name, spec.target)(mesh, bones, instances, **keywords)


def check_name(name: str) -> None:
    """It runs none of the user's code."""
    if not (isinstance(name, str) and (name in kernel_names() or _split(name))):
        forms = ", ".join(f"{prefix}:FILE" for prefix in FILE_PREFIXES)
        raise ValueError(f"unknown kernel {name!r}; choose from {', '.join(kernel_names())}, or {forms}")


def recorded_name(name: str) -> str:
    """With no folder and no suffix."""
    parts = _split(name)
    return f"{parts[0]}:{Path(parts[1]).stem}" if parts else name


def spec_of(name: str) -> KernelSpec:
    """For a plug-in, a library or a Python file, this runs the user's code."""
    check_name(name)
    if name in BUILT_IN:
        return BUILT_IN[name]
    if not (parts := _split(name)):
        target = _plug_ins()[name]
        return _spec_of_class(name, target, _imported(name, target))
    prefix, file = parts
    if not Path(file).expanduser().is_file():
        raise ValueError(f"{name}: there is no such file")
    name, file = recorded_name(name), str(Path(file).expanduser().resolve())
    if prefix == "py":
        return replace(_spec_of_class(name, "", python_kernel_class(file)), file=file)
    if prefix == "native":
        from skin_kernels.cpu.native import library_features

        features = library_features(file) | {Feature.MOTION}
        target = "skin_kernels.cpu.native:NativeKernel"
        return KernelSpec(name, target, features=features, file=file, may_renormalise=True)
    features = declared_features(file) | {Feature.MOTION}
    return replace(BUILT_IN[prefix], name=name, file=file, features=features, is_ours=False)


def _split(name: str) -> tuple[str, str] | None:
    found = re.fullmatch(f"({'|'.join(FILE_PREFIXES)}):(.*)", name, re.DOTALL)
    return (found[1], found[2]) if found else None


def _spec_of_class(name: str, target: str, factory: Any) -> KernelSpec:
    parameters = inspect.signature(factory).parameters
    options = {name for name, parameter in parameters.items() if parameter.kind is parameter.KEYWORD_ONLY}
    # A class may inherit `supported_features`, and yet have an `__init__` that cannot hand them on.
    takes_features = "features" in parameters or any(p.kind is p.VAR_KEYWORD for p in parameters.values())
    features = parse_features(getattr(factory, "supported_features", ()) if takes_features else ())
    spec = KernelSpec(name, target, features=features, options=frozenset(options - {"features", "file"}))
    if isinstance(factory, type) and not issubclass(factory, CpuKernel) and hasattr(factory, "way"):
        return replace(spec, api=factory.api, way=factory.way)  # type: ignore[attr-defined]
    return replace(spec, features=features | {Feature.MOTION})


@cache
def _plug_ins() -> dict[str, str]:
    added = {point.name: point.value for point in entry_points(group=ENTRY_POINT_GROUP)}
    # A package cannot replace a built-in kernel, or its times would pass for ours.
    return {name: added[name] for name in sorted(added) if name not in BUILT_IN}


def _imported(name: str, target: str) -> Any:
    try:
        return pkgutil.resolve_name(target)
    except ImportError as error:
        raise KernelUnavailable(f"{name} cannot be imported ({error}); install what it needs") from error
