"""The files that a report becomes. The app, the command and Python all get them from `export`."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from evalstats.literal import csv_bytes
from evalstats.report.charts.pictures import picture
from evalstats.report.document import Report
from evalstats.report.writers.markdown import markdown_report
from evalstats.report.writers.tables import table_latex


@dataclass(frozen=True)
class Medium:
    """A kind of file, and the writer that makes it from a report."""

    write: Callable[[Report], bytes]
    suffix: str
    media_type: str
    quotes: bool = True
    """False for a file that is made to be passed on, and so never quotes a prompt or an output."""


def export(report: Report, medium: str) -> bytes:
    """Write a report in one of the `MEDIA`, and return the file's content."""
    chosen = MEDIA[medium]
    return chosen.write(report if chosen.quotes else replace(report, texts=False))


def describe_explorer(report: Report, content: bytes) -> str:
    """Say how large a report's explorer is and what it holds, for someone about to pass it on."""
    return f"The explorer is {max(0.1, len(content) / 1e6):.1f} MB. {report.explorer.contents}"


def _csv(report: Report) -> bytes:
    records = report.records()
    header = [*(records[0] if records else report.usual_columns)]
    return csv_bytes(header, ([*row.values()] for row in records))


def _svg(report: Report) -> bytes:
    drawing = picture(report.main_chart(), report.display.size)
    return drawing.with_ground(dark=report.display.dark).svg().encode()


def _html(report: Report, *, only_brief: bool = False) -> bytes:
    from evalstats.report.writers.html import html_report  # Most commands need no Jinja.

    return html_report(report, only_brief=only_brief)


def _explorer(report: Report) -> bytes:
    from evalstats.report.writers.explorer import explorer_page

    return explorer_page(report)


def _pptx(report: Report) -> bytes:
    from evalstats.report.writers.pptx import pptx_report  # python-pptx is slow to import.

    return pptx_report(report)


_PPTX = "application/vnd.openxmlformats-officedocument.presentationml.presentation"
MEDIA = {
    "brief": Medium(partial(_html, only_brief=True), ".html", "text/html"),
    "html": Medium(_html, ".html", "text/html"),
    "explorer": Medium(_explorer, ".html", "text/html"),
    "markdown": Medium(markdown_report, ".md", "text/markdown", quotes=False),
    "csv": Medium(_csv, ".csv", "text/csv"),
    "pptx": Medium(_pptx, ".pptx", _PPTX, quotes=False),
    "latex": Medium(
        lambda report: table_latex(report.benchmark()), ".tex", "text/x-tex", quotes=False
    ),
    "svg": Medium(_svg, ".svg", "image/svg+xml", quotes=False),
}
