"""The command line: its commands, and how each ends."""

import sys
from collections import Counter
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from harness.cli.commands import compare, measure, models, report
from harness.cli.streams import forgiving_output
from harness.errors import ExitStatus, InputError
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


class _Command(TyperCommand):
    """A command that refuses a repeated flag of one value, where the last would silently win."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        *_, given = self.make_parser(ctx).parse_args(list(args))
        for flag, count in Counter(given).items():
            if count > 1 and not (flag.multiple or getattr(flag, "is_flag", False)):
                raise InputError(f"{flag.opts[0]} is given {count} times, and takes one value; give it once")
        return super().parse_args(ctx, args)


def _print_version(wanted: bool) -> None:
    if wanted:
        from harness.machine.description import own_version

        print(f"skinbench {own_version()}")
        raise typer.Exit


@app.callback()
def _before_any_command(
    _: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_print_version, is_eager=True)
    ] = False,
) -> None:
    pass


for _command in (
    measure.run,
    measure.verify,
    report.report,
    compare.compare,
    models.skin,
    models.view,
    models.inspect,
    measure.doctor,
):
    app.command(cls=_Command)(_command)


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
    except (InputError, ModelError, ResultFileError) as error:
        print(f"skinbench: {printable(str(error))}", file=sys.stderr)
        return ExitStatus.BAD_INPUT
    return ExitStatus.FINE
