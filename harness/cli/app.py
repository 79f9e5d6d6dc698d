"""The commands and their flags. Each imports its work only when it runs, so that the command starts quickly."""

import io
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from harness.errors import InputError
from reports.results.result_file import ResultFileError
from skin_rigs.errors import ModelError

app = typer.Typer(
    help="A verified benchmark of CPU against GPU skinning.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


def _option(help_text: str, metavar: str | None = None) -> Any:
    return typer.Option(help=help_text, metavar=metavar, show_default=False)


Text = str | None
ModelArgument = Annotated[
    Path, typer.Argument(metavar="MODEL", help="A glTF, FBX, COLLADA, X, SMD or MD5 file.")
]
ClipOption = Annotated[Text, _option("A clip's index or name.", "INDEX|NAME")]


@app.command()
def run(
    suite: Annotated[
        Text, _option("quick (the default) or full. Any axis flag replaces the suite.", "NAME")
    ] = None,
    model: Annotated[Path | None, _option("Your own character. Default: the built-in one.", "FILE")] = None,
    clip: ClipOption = None,
    kernels: Annotated[
        Text, _option("Kernels to race, with native:PATH for a library. Default: all.", "A,B")
    ] = None,
    scenarios: Annotated[Text, _option("Axis: skin, draw, readback.", "A,B")] = None,
    vertices: Annotated[Text, _option("Axis: vertices of one instance, such as 1000,10k,1M.", "N,M")] = None,
    instances: Annotated[Text, _option("Axis: the size of the crowd.", "N,M")] = None,
    passes: Annotated[Text, _option("Axis: passes of a draw, 1 to 8.", "N,M")] = None,
    bones: Annotated[Text, _option("Axis: bones of the built-in character.", "N,M")] = None,
    influences: Annotated[Text, _option("Axis: its most influences on a vertex.", "N,M")] = None,
    order: Annotated[Text, _option("Axis: vertex order, authored or shuffled.", "A,B")] = None,
    cache: Annotated[Text, _option("Axis: warm, or cold to evict the mesh between steps.", "A,B")] = None,
    threads: Annotated[Text, _option("Axis: the most threads for simd-threads.", "N,M")] = None,
    upload: Annotated[Text, _option("Axis: how CPU kernels upload, ring or subdata.", "A,B")] = None,
    palette: Annotated[
        Text,
        _option(
            "Axis: vertex-shader's texture-buffer, uniform-array, uniform-buffer or storage-buffer.", "A,B"
        ),
    ] = None,
    gpu: Annotated[Text, _option("A GPU from the list of `skinbench doctor`.", "INDEX|NAME")] = None,
    label: Annotated[Text, _option("A name for this run in reports.", "TEXT")] = None,
    budget_ms: Annotated[float | None, _option("A frame's time for skinning. Default: 2.", "MS")] = None,
    timeout: Annotated[float | None, _option("For each case. Default: 120.", "SECONDS")] = None,
    out: Annotated[
        Path | None, _option("For results.json and report.html. Default: a new folder.", "DIR")
    ] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Complete the run in --out.")] = False,
) -> None:
    """Verify and time the kernels, and write a report."""
    from harness.cli.run import run_benchmarks

    lists = {
        "kernels": kernels,
        "scenarios": scenarios,
        "vertices": vertices,
        "instances": instances,
        "passes": passes,
        "bones": bones,
        "influences": influences,
        "order": order,
        "cache": cache,
        "threads": threads,
        "upload": upload,
        "palette": palette,
    }
    raise typer.Exit(
        run_benchmarks(lists, suite, timeout, model, clip, gpu, label, budget_ms, out, resume=resume)
    )


@app.command()
def report(
    results: Annotated[list[Path], typer.Argument(help="Result files, or their folders: up to 50.")],
    out: Annotated[Path, _option("The page to write.", "FILE.html")],
    baseline: Annotated[
        Text, _option("The run that speeds are relative to. Default: the first.", "FILE|LABEL")
    ] = None,
    csv: Annotated[Path | None, _option("Also write every case as CSV.", "FILE")] = None,
    markdown: Annotated[Path | None, _option("Also write a summary for a pull request.", "FILE")] = None,
) -> None:
    """Make one offline page from one run, or from several machines."""
    from harness.cli.reporting import write_reports

    write_reports(results, out, baseline, csv, markdown)


@app.command()
def compare(
    old: Path,
    new: Path,
    fail_slower: Annotated[
        float | None, _option("Exit with 1 if a case is surely slower by more, or now fails.", "PERCENT")
    ] = None,
) -> None:
    """Say which cases are faster, slower or the same in NEW."""
    from harness.cli.reporting import compare_files

    raise typer.Exit(compare_files(old, new, fail_slower))


@app.command()
def skin(
    model: ModelArgument,
    out: Annotated[Path, _option("Gets `positions` and `normals`, each (V, 3).", "FILE.npz")],
    clip: ClipOption = None,
    time: Annotated[float, _option("On the clip's own timeline. It clamps at the ends.", "SECONDS")] = 0.0,
    kernel: Annotated[str, typer.Option(metavar="NAME", help="The kernel that skins.")] = "numpy",
    method: Annotated[
        str, typer.Option(metavar="NAME", help="Posing: hierarchy or two-frame.")
    ] = "hierarchy",
    loop: Annotated[bool, typer.Option("--loop", help="Wrap the time around the clip.")] = False,
    fade_to: Annotated[Text, _option("A second clip to cross-fade to.", "INDEX|NAME")] = None,
    fade: Annotated[float, typer.Option(metavar="SHARE", help="The second clip's share, 0 to 1.")] = 0.5,
    root_space: Annotated[bool, typer.Option("--root-space", help="Undo the root node's transform.")] = False,
) -> None:
    """Skin a model in one pose: the rest pose without --clip."""
    from harness.cli.models import PoseFlags, skin_model

    raise typer.Exit(
        skin_model(model, PoseFlags(clip, time, method, loop, fade_to, fade, root_space), kernel, out)
    )


@app.command()
def view(
    model: Annotated[
        Path | None, typer.Argument(metavar="[MODEL]", help="Default: the built-in character.")
    ] = None,
    screenshot: Annotated[Path | None, _option("Write a picture and open no window.", "FILE.png")] = None,
    clip: ClipOption = None,
    kernel: Annotated[str, typer.Option(metavar="NAME", help="The kernel to start with.")] = "vertex-shader",
) -> None:
    """Show the character animating. Keys: K kernel, C clip, Up and Down crowd, Space pause, Esc quit."""
    from harness.cli.models import view_model

    view_model(model, screenshot, clip, kernel)


@app.command()
def inspect(model: ModelArgument) -> None:
    """Print a model's vertices, bones, clips, influences and repairs."""
    from harness.cli.models import inspect_model

    inspect_model(model)


@app.command()
def doctor() -> None:
    """Describe this machine, list its GPUs, and say which kernels run."""
    from harness.cli.doctor import examine

    raise typer.Exit(examine())


def run_command_line() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # A redirected Windows console has no µ.
    try:
        app(prog_name="skinbench")
    except (InputError, ModelError, ResultFileError) as error:
        from reports.wording.text import printable

        print(f"skinbench: {printable(str(error))}", file=sys.stderr)
        sys.exit(2)
