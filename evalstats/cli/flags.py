"""The flags that the table of options gives a command, and the others that commands share."""

import inspect
import sys
from collections.abc import Callable, Iterator, Sequence
from contextvars import ContextVar
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from evalstats.errors import InputError
from evalstats.model.options import Flag, Option, options_of

Command = Callable[..., None]
Changes = dict[str, Any]
"""The options that a command line sets, by the names of their fields."""
Exports = dict[str, Path | None]
"""For each kind of file that a command can write, the path that was given."""
COMMAND_LINE: ContextVar[Sequence[str]] = ContextVar("command line", default=())
"""The arguments as they were typed."""


def flag(name: str, metavar: str | None, text: str, **more: Any) -> Any:
    """Typer's description of a flag that is no option of the table."""
    return typer.Option(name, metavar=metavar, help=text, **{"show_default": False, **more})


Texts = list[str] | None
JsonFlag = Annotated[bool, flag("--json", None, "Print JSON in place of text.")]
RunPair = Annotated[
    tuple[str, str] | None,
    flag("--runs", "BASELINE CANDIDATE", "The two runs to take from files that hold several."),
]
Train = Annotated[
    list[Path] | None,
    flag("--train", "PATH", "Training text to screen against: a file or a folder."),
]
Workers = Annotated[int, flag("--workers", "N", "Scan with this many processes.")]
SavedScan = Annotated[
    Path | None, flag("--scan", "FILE", "The saved JSON of a contamination scan.")
]
ExcludeFlagged = Annotated[
    bool, flag("--exclude-flagged", None, "Decide without the items found in training text.")
]
CriteriaFile = Annotated[
    Path | None, flag("--criteria", "FILE", "Gate on this file of release criteria.")
]
NoTexts = Annotated[
    bool, flag("--no-texts", None, "Quote no prompt, output, error or other cell in any output.")
]
ManyRuns = Annotated[
    list[Path],
    typer.Argument(
        metavar="RUN...", help="Files, folders or zips of one run or many; or a saved review."
    ),
]
RunNames = Annotated[Texts, flag("--run", "NAME", "Take only the runs named so.")]

_EXPORTS = {
    "brief": "Write one page for a meeting, as HTML.",
    "html": "Write a self-contained report.",
    "explorer": "Write one page in which to search every example.",
    "csv": "Write the table as CSV.",
    "markdown": "Write a report for a pull request; - prints it.",
    "svg": "Write the main chart.",
    "pptx": "Write a PowerPoint deck.",
    "latex": "Write the benchmark table as LaTeX.",
}
USUAL_EXPORTS = ("brief", "html", "csv", "markdown", "svg", "pptx")


def with_options(*media: str, **tables: type) -> Callable[[Command], Command]:
    """Give a command a flag for each medium, and the flags that these tables of options offer it.

    Its parameter `exports` gets the media's paths. Each keyword names another parameter, which
    gets that table's `Changes`.
    """

    def decorate(command: Command) -> Command:
        @wraps(command)
        def run(**arguments: Any) -> None:
            for name, table in tables.items():
                arguments[name] = _pop_changes(table, command.__name__, arguments)
            if media:
                arguments["exports"] = {medium: arguments.pop(medium) for medium in media}
            command(**arguments)

        parameters = []
        for name, parameter in inspect.signature(command).parameters.items():
            if name in tables:
                offered = _offered(tables[name], command.__name__)
                parameters += [
                    _parameter(declared, given, command.__name__) for _, declared, given in offered
                ]
            elif name == "exports":
                parameters += [
                    _optional(medium, Path, flag(f"--{medium}", "FILE", text))
                    for medium, text in _EXPORTS.items()
                    if medium in media
                ]
            else:
                parameters.append(parameter.replace(kind=parameter.KEYWORD_ONLY))
        vars(run)["__signature__"] = inspect.Signature(parameters)
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return decorate


def _offered(table: type, command: str) -> Iterator[tuple[str, Option, Flag]]:
    """Each flag of a table that a command takes, with its option's name and declaration."""
    for name, declared in options_of(table).items():
        if command in declared.commands:
            yield from ((name, declared, given) for given in declared.flags)


def _parameter(declared: Option, given: Flag, command: str) -> inspect.Parameter:
    """A flag as Typer reads it from a signature. Its value is None unless it is given."""
    kind: Any = declared.alternatives[0]
    if given.parse or kind in (Sequence[str], tuple[str, ...]):
        kind = list[str]
    elif declared.keywords:
        kind = Literal[declared.keywords]
    usual = f" By default {declared.default}." if declared.default and not given.help else ""
    text, is_unused = (given.help or declared.help) + usual, command in declared.unused_by
    described = flag(given.name, given.placeholder or None, text, hidden=is_unused)
    return _optional(_identifier(given), kind, described)


def _optional(name: str, kind: Any, described: Any) -> inspect.Parameter:
    hint = Annotated[kind | None, described]
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=hint)


def _identifier(given: Flag) -> str:
    return given.name.removeprefix("--").replace("-", "_")


def _pop_changes(table: type, command: str, arguments: dict[str, Any]) -> Changes:
    """Take a table's flags out of a command's arguments, and give the options that they set."""
    changes: Changes = {}
    set_by: dict[str, str] = {}
    for name, declared, given in _offered(table, command):
        if (value := arguments.pop(_identifier(given), None)) is None:
            continue
        if name in set_by:
            raise InputError(
                f"{set_by[name]} and {given.name} both set the {declared.label.lower()}. Give one."
            )
        if command in declared.unused_by:
            print(f"{given.name} has no bearing on `evalstats {command}`.", file=sys.stderr)
        changes[name], set_by[name] = given.value_of(value), given.name
    return changes
