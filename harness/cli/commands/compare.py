"""The flags of `compare`."""

from pathlib import Path
from typing import Annotated

import typer

from harness.cli.flags import Number, option


def compare(
    old: Path,
    new: Path,
    fail_slower: Annotated[
        Number,
        option(
            "Exit with 1 if a case is slower by more or now fails, and 3 if that cannot be told.", "PERCENT"
        ),
    ] = None,
    fail_missing: Annotated[
        bool, typer.Option("--fail-missing", help="Exit with 1 if a case of OLD has no time in NEW.")
    ] = False,
    allow_inconclusive: Annotated[
        bool, typer.Option("--allow-inconclusive", help="Exit with 0 if the gate cannot tell.")
    ] = False,
    fail_inconclusive: Annotated[
        bool, typer.Option("--fail-inconclusive", help="Exit with 1 if the gate cannot tell.")
    ] = False,
) -> None:
    """Say which cases are faster, slower or the same in NEW."""
    from harness.cli.comparing import compare_files

    raise typer.Exit(
        compare_files(
            old,
            new,
            fail_slower,
            fail_missing=fail_missing,
            allow_inconclusive=allow_inconclusive,
            fail_inconclusive=fail_inconclusive,
        )
    )
