"""The flags of `skin`, `view` and `inspect`."""

from pathlib import Path
from typing import Annotated

import typer

from harness.cli.flags import Attachments, Clip, Clips, Meshes, Number, Text, Texts, option
from harness.errors import InputError

ModelArgument = Annotated[
    Path, typer.Argument(metavar="MODEL", help="A glTF, FBX, COLLADA, IQM, X, SMD or MD5 file.")
]


def skin(
    model: ModelArgument,
    out: Annotated[Path, option("Gets `positions`, `normals` and `triangles`.", "FILE.npz")],
    clip: Clip = None,
    clips: Clips = None,
    meshes: Meshes = None,
    attachments: Attachments = False,
    time: Annotated[float, option("On the clip's own timeline. It clamps at the ends.", "SECONDS")] = 0.0,
    kernel: Annotated[str, typer.Option(metavar="NAME", help="The kernel that skins.")] = "numpy",
    features: Annotated[
        Texts, option("Such as dual-quaternion+unit-normals. It may repeat.", "NAMES")
    ] = None,
    method: Annotated[
        str, typer.Option(metavar="NAME", help="Posing: hierarchy or two-frame.")
    ] = "hierarchy",
    loop: Annotated[bool, typer.Option("--loop", help="Wrap the time around the clip.")] = False,
    fade_to: Annotated[Text, option("A second clip to cross-fade to.", "INDEX|NAME")] = None,
    fade: Annotated[Number, option("The second clip's share, 0 to 1. Default: 0.5.", "SHARE")] = None,
    root_space: Annotated[bool, typer.Option("--root-space", help="Undo the root node's transform.")] = False,
) -> None:
    """Skin a model in one pose: the rest pose without --clip."""
    from harness.cli.models import ModelFlags, skin_model
    from harness.cli.pose_flags import PoseFlags

    files = ModelFlags(model, clips or [], meshes or [], attachments)
    pose = PoseFlags(clip, time, method, loop, fade_to, fade, root_space)
    raise typer.Exit(skin_model(files, pose, kernel, features or [], out))


def view(
    model: Annotated[
        Path | None, typer.Argument(metavar="[MODEL]", help="Default: the built-in character.")
    ] = None,
    screenshot: Annotated[Path | None, option("Write a picture and open no window.", "FILE.png")] = None,
    clip: Clip = None,
    clips: Clips = None,
    meshes: Meshes = None,
    attachments: Annotated[bool, typer.Option(help="Show the rigid meshes under bones.")] = True,
    kernel: Annotated[str, typer.Option(metavar="NAME", help="The kernel to start with.")] = "vertex-shader",
) -> None:
    """Show the character animating. The title bar lists the keys."""
    from harness.cli.models import ModelFlags, view_model

    if not model and (clips or meshes):
        raise InputError(f"{'--clips' if clips else '--meshes'} needs a model")
    files = ModelFlags(model, clips or [], meshes or [], attachments) if model else None
    view_model(files, screenshot, clip, kernel)


def inspect(
    model: ModelArgument, clips: Clips = None, meshes: Meshes = None, attachments: Attachments = False
) -> None:
    """Print a model's meshes, vertices, bones, clips, influences and repairs."""
    from harness.cli.models import ModelFlags, inspect_model

    inspect_model(ModelFlags(model, clips or [], meshes or [], attachments))
