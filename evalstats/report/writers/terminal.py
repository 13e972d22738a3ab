"""A report on a terminal. Nothing printed is read as markup or as a control sequence."""

import sys
from collections.abc import Iterable

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from evalstats.literal import one_line
from evalstats.report.charts.palette import BAD, GOOD, UNSURE
from evalstats.report.charts.table import Cell, Table
from evalstats.report.document import Block, Bullets, Paragraph, Report

_COLOURS = {BAD: "red", GOOD: "blue", UNSURE: "yellow"}
_PROSE_WIDTH = 100


def print_report(report: Report) -> None:
    """Print a report at its shortest. The gate's answer is left to the command, to print last."""
    summary = report.summary("short")
    if decision := summary.decision:
        _print_lines([f"{decision.heading} ({decision.byline}).", decision.note, decision.warning])
    _print_prose(summary.headline, f"bold {_COLOURS.get(summary.colour, '')}")
    _print_prose(summary.verdict, "")
    _print_lines([summary.context], "dim")
    if summary.checklist:
        _print_table(summary.checklist)
    details = [line for block in summary.details for line in _lines(block)]
    _print_lines([*summary.findings, *details, *summary.next_line])
    for section in report.sections("short"):
        _print_prose(section.heading if section.blocks else "", "bold")
        for block in section.blocks:
            if isinstance(block, Table):
                _print_prose(block.title, "bold")
                _print_lines([] if block.subtitle == summary.context else [block.subtitle])
                _print_table(block)
            else:
                _print_lines(_lines(block))


def _lines(block: Block) -> list[str]:
    match block:
        case Paragraph(text, lead):
            return [f"{lead} {text}"]
        case Bullets(items, heading):
            return [heading and f"{heading}:", *(f"- {item}" for item in items)]
    raise TypeError(f"A terminal has no form for {type(block).__name__}.")


def _print_table(table: Table) -> None:
    grid = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for column in table.columns:
        grid.add_column(Text(one_line(column.header)), justify=column.align, overflow="fold")
    for line in table.with_heading_lines().lines:
        grid.add_row(*map(_cell, line.cells))
    if table.lines:
        # Where nobody's window sets a limit, a table keeps each row on one line.
        Console(width=None if sys.stdout.isatty() else 1_000, highlight=False).print(grid)
        print()
    _print_lines(table.footnotes, "dim")


def _cell(cell: Cell) -> Text:
    style = f"{'bold' if cell.bold else ''} {_COLOURS.get(cell.colour, '')}"
    style += " underline" if cell.underlined else ""
    return Text(one_line(cell.text) + cell.note, style.strip())


def _print_lines(lines: Iterable[str], style: str = "") -> None:
    """Print the lines that are not blank and, if there are any, an empty line after them."""
    if said := [*filter(None, lines)]:
        for line in said:
            _print_prose(line, style)
        print()


def _print_prose(text: str, style: str) -> None:
    if text:
        console = Console(highlight=False)
        console.print(
            Text(one_line(text), style.strip()),
            width=min(console.width, _PROSE_WIDTH),
            soft_wrap=not console.is_terminal,
        )
