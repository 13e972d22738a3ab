"""A report as a PowerPoint deck.

Bars and ruled tables are PowerPoint's own, so that their numbers can be edited. Other charts are
traced as shapes.
"""

import io
import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE, XL_LABEL_POSITION, XL_TICK_LABEL_POSITION, XL_TICK_MARK
from pptx.enum.text import MSO_ANCHOR, PP_ALIGN
from pptx.oxml import parse_xml
from pptx.oxml.ns import nsdecls
from pptx.util import Pt
from xlsxwriter import Workbook

from evalstats.literal import one_line
from evalstats.report.charts.drawing import Drawing
from evalstats.report.charts.palette import BAD, GREY, GRID, INK, MUTED
from evalstats.report.charts.pictures import lay_out
from evalstats.report.charts.plot import Bar, Plot
from evalstats.report.charts.plot_layout import (
    HEADROOM,
    Box,
    PlacedBars,
    arrange_bars,
    draw_bars_legend,
    names_height,
)
from evalstats.report.charts.sheet import SLIDE, SMALL
from evalstats.report.charts.table import Table
from evalstats.report.charts.table_layout import (
    DETAIL_SIZE,
    PADDING,
    SCORE_SIZE,
    RuledGrid,
    rule_above,
    text_size,
)
from evalstats.report.document import Report, Slides, Summary
from evalstats.report.writers.slides import LEFT, RIGHT, Deck, Heading, SlideText, frame

_TIERS_ON_A_SLIDE = 3
_NO_STYLE = "{2D5ABB26-0587-4C30-8999-92F81FD0307C}"
"""PowerPoint's table style “No Style, No Grid”."""

_NO_LEADERS = (
    '<c:ext uri="{CE6537A1-D6FC-4f65-9D91-7224C49458BB}"'
    ' xmlns:c15="http://schemas.microsoft.com/office/drawing/2012/chart">'
    '<c15:showLeaderLines val="0"/></c:ext>'
)


_BODY = replace(SLIDE, width=RIGHT - LEFT + 8, margin=4, heading=False)
_LEAST_ZOOM = 0.8
"""A table is split over more slides before its type is made smaller than this share."""
_MOST_LINES, _MOST_NOTES = 60, 6
_OPENING_SIZE, _TALLEST_LINE = 30, 44


def pptx_report(report: Report) -> bytes:
    """Write a slide with the answer, then the charts, then a slide of methods."""
    summary, slides = report.summary("short"), report.slides()
    deck = Deck(slides.title, dark=report.display.dark)
    heading = Heading(slides.title, summary.context, slides.credit, title_size=_OPENING_SIZE)
    deck.text_slide(heading, _answer(summary, report.gate_line), summary.colour)
    for chart in [*filter(None, [summary.checklist]), *slides.charts]:
        if isinstance(chart, Plot):
            (_add_bars if chart.has_bars else _add_plot)(deck, chart)
        else:
            (_add_ruled_table if chart.ruled else _add_striped_table)(deck, chart)
    deck.text_slide(Heading("Methods"), _methods(slides), GRID)
    return deck.to_bytes()


def _answer(summary: Summary, gate: Sequence[str]) -> list[SlideText]:
    """Return the opening paragraphs. A recorded decision takes the place of the advice."""
    findings = _sentences([summary.verdict, *gate, *summary.findings], 18)
    if (decision := summary.decision) is None:
        step = [SlideText(text, 18, bold=True, space_before=24) for text in summary.next_line]
        return [*findings, *step]
    recorded = [
        SlideText(decision.heading, 24, bold=True),
        SlideText(decision.byline, 14, MUTED, space_before=2),
        SlideText(decision.note, 18, space_before=6),
        SlideText(decision.warning, 18, BAD, space_before=6),
    ]
    return [*(paragraph for paragraph in recorded if paragraph.text), *findings]


def _methods(slides: Slides) -> list[SlideText]:
    notes = [*slides.notes[:_MOST_NOTES]]
    if more := len(slides.notes) - len(notes):
        notes.append(f"{more:,} more in the HTML report.")
    small = [
        f"Notes on the data: {' '.join(notes)}" if notes else "",
        f"Settings: {slides.settings}.",
    ]
    return [*_sentences(slides.methods, 15), *_sentences(small, 12, MUTED)]


def _sentences(texts: Iterable[str], size: float, colour: str = INK) -> list[SlideText]:
    return [SlideText(text, size, colour, space_before=0.7 * size) for text in texts if text]


def _add_plot(deck: Deck, plot: Plot) -> None:
    heading = Heading.of(plot)
    _, top, _, bottom = heading.body
    body = replace(plot, footnotes=(), warnings="")
    deck.drawing_slide(heading, lay_out(body, replace(_BODY, height=bottom - top)))


def _add_striped_table(deck: Deck, table: Table) -> None:
    """Add a table on as few slides as stay legible."""
    table = table.shorten(_MOST_LINES)
    heading = Heading.of(table)
    _, top, _, bottom = heading.body
    body = replace(
        table, footnotes=(), warnings="", axis=table.axis and replace(table.axis, note="")
    )
    for count in range(1, len(table.lines) + 2):
        parts = body.pages(max(1, math.ceil(len(table.lines) / count)))
        tallest = max(lay_out(part, _BODY).height for part in parts)
        if _LEAST_ZOOM * tallest <= bottom - top:
            break
    spare = max(0, bottom - top - tallest) / (len(parts[0].lines) or 1)
    roomy = replace(_BODY, line_height=min(_TALLEST_LINE, _BODY.line_height + spare))
    for part in parts:
        deck.drawing_slide(replace(heading, subtitle=part.subtitle), lay_out(part, roomy))


class _TextChartData(CategoryChartData):
    """Its workbook keeps names as text, where python-pptx's would make a formula of “=…”."""

    @property
    def xlsx_blob(self) -> bytes:
        stream = io.BytesIO()
        with Workbook(stream, {"in_memory": True}) as workbook:
            sheet = workbook.add_worksheet()
            for row, category in enumerate(self.categories, 1):
                sheet.write_string(row, 0, category.label)
            for column, series in enumerate(self, 1):
                sheet.write_string(0, column, series.name)
                sheet.write_column(1, column, series.values)
        return stream.getvalue()


def _add_bars(deck: Deck, plot: Plot) -> None:
    """Add a slide for each few tiers of groups, and on it a chart for each tier and axis."""
    tiers = arrange_bars(plot, LEFT, RIGHT - LEFT)
    each = math.ceil(len(tiers) / math.ceil(len(tiers) / _TIERS_ON_A_SLIDE))
    for number, tier in enumerate(tiers):
        if number % each == 0:
            heading = Heading.of(plot, number // each, math.ceil(len(tiers) / each))
            shapes, (_, start, _, end) = deck.slide(heading), heading.body
            legend = Drawing("Legend", SLIDE.width, SLIDE.margin)  # One for all the slide's charts.
            start = draw_bars_legend(legend, plot, start)
            if legend.texts:
                deck.trace(shapes, legend)
        left, height = float(LEFT), (end - start) / each
        top, bottom = start + height * (number % each), start + height * (number % each + 1)
        for placed in tier:
            inner = (placed.left, top + HEADROOM, placed.right, bottom - names_height(tier))
            chart = _add_column_chart(
                deck, shapes, placed, (left, top, placed.right, bottom), inner
            )
            ticks = placed.axis.ticks
            per_unit = (inner[3] - inner[1]) / (bottom - top) / (ticks[-1] - ticks[0])
            for place, series in enumerate(chart.series):
                bars = [group.bars[place] for group in placed.groups]
                series.invert_if_negative = False
                deck.paint(series.format.fill, bars[0].colour)
                for index, bar in enumerate(bars):
                    if bar.colour != bars[0].colour:
                        deck.paint(series.points[index].format.fill, bar.colour)
                _add_bar_labels(deck, series, bars, placed.label_size, per_unit)
                _add_error_bars(deck, series, bars)
            left = placed.right


def _add_ruled_table(deck: Deck, table: Table) -> None:
    """Add as many slides as the table's lines need, each with its headings and the totals."""
    _, top, _, bottom = Heading.of(table, 0, 2).body
    totals = [line for line in table.lines if line.total]
    others = [line for line in table.lines if not line.total]
    pages = [table.with_heading_lines()]
    for count in range(1, len(others) + 1):
        each = math.ceil(len(others) / count)
        parts = (others[start : start + each] + totals for start in range(0, len(others), each))
        pages = [replace(table, lines=lines).with_heading_lines() for lines in parts]
        grids = (RuledGrid.of(page, RIGHT - LEFT) for page in pages)
        if all(grid.header_height + sum(grid.least_heights) <= bottom - top for grid in grids):
            break
    for number, page in enumerate(pages):
        heading = Heading.of(table, number, len(pages))
        _add_native_table(deck, deck.slide(heading), page, heading.body)


def _add_column_chart(deck: Deck, shapes: Any, placed: PlacedBars, box: Box, plot: Box) -> Any:
    """Add one of PowerPoint's own charts in `box`, with its plot area at `plot`."""
    data: Any = _TextChartData()  # type: ignore[no-untyped-call]
    count = len(placed.groups[0].bars)
    data.categories = ["\n".join(lines) for lines in placed.names]
    for bars in zip(*(group.bars for group in placed.groups), strict=True):
        data.add_series(one_line(bars[0].series), [*map(_as_shown, bars)])
    chart = shapes.add_chart(XL_CHART_TYPE.COLUMN_CLUSTERED, *frame(box), data).chart
    chart.has_title = chart.has_legend = False
    deck.style(chart.font, SMALL, INK)
    chart.plots[0].vary_by_categories, chart.plots[0].overlap = False, -4
    chart.plots[0].gap_width = min(500, round(100 * (placed.pitch / placed.bar_width - count)))

    values, ticks = chart.value_axis, placed.axis.ticks
    values.minimum_scale, values.maximum_scale = ticks[0], ticks[-1]
    values.major_unit, values.major_tick_mark = ticks[1] - ticks[0], XL_TICK_MARK.NONE
    values.format.line.fill.background()
    deck.outline(values.major_gridlines.format.line, GRID, 0.75)
    deck.style(values.tick_labels.font, SMALL, MUTED)
    groups = chart.category_axis
    groups.major_tick_mark = XL_TICK_MARK.NONE
    groups.tick_label_position = XL_TICK_LABEL_POSITION.LOW
    deck.outline(groups.format.line, GREY, 1)
    deck.style(groups.tick_labels.font, SMALL, INK)
    chart.element.xpath("//c:catAx/c:txPr/a:bodyPr")[0].set("rot", "0")
    _place_plot(chart, box, plot)
    return chart


def _place_plot(chart: Any, box: Box, plot: Box) -> None:
    """Fix a chart's plot area in XML, so that neighbouring charts line up."""
    width, height = box[2] - box[0], box[3] - box[1]
    layout = (
        '<c:manualLayout><c:layoutTarget val="inner"/><c:xMode val="edge"/><c:yMode val="edge"/>'
        f'<c:x val="{(plot[0] - box[0]) / width:f}"/><c:y val="{(plot[1] - box[1]) / height:f}"/>'
        f'<c:w val="{(plot[2] - plot[0]) / width:f}"/><c:h val="{(plot[3] - plot[1]) / height:f}"/>'
        "</c:manualLayout>"
    )
    chart.element.xpath("//c:plotArea")[0].insert(0, _xml("c:layout", layout))


def _add_bar_labels(
    deck: Deck, series: Any, bars: Sequence[Bar], size: float, per_unit: float
) -> None:
    """Label each bar, above its interval. `per_unit` is a share of the chart's height."""
    for index, bar in enumerate(bars):
        if bar.value is None:
            continue
        label = series.points[index].data_label
        deck.style(label.font, size, INK if bar.featured else MUTED)
        label.position = XL_LABEL_POSITION.OUTSIDE_END
        low, high = bar.interval or (bar.value, bar.value)
        lift = per_unit * (bar.value - (high if bar.value >= 0 else low))
        moved = f'<c:manualLayout><c:x val="0"/><c:y val="{lift:f}"/></c:manualLayout>'
        number = _xml("c:numFmt", "")
        number.attrib.update({"formatCode": f"#,##{0:.{bar.decimals}f}", "sourceLinked": "0"})
        element = series._element.xpath(f"c:dLbls/c:dLbl[c:idx/@val={index}]")[0]
        element[1:1] = [_xml("c:layout", moved), number]
        element.xpath("c:showSerName")[0].set("val", "0")
    for labels in series._element.xpath("c:dLbls"):
        for leaders in labels.xpath("c:showLeaderLines"):
            labels.remove(leaders)
        labels.append(_xml("c:extLst", _NO_LEADERS))


def _as_shown(bar: Bar) -> float | None:
    """Round a value here, since PowerPoint rounds 94.25 up where the table has 94.2."""
    return None if bar.value is None else round(float(bar.value), bar.decimals)


def _add_error_bars(deck: Deck, series: Any, bars: Sequence[Bar]) -> None:
    """Add the bars' intervals as XML, since python-pptx has no call for them."""

    def lengths(side: int) -> str:
        reach = {
            index: abs(bar.interval[side] - (_as_shown(bar) or 0))
            for index, bar in enumerate(bars)
            if bar.interval
        }
        ends = (f'<c:pt idx="{n}"><c:v>{size:.6g}</c:v></c:pt>' for n, size in reach.items())
        return f'<c:numLit><c:ptCount val="{len(bars)}"/>{"".join(ends)}</c:numLit>'

    content = (
        '<c:errBarType val="both"/><c:errValType val="cust"/><c:noEndCap val="1"/>'
        f"<c:plus>{lengths(1)}</c:plus><c:minus>{lengths(0)}</c:minus>"
        f'<c:spPr><a:ln w="{Pt(1)}">{_solid_fill_xml(deck, INK)}</a:ln></c:spPr>'
    )
    series._element.xpath("c:cat")[0].addprevious(_xml("c:errBars", content))


def _add_native_table(deck: Deck, shapes: Any, table: Table, box: Box) -> None:
    grid = RuledGrid.of(table, RIGHT - LEFT)
    heights = [grid.header_height, *grid.heights(box[3] - box[1])]
    native = shapes.add_table(len(heights), len(table.columns), *frame(box)).table
    native.horz_banding = False
    shapes[-1].element.xpath(".//a:tableStyleId")[0].text = _NO_STYLE
    for column, width in zip(native.columns, grid.widths, strict=True):
        column.width = Pt(width)
    rules = [*(rule_above(table, number) for number in range(len(table.lines))), (INK, 1)]
    for number, (row, height) in enumerate(zip(native.rows, heights, strict=True)):
        row.height = Pt(height)
        for place, (cell, column) in enumerate(zip(row.cells, table.columns, strict=True)):
            is_score, paragraph = column.align == "right", cell.text_frame.paragraphs[0]
            cell.vertical_anchor, cell.margin_top, cell.margin_bottom = MSO_ANCHOR.MIDDLE, 0, 0
            cell.margin_left = cell.margin_right = Pt(PADDING / 4 if is_score else 0)
            paragraph.alignment = PP_ALIGN.CENTER if is_score else PP_ALIGN.LEFT
            paragraph.font.size = Pt(DETAIL_SIZE)  # An empty cell would make its row taller.
            if column.highlight:
                deck.paint(cell.fill, column.highlight)
            _add_borders(deck, cell, rules[number - 1] if number else None, rules[number])
            if number == 0:
                header, colour = (
                    _as_wrapped(column.header, grid.headers[place]),
                    INK if is_score else MUTED,
                )
                deck.write(paragraph, header, grid.header_size, colour, bold=is_score)
                continue
            line = table.lines[number - 1]
            content, size = line.cells[place], SCORE_SIZE if is_score else text_size(line, place)
            text = (
                content.text
                if is_score
                else _as_wrapped(content.text, grid.texts[number - 1][place])
            )
            if text:
                deck.write(paragraph, text, size, content.colour, bold=content.bold)
                paragraph.runs[0].font.underline = content.underlined
            if content.note:
                deck.write(paragraph, content.note, size, MUTED, bold=False)


def _as_wrapped(name: str, lines: Sequence[str]) -> str:
    """Return the name for PowerPoint to wrap, or its lines if it had to be cut to fit."""
    is_uncut = "".join(lines).replace(" ", "") == one_line(name).replace(" ", "")
    return one_line(name) if is_uncut else " ".join(lines)


def _add_borders(
    deck: Deck, cell: Any, above: tuple[str, float] | None, below: tuple[str, float]
) -> None:
    """Rule a cell above and below in XML, since python-pptx has no call for that."""
    lines = []
    for tag, rule in (("a:lnT", above), ("a:lnB", below)):
        if rule:
            lines.append(_xml(tag, _solid_fill_xml(deck, rule[0])))
            lines[-1].set("w", str(Pt(rule[1])))
    cell._tc.get_or_add_tcPr()[0:0] = lines


def _solid_fill_xml(deck: Deck, colour: str) -> str:
    return f'<a:solidFill><a:srgbClr val="{deck.rgb(colour)}"/></a:solidFill>'


def _xml(tag: str, content: str) -> Any:
    return parse_xml(f"<{tag} {nsdecls('a', 'c')}>{content}</{tag}>")
