"""A plot with two axes inside a drawing, and labels that keep clear of each other."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from evalstats.report.charts.drawing import GRID, Drawing, Point, Stroke, Text
from evalstats.report.charts.table import MUTED, Mark
from evalstats.report.charts.table_layout import round_ticks
from evalstats.report.charts.typeset import text_width, wrap

SMALL = 12
Box = tuple[float, float, float, float]
"""Left, top, right and bottom."""


def ticks_around(values: Sequence[float], steps: int) -> list[float]:
    low, high = min(values), max(values)
    return round_ticks(low, high if high > low else low + (abs(low) / 10 or 1), steps)


def tick_label(tick: float, suffix: str = "") -> str:
    return f"{tick:z,g}{suffix}".replace("-", "−")


@dataclass
class Axes:
    """Values run from the first of `xs` at the left, and the first of `ys` at the bottom."""

    drawing: Drawing
    box: Box
    xs: Sequence[float]
    ys: Sequence[float]
    taken: list[Box] = field(default_factory=list)
    """What a label must not cover."""

    def x(self, value: float) -> float:
        left, _, right, _ = self.box
        return left + (right - left) * (value - self.xs[0]) / (self.xs[-1] - self.xs[0])

    def y(self, value: float) -> float:
        _, top, _, bottom = self.box
        return bottom - (bottom - top) * (value - self.ys[0]) / (self.ys[-1] - self.ys[0])

    def rule_ys(self, suffix: str) -> None:
        left, _, right, _ = self.box
        for tick in self.ys:
            y = self.y(tick)
            self.drawing.strokes.append(Stroke((left, right), (y, y), GRID, 1))
            label = tick_label(tick, suffix)
            self.drawing.texts.append(Text(left - 8, y, label, SMALL, MUTED, anchor="end"))

    def point(self, point: Point) -> None:
        self.drawing.points.append(point)
        reach = point.size / 2 + 1
        self.taken.append((point.x - reach, point.y - reach, point.x + reach, point.y + reach))

    def stroke(self, stroke: Stroke) -> None:
        """A line that labels keep clear of."""
        self.drawing.strokes.append(stroke)
        self.taken.append((min(stroke.xs), min(stroke.ys), max(stroke.xs), max(stroke.ys)))

    def label(self, x: float, y: float, text: str, colour: str, *, bold: bool = False) -> None:
        """Beside a point where there is room, on a leader if that is far, or else not at all."""
        width, (left, top, right, bottom) = text_width(text, SMALL, bold=bold), self.box
        for rise in (-12, 12, -28, 28, -44, 44, -60, 60):
            for start in (x + 8, x - 8 - width):
                box = (start, y + rise - 7, start + width, y + rise + 7)
                inside = (
                    left <= box[0] and box[2] <= right + 12 and top - 14 <= box[1] <= bottom - 14
                )
                if inside and not any(_meet(box, other) for other in self.taken):
                    self.taken.append(box)
                    self.drawing.texts.append(Text(start, y + rise, text, SMALL, colour, bold))
                    if abs(rise) > 12:
                        end = x + math.copysign(6, start - x)
                        self.drawing.strokes.append(Stroke((x, end), (y, y + rise), colour, 0.75))
                    return


def legend(drawing: Drawing, y: float, entries: Sequence[tuple[str, Mark]]) -> None:
    """One line of marks and their meanings."""
    x = drawing.margin
    for label, mark in entries:
        if mark.interval:
            width = 3 if mark.strong else 1.5
            drawing.strokes.append(Stroke((x, x + 24), (y, y), mark.colour, width, mark.dotted))
        if mark.estimate is not None:
            drawing.points.append(Point(x + 12, y, mark.symbol, mark.colour, 8))
        drawing.texts.append(Text(x + 30, y, label, SMALL, MUTED))
        x += 50 + text_width(label, SMALL)


def finish(drawing: Drawing, y: float, footnotes: Sequence[str]) -> Drawing:
    """Write the footnotes from this height, and end the drawing under them."""
    for footnote in filter(None, footnotes):
        for line in wrap(footnote, drawing.width - 2 * drawing.margin, SMALL):
            drawing.texts.append(Text(drawing.margin, y + 8, line, SMALL, MUTED))
            y += 16
    drawing.height = math.ceil(y + drawing.margin)
    return drawing


def _meet(first: Box, second: Box) -> bool:
    return all(first[n] < second[n + 2] and second[n] < first[n + 2] for n in (0, 1))
