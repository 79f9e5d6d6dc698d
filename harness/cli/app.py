"""The commands and their flags. Each imports its work only when it runs, so that the command starts quickly."""

import sys
import tomllib
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Annotated, Any

import typer

from harness.cli.flags import Backend, Clip, Clips, Gpu, Number, RunFlags, Text, option, with_run_flags
from harness.cli.streams import forgiving_output
from harness.errors import ExitStatus, InputError
from harness.interrupts import uninterrupted
from reports.results.result_file import ResultFileError
from reports.wording.text import printable
from skin_rigs.errors import ModelError

app = typer.Typer(
    help="A verified benchmark of CPU against GPU skinning.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


ModelArgument = Annotated[
    Path, typer.Argument(metavar="MODEL", help="A glTF, FBX, COLLADA, IQM, X, SMD or MD5 file.")
]


def _version() -> str:
    try:
        return version("skinbench")
    except PackageNotFoundError:  # A checkout that is run as it is.
        project = Path(__file__).parents[2] / "pyproject.toml"
        return tomllib.loads(project.read_text("utf-8"))["project"]["version"]


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"skinbench {_version()}")
        raise typer.Exit


@app.callback()
def _before_any_command(
    _: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_print_version, is_eager=True)
    ] = False,
) -> None:
    pass


@app.command()
@with_run_flags
def run(**flags: Any) -> None:
    """Verify and time the kernels, and write a report."""
    with uninterrupted():  # Ctrl-C within a library's import can come out as some other error.
        from harness.cli.run import run_benchmarks

    raise typer.Exit(run_benchmarks(RunFlags.of(flags)))


@app.command()
def report(
    results: Annotated[list[Path], typer.Argument(help="Result files, or their folders: up to 50.")],
    out: Annotated[Path, option("The page to write.", "FILE.html")],
    baseline: Annotated[
        Text, option("The run that speeds are relative to. Default: the first.", "FILE|LABEL")
    ] = None,
    csv: Annotated[Path | None, option("Also write every case as CSV.", "FILE")] = None,
    markdown: Annotated[Path | None, option("Also write a summary for a pull request.", "FILE")] = None,
) -> None:
    """Make one offline page from one run, or from several machines."""
    from harness.cli.reporting import write_reports

    write_reports(results, out, baseline, csv, markdown)


@app.command()
def compare(
    old: Path,
    new: Path,
    fail_slower: Annotated[
        Number, option("Exit with 1 if a case is surely slower by more, or now fails.", "PERCENT")
    ] = None,
    fail_missing: Annotated[
        bool, typer.Option("--fail-missing", help="Exit with 1 if a case of OLD has no time in NEW.")
    ] = False,
    fail_inconclusive: Annotated[
        bool, typer.Option("--fail-inconclusive", help="Exit with 1 if a case is too noisy to judge.")
    ] = False,
) -> None:
    """Say which cases are faster, slower or the same in NEW."""
    from harness.cli.reporting import compare_files

    raise typer.Exit(
        compare_files(old, new, fail_slower, fail_missing=fail_missing, fail_inconclusive=fail_inconclusive)
    )


@app.command()
def skin(
    model: ModelArgument,
    out: Annotated[Path, option("Gets `positions`, `normals` and `triangles`.", "FILE.npz")],
    clip: Clip = None,
    clips: Clips = None,
    time: Annotated[float, option("On the clip's own timeline. It clamps at the ends.", "SECONDS")] = 0.0,
    kernel: Annotated[str, typer.Option(metavar="NAME", help="The kernel that skins.")] = "numpy",
    method: Annotated[
        str, typer.Option(metavar="NAME", help="Posing: hierarchy or two-frame.")
    ] = "hierarchy",
    loop: Annotated[bool, typer.Option("--loop", help="Wrap the time around the clip.")] = False,
    fade_to: Annotated[Text, option("A second clip to cross-fade to.", "INDEX|NAME")] = None,
    fade: Annotated[float, typer.Option(metavar="SHARE", help="The second clip's share, 0 to 1.")] = 0.5,
    root_space: Annotated[bool, typer.Option("--root-space", help="Undo the root node's transform.")] = False,
) -> None:
    """Skin a model in one pose: the rest pose without --clip."""
    from harness.cli.models import skin_model
    from harness.cli.pose_flags import PoseFlags

    raise typer.Exit(
        skin_model(
            model, PoseFlags(clip, time, method, loop, fade_to, fade, root_space), kernel, out, clips or ()
        )
    )


@app.command()
def view(
    model: Annotated[
        Path | None, typer.Argument(metavar="[MODEL]", help="Default: the built-in character.")
    ] = None,
    screenshot: Annotated[Path | None, option("Write a picture and open no window.", "FILE.png")] = None,
    clip: Clip = None,
    clips: Clips = None,
    kernel: Annotated[str, typer.Option(metavar="NAME", help="The kernel to start with.")] = "vertex-shader",
) -> None:
    """Show the character animating. The title bar lists the keys."""
    from harness.cli.models import view_model

    view_model(model, screenshot, clip, kernel, clips or ())


@app.command()
def inspect(model: ModelArgument, clips: Clips = None) -> None:
    """Print a model's vertices, bones, clips, influences and repairs."""
    from harness.cli.models import inspect_model

    inspect_model(model, clips or ())


@app.command()
def doctor(gpu: Gpu = None, backend: Backend = None) -> None:
    """Describe this machine, list its GPUs, and verify and time each kernel."""
    with uninterrupted():
        from harness.cli.doctor import examine
        from harness.machine.adapters import GpuChoice

    raise typer.Exit(examine(GpuChoice(gpu, backend)))


def run_command_line() -> None:
    with forgiving_output() as stdout:
        status = _status_of_command()
        stdout.flush()
        if stdout.failure:
            print(f"skinbench: the standard output cannot be written: {stdout.failure}", file=sys.stderr)
            status = status or ExitStatus.BAD_INPUT
    sys.exit(status)


def _status_of_command() -> int | str | None:
    try:
        app(prog_name="skinbench")
    except SystemExit as end:
        return end.code
    except KeyboardInterrupt:
        return ExitStatus.INTERRUPTED
    except (InputError, ModelError, ResultFileError) as error:
        print(f"skinbench: {printable(str(error))}", file=sys.stderr)
        return ExitStatus.BAD_INPUT
    return ExitStatus.FINE
