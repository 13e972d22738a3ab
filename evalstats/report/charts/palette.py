"""The colours of runs, and every colour's counterpart on a dark ground."""

from dataclasses import replace
from typing import TypeVar

from evalstats.report.charts.drawing import GRID, PAPER, STRIPE, Area, Drawing, Point, Stroke, Text
from evalstats.report.charts.table import BAD, GOOD, GREY, INK, MUTED

_Shape = TypeVar("_Shape", Area, Point, Stroke, Text)

HIGHLIGHT = "#eaf2fc"
BASELINE = "#b4bcc9"
OTHER_RUNS = ("#e69f00", "#882255", "#56b4e9", "#7a5c3e", "#ddcc77", "#cc6677", "#d55e00")
"""Chosen to stay apart, also from `GOOD` and `BASELINE`, in each kind of colour blindness."""
_ON_DARK = {
    PAPER: "#12161f",
    STRIPE: "#1c222e",
    HIGHLIGHT: "#1b2b44",
    GRID: "#333c4b",
    INK: "#f2f4f8",
    MUTED: "#a9b3c2",
    GREY: "#8590a2",
    BAD: "#ff8f66",
    GOOD: "#4d9fec",
    BASELINE: "#667080",
    "#56b4e9": "#6fd0c0",
    "#cc6677": "#e07b54",
}


def on_ground(colour: str, *, dark: bool) -> str:
    """A colour without a counterpart, such as the user's own, stays as it is."""
    return _ON_DARK.get(colour, colour) if dark else colour


def with_ground(drawing: Drawing, *, dark: bool) -> Drawing:
    """The drawing on the chosen ground."""

    def recoloured(shapes: list[_Shape]) -> list[_Shape]:
        return [replace(shape, colour=on_ground(shape.colour, dark=dark)) for shape in shapes]

    return replace(
        drawing,
        ground=on_ground(drawing.ground, dark=dark),
        stripe=on_ground(drawing.stripe, dark=dark),
        areas=recoloured(drawing.areas),
        strokes=recoloured(drawing.strokes),
        points=recoloured(drawing.points),
        texts=recoloured(drawing.texts),
    )
