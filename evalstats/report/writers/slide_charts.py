"""The launch pictures as PowerPoint's own charts and tables, whose numbers can be edited."""

import io
import math
import re
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Any

from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE, XL_LABEL_POSITION, XL_TICK_LABEL_POSITION, XL_TICK_MARK
from pptx.enum.text import MSO_ANCHOR, PP_ALIGN
from pptx.oxml import parse_xml
from pptx.oxml.ns import nsdecls
from pptx.util import Pt
from xlsxwriter import Workbook

from evalstats.literal import one_line
from evalstats.report.charts import plot_layout as bars
from evalstats.report.charts.axes import Box
from evalstats.report.charts.benchmark import (
    ITEMS_SIZE,
    PADDING,
    ROW_SIZE,
    SCORE_SIZE,
    BenchmarkGrid,
)
from evalstats.report.charts.drawing import GRID, Drawing
from evalstats.report.charts.palette import HIGHLIGHT
from evalstats.report.charts.plot import Launch, LaunchKind, ShownScore
from evalstats.report.charts.sheet import SLIDE
from evalstats.report.charts.table import GREY, INK, MUTED
from evalstats.report.writers.slides import LEFT, RIGHT, Deck, Heading, frame

_NO_STYLE = "{2D5ABB26-0587-4C30-8999-92F81FD0307C}"
"""PowerPoint's table style “No Style, No Grid”."""

_NO_BREAK = "\N{NO-BREAK SPACE}"
_NO_LEADERS = (
    '<c:ext uri="{CE6537A1-D6FC-4f65-9D91-7224C49458BB}"'
    ' xmlns:c15="http://schemas.microsoft.com/office/drawing/2012/chart">'
    '<c15:showLeaderLines val="0"/></c:ext>'
)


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


def add_bars(deck: Deck, launch: Launch) -> None:
    """A slide for each tier of groups, and on it a chart for each axis."""
    tiers, size = bars.arranged(launch, LEFT, RIGHT - LEFT)
    lone, colours = len(launch.rows) == 1, iter([run.colour for run in launch.series])
    for number, tier in enumerate(tiers):
        heading = _heading(bars.with_row_named(launch), "bars", number, len(tiers))
        shapes, (left, top, _, bottom) = deck.slide(heading), heading.body
        if not lone:
            key = Drawing("Legend", SLIDE.width, SLIDE.margin)  # One for all the slide's charts.
            top = bars.legend(key, launch.series, top, keyed=False)
            deck.trace(shapes, key)
        for panel in tier:
            plot = (panel.left, top + bars.HEADROOM, panel.right, bottom - bars.names_height(tier))
            chart = _chart(deck, shapes, launch, panel, (left, top, panel.right, bottom), plot)
            per_unit = (plot[3] - plot[1]) / (bottom - top) / _span(panel)
            for place, (series, run) in enumerate(zip(chart.series, launch.series, strict=False)):
                entries = [group.entries[place] for group in panel.groups]
                series.invert_if_negative = False
                deck.paint(series.format.fill, run.colour)
                for index in range(len(entries)) if lone else ():
                    deck.paint(series.points[index].format.fill, next(colours))
                _labels(deck, series, entries, size, per_unit, featured=run.featured or lone)
                _error_bars(deck, series, entries)
            left = panel.right


def add_benchmark(deck: Deck, launch: Launch) -> None:
    """On as many slides as its rows need, each with the overall row."""
    grid = BenchmarkGrid.of(launch, RIGHT - LEFT)
    _, top, _, bottom = _heading(launch, "benchmark", 0, 2).body
    pages = _pages(launch, grid, bottom - top)
    for number, page in enumerate(pages):
        heading = _heading(launch, "benchmark", number, len(pages))
        part = replace(grid, names=[grid.names[index] for index in page])
        rows = [launch.rows[index] for index in page]
        _table(deck, deck.slide(heading), replace(launch, rows=rows), part, heading.body)


def _heading(launch: Launch, kind: LaunchKind, number: int, count: int) -> Heading:
    part = f" (part {number + 1} of {count})" if count > 1 else ""
    return Heading(launch.title, launch.subtitle + part, launch.notes[kind], launch.warnings)


def _span(panel: bars.BarPanel) -> float:
    return panel.axis.ticks[-1] - panel.axis.ticks[0]


def _chart(
    deck: Deck, shapes: Any, launch: Launch, panel: bars.BarPanel, box: Box, plot: Box
) -> Any:
    data: Any = _TextChartData()  # type: ignore[no-untyped-call]
    count = len(panel.groups[0].entries)
    data.categories = ["\n".join(lines) for lines in panel.names]
    names = [run.name for run in launch.series] if count > 1 else [launch.rows[0].name]
    for place, name in enumerate(names):
        data.add_series(one_line(name), [_as_shown(own.entries[place]) for own in panel.groups])
    chart = shapes.add_chart(XL_CHART_TYPE.COLUMN_CLUSTERED, *frame(box), data).chart
    chart.has_title = chart.has_legend = False
    deck.style(chart.font, bars.NAME_SIZE, INK)
    chart.plots[0].vary_by_categories, chart.plots[0].overlap = False, -4
    chart.plots[0].gap_width = min(500, round(100 * (panel.pitch / panel.bar_width - count)))

    values, ticks = chart.value_axis, panel.axis.ticks
    values.minimum_scale, values.maximum_scale = ticks[0], ticks[-1]
    values.major_unit, values.major_tick_mark = ticks[1] - ticks[0], XL_TICK_MARK.NONE
    values.format.line.fill.background()
    deck.outline(values.major_gridlines.format.line, GRID, 0.75)
    deck.style(values.tick_labels.font, bars.NAME_SIZE, MUTED)
    groups = chart.category_axis
    groups.major_tick_mark = XL_TICK_MARK.NONE
    groups.tick_label_position = XL_TICK_LABEL_POSITION.LOW
    deck.outline(groups.format.line, GREY, 1)
    deck.style(groups.tick_labels.font, bars.NAME_SIZE, INK)
    chart.element.xpath("//c:catAx/c:txPr/a:bodyPr")[0].set("rot", "0")
    _place_plot(chart, box, plot)
    return chart


def _place_plot(chart: Any, box: Box, plot: Box) -> None:
    """So that neighbouring charts line up. python-pptx has no call for this."""
    width, height = box[2] - box[0], box[3] - box[1]
    layout = (
        '<c:manualLayout><c:layoutTarget val="inner"/><c:xMode val="edge"/><c:yMode val="edge"/>'
        f'<c:x val="{(plot[0] - box[0]) / width:f}"/><c:y val="{(plot[1] - box[1]) / height:f}"/>'
        f'<c:w val="{(plot[2] - plot[0]) / width:f}"/><c:h val="{(plot[3] - plot[1]) / height:f}"/>'
        "</c:manualLayout>"
    )
    chart.element.xpath("//c:plotArea")[0].insert(0, _xml("c:layout", layout))


def _labels(
    deck: Deck,
    series: Any,
    entries: Sequence[ShownScore],
    size: float,
    per_unit: float,
    *,
    featured: bool,
) -> None:
    """Each value, lifted over its interval. `per_unit` is a share of the chart's height."""
    for index, entry in enumerate(entries):
        if entry.value is None:
            continue
        label = series.points[index].data_label
        deck.style(label.font, size, INK if featured else MUTED)
        label.position = XL_LABEL_POSITION.OUTSIDE_END
        low, high = entry.interval or (entry.value, entry.value)
        lift = per_unit * (entry.value - (high if entry.value >= 0 else low))
        moved = f'<c:manualLayout><c:x val="0"/><c:y val="{lift:f}"/></c:manualLayout>'
        decimals = max(0, -int(_number(entry).as_tuple().exponent))
        number = _xml("c:numFmt", "")
        number.attrib.update({"formatCode": f"#,##{0:.{decimals}f}", "sourceLinked": "0"})
        element = series._element.xpath(f"c:dLbls/c:dLbl[c:idx/@val={index}]")[0]
        element[1:1] = [_xml("c:layout", moved), number]
        element.xpath("c:showSerName")[0].set("val", "0")
    for labels in series._element.xpath("c:dLbls"):
        for leaders in labels.xpath("c:showLeaderLines"):
            labels.remove(leaders)
        labels.append(_xml("c:extLst", _NO_LEADERS))


def _number(entry: ShownScore) -> Decimal:
    """What its text says, without the unit."""
    return Decimal(re.sub(r"[$,]", "", entry.text.split()[0].replace("−", "-")))


def _as_shown(entry: ShownScore) -> float | None:
    """Rounded here, since PowerPoint rounds 94.25 up where the table has 94.2."""
    return None if entry.value is None else float(_number(entry))


def _error_bars(deck: Deck, series: Any, entries: Sequence[ShownScore]) -> None:
    """python-pptx has no call for these."""

    def lengths(side: int) -> str:
        reach = {
            index: abs(own.interval[side] - float(_number(own)))
            for index, own in enumerate(entries)
            if own.interval
        }
        ends = (f'<c:pt idx="{n}"><c:v>{size:.6g}</c:v></c:pt>' for n, size in reach.items())
        return f'<c:numLit><c:ptCount val="{len(entries)}"/>{"".join(ends)}</c:numLit>'

    content = (
        '<c:errBarType val="both"/><c:errValType val="cust"/><c:noEndCap val="1"/>'
        f"<c:plus>{lengths(1)}</c:plus><c:minus>{lengths(0)}</c:minus>"
        f'<c:spPr><a:ln w="{Pt(1)}">{_solid(deck, INK)}</a:ln></c:spPr>'
    )
    series._element.xpath("c:cat")[0].addprevious(_xml("c:errBars", content))


def _pages(launch: Launch, grid: BenchmarkGrid, room: float) -> list[list[int]]:
    """The positions of the rows on each slide, shared out evenly."""
    heights = grid.least_heights
    totals = [index for index, row in enumerate(launch.rows) if row.total]
    others = [index for index, row in enumerate(launch.rows) if not row.total]
    pages = [totals]
    for count in range(1, len(others) + 1):
        each = math.ceil(len(others) / count)
        pages = [others[start : start + each] + totals for start in range(0, len(others), each)]
        if all(grid.header_height + sum(heights[n] for n in page) <= room for page in pages):
            break
    return pages


def _table(deck: Deck, shapes: Any, launch: Launch, grid: BenchmarkGrid, box: Box) -> None:
    heights = [grid.header_height, *grid.heights(box[3] - box[1])]
    table = shapes.add_table(len(heights), 1 + len(launch.series), *frame(box)).table
    table.horz_banding = False
    shapes[-1].element.xpath(".//a:tableStyleId")[0].text = _NO_STYLE
    for place, column in enumerate(table.columns):
        column.width = Pt(grid.column_width if place else grid.names_width)
    rules = [*((INK, 1.5) if row.total else (GRID, 0.75) for row in launch.rows), (GRID, 0.75)]
    rules[0] = (INK, 1.5)
    for number, (line, height) in enumerate(zip(table.rows, heights, strict=True)):
        line.height = Pt(height)
        for cell, run in zip(line.cells, [None, *launch.series], strict=True):
            cell.vertical_anchor, cell.margin_top, cell.margin_bottom = MSO_ANCHOR.MIDDLE, 0, 0
            cell.margin_left = cell.margin_right = Pt(PADDING / 4 if run else 0)
            cell.text_frame.paragraphs[0].alignment = PP_ALIGN.CENTER if run else PP_ALIGN.LEFT
            if run and run.featured:
                deck.paint(cell.fill, HIGHLIGHT)
            _borders(deck, cell, rules[number - 1] if number else None, rules[number])

    def write(row: int, column: int, text: str, size: float, colour: str, bold: bool) -> None:
        paragraph = table.cell(row, column).text_frame.paragraphs[0]
        deck.write(paragraph, text, size, colour, bold=bold)

    for place, (run, lines) in enumerate(zip(launch.series, grid.headers, strict=True), 1):
        write(0, place, _as_wrapped(run.name, lines), grid.header_size, INK, True)
    for number, (row, lines) in enumerate(zip(launch.rows, grid.names, strict=True), 1):
        write(number, 0, _as_wrapped(row.name, lines), ROW_SIZE, INK, row.total)
        write(
            number, 0, f"  {row.items.replace(' ', _NO_BREAK)}".rstrip(), ITEMS_SIZE, MUTED, False
        )
        for place, entry in enumerate(row.entries, 1):
            write(number, place, entry.text, SCORE_SIZE, INK if entry.bold else MUTED, entry.bold)


def _as_wrapped(name: str, lines: Sequence[str]) -> str:
    """The whole name, unless it had to be cut to fit."""
    return " ".join(lines) if lines[-1].startswith("…") else one_line(name)


def _borders(
    deck: Deck, cell: Any, above: tuple[str, float] | None, below: tuple[str, float]
) -> None:
    """python-pptx has no call for these."""
    lines = []
    for tag, rule in (("a:lnT", above), ("a:lnB", below)):
        if rule:
            lines.append(_xml(tag, _solid(deck, rule[0])))
            lines[-1].set("w", str(Pt(rule[1])))
    cell._tc.get_or_add_tcPr()[0:0] = lines


def _solid(deck: Deck, colour: str) -> str:
    return f'<a:solidFill><a:srgbClr val="{deck.rgb(colour)}"/></a:solidFill>'


def _xml(tag: str, content: str) -> Any:
    return parse_xml(f"<{tag} {nsdecls('a', 'c')}>{content}</{tag}>")
