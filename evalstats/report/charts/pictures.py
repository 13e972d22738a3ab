"""Lay out either kind of chart for a screen, a document, a slide or a printed page."""

from dataclasses import replace

from evalstats.report.charts.drawing import Drawing
from evalstats.report.charts.plot import Chart, Plot
from evalstats.report.charts.plot_layout import lay_out_plot
from evalstats.report.charts.sheet import DOCUMENT, SLIDE, Canvas, slide_height
from evalstats.report.charts.table import Table
from evalstats.report.charts.table_layout import lay_out_table
from evalstats.review.choices import PictureSize

_SLIDE_WIDTHS = range(800, 1921, 160)
"""A picture is scaled to its slide, so the narrowest that holds it has the largest type."""
_TALLEST_LINE = 120
_PAGE_SHAPE = 1.3
"""The most height for its width that fits both A4 and Letter paper."""


def lay_out(chart: Chart, canvas: Canvas) -> Drawing:
    """Place a chart's texts and marks on a canvas, in pixels."""
    return lay_out_plot(chart, canvas) if isinstance(chart, Plot) else lay_out_table(chart, canvas)


def picture(chart: Chart, size: PictureSize) -> Drawing:
    """Draw a chart for a document, or on the smallest 16:9 slide that holds it.

    One that is too long for any slide keeps its height.
    """
    if size == "document":
        return lay_out(chart, DOCUMENT)
    lines = len(chart.lines) if isinstance(chart, Table) and not chart.ruled else 0
    for width in _SLIDE_WIDTHS:
        if width < SLIDE.width and not lines:  # The other layouts would squeeze their bodies.
            continue
        title_size = SLIDE.title_size * max(width, SLIDE.width) // SLIDE.width
        canvas, height = replace(SLIDE, width=width, title_size=title_size), slide_height(width)
        drawing = lay_out(chart, canvas)
        if drawing.height <= height and drawing.width == width:
            if lines:
                roomy = min(_TALLEST_LINE, SLIDE.line_height + (height - drawing.height) / lines)
                drawing = lay_out(chart, replace(canvas, line_height=roomy))
            return replace(drawing, height=height)
    return lay_out(chart, replace(SLIDE, width=1280))


def page_parts(chart: Chart) -> list[Drawing]:
    """Draw a chart in as few parts as each fit on a printed page."""
    if isinstance(chart, Plot):
        return [lay_out(chart, DOCUMENT)]
    for most in (40, 32, 26, 20, 14):
        parts = [lay_out(part, DOCUMENT) for part in chart.pages(most)]
        if all(part.height <= _PAGE_SHAPE * part.width for part in parts):
            break
    return parts


def lay_out_to_fit(table: Table, canvas: Canvas) -> Drawing:
    """Fit a table to a narrow canvas, by dropping columns or putting its plot under them."""
    fewest = table.without_parts("items", "interval", "scores")
    for trial in (table, table.without_parts("items", "interval"), fewest):
        if (drawing := lay_out(trial, canvas)).width <= canvas.width:
            return drawing
    share = (canvas.width - 2 * canvas.margin) // max(3, len(fewest.columns))
    columns = [replace(column, widest=min(column.widest, share)) for column in fewest.columns]
    return lay_out(replace(fewest, columns=columns), replace(canvas, stacked=bool(table.axis)))
