"""The flags of `skin`, `view` and `inspect`."""

from pathlib import Path
from typing import Annotated

import typer

from harness.cli.flags import Clip, Clips, Text, option

ModelArgument = Annotated[
    Path, typer.Argument(metavar="MODEL", help="A glTF, FBX, COLLADA, IQM, X, SMD or MD5 file.")
]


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


def inspect(model: ModelArgument, clips: Clips = None) -> None:
    """Print a model's vertices, bones, clips, influences and repairs."""
    from harness.cli.models import inspect_model

    inspect_model(model, clips or ())
