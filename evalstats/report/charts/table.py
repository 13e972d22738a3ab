"""The first chart specification: a titled table, with or without intervals between its columns.

Every table and forest plot is described once, and then drawn for the screen, a picture, a web page,
Markdown or the terminal. All its texts are plain: each of those escapes them. Colour and weight are
only for the eye; what code must know of a line is a field of its own.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

from evalstats.report.charts.palette import GREY, INK, MUTED

if TYPE_CHECKING:  # Every command prints tables, and only some need a review.
    from evalstats.review.choices import ChartPart

Span = tuple[float, float]
Symbol = Literal[
    "circle", "circle-open", "square", "square-open", "diamond", "triangle-left", "triangle-right"
]


@dataclass(frozen=True)
class Cell:
    """One text in a table, and how it looks."""

    text: str
    colour: str = INK
    bold: bool = False
    hint: str = ""
    """Shown on hover, such as the reason for a blank."""
    bar: float | None = None
    """The length, from 0 to 1, of a bar that stands before the text."""
    key: int | None = None
    """What a click on this cell chooses."""
    note: str = ""
    """The mark of a footnote, in superscript characters."""
    underlined: bool = False


@dataclass(frozen=True)
class Column:
    """A table's header, and how the cells under it are set."""

    header: str
    align: Literal["left", "right"] = "right"
    hint: str = ""
    group: str = ""
    """A heading shared with the neighbouring columns of the same group."""
    widest: int = 150
    """Pixels after which its cells wrap."""
    part: "ChartPart | None" = None
    """Given for a column that the user may hide, and that a narrow screen does without."""
    highlight: str = ""
    """The colour behind it, in a ruled table."""


@dataclass(frozen=True)
class Mark:
    """An estimate, an interval or both. A line's marks are stacked from the top."""

    estimate: float | None
    interval: Span | None
    colour: str = GREY
    symbol: Symbol = "circle"
    strong: bool = False
    dotted: bool = False
    series: str = ""
    """The name of the plotly trace that holds it."""


@dataclass(frozen=True)
class Line:
    """One row of a table: a cell for each column, and the marks on its axis."""

    cells: Sequence[Cell]
    marks: Sequence[Mark] = ()
    good_side: Span | None = None
    """A shaded stretch of the axis, from a threshold to the end that is good enough."""
    key: int | None = None
    """What a click on this line chooses, such as the position of a comparison's row."""
    chosen: bool = False
    continues: bool = False
    """Part of the same band as the line above."""
    total: bool = False
    """Set off below a rule."""
    section: str = ""
    """The heading that it stands under, with its neighbours."""
    heads: bool = False
    """Whether it holds only such a heading."""
    regression: bool = False
    """Whether it reports a confirmed loss, so that a shortened table must keep it."""
    hint: str = ""


@dataclass(frozen=True)
class Axis:
    """The plot, which stands before the column at `position`."""

    position: int
    title: str
    limits: Span | None = None
    """Without limits, the axis is of changes: symmetric about a line at zero."""
    suffix: str = ""
    reverse: bool = False
    directions: tuple[str, str] | None = None
    """What the left and right of zero mean: bad, then good."""
    legend: Sequence[tuple[str, Mark]] = ()
    even: float | None = None
    """On an axis with limits, the value that means no difference."""
    extent: float = 0
    """The least that an axis of changes extends each way."""
    note: str = ""
    """A footnote that only makes sense beside the plot."""
    factor: float = 1
    """What a value is multiplied by in a tick's label: 100 shows a share as a percentage."""
    has_ticks: bool = True
    """False where each line has a scale of its own."""


@dataclass(frozen=True)
class Table:
    """Titled columns and lines. With an `axis`, it is a forest plot."""

    title: str
    subtitle: str
    columns: Sequence[Column]
    lines: Sequence[Line]
    footnotes: Sequence[str] = ()
    axis: Axis | None = None
    warnings: str = ""
    """A last footnote, which stands out."""
    ruled: bool = False
    """Whether it looks like a benchmark table: names, then equal columns, between rules."""

    @property
    def notes(self) -> list[str]:
        """The footnotes of a picture of it, without the blank ones."""
        return [*filter(None, [*self.footnotes, self.axis.note if self.axis else ""])]

    @property
    def name_column(self) -> int:
        """The position of the column that names each line."""
        return next((n for n, column in enumerate(self.columns) if column.align == "left"), 0)

    @property
    def headings(self) -> list[str | None]:
        """For each line, the section that it begins; None where it begins none."""
        before = ["", *(line.section for line in self.lines)]
        pairs = zip(self.lines, before, strict=False)
        return [
            None if line.total or line.section == last else line.section for line, last in pairs
        ]

    def with_heading_lines(self) -> "Table":
        """Give each section's heading a line of its own, for a medium that has only a grid."""
        lines: list[Line] = []
        for line, heading in zip(self.lines, self.headings, strict=True):
            if heading is not None:
                blanks = [Cell("")] * (len(self.columns) - 1)
                lines.append(
                    Line([Cell(heading or "Other", MUTED, bold=True), *blanks], heads=True)
                )
            lines.append(replace(line, section=""))
        return replace(self, lines=lines)

    def shorten(self, most: int) -> "Table":
        """Keep the first lines, the totals and every regression, and count the rest in a note."""
        lines = [
            line for n, line in enumerate(self.lines) if n < most or line.total or line.regression
        ]
        if not (rest := len(self.lines) - len(lines)):
            return self
        note = f"{rest:,} more lines are in the HTML report."
        note += " None is a confirmed regression." if any(line.regression for line in lines) else ""
        return replace(self, lines=lines, footnotes=[note, *self.footnotes])

    def pages(self, most: int) -> list["Table"]:
        """Split into parts of about `most` lines, on one axis and each with the totals."""
        starts = [0]  # No band is split.
        for index, line in enumerate(self.lines):
            if index - starts[-1] >= most and not (line.continues or line.total):
                starts.append(index)
        if len(starts) == 1:
            return [self]
        axis = self.axis and replace(self.axis, extent=self.extent)
        totals = [line for line in self.lines if line.total]
        return [
            replace(
                self,
                subtitle=f"{self.subtitle} (part {part} of {len(starts)})".lstrip(),
                lines=[*(line for line in self.lines[start:end] if not line.total), *totals],
                axis=axis,
            )
            for part, (start, end) in enumerate(zip(starts, [*starts[1:], None], strict=True), 1)
        ]

    def with_keys(self, keys: Sequence[int], chosen: int) -> "Table":
        """Make it a list to click in: each line has its key, and one is marked."""
        lines = zip(self.lines, keys, strict=True)
        return replace(
            self, lines=[replace(line, key=key, chosen=key == chosen) for line, key in lines]
        )

    def without(self, *columns: Column) -> "Table":
        """Drop these columns."""
        return self._with_columns([n for n, kept in enumerate(self.columns) if kept not in columns])

    def without_parts(self, *parts: "ChartPart") -> "Table":
        """Drop the columns of these kinds."""
        return self._with_columns(
            [n for n, column in enumerate(self.columns) if column.part not in parts]
        )

    def _with_columns(self, kept: Sequence[int]) -> "Table":
        lines = [replace(line, cells=[line.cells[n] for n in kept]) for line in self.lines]
        axis = self.axis and replace(self.axis, position=sum(n < self.axis.position for n in kept))
        return replace(self, columns=[self.columns[n] for n in kept], lines=lines, axis=axis)

    @property
    def extent(self) -> float:
        """How far from zero the marks go."""
        marks = [mark for line in self.lines for mark in line.marks]
        values = [value for mark in marks for value in (mark.estimate or 0, *(mark.interval or ()))]
        return max([self.axis.extent if self.axis else 0, *map(abs, values)])
