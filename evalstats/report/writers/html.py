"""A report as a web page or a notebook's cell, and the parts of the app's pages.

The templates escape everything that they are given.
"""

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
)
from evalstats.report.exhibits.conversations import mark_spans

TEMPLATES = Path(__file__).with_name("templates")
STYLE = (TEMPLATES / "parts.css").read_text(encoding="utf-8")


def part(name: str, *arguments: Any, **options: Any) -> str:
    """Render one of the macros of `parts.html`."""
    macro = getattr(_environment().get_template("parts.html").module, name)
    return str(macro(*arguments, **options))


def html_report(report: Report) -> bytes:
    """Write a report at full length, as one page that needs no script or other file, and prints."""
    sections = [
        (section.heading, [*map(_block, section.blocks)])
        for section in report.sections("full")
        if section.blocks
    ]
    summary = report.summary("full")
    return page(
        "report.html",
        summary=summary,
        checklist=summary.checklist and _block(replace(summary.checklist, subtitle="")),
        gate=report.gate_line,
        sections=sections,
    )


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
