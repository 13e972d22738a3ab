"""The `evalstats` command. Each subcommand imports what it uses only when it runs."""

import atexit
import gc
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from evalstats import __version__
from evalstats.cli import agreement, audit, compare, contamination, history, launch, rank, summary
from evalstats.cli.flags import COMMAND_LINE
from evalstats.errors import InputError
from evalstats.literal import visible

BAD_INPUT = 2

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
for command in (
    launch.app,
    compare.compare,
    rank.rank,
    history.history,
    audit.audit,
    summary.summary,
    contamination.contamination,
    agreement.agreement,
):
    app.command(no_args_is_help=False)(command)


@app.callback(invoke_without_command=True)
def _without_command(
    context: typer.Context,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Compare two evaluation runs. With no command, open the app on the sample."""
    if version:
        print(f"evalstats {__version__}")
        raise typer.Exit
    if context.invoked_subcommand is None:
        launch.app()


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command. Bad input ends in one message on standard error, and status 2."""
    if arguments is None:  # The process is ours.
        # Importing makes many objects and no garbage; collecting among them, or on the way out,
        # wastes a third of its time.
        gc.set_threshold(1_000_000)
        atexit.register(gc.freeze)
    COMMAND_LINE.set(sys.argv[1:] if arguments is None else arguments)
    try:
        app(arguments, prog_name="evalstats")
    except InputError as error:
        print(f"Error: {visible(str(error))}", file=sys.stderr)
        sys.exit(BAD_INPUT)
