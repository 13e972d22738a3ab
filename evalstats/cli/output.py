"""What every command does with its result: write the files, print it, and give an exit status."""

import errno
import io
import json
import os
import shlex
import shutil
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stdout
from pathlib import Path

from evalstats import workspace
from evalstats.cli.flags import COMMAND_LINE
from evalstats.errors import InputError
from evalstats.literal import one_line, visible
from evalstats.model.assumption import Assumption
from evalstats.report import writers
from evalstats.report.document import Report
from evalstats.workspace.workspace import Workspace

_STANDARD_OUTPUT = Path("-")


_WITH_TEXTS = {"explorer": "--explorer", "save": "--save", "criteria": "--save-criteria"}
"""The flags whose files cannot do without cells of the runs."""


def deliver(
    report: Report,
    files: Mapping[str, Path | None],
    *,
    inputs: Iterable[Path],
    as_json: bool,
    space: Workspace | None = None,
) -> int:
    """Write a report's files, print it, and return the exit status of its gate.

    `files` has a path, or None, for each of the writers' `MEDIA` that the command offers. Those
    for "save" and "criteria" get `space`, the workspace behind the report. No file may be one of
    the `inputs`.
    """
    paths = {medium: path for medium, path in files.items() if path}
    piped = paths.get("markdown") == _STANDARD_OUTPUT
    if piped and as_json:
        raise InputError("--json and --markdown - would both print. Write the Markdown to a file.")
    if piped:
        del paths["markdown"]
    _check_paths(paths.values(), inputs)
    if not report.texts and (refused := [_WITH_TEXTS[key] for key in paths if key in _WITH_TEXTS]):
        raise InputError(
            f"{refused[0]} writes texts from the runs, so it cannot go with --no-texts. Write it"
            " with a command of its own."
        )
    contents = {path: _content(medium, report, space) for medium, path in paths.items()}
    for path, content in contents.items():
        _write(path, content)
    with _printing():
        if explorer := paths.get("explorer"):
            print(
                one_line(writers.files.describe_explorer(report, contents[explorer])),
                file=sys.stderr,
            )
        for notice in space.notices if space else ():
            print(one_line(notice), file=sys.stderr)
        if as_json:
            print(json.dumps(report.to_dict(), indent=2, allow_nan=False))
        elif piped:
            print(writers.files.export(report, "markdown").decode(), end="")
        else:
            writers.terminal.print_report(report)
            _print_command(report.guesses if report.texts else ())
        if report.gate:
            answer = report.gate.redact(texts=report.texts).text
            print(one_line(answer), file=sys.stderr if as_json or piped else sys.stdout)
    return report.gate.status.value if report.gate else 0


def _content(medium: str, report: Report, space: Workspace | None) -> bytes:
    if space and medium == "save":
        return workspace.saved.save_review(space)
    if space and medium == "criteria":
        return workspace.criteria.save_criteria(space)
    return writers.files.export(report, medium)


def _print_command(guesses: Sequence[Assumption]) -> None:
    """Print this command again with an answer to each guess: the one that the data speak for."""
    if not guesses:
        return
    print("If these answers are right, run the command below. If not, change their flags.")
    words = ["evalstats", *COMMAND_LINE.get()]
    for guess in guesses:
        answer = guess.answers[guess.status == "doubted" and len(guess.answers) > 1]
        print(one_line(f"- {guess.question} {answer.label}"))
        words += answer.flags
    print(visible(shlex.join(words)), end="\n\n")


def _check_paths(paths: Iterable[Path], inputs: Iterable[Path]) -> None:
    """Refuse, before anything is written, a path that would replace an input or another export."""
    taken = {path.resolve(): "an input" for path in inputs}
    for path in paths:
        if path == _STANDARD_OUTPUT:
            raise InputError("Only --markdown takes - for standard output. Name a file.")
        if what := taken.get(path.resolve()):
            raise InputError(f"{path} is {what} of this command too. Write to another file.")
        taken[path.resolve()] = "another export"


def _write(path: Path, data: bytes) -> None:
    try:
        _replace_atomically(path, data)
    except OSError as error:
        raise InputError(
            f"{path} cannot be written: {(error.strerror or 'it failed').lower()}. Check the"
            " folder, or write to another."
        ) from error


def _replace_atomically(path: Path, data: bytes) -> None:
    """Replace a file in one step, so that an interruption leaves the old one."""
    if path.exists() and not path.is_file():  # A pipe or a device has no old content to keep.
        path.write_bytes(data)
        return
    path = path.resolve()
    draft = path.with_name(f".{path.name[:100]}.{os.getpid()}.part")
    try:
        with draft.open("xb") as stream:
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        if path.exists():
            shutil.copymode(path, draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def _printing() -> Iterator[None]:
    """Print in UTF-8, and keep the exit status when a reader such as `head` stops early."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    if sys.stdout.isatty():
        yield
        return
    with redirect_stdout(io.StringIO()) as text:
        yield
    try:
        print(text.getvalue(), end="", flush=True)
    except OSError as error:
        # Python flushes again at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if error.errno not in (errno.EPIPE, errno.EINVAL):  # Windows gives the second for a pipe.
            raise InputError(
                f"The output cannot be written: {error.strerror}. Send it elsewhere."
            ) from error
