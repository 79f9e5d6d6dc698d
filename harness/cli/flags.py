"""The flags of `skinbench run`, and those that other commands share with it."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Annotated, Any

import typer

from reports.results.axis import Axis
from reports.results.params import AXES


def option(help_text: str, metavar: str | None = None) -> Any:
    return typer.Option(help=help_text, metavar=metavar, show_default=False)


Text = str | None
Number = float | None
Texts = list[str] | None  # Of a flag that may repeat.
Clip = Annotated[Text, option("A clip's index or name.", "INDEX|NAME")]
Clips = Annotated[list[Path] | None, option("A file of further clips for the model. It may repeat.", "FILE")]
Meshes = Annotated[Texts, option("Keep only the meshes whose names match. It may repeat.", "PATTERN")]
Attachments = Annotated[bool, typer.Option("--attachments", help="Add the rigid meshes under bones.")]
Gpu = Annotated[Text, option("A GPU from the list of `skinbench doctor`.", "INDEX|NAME")]
Backend = Annotated[Text, option("For wgpu: vulkan, metal or d3d12.", "NAME")]


@dataclass(frozen=True, kw_only=True)
class RunFlags:
    suite: Annotated[
        Text, option("quick (the default) or full. Any axis flag replaces the suite.", "NAME")
    ] = None
    model: Annotated[Path | None, option("Your own character. Default: the built-in one.", "FILE")] = None
    clip: Clip = None
    clips: Clips = None
    kernels: Annotated[
        Texts,
        option(
            "Kernels to race. Your own are native:FILE, py:FILE, vertex-shader:FILE, compute:FILE, "
            "wgpu-vertex:FILE or wgpu-compute:FILE. Default: all.",
            "A,B",
        ),
    ] = None
    axes: Mapping[str, Texts]  # A flag for each of `AXES`.
    gpu: Gpu = None
    backend: Backend = None
    baseline: Annotated[Text, option("The kernel that the others are relative to.", "KERNEL")] = None
    fail_slower: Annotated[
        Number, option("Exit with 1 if a kernel is surely slower than the baseline by more.", "PERCENT")
    ] = None
    label: Annotated[Text, option("A name for this run in reports.", "TEXT")] = None
    budget_ms: Annotated[Number, option("A frame's time for skinning. Default: 2.", "MS")] = None
    timeout: Annotated[Number, option("For each case. Default: 120.", "SECONDS")] = None
    out: Annotated[Path | None, option("For results.json and report.html. Default: a new folder.", "DIR")] = (
        None
    )
    resume: Annotated[bool, typer.Option("--resume", help="Complete the run in --out.")] = False

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> "RunFlags":
        axes = {axis.flag: given[_parameter(axis)] for axis in AXES}
        of_axes = set(map(_parameter, AXES))
        return cls(axes=axes, **{flag: value for flag, value in given.items() if flag not in of_axes})

    def of_request(self) -> dict[str, str | float | None]:
        """Those that say what is measured."""
        return {
            "suite": self.suite,
            "kernels": _added_up(self.kernels),
            "baseline": self.baseline,
            "fail_slower": self.fail_slower,
            "timeout": self.timeout,
            **{flag: _added_up(values) for flag, values in self.axes.items()},
        }


def _parameter(axis: Axis) -> str:
    return axis.flag.replace("-", "_")


def _added_up(values: Texts) -> Text:
    return ",".join(values) if values else None


def with_run_flags(command: Callable[..., None]) -> Callable[..., None]:
    """typer reads a command's flags from its signature, so this writes them there."""
    flags: dict[str, tuple[Any, Any]] = {}
    for field in fields(RunFlags):
        if field.name == "axes":
            flags |= {
                _parameter(axis): (Annotated[Texts, option(f"Axis: {axis.help}", axis.metavar)], None)
                for axis in AXES
            }
        else:
            flags[field.name] = field.type, field.default
    parameters = [
        inspect.Parameter(flag, inspect.Parameter.KEYWORD_ONLY, annotation=annotation, default=default)
        for flag, (annotation, default) in flags.items()
    ]
    command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return command
