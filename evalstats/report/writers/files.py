"""The files that a report becomes. The app, the command and Python all get them from `export`."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from evalstats.literal import csv_bytes
from evalstats.report import writers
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


_PPTX = "application/vnd.openxmlformats-officedocument.presentationml.presentation"
MEDIA = {
    "brief": Medium(
        lambda report: writers.html.html_report(report, only_brief=True), ".html", "text/html"
    ),
    "html": Medium(lambda report: writers.html.html_report(report), ".html", "text/html"),
    "explorer": Medium(lambda report: writers.explorer.explorer_page(report), ".html", "text/html"),
    "markdown": Medium(markdown_report, ".md", "text/markdown", quotes=False),
    "csv": Medium(_csv, ".csv", "text/csv"),
    "pptx": Medium(lambda report: writers.pptx.pptx_report(report), ".pptx", _PPTX, quotes=False),
    "latex": Medium(
        lambda report: table_latex(report.benchmark()), ".tex", "text/x-tex", quotes=False
    ),
    "svg": Medium(_svg, ".svg", "image/svg+xml", quotes=False),
}
"""A writer that needs Jinja or python-pptx is imported only when it is called."""
