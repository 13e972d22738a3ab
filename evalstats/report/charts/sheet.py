"""What every picture has around its body (heading, legend, footnotes), and the ticks of axes."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace

from evalstats.literal import one_line
from evalstats.report.charts.drawing import Drawing, Point, Stroke, Text
from evalstats.report.charts.palette import BAD, INK, MUTED
from evalstats.report.charts.plot import Chart
from evalstats.report.charts.table import Mark, Span
from evalstats.report.charts.typeset import LEADING, text_width, wrap, wrap_evenly

BODY, SMALL = 13, 12
"""Sizes of type, in pixels."""
_USUAL_HEADING = 60
"""The height kept back on a canvas without a heading, so that a body is as tall as with one."""
_WIDEST_LEGEND_LABEL = 330


@dataclass(frozen=True)
class Canvas:
    """The room for a picture, in pixels. A table with many columns may exceed its width."""

    width: int
    margin: int
    line_height: float = 27
    title_size: float = 21
    heading: bool = True
    stacked: bool = False
    """Whether each line's marks stand under its texts, and not between them."""
    height: float | None = None
    """What a body that can stretch fills. By default, the picture is 16:9."""

    def without_heading(self) -> "Canvas":
        """Return the canvas for a page that has just said the title."""
        return replace(self, heading=False)


SCREEN = Canvas(900, 14, title_size=17)
DOCUMENT = Canvas(1000, 28)
SLIDE = Canvas(960, 36, line_height=24, title_size=22)


def slide_height(width: float) -> float:
    """Return the height of a 16:9 slide of this width."""
    return width * 9 // 16


class Sheet:
    """A drawing that is filled from the top down, starting with a chart's heading.

    A layout draws the body from `y`, moves `y` under it, and calls `finish`.
    """

    def __init__(self, chart: Chart, canvas: Canvas, width: float = 0) -> None:
        self.chart, self.canvas = chart, canvas
        self.drawing = Drawing(one_line(chart.title), max(width, canvas.width), canvas.margin)
        self.left, self.right = canvas.margin, self.drawing.width - canvas.margin
        self.y = float(canvas.margin)
        if canvas.heading and chart.title:
            title = wrap_evenly(chart.title, self.width, canvas.title_size)
            self._write(title, canvas.title_size, INK, bold=True, after=4 if chart.subtitle else 12)
        if canvas.heading and chart.subtitle:
            size = max(BODY, canvas.title_size * 2 / 3)
            self._write(wrap(chart.subtitle, self.width, size), size, MUTED, after=12)

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def room(self) -> float:
        """The height left for the body, above the footnotes."""
        canvas = self.canvas
        usual = slide_height(self.drawing.width) - (0 if canvas.heading else _USUAL_HEADING)
        notes = sum(len(lines) * SMALL * LEADING + 2 for lines, _ in self._footnotes())
        return math.floor((canvas.height or usual) - self.y - notes - canvas.margin - 9)

    def legend(self, entries: Sequence[tuple[str, Mark]]) -> None:
        """Draw marks with their meanings, on as many lines as they need."""
        x: float = self.left
        for label, mark in entries:
            label = wrap(label, _WIDEST_LEGEND_LABEL, SMALL, most=1)[0]
            width = 30 + text_width(label, SMALL)
            if x + width > self.right:
                x, self.y = self.left, self.y + 20
            self.mark(mark, self.y + 8, x + 12, (x, x + 24))
            self.drawing.texts.append(Text(x + 30, self.y + 8, label, SMALL, MUTED))
            x += width + 20
        self.y += 26 if entries else 0

    def mark(self, mark: Mark, y: float, x: float, ends: Span) -> None:
        """Draw a mark's estimate at `x` and its interval between `ends`, whichever it has."""
        if mark.interval:
            width = 3 if mark.strong else 2
            self.drawing.strokes.append(Stroke(ends, (y, y), mark.colour, width, mark.dotted))
        if mark.estimate is not None:
            size = 11 if mark.symbol.startswith("triangle") else 8
            self.drawing.points.append(Point(x, y, mark.symbol, mark.colour, size))

    def centre_lines(self, lines: Sequence[str], style: Text) -> None:
        """Draw lines of text in a style, centred on its height."""
        for number, line in enumerate(lines):
            y = style.y + (number - (len(lines) - 1) / 2) * style.size * LEADING
            if line:
                self.drawing.texts.append(replace(style, y=y, text=line))

    def finish(self) -> Drawing:
        """Write the footnotes, and return the drawing, which ends under them."""
        self.y += 14
        for lines, colour in self._footnotes():
            self._write(lines, SMALL, colour, after=2)
        self.drawing.height = math.ceil(self.y + self.canvas.margin - 6)
        return self.drawing

    def _footnotes(self) -> list[tuple[list[str], str]]:
        notes = [*((note, MUTED) for note in self.chart.notes), (self.chart.warnings, BAD)]
        return [(wrap(note, self.width, SMALL, prose=True), ink) for note, ink in notes if note]

    def _write(
        self, lines: Sequence[str], size: float, colour: str, *, bold: bool = False, after: float
    ) -> None:
        for line in lines:
            middle = self.y + size * LEADING / 2
            self.drawing.texts.append(Text(self.left, middle, line, size, colour, bold))
            self.y += size * LEADING
        self.y += after


def round_ticks(low: float, high: float, steps: int) -> list[float]:
    """Return evenly spaced round values that span a range in about so many steps."""
    rough = (high - low) / steps
    power = 10 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 2.5, 5, 10) if power * factor >= rough)
    return [
        step * n for n in range(math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9) + 1)
    ]


def log_ticks(low: float, high: float) -> list[float]:
    """Return round values that span a positive range: about a dozen at most, on a log scale."""
    ratio = high / low
    factors = (1, 2, 5) if ratio < 1_000 else (1, 3) if ratio < 10_000 else (1,)
    powers = range(math.floor(math.log10(low)) - 1, math.ceil(math.log10(high)) + 2)
    ticks = [factor * 10.0**power for power in powers for factor in factors]
    return ticks[bisect_right(ticks, low) - 1 : bisect_left(ticks, high) + 1]


def tick_label(tick: float, *, signed: bool = False) -> str:
    """Write a tick with a true minus sign, and without the noise of floating point."""
    return f"{tick:{'+' if signed and tick else ''}z,.9g}".replace("-", "−")
