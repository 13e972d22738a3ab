"""A report as Markdown, for a comment on a pull request."""

from collections.abc import Iterable, Iterator

from evalstats.literal import markdown
from evalstats.report.charts.table import Cell, Table
from evalstats.report.document import Block, Bullets, Listing, Paragraph, Report, Section, Summary

_MOST_LINES = 60
"""Of a table, besides its regressions. A pull request's comment holds 65,536 characters."""


def markdown_report(report: Report) -> bytes:
    """Write the summary and the main sections, and fold the others away under them."""
    summary = report.summary("standard")
    sections = [section for section in report.sections("standard") if section.blocks]
    main, folded = (
        [text for part in sections if part.main == shown for text in _section(part, summary)]
        for shown in (True, False)
    )
    blocks = [*_summary(summary, report.gate_line), *main]
    if folded:
        blocks += ["<details><summary>Details and settings</summary>", *folded, "</details>"]
    return ("\n\n".join(filter(None, blocks)) + "\n").encode(errors="backslashreplace")


def table_markdown(table: Table) -> bytes:
    """Write one table on its own, with its title and all of its lines."""
    blocks = [_heading(3, table.title), markdown(table.subtitle), *_table(table, len(table.lines))]
    return ("\n\n".join(filter(None, blocks)) + "\n").encode(errors="backslashreplace")


def _summary(summary: Summary, gate: Iterable[str]) -> Iterator[str]:
    if decision := summary.decision:
        yield _heading(2, decision.heading)
        yield from map(markdown, [decision.byline, *decision.note.splitlines()])
        yield _bold(decision.warning)
    yield _heading(2, summary.headline)
    yield markdown(summary.verdict)
    yield from map(_bold, gate)
    yield markdown(summary.context)
    if summary.checklist:
        yield from _block(summary.checklist, summary)
    for block in [Bullets(summary.findings), *summary.details]:
        yield from _block(block, summary)
    if summary.next_step:
        yield from _block(Paragraph(summary.next_step, lead="Next:"), summary)


def _section(section: Section, summary: Summary) -> Iterator[str]:
    yield _heading(3, section.heading)
    for block in section.blocks:
        yield from _block(block, summary)


def _block(block: Block, summary: Summary) -> Iterator[str]:
    match block:
        case Paragraph(text, lead):
            yield f"{_bold(lead)} {markdown(text)}".lstrip()
        case Bullets(items, heading):
            yield _bold(heading)
            yield "\n".join(f"- {markdown(item)}" for item in items)
        case Listing(table):
            yield from _table(table)
        case Table():
            yield _heading(3, block.title)
            yield "" if block.subtitle == summary.context else markdown(block.subtitle)
            yield from _table(block)
        case _:
            raise TypeError(f"Markdown has no form for {type(block).__name__}.")


def _table(table: Table, most: int = _MOST_LINES) -> Iterator[str]:
    table = table.shorten(most).with_heading_lines()
    rows = [
        [markdown(column.header) for column in table.columns],
        [":--" if column.align == "left" else "--:" for column in table.columns],
        *([*map(_cell, line.cells)] for line in table.lines),
    ]
    if table.lines:
        yield "\n".join(f"| {' | '.join(cells)} |" for cells in rows)
    yield " ".join(map(markdown, filter(None, table.footnotes)))
    yield _bold(table.warnings) if table.ruled else ""  # People copy that one out of its report.


def _cell(cell: Cell) -> str:
    text = (_bold if cell.bold else markdown)(cell.text)
    return (f"<ins>{text}</ins>" if cell.underlined else text) + cell.note


def _heading(level: int, text: str) -> str:
    return text and f"{'#' * level} {markdown(text)}"


def _bold(text: str) -> str:
    return f"**{markdown(text)}**" if text.strip() else ""
