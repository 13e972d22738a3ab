"""Place an exhibit's texts and marks so that nothing is clipped and nothing overlaps."""

import math
from dataclasses import dataclass, replace
from itertools import accumulate, groupby

from evalstats.literal import one_line
from evalstats.report.charts.drawing import GRID, Anchor, Band, Drawing, Point, Stroke, Text
from evalstats.report.charts.table import BAD, GOOD, INK, MUTED, Axis, Cell, Line, Mark, Table
from evalstats.report.charts.typeset import text_width, wrap, wrap_evenly
from evalstats.review.choices import PictureSize

_BODY, _SMALL = 13, 12
_LEADING = 1.25
_GAP = 14
_NARROWEST_PLOT = 250
_BAR = 190
_LANE = 20
"""The height of a mark that stands under its texts."""
_TALL = 50
"""Lines of text and gaps, past which the axis is out of sight and is labelled at the top too."""


@dataclass(frozen=True)
class Canvas:
    """The least width, which an exhibit with many columns may exceed."""

    width: int
    margin: int
    line_height: float = 27
    title_size: float = 21
    heading: bool = True
    stacked: bool = False
    """Whether each line's marks stand under its texts, and not between them."""

    def bare(self) -> "Canvas":
        """Without the title, for a page that has just said it."""
        return replace(self, heading=False)


SCREEN = Canvas(900, 14, title_size=17)
DOCUMENT = Canvas(1000, 28)


def canvas_for(size: PictureSize) -> Canvas:
    """The canvas for a picture whose height does not depend on its lines."""
    return DOCUMENT if size == "document" else Canvas(960, 36)


def picture(exhibit: Table, size: PictureSize) -> Drawing:
    """An exhibit as it goes into a document, or on the smallest 16:9 slide that holds it."""
    if size == "document":
        return lay_out(exhibit, DOCUMENT)
    for width in range(800, 1921, 160):
        canvas, height = Canvas(width, 36, line_height=24), width * 9 // 16
        drawing = lay_out(exhibit, canvas)
        if drawing.height <= height and drawing.width == width:
            spare = (height - drawing.height) / max(1, len(exhibit.lines))
            roomy = lay_out(exhibit, replace(canvas, line_height=min(120, 24 + spare)))
            roomy.height = height
            return roomy
    return lay_out(exhibit, Canvas(1280, 36, line_height=24))


def page_parts(exhibit: Table) -> list[Drawing]:
    """An exhibit in as few parts as each fit on a page of A4 or Letter paper."""
    for most in (40, 32, 26, 20, 14):
        parts = [lay_out(part, DOCUMENT) for part in exhibit.pages(most)]
        if all(part.height <= 1.3 * part.width for part in parts):
            break
    return parts


def lay_out(exhibit: Table, canvas: Canvas) -> Drawing:
    return _DrawingBuilder(exhibit, canvas).drawing


def lay_out_to_fit(exhibit: Table, canvas: Canvas) -> Drawing:
    """With its plot in sight on a narrow canvas: with fewer columns, or else under the texts."""
    fewest = exhibit.without_parts("items", "interval", "scores")
    for trial in (exhibit, exhibit.without_parts("items", "interval"), fewest):
        if (drawing := lay_out(trial, canvas)).width <= canvas.width:
            return drawing
    share = (canvas.width - 2 * canvas.margin) // max(3, len(fewest.columns))
    columns = [replace(column, widest=min(column.widest, share)) for column in fewest.columns]
    return lay_out(replace(fewest, columns=columns), replace(canvas, stacked=bool(exhibit.axis)))


class _DrawingBuilder:
    """Works down the page: heading, column headers, lines, axis, footnotes."""

    def __init__(self, exhibit: Table, canvas: Canvas) -> None:
        self.exhibit, self.canvas = exhibit, canvas
        self.cells = [
            [
                wrap(cell.text, column.widest, _BODY, bold=cell.bold, most=3)
                for cell, column in zip(line.cells, exhibit.columns, strict=True)
            ]
            for line in exhibit.lines
        ]
        self.drawing = Drawing(one_line(exhibit.title), canvas.width, canvas.margin)
        if exhibit.columns:
            self._place_columns()
        self.y = float(canvas.margin)
        self.lanes: list[tuple[float, float]] = []
        if canvas.heading and exhibit.title:
            self._paragraph(exhibit.title, canvas.title_size, INK, bold=True, after=4)
        if canvas.heading:
            self._paragraph(
                exhibit.subtitle, max(_BODY, canvas.title_size * 2 / 3), MUTED, after=12
            )
        if exhibit.lines:
            self._table()
        self.y += 14
        for footnote in filter(
            None, [*exhibit.footnotes, exhibit.axis.note if exhibit.axis else ""]
        ):
            self._paragraph(footnote, _SMALL, MUTED, after=2)
        self.drawing.height = math.ceil(self.y + canvas.margin - 6)

    def _place_columns(self) -> None:
        """Each column is as wide as its content; the plot, or else the gaps, take the rest."""
        exhibit, margin = self.exhibit, self.canvas.margin
        widths = [self._column_width(index) for index in range(len(exhibit.columns))]
        beside = None if self.canvas.stacked else exhibit.axis
        needed = sum(widths) + _GAP * (len(widths) - 1) + (_NARROWEST_PLOT + _GAP if beside else 0)
        self.drawing.width = max(self.canvas.width, math.ceil(needed + 2 * margin))
        spare, gap = self.drawing.width - 2 * margin - needed, float(_GAP)
        if beside:
            wider = min(14, spare / 4 / len(widths))
            widths.insert(beside.position, _NARROWEST_PLOT + spare - wider * len(widths))
            gap += wider
        elif any(line.cells[-1].bar is not None for line in exhibit.lines):
            widths[-1] += spare
        else:
            gap += spare / max(1, len(widths) - 1)
        lefts = accumulate((width + gap for width in widths), initial=margin)
        self.spans = [(left, left + width) for left, width in zip(lefts, widths, strict=False)]
        left, right = (
            self.spans.pop(beside.position) if beside else (margin, self.canvas.width - margin)
        )
        self.plot = (left + 14, right - 14)

    def _column_width(self, index: int) -> float:
        lines = zip(self.cells, self.exhibit.lines, strict=True)
        content = (
            text_width(text, _BODY, bold=line.cells[index].bold)
            + _BAR * (line.cells[index].bar is not None)
            for cells, line in lines
            for text in cells[index]
        )
        header = wrap(self.exhibit.columns[index].header, 90, _SMALL)
        return max([*content, *(text_width(text, _SMALL) for text in header)])

    def _paragraph(
        self, text: str, size: float, colour: str, *, bold: bool = False, after: float
    ) -> None:
        margin = self.canvas.margin
        width = self.drawing.width - 2 * margin
        for line in wrap_evenly(text, width, size) if bold else wrap(text, width, size):
            self.drawing.texts.append(
                Text(margin, self.y + size * _LEADING / 2, line, size, colour, bold)
            )
            self.y += size * _LEADING
        self.y += after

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
        """Lines of text in a column, centred on a height."""
        left, right = self.spans[index]
        anchor: Anchor = "start" if self.exhibit.columns[index].align == "left" else "end"
        for number, text in enumerate(lines):
            y = middle + (number - (len(lines) - 1) / 2) * size * _LEADING
            if text:
                self.drawing.texts.append(
                    Text(left if anchor == "start" else right, y, text, size, colour, bold, anchor)
                )

    def _table(self) -> None:
        axis = self.exhibit.axis
        if axis:
            self.ticks = _ticks(axis, self.exhibit.extent)
            self._legend(axis)
        self._groups()
        self._headers()
        if axis and sum(max(map(len, cells)) + 1 for cells in self.cells) > _TALL:
            self._tick_labels(axis, self.y + 6)
            self.y += 16
        top, shaded = self.y, False
        for line, cells in zip(self.exhibit.lines, self.cells, strict=True):
            shaded = (shaded if line.continues else not shaded) and not line.total
            self._line(line, cells, shaded)
        if axis:
            self._axis(axis, top)

    def _legend(self, axis: Axis) -> None:
        x = float(self.canvas.margin)
        for label, mark in axis.legend:
            label = wrap(label, 330, _SMALL, most=1)[0]
            width = 30 + text_width(label, _SMALL)
            if x + width > self.drawing.width - self.canvas.margin:
                x, self.y = self.canvas.margin, self.y + 20
            self._mark(mark, self.y + 8, x + 12, (x, x + 24))
            self.drawing.texts.append(Text(x + 30, self.y + 8, label, _SMALL, MUTED))
            x += width + 20
        self.y += 26 if axis.legend else 0

    def _groups(self) -> None:
        groups = []
        for group, members in groupby(enumerate(self.exhibit.columns), lambda pair: pair[1].group):
            indices = [index for index, _ in members]
            left, right = self.spans[indices[0]][0], self.spans[indices[-1]][1]
            if group:
                groups.append((left, right, wrap(group, right - left + _GAP, _SMALL)))
        if not groups:
            return
        self.y += max(len(lines) for *_, lines in groups) * _SMALL * _LEADING + 3
        for left, right, lines in groups:
            self.drawing.strokes.append(Stroke((left, right), (self.y, self.y), GRID, 1))
            for up, text in enumerate(reversed(lines)):
                y = self.y - 3 - (up + 0.5) * _SMALL * _LEADING
                self.drawing.texts.append(
                    Text((left + right) / 2, y, text, _SMALL, MUTED, anchor="middle")
                )
        self.y += 4

    def _headers(self) -> None:
        headers = [
            wrap(column.header, right - left + 1, _SMALL)
            for column, (left, right) in zip(self.exhibit.columns, self.spans, strict=True)
        ]
        self.y += max(map(len, headers)) * _SMALL * _LEADING
        for index, lines in enumerate(headers):
            self._block(lines, index, self.y - len(lines) * _SMALL * _LEADING / 2, _SMALL, MUTED)
        if self.exhibit.axis and (directions := self.exhibit.axis.directions):
            self.y += _LANE if self.canvas.stacked else 0
            zero, y = self._x(self.exhibit.axis.even or 0), self.y - _SMALL * _LEADING / 2
            self.drawing.texts += [
                Text(zero - 8, y, f"← {directions[0]}", _SMALL, BAD, anchor="end"),
                Text(zero + 8, y, f"{directions[1]} →", _SMALL, GOOD),
            ]
        self.y += 7

    def _line(self, line: Line, cells: list[list[str]], shaded: bool) -> None:
        if line.total and not line.continues:
            margin = self.canvas.margin - 4
            self.drawing.strokes.append(
                Stroke((margin, self.drawing.width - margin), (self.y + 3, self.y + 3), INK, 1)
            )
            self.y += 6
        height = max(
            self.canvas.line_height,
            max(map(len, cells)) * _BODY * _LEADING + 6,
            9 * len(line.marks) + 8,
        )
        middle = self.y + height / 2
        under = _LANE if self.canvas.stacked and line.marks else 0
        self.drawing.bands.append(Band(self.y, height + under, shaded, line.key, line.hint))
        for index, (cell, lines) in enumerate(zip(line.cells, cells, strict=True)):
            if cell.bar is None:
                self._block(lines, index, middle, _BODY, cell.colour, bold=cell.bold)
            else:
                self._bar(cell, self.spans[index], middle)
        if under:
            self.lanes.append((self.y + height - 2, self.y + height + under))
            middle = sum(self.lanes[-1]) / 2
        for lane, mark in enumerate(line.marks):
            low, high = mark.interval or (0, 0)
            y = middle + 9 * (lane - (len(line.marks) - 1) / 2)
            self._mark(mark, y, self._x(mark.estimate or 0), (self._x(low), self._x(high)))
        self.y += height + under

    def _bar(self, cell: Cell, span: tuple[float, float], y: float) -> None:
        left, right = span
        end = left + (right - left - 60) * (cell.bar or 0)
        self.drawing.strokes.append(Stroke((left, end), (y, y), cell.colour, 12))
        self.drawing.texts.append(Text(end + 6, y, cell.text, _BODY))

    def _mark(self, mark: Mark, y: float, x: float, ends: tuple[float, float]) -> None:
        if mark.interval:
            self.drawing.strokes.append(
                Stroke(ends, (y, y), mark.colour, 3 if mark.strong else 2, mark.dotted)
            )
        if mark.estimate is not None:
            size = 11 if mark.symbol.startswith("triangle") else 8
            self.drawing.points.append(Point(x, y, mark.symbol, mark.colour, size))

    def _axis(self, axis: Axis, top: float) -> None:
        signed = axis.limits is None
        for tick in self.ticks:
            x, zero = self._x(tick), tick == (0 if signed else axis.even)
            self.drawing.strokes[:0] = [
                Stroke((x, x), ys, MUTED if zero else GRID, 1.5 if zero else 1)
                for ys in self.lanes or [(top, self.y + 4)]
            ]
        self._tick_labels(axis, self.y + 14)
        self.drawing.texts.append(
            Text(sum(self.plot) / 2, self.y + 31, axis.title, _SMALL, MUTED, anchor="middle")
        )
        self.y += 36

    def _tick_labels(self, axis: Axis, y: float) -> None:
        for tick in self.ticks:
            sign = "+" if axis.limits is None and tick else ""
            label = f"{tick:{sign},g}{axis.suffix}".replace("-", "−")
            self.drawing.texts.append(Text(self._x(tick), y, label, _SMALL, MUTED, anchor="middle"))

    def _x(self, value: float) -> float:
        (left, right), first, last = self.plot, self.ticks[0], self.ticks[-1]
        return left + (right - left) * (value - first) / (last - first)


def _ticks(axis: Axis, extent: float) -> list[float]:
    """Round values from the left end of the axis to the right."""
    low, high = axis.limits or (-(extent or 1), extent or 1)
    ticks = round_ticks(low, high if high > low else low + 1, 6 if axis.even is None else 4)
    return ticks[::-1] if axis.reverse else ticks


def round_ticks(low: float, high: float, steps: int) -> list[float]:
    """Round values that span a range in about so many steps."""
    rough = (high - low) / steps
    power = 10 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 2.5, 5, 10) if power * factor >= rough)
    return [
        step * n for n in range(math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9) + 1)
    ]
