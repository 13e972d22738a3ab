"""A report as a web page or a notebook's cell, and the parts of the app's pages.

The templates escape everything that they are given.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from evalstats import __version__
from evalstats.literal import visible
from evalstats.report.charts.pictures import page_parts
from evalstats.report.charts.plot import Plot
from evalstats.report.charts.table import Table
from evalstats.report.document import (
    Block,
    Bullets,
    Definitions,
    Examples,
    Listing,
    Paragraph,
    Passage,
    Report,
    Section,
)
from evalstats.report.exhibits.conversations import mark_spans
from evalstats.report.writers.one_page import WIDTH, OnePage, Said, one_page

TEMPLATES = Path(__file__).with_name("templates")
STYLE = (TEMPLATES / "parts.css").read_text(encoding="utf-8")


def part(name: str, *arguments: Any, **options: Any) -> str:
    """Render one of the macros of `parts.html`."""
    macro = getattr(_environment().get_template("parts.html").module, name)
    return str(macro(*arguments, **options))


def html_report(report: Report, *, only_brief: bool = False) -> bytes:
    """Write a report's brief and then the rest, as a file that needs no script and prints."""
    brief, said = report.brief(), Said()
    summary = brief.summary
    said.sentences.add(summary.context)
    said.add([summary.context, *summary.opening])
    gate = [] if summary.checklist else [*map(Paragraph, report.gate_line)]
    points = [
        replace(point, text=text)
        for point in (*brief.points, *gate)
        for text in ([point.text] if point.lead else said.add([point.text]))
    ]
    first = one_page(replace(brief, points=points))
    said.add(note for chart in brief.charts for note in chart.footnotes)
    sections = [] if only_brief else [*_after_the_brief(report, first, said)]
    return page(
        "report.html",
        summary=summary,
        brief=first.brief,
        first=first,
        width=WIDTH,
        sections=sections,
    )


def _after_the_brief(
    report: Report, first: OnePage, said: Said
) -> Iterator[tuple[str, list[Markup]]]:
    """Yield each section's heading and blocks, led by what the brief had no room for."""
    gate = map(Paragraph, report.gate_line if first.brief.summary.checklist else ())
    tables = (replace(table, title=f"{table.title}: every row") for table in first.shortened)
    for section in (Section("", [*gate, *tables]), *report.sections("full")):
        blocks = map(said.without_repeats, section.blocks)
        if markup := [_block(block) for block in blocks if block != Bullets([])]:
            yield section.heading, markup


def page(template: str, **values: Any) -> bytes:
    """Render a template that extends `page.html`."""
    render = _environment().get_template(template).render
    text = render(style=Markup(STYLE), version=__version__, **values)
    return text.encode(errors="backslashreplace")


def notebook_cell(report: Report) -> str:
    """Write the main chart, whose title is the headline, and the findings. It needs no styles."""
    summary = report.summary("short")
    sentences = part("sentences", [*summary.findings, *summary.next_line])
    charts = [
        summary.checklist and replace(summary.checklist, title=summary.headline),
        report.main_chart(),
    ]
    return f"<div>{''.join(map(_block, filter(None, charts)))}{sentences}</div>"


def _block(block: Block) -> Markup:
    match block:
        case Table() | Plot():
            markup = "".join(drawing.svg() for drawing in page_parts(block))
        case Listing(table):
            markup = part("table", table, heading=False)
        case Paragraph(text, lead):
            markup = part("paragraph", text, lead)
        case Bullets(items, heading):
            markup = part("bullets", items, heading)
        case Definitions(terms):
            markup = part("definitions", terms)
        case Examples(views, fold):
            markup = part("examples", views, fold)
        case Passage(item, label):
            markup = part("passage", item, label)
    return Markup(markup)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: visible(value) if type(value) is str else value,
    )
    environment.globals.update(mark_spans=mark_spans, column_groups=_column_groups)
    return environment


def _column_groups(exhibit: Table) -> list[tuple[str, int]]:
    """Return each shared heading with its number of columns, or nothing if there are none."""
    groups = [
        (group, len([*members]))
        for group, members in groupby(column.group for column in exhibit.columns)
    ]
    return groups if any(group for group, _ in groups) else []
