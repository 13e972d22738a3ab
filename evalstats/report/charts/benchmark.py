"""The benchmark table: rows by runs, with the best and its equals in bold."""

from dataclasses import dataclass, replace
from typing import Self

from evalstats.report.charts.drawing import GRID, Area, Drawing, Stroke, Text
from evalstats.report.charts.palette import HIGHLIGHT
from evalstats.report.charts.plot import Launch
from evalstats.report.charts.sheet import LEADING, sheet
from evalstats.report.charts.table import INK, MUTED
from evalstats.report.charts.table_layout import Canvas
from evalstats.report.charts.typeset import text_width, wrap

ROW_SIZE, ITEMS_SIZE, SCORE_SIZE = 14, 10, 15
PADDING = 5
_NARROWEST_COLUMN, _NARROWEST_NAMES = 72, 170
_TALLEST_ROW = 44


@dataclass(frozen=True)
class BenchmarkGrid:
    """The widths of the columns, and the texts wrapped to them."""

    names_width: float
    column_width: float
    header_size: float
    headers: list[list[str]]
    names: list[list[str]]

    @classmethod
    def of(cls, launch: Launch, width: float) -> Self:
        rows, runs = launch.rows, len(launch.series)
        items = max(text_width(row.items, ITEMS_SIZE) for row in rows) + 3 * PADDING
        wanted = max(text_width(row.name, ROW_SIZE, bold=row.total) for row in rows) + items + 1
        most = min(0.55 * width, width - runs * _narrowest_column(launch))
        names = min(max(wanted, 0.25 * width), most)
        column = (width - names) / runs
        size = 13 if column > 110 else 11
        return cls(
            names,
            column,
            size,
            [wrap(run.name, column - PADDING, size, bold=True, most=7) for run in launch.series],
            [wrap(row.name, names - items, ROW_SIZE, bold=row.total, most=4) for row in rows],
        )

    @property
    def header_height(self) -> float:
        return max(map(len, self.headers)) * self.header_size * LEADING + 3 * PADDING

    @property
    def least_heights(self) -> list[float]:
        return [len(name) * ROW_SIZE * LEADING + PADDING for name in self.names]

    def heights(self, room: float) -> list[float]:
        """Of the rows, spread out to fill this much with the header."""
        least = self.least_heights
        spare = max(0, room - self.header_height - sum(least)) / len(least)
        return [max(own, min(own + spare, _TALLEST_ROW)) for own in least]


def benchmark(launch: Launch, canvas: Canvas) -> Drawing:
    least = _NARROWEST_NAMES + len(launch.series) * _narrowest_column(launch) + 2 * canvas.margin
    return sheet(launch, "benchmark", _body, replace(canvas, width=max(canvas.width, round(least))))


def _narrowest_column(launch: Launch) -> float:
    texts = (entry.text for row in launch.rows for entry in row.entries)
    return max(_NARROWEST_COLUMN, *(text_width(own, SCORE_SIZE, bold=True) + 8 for own in texts))


def _body(drawing: Drawing, launch: Launch, top: float, room: float) -> float:
    left, right = drawing.margin, drawing.width - drawing.margin
    grid = BenchmarkGrid.of(launch, right - left)
    heights, y = grid.heights(room), top + grid.header_height
    middles = [
        left + grid.names_width + (place + 0.5) * grid.column_width
        for place in range(len(launch.series))
    ]
    for run, x, header in zip(launch.series, middles, grid.headers, strict=True):
        if run.featured:
            half = grid.column_width / 2
            drawing.areas.append(Area.box(x - half, top, x + half, y + sum(heights), HIGHLIGHT))
        style = Text(x, (top + y) / 2, "", grid.header_size, INK, bold=True, anchor="middle")
        _lines(drawing, header, style)
    for number, (row, name, height) in enumerate(
        zip(launch.rows, grid.names, heights, strict=True)
    ):
        rule = (INK, 1.5) if row.total or not number else (GRID, 1)
        drawing.strokes.append(Stroke((left, right), (y, y), *rule))
        middle = y + height / 2
        _lines(drawing, name, Text(left, middle, "", ROW_SIZE, INK, row.total))
        after = left + max(text_width(line, ROW_SIZE, bold=row.total) for line in name) + PADDING
        drawing.texts.append(Text(after, middle + 1, row.items, ITEMS_SIZE, MUTED))
        drawing.texts += [
            Text(x, middle, own.text, SCORE_SIZE, INK if own.bold else MUTED, own.bold, "middle")
            for x, own in zip(middles, row.entries, strict=True)
        ]
        y += height
    drawing.strokes.append(Stroke((left, right), (y, y), GRID, 1))
    return y


def _lines(drawing: Drawing, lines: list[str], style: Text) -> None:
    """Centred on the style's height."""
    for number, line in enumerate(lines):
        y = style.y + (number - (len(lines) - 1) / 2) * style.size * LEADING
        drawing.texts.append(replace(style, y=y, text=line))
