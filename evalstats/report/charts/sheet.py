"""The heading and the footnotes around a launch picture, and the size that holds it."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace

from evalstats.literal import one_line
from evalstats.report.charts.drawing import Drawing, Text
from evalstats.report.charts.plot import Launch, LaunchKind
from evalstats.report.charts.table import BAD, INK, MUTED
from evalstats.report.charts.table_layout import Canvas
from evalstats.report.charts.typeset import wrap, wrap_evenly
from evalstats.review.choices import PictureSize

SLIDE = Canvas(960, 36, title_size=22)
SUBTITLE_SIZE, FOOTNOTE_SIZE = 14, 11
LEADING = 1.25

DrawBody = Callable[[Drawing, Launch, float, float], float]
"""Draws from a height down, in about so much room, and returns where it ended."""


def slide_height(width: float) -> float:
    return width * 9 // 16


def sheet(launch: Launch, kind: LaunchKind, body: DrawBody, canvas: Canvas) -> Drawing:
    """The body has the room that 16:9 leaves it, and may take less or more."""
    drawing = Drawing(one_line(launch.title), canvas.width, canvas.margin)
    width, y = canvas.width - 2 * canvas.margin, 0.8 * canvas.margin
    for line in wrap_evenly(launch.title, width, canvas.title_size):
        y = _write(drawing, y, Text(0, 0, line, canvas.title_size, INK, bold=True))
    for line in wrap(launch.subtitle, width, SUBTITLE_SIZE):
        y = _write(drawing, y + 3, Text(0, 0, line, SUBTITLE_SIZE, MUTED))
    notes = [*footnotes(launch.notes[kind], launch.warnings, width)]
    foot = 14 + len(notes) * FOOTNOTE_SIZE * LEADING + 0.6 * canvas.margin
    end = body(drawing, launch, y + 10, slide_height(canvas.width) - foot - y - 10)
    drawing.height, y = math.ceil(end + foot - 1e-6), end + 14
    for note in notes:
        y = _write(drawing, y, note)
    return drawing


def sized(draw: Callable[[Canvas], Drawing], size: PictureSize) -> Drawing:
    """For a document, or on the smallest 16:9 slide that holds it."""
    for width in range(SLIDE.width, 1921, 160):
        drawing = draw(
            replace(SLIDE, width=width, title_size=SLIDE.title_size * width // SLIDE.width)
        )
        if size == "document":
            return drawing
        if drawing.height <= slide_height(drawing.width):
            return replace(drawing, height=slide_height(drawing.width))
    return draw(SLIDE)


def footnotes(note: str, warnings: str, width: float) -> Iterator[Text]:
    for paragraph, colour in ((note, MUTED), (warnings, BAD)):
        for line in wrap(paragraph, width, FOOTNOTE_SIZE, prose=True) if paragraph else ():
            yield Text(0, 0, line, FOOTNOTE_SIZE, colour)


def _write(drawing: Drawing, y: float, text: Text) -> float:
    drawing.texts.append(replace(text, x=drawing.margin, y=y + text.size * LEADING / 2))
    return y + text.size * LEADING
