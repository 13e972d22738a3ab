"""HTML for the pages and the report. The templates escape everything that they are given."""

from collections.abc import Iterable
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from evalstats import __version__
from evalstats.literal import visible
from evalstats.report.charts.pictures import page_parts
from evalstats.report.charts.table import Table
from evalstats.report.exhibits.conversations import mark_spans

_TEMPLATES = Path(__file__).with_name("templates")
STYLE = (_TEMPLATES / "parts.css").read_text(encoding="utf-8")


def part(name: str, *arguments: Any, **options: Any) -> str:
    """One of the macros of `parts.html`."""
    macro = getattr(_environment().get_template("parts.html").module, name)
    return str(macro(*arguments, **options))


def page(template: str, **values: Any) -> bytes:
    """A whole document, which needs no script and no other file."""
    text = (
        _environment()
        .get_template(template)
        .render(style=Markup(STYLE), version=__version__, **values)
    )
    return text.encode(errors="backslashreplace")


def cell(svgs: Iterable[str], sentences: Iterable[str]) -> str:
    """What a notebook shows of a result. It needs no style sheet."""
    return f"<div>{''.join(svgs)}{part('sentences', sentences)}</div>"


def pictures(exhibits: Iterable[Table]) -> list[Markup]:
    """Exhibits as inline SVG, in parts that each fit a printed page."""
    return [Markup(part.svg()) for exhibit in exhibits for part in page_parts(exhibit)]


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: visible(value) if type(value) is str else value,
    )
    environment.globals.update(mark_spans=mark_spans, column_groups=_column_groups)
    return environment


def _column_groups(exhibit: Table) -> list[tuple[str, int]]:
    """Each shared heading with the number of columns under it; nothing if there are none."""
    groups = [
        (group, len([*members]))
        for group, members in groupby(column.group for column in exhibit.columns)
    ]
    return groups if any(group for group, _ in groups) else []
