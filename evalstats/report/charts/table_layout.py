"""Place a `Table`'s texts and marks so that nothing is clipped and nothing overlaps."""

import math
from dataclasses import dataclass, replace
from itertools import accumulate, groupby, pairwise
from typing import Self

from evalstats.report.charts.drawing import Anchor, Area, Band, Drawing, Stroke, Text
from evalstats.report.charts.palette import BAD, GOOD, GOOD_SIDE, GREY, GRID, INK, MUTED
from evalstats.report.charts.sheet import BODY, SMALL, Canvas, Sheet, round_ticks, tick_label
from evalstats.report.charts.table import Axis, Cell, Line, Span, Table
from evalstats.report.charts.typeset import LEADING, text_width, wrap

_GAP = 14
_NARROWEST_PLOT, _NARROWEST_WITHOUT_TICKS = 250, 130
_BAR = 190
_LANE = 20
"""The height of a mark that stands under its texts."""
_TALL = 50
"""Lines of text and gaps, past which the axis is out of sight and is labelled at the top too."""


NAME_SIZE, DETAIL_SIZE, SCORE_SIZE = 14, 11, 15
"""Sizes of type in a ruled table."""
PADDING = 5
_NARROWEST_COLUMN, _NARROWEST_NAMES = 72, 170
_WIDEST_DETAIL = 150
_TALLEST_ROW, _ROOMY_ROW = 44, 27


def lay_out_table(table: Table, canvas: Canvas) -> Drawing:
    """Draw a table, wider than the canvas if its columns need that."""
    return (
        _lay_out_ruled(table, canvas)
        if table.ruled
        else _StripedPainter(table, canvas).sheet.finish()
    )


class _StripedPainter:
    """Draws down the page: legend, column headers, lines in alternate shades, and the axis."""

    def __init__(self, table: Table, canvas: Canvas) -> None:
        self.table, self.canvas = table, canvas
        self.cells = [
            [
                wrap(cell.text, column.widest, BODY, bold=cell.bold, most=3)
                for cell, column in zip(line.cells, table.columns, strict=True)
            ]
            for line in table.lines
        ]
        self.sheet = Sheet(table, canvas, self._place_columns() if table.columns else 0)
        self.drawing, self.lanes = self.sheet.drawing, list[Span]()
        if table.lines:
            self._body()

    def _place_columns(self) -> float:
        """Make each column as wide as its content, and return the picture's width.

        The plot, or else the gaps, take the rest.
        """
        table, margin = self.table, self.canvas.margin
        widths = [self._column_width(index) for index in range(len(table.columns))]
        beside = None if self.canvas.stacked else table.axis
        plot = _NARROWEST_PLOT if beside and beside.has_ticks else _NARROWEST_WITHOUT_TICKS
        needed = sum(widths) + _GAP * (len(widths) - 1) + (plot + _GAP if beside else 0)
        full_width = max(self.canvas.width, math.ceil(needed + 2 * margin))
        spare, gap = full_width - 2 * margin - needed, float(_GAP)
        if beside:
            wider = min(14, spare / 4 / len(widths))
            widths.insert(beside.position, plot + spare - wider * len(widths))
            gap += wider
        elif any(line.cells[-1].bar is not None for line in table.lines):
            widths[-1] += spare
        else:
            gap += spare / max(1, len(widths) - 1)
        lefts = accumulate((width + gap for width in widths), initial=margin)
        self.spans = [(left, left + width) for left, width in zip(lefts, widths, strict=False)]
        left, right = (
            self.spans.pop(beside.position) if beside else (margin, self.canvas.width - margin)
        )
        self.plot = (left + 14, right - 14)
        return full_width

    def _column_width(self, index: int) -> float:
        lines = zip(self.cells, self.table.lines, strict=True)
        content = (
            text_width(text, BODY, bold=line.cells[index].bold)
            + _BAR * (line.cells[index].bar is not None)
            for cells, line in lines
            for text in cells[index]
        )
        header = wrap(self.table.columns[index].header, 90, SMALL)
        return max([*content, *(text_width(text, SMALL) for text in header)])

    def _block(
        self,
        lines: list[str],
        index: int,
        middle: float,
        size: float,
        colour: str,
        *,
        bold: bool = False,
    ) -> None:
        """Draw lines of text in a column, centred on a height."""
        left, right = self.spans[index]
        anchor: Anchor = "start" if self.table.columns[index].align == "left" else "end"
        x = left if anchor == "start" else right
        self.sheet.centre_lines(lines, Text(x, middle, "", size, colour, bold, anchor))

    def _body(self) -> None:
        axis = self.table.axis
        if axis:
            self.ticks = _ticks(axis, self.table.extent)
            self.sheet.legend(axis.legend)
        self._groups()
        self._headers()
        if (
            axis
            and axis.has_ticks
            and sum(max(map(len, cells)) + 1 for cells in self.cells) > _TALL
        ):
            self._tick_labels(axis, self.sheet.y + 6)
            self.sheet.y += 16
        top, shaded = self.sheet.y, False
        for line, cells in zip(self.table.lines, self.cells, strict=True):
            shaded = (shaded if line.continues else not shaded) and not line.total
            self._line(line, cells, shaded)
        if axis and axis.has_ticks:
            self._axis(axis, top)

    def _groups(self) -> None:
        groups = []
        for group, members in groupby(enumerate(self.table.columns), lambda pair: pair[1].group):
            indices = [index for index, _ in members]
            left, right = self.spans[indices[0]][0], self.spans[indices[-1]][1]
            if group:
                groups.append((left, right, wrap(group, right - left + _GAP, SMALL, prose=True)))
        if not groups:
            return
        self.sheet.y += max(len(lines) for *_, lines in groups) * SMALL * LEADING + 3
        for left, right, lines in groups:
            self.drawing.strokes.append(
                Stroke((left, right), (self.sheet.y, self.sheet.y), GRID, 1)
            )
            for up, text in enumerate(reversed(lines)):
                y = self.sheet.y - 3 - (up + 0.5) * SMALL * LEADING
                self.drawing.texts.append(
                    Text((left + right) / 2, y, text, SMALL, MUTED, anchor="middle")
                )
        self.sheet.y += 4

    def _headers(self) -> None:
        headers = [
            wrap(column.header, right - left + 1, SMALL)
            for column, (left, right) in zip(self.table.columns, self.spans, strict=True)
        ]
        self.sheet.y += max(map(len, headers)) * SMALL * LEADING
        for index, lines in enumerate(headers):
            self._block(lines, index, self.sheet.y - len(lines) * SMALL * LEADING / 2, SMALL, MUTED)
        if self.table.axis and (directions := self.table.axis.directions):
            self.sheet.y += _LANE if self.canvas.stacked else 0
            zero, y = self._x(self.table.axis.even or 0), self.sheet.y - SMALL * LEADING / 2
            self.drawing.texts += [
                Text(zero - 8, y, f"← {directions[0]}", SMALL, BAD, anchor="end"),
                Text(zero + 8, y, f"{directions[1]} →", SMALL, GOOD),
            ]
        self.sheet.y += 7

    def _line(self, line: Line, cells: list[list[str]], shaded: bool) -> None:
        if line.total and not line.continues:
            margin = self.canvas.margin - 4
            self.drawing.strokes.append(
                Stroke(
                    (margin, self.drawing.width - margin),
                    (self.sheet.y + 3, self.sheet.y + 3),
                    INK,
                    1,
                )
            )
            self.sheet.y += 6
        height = max(
            self.canvas.line_height,
            max(map(len, cells)) * BODY * LEADING + 6,
            9 * len(line.marks) + 8,
        )
        middle = self.sheet.y + height / 2
        under = _LANE if self.canvas.stacked and line.marks else 0
        self.drawing.bands.append(Band(self.sheet.y, height + under, shaded, line.key, line.hint))
        for index, (cell, lines) in enumerate(zip(line.cells, cells, strict=True)):
            if cell.bar is None:
                self._block(lines, index, middle, BODY, cell.colour, bold=cell.bold)
            else:
                self._bar(cell, self.spans[index], middle)
        if under:
            self.lanes.append((self.sheet.y + height - 2, self.sheet.y + height + under))
            middle = sum(self.lanes[-1]) / 2
        if line.good_side:
            threshold, end = map(self._x, line.good_side)
            self.drawing.areas.append(Area.box(threshold, middle - 8, end, middle + 8, GOOD_SIDE))
            self.drawing.strokes.append(
                Stroke((threshold,) * 2, (middle - 10, middle + 10), INK, 1)
            )
        for lane, mark in enumerate(line.marks):
            low, high = mark.interval or (0, 0)
            y = middle + 9 * (lane - (len(line.marks) - 1) / 2)
            self.sheet.mark(mark, y, self._x(mark.estimate or 0), (self._x(low), self._x(high)))
        self.sheet.y += height + under

    def _bar(self, cell: Cell, span: tuple[float, float], y: float) -> None:
        left, right = span
        end = left + (right - left - 60) * (cell.bar or 0)
        self.drawing.strokes.append(Stroke((left, end), (y, y), cell.colour, 12))
        self.drawing.texts.append(Text(end + 6, y, cell.text, BODY))

    def _axis(self, axis: Axis, top: float) -> None:
        signed = axis.limits is None
        for tick in self.ticks:
            x, zero = self._x(tick), tick == (0 if signed else axis.even)
            self.drawing.strokes[:0] = [
                Stroke((x, x), ys, MUTED if zero else GRID, 1.5 if zero else 1)
                for ys in self.lanes or [(top, self.sheet.y + 4)]
            ]
        self._tick_labels(axis, self.sheet.y + 14)
        self.drawing.texts.append(
            Text(sum(self.plot) / 2, self.sheet.y + 31, axis.title, SMALL, MUTED, anchor="middle")
        )
        self.sheet.y += 36

    def _tick_labels(self, axis: Axis, y: float) -> None:
        for tick in self.ticks:
            label = tick_label(axis.factor * tick, signed=axis.limits is None) + axis.suffix
            self.drawing.texts.append(Text(self._x(tick), y, label, SMALL, MUTED, anchor="middle"))

    def _x(self, value: float) -> float:
        (left, right), first, last = self.plot, self.ticks[0], self.ticks[-1]
        return left + (right - left) * (value - first) / (last - first)


def _ticks(axis: Axis, extent: float) -> list[float]:
    """Return round values from the left end of the axis to the right."""
    low, high = axis.limits or (-(extent or 1), extent or 1)
    ticks = round_ticks(
        low, high if high > low else low + 1 / axis.factor, 6 if axis.even is None else 4
    )
    return ticks[::-1] if axis.reverse else ticks


@dataclass(frozen=True)
class RuledGrid:
    """The widths of a ruled table's columns, and its texts wrapped to them.

    Such a table has its `with_heading_lines`, and its columns of text before those of scores.
    """

    widths: list[float]
    header_size: float
    headers: list[list[str]]
    texts: list[list[list[str]]]
    """For each line, the lines of each of its cells of text."""
    heads: list[bool]

    @classmethod
    def of(cls, table: Table, width: float) -> Self:
        details, scores = _detail_widths(table), _score_columns(table)
        names = [line.cells[0] for line in table.lines]
        wanted = max(text_width(cell.text, NAME_SIZE, bold=cell.bold) for cell in names)
        room = width - sum(details)
        most = max(min(0.55 * room, room - scores * _narrowest_column(table)), 0.15 * room)
        first = min(max(wanted + 4 * PADDING, 0.2 * room), most)
        each = (room - first) / scores
        widths, size = [first, *details, *[each] * scores], 13 if each > 100 else 11
        return cls(
            widths,
            size,
            [
                wrap(column.header, room - PADDING, size, bold=True, most=7, prose=True)
                for column, room in zip(table.columns, widths, strict=True)
            ],
            [
                [
                    wrap(cell.text, room - 2 * PADDING, text_size(line, n), bold=cell.bold, most=4)
                    for n, (cell, room) in enumerate(
                        zip(line.cells, [first, *details], strict=False)
                    )
                ]
                for line in table.lines
            ],
            [line.heads for line in table.lines],
        )

    @property
    def header_height(self) -> float:
        return max(map(len, self.headers)) * self.header_size * LEADING + 3 * PADDING

    @property
    def least_heights(self) -> list[float]:
        return [
            max([len(name) * NAME_SIZE, *(len(lines) * DETAIL_SIZE for lines in details)]) * LEADING
            + PADDING
            for name, *details in self.texts
        ]

    def heights(self, room: float) -> list[float]:
        """Return the rows' heights, spread out to fill this much with the header."""
        least = self.least_heights
        spare = max(0, room - self.header_height - sum(least)) / len(least)
        return [
            max(height, min(height + spare, _ROOMY_ROW if heads else _TALLEST_ROW))
            for height, heads in zip(least, self.heads, strict=True)
        ]


def text_size(line: Line, column: int) -> float:
    """Return the size of a cell of text in a ruled table."""
    return DETAIL_SIZE if column else SMALL if line.heads else NAME_SIZE


def rule_above(table: Table, number: int) -> tuple[str, float]:
    """Return the colour and the width of the rule above a line of a ruled table."""
    line = table.lines[number]
    return (INK, 1.5) if line.total or number == 0 else (GREY, 1) if line.heads else (GRID, 0.75)


def _score_columns(table: Table) -> int:
    return sum(column.align == "right" for column in table.columns)


def _detail_widths(table: Table) -> list[float]:
    def width(index: int) -> float:
        texts = [line.cells[index].text for line in table.lines]
        header = text_width(table.columns[index].header, BODY, bold=True)
        return min(_WIDEST_DETAIL, max(header, *(text_width(text, DETAIL_SIZE) for text in texts)))

    return [width(n) + 3 * PADDING for n in range(1, len(table.columns) - _score_columns(table))]


def _narrowest_column(table: Table) -> float:
    cells = (cell for line in table.lines for cell in line.cells[-_score_columns(table) :])
    widths = (text_width(cell.text + 2 * cell.note, SCORE_SIZE, bold=True) + 8 for cell in cells)
    return max(_NARROWEST_COLUMN, *widths)


def _lay_out_ruled(table: Table, canvas: Canvas) -> Drawing:
    """Draw a benchmark table: names and details, then equal columns of scores, between rules."""
    table = table.with_heading_lines()
    scores = _score_columns(table) * _narrowest_column(table)
    least = _NARROWEST_NAMES + sum(_detail_widths(table)) + scores + 2 * canvas.margin
    sheet = Sheet(table, canvas, round(least))
    drawing, top, grid = sheet.drawing, sheet.y, RuledGrid.of(table, sheet.width)
    # Only a slide has a height to keep to.
    roomy = 0 if canvas.line_height < _ROOMY_ROW else sum(grid.least_heights) * 1.25
    heights = grid.heights(max(sheet.room, roomy and roomy + grid.header_height))
    y, lefts = top + grid.header_height, [*accumulate(grid.widths, initial=sheet.left)]
    for column, header, (left, right) in zip(
        table.columns, grid.headers, pairwise(lefts), strict=True
    ):
        if column.highlight:
            drawing.areas.append(Area.box(left, top, right, y + sum(heights), column.highlight))
        style = Text((left + right) / 2, (top + y) / 2, "", grid.header_size, INK, True, "middle")
        if column.align == "left":
            style = replace(style, x=left, colour=MUTED, bold=False, anchor="start")
        sheet.centre_lines(header, style)
    for number, (line, texts, height) in enumerate(
        zip(table.lines, grid.texts, heights, strict=True)
    ):
        drawing.strokes.append(
            Stroke((sheet.left, sheet.right), (y, y), *rule_above(table, number))
        )
        for n, (cell, (left, right)) in enumerate(zip(line.cells, pairwise(lefts), strict=True)):
            if n < len(texts):
                style = Text(left, y + height / 2, "", text_size(line, n), cell.colour, cell.bold)
                sheet.centre_lines(texts[n], style)
            elif cell.text:
                _draw_score(drawing, cell, (left + right) / 2, y + height / 2)
        y += height
    drawing.strokes.append(Stroke((sheet.left, sheet.right), (y, y), INK, 1))
    sheet.y = y
    return sheet.finish()


def _draw_score(drawing: Drawing, cell: Cell, x: float, y: float) -> None:
    half = text_width(cell.text, SCORE_SIZE) / 2
    drawing.texts.append(Text(x, y, cell.text, SCORE_SIZE, cell.colour, cell.bold, "middle"))
    if cell.note:
        drawing.texts.append(Text(x + half + 2, y, cell.note, SCORE_SIZE, MUTED))
    if cell.underlined:
        drawing.strokes.append(Stroke((x - half, x + half), (y + 8, y + 8), MUTED, 1))
