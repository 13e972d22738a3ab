"""Results on a terminal. Nothing printed is read as markup or as a control sequence."""

import io
import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from evalstats.errors import InputError
from evalstats.literal import one_line
from evalstats.report.charts.palette import BAD, GOOD
from evalstats.report.charts.table import Cell, Table

_COLOURS = {BAD: "red", GOOD: "blue"}
_PROSE_WIDTH = 100


@contextmanager
def printing() -> Iterator[None]:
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
        os.dup2(
            os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno()
        )  # Python flushes again at exit.
        if not isinstance(error, BrokenPipeError):
            raise InputError(
                f"The output cannot be written: {error.strerror}. Send it elsewhere."
            ) from error


def print_json(data: Any) -> None:
    print(json.dumps(data, indent=2, allow_nan=False))


def print_title(text: str, colour: str = "") -> None:
    _print_prose(text, f"bold {_COLOURS.get(colour, '')}")


def print_lines(lines: Iterable[str], *, quiet: bool = False) -> None:
    """Sentences, and then a blank line."""
    for line in lines:
        _print_prose(line, "dim" if quiet else "")
    print()


def print_exhibit(exhibit: Table, *, heading: bool = True, footnotes: bool = True) -> None:
    if heading:
        print_title(exhibit.title)
        print_lines(filter(None, [exhibit.subtitle]))
    table = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for column in exhibit.columns:
        table.add_column(Text(one_line(column.header)), justify=column.align, overflow="fold")
    for line in exhibit.lines:
        table.add_row(*map(_cell, line.cells))
    if exhibit.lines:
        # Where nobody's window sets a limit, a table keeps each row on one line.
        _console(None if sys.stdout.isatty() else 1_000).print(table)
        print()
    if footnotes and exhibit.footnotes:
        print_lines(filter(None, exhibit.footnotes), quiet=True)


@contextmanager
def progress_bar() -> Iterator[Callable[[float, str], None] | None]:
    """A function to tell the share done and what is going on; None when nobody is watching."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.progress import BarColumn, Progress, TextColumn

    columns = (BarColumn(), TextColumn("{task.description}", markup=False))
    with Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task("", total=1)
        yield lambda share, text: bar.update(task, completed=share, description=one_line(text))


def _print_prose(text: str, style: str) -> None:
    console = _console()
    console.print(
        Text(one_line(text), style.strip()),
        width=min(console.width, _PROSE_WIDTH),
        soft_wrap=not console.is_terminal,
    )


def _cell(cell: Cell) -> Text:
    return Text(
        one_line(cell.text),
        f"{'bold' if cell.bold else ''} {_COLOURS.get(cell.colour, '')}".strip(),
    )


def _console(width: int | None = None) -> Console:
    return Console(width=width, highlight=False)
