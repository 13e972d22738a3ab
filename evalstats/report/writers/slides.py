"""Slides of text and shapes. One of a drawing's pixels is one of a slide's points."""

import io
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from pptx import Presentation
from pptx.dml.color import RGBColor
from pptx.enum.dml import MSO_LINE
from pptx.enum.shapes import MSO_CONNECTOR, MSO_SHAPE
from pptx.enum.text import MSO_ANCHOR, MSO_AUTO_SIZE, PP_ALIGN
from pptx.util import Pt

from evalstats.literal import one_line
from evalstats.report.charts.drawing import Area, Drawing, Point, Stroke, Text
from evalstats.report.charts.palette import BAD, INK, MUTED, PAPER, on_ground
from evalstats.report.charts.plot import Chart
from evalstats.report.charts.plot_layout import Box
from evalstats.report.charts.sheet import SLIDE, slide_height
from evalstats.report.charts.typeset import LEADING, text_width, wrap

LEFT, RIGHT = SLIDE.margin, SLIDE.width - SLIDE.margin
_TOP, _BOTTOM = 28, slide_height(SLIDE.width) - 20
SUBTITLE_SIZE, FOOTNOTE_SIZE = 14, 11
_TITLE_ONLY = 5
"""The position of that layout in python-pptx's template."""
_FIT_STEP = 0.95
_ALIGNMENTS = {"start": PP_ALIGN.LEFT, "middle": PP_ALIGN.CENTER, "end": PP_ALIGN.RIGHT}
_SYMBOLS = {
    "circle": (MSO_SHAPE.OVAL, 1, 0),
    "square": (MSO_SHAPE.RECTANGLE, 1, 0),
    "diamond": (MSO_SHAPE.DIAMOND, 1.3, 0),
    "triangle-left": (MSO_SHAPE.ISOSCELES_TRIANGLE, 1, 270),
    "triangle-right": (MSO_SHAPE.ISOSCELES_TRIANGLE, 1, 90),
}
"""The shape, how much larger it is drawn, and its rotation."""


@dataclass(frozen=True)
class SlideText:
    """A paragraph, with its size in points."""

    text: str
    size: float
    colour: str = INK
    bold: bool = False
    space_before: float = 0

    def height(self) -> float:
        lines = wrap(self.text, RIGHT - LEFT, self.size, bold=self.bold, prose=True)
        return self.space_before + len(lines) * self.size * LEADING


@dataclass(frozen=True)
class Heading:
    """What stands above and below a slide's body."""

    title: str
    subtitle: str = ""
    note: str = ""
    warnings: str = ""
    title_size: float = SLIDE.title_size

    @classmethod
    def of(cls, chart: Chart, part: int = 0, parts: int = 1) -> Self:
        """Return the heading for a chart, or for one of its parts, counted from 0."""
        subtitle = chart.subtitle + (f" (part {part + 1} of {parts})" if parts > 1 else "")
        return cls(chart.title, subtitle, " ".join(chart.notes), chart.warnings)

    @property
    def above(self) -> list[SlideText]:
        title = SlideText(self.title, self.title_size, bold=True)
        subtitle = SlideText(self.subtitle, SUBTITLE_SIZE, MUTED, space_before=3)
        return _shrink_to_fit([title, subtitle] if self.subtitle else [title], (_BOTTOM - _TOP) / 3)

    @property
    def below(self) -> list[SlideText]:
        notes = ((self.note, MUTED), (self.warnings, BAD))
        paragraphs = [SlideText(text, FOOTNOTE_SIZE, colour) for text, colour in notes if text]
        return _shrink_to_fit(paragraphs, (_BOTTOM - _TOP) / 4)

    @property
    def body(self) -> Box:
        """The room that is left."""
        return LEFT, _TOP + _height(self.above) + 10, RIGHT, _BOTTOM - _height(self.below) - 10


class Deck:
    """A 16:9 presentation."""

    def __init__(self, title: str, *, dark: bool) -> None:
        self.dark, self._file = dark, Presentation()
        self._file.slide_width, self._file.slide_height = map(
            Pt, (SLIDE.width, slide_height(SLIDE.width))
        )
        layouts = self._file.slide_layouts
        self._layout = layouts[_TITLE_ONLY]
        for layout in [layout for layout in layouts if layout != self._layout]:  # They are for 4:3.
            layouts.remove(layout)
        master = self._file.slide_master
        for place in master.placeholders:
            place.left, place.width = place.left * 4 // 3, place.width * 4 // 3
        self.paint(master.background.fill, PAPER)
        if dark:  # So that what the user adds is light.
            master.element.xpath("p:clrMap")[0].attrib.update({"bg1": "dk1", "tx1": "lt1"})
        about = self._file.core_properties
        about.title, about.last_modified_by, about.comments = one_line(title)[:255], "", ""

    def slide(self, heading: Heading) -> Any:
        """A new slide's shapes."""
        shapes = self._file.slides.add_slide(self._layout).shapes
        (title, *subtitle), below = heading.above, heading.below
        box = shapes.title
        box.left, box.top, box.width, box.height = frame((LEFT, _TOP, RIGHT, _TOP + title.height()))
        self._fill(box.text_frame, [title])
        self._text(shapes, subtitle, _TOP + title.height())
        self._text(shapes, below, _BOTTOM - _height(below))
        return shapes

    def text_slide(self, heading: Heading, paragraphs: Sequence[SlideText], colour: str) -> None:
        """With a rule of this colour under the heading."""
        (_, top, _, bottom), shapes = heading.body, self.slide(heading)
        _Tracer(self, shapes, 0, 0, 1).stroke(Stroke((LEFT, RIGHT), (top + 4, top + 4), colour, 3))
        self._text(shapes, _shrink_to_fit(paragraphs, bottom - top - 24), top + 24)

    def drawing_slide(self, heading: Heading, drawing: Drawing) -> None:
        """The drawing as one group of shapes, as large as fits."""
        left, top, right, bottom = heading.body
        inner = drawing.width - 2 * drawing.margin
        zoom = min((right - left) / inner, (bottom - top) / drawing.height)
        origin = (left + right - zoom * drawing.width) / 2
        _Tracer(self, self.slide(heading), origin, top, zoom).trace(drawing)

    def trace(self, shapes: Any, drawing: Drawing) -> None:
        """A drawing of the slide's own size, as one group of shapes."""
        _Tracer(self, shapes, 0, 0, 1).trace(drawing)

    def to_bytes(self) -> bytes:
        stream = io.BytesIO()
        self._file.save(stream)
        return stream.getvalue()

    def rgb(self, colour: str) -> RGBColor:
        return RGBColor(*bytes.fromhex(on_ground(colour, dark=self.dark)[1:]))

    def paint(self, fill: Any, colour: str) -> None:
        fill.solid()
        fill.fore_color.rgb = self.rgb(colour)

    def outline(self, line: Any, colour: str, width: float) -> None:
        line.color.rgb, line.width = self.rgb(colour), Pt(width)

    def style(self, font: Any, size: float, colour: str, *, bold: bool = False) -> None:
        font.name, font.size, font.bold = "Arial", Pt(max(1, size)), bold
        font.color.rgb = self.rgb(colour)

    def write(self, paragraph: Any, text: str, size: float, colour: str, *, bold: bool) -> None:
        run = paragraph.add_run()
        run.text = text
        self.style(run.font, size, colour, bold=bold)

    def _text(self, shapes: Any, paragraphs: Sequence[SlideText], top: float) -> None:
        if paragraphs:
            box = shapes.add_textbox(*frame((LEFT, top, RIGHT, top + _height(paragraphs))))
            self._fill(box.text_frame, paragraphs)

    def _fill(self, box: Any, paragraphs: Sequence[SlideText]) -> None:
        _remove_margins(box, MSO_ANCHOR.TOP)
        for number, content in enumerate(paragraphs):
            paragraph = box.add_paragraph() if number else box.paragraphs[0]
            paragraph.alignment, paragraph.space_before = PP_ALIGN.LEFT, Pt(content.space_before)
            self.write(
                paragraph, one_line(content.text), content.size, content.colour, bold=content.bold
            )


@dataclass(frozen=True)
class _Tracer:
    """Adds a drawing's shapes to a slide, moved to `left` and `top` and scaled by `zoom`."""

    deck: Deck
    shapes: Any
    left: float
    top: float
    zoom: float

    def trace(self, drawing: Drawing) -> None:
        edge = drawing.margin - 4
        stripes = [
            Area.box(edge, band.top, drawing.width - edge, band.top + band.height, drawing.stripe)
            for band in drawing.bands
            if band.shaded
        ]
        shapes = [*map(self._area, [*stripes, *drawing.areas])]
        self.shapes.turbo_add_enabled = True  # Or each new shape searches all for a free id.
        shapes += [
            *map(self.stroke, drawing.strokes),
            *map(self._point, drawing.points),
            *map(self._text, drawing.texts),
        ]
        self.shapes.turbo_add_enabled = False
        self.shapes.add_group_shape(shapes).name = drawing.title or "Chart"

    def _at(self, x: float, y: float) -> tuple[int, int]:
        return Pt(self.left + self.zoom * x), Pt(self.top + self.zoom * y)

    def _frame(self, x: float, y: float, width: float, height: float) -> tuple[int, ...]:
        return (*self._at(x, y), Pt(self.zoom * width), Pt(self.zoom * height))

    def _area(self, area: Area) -> Any:
        first, *others = map(self._at, area.xs, area.ys)
        shape = self.shapes.build_freeform(*first).add_line_segments(others).convert_to_shape()
        self.deck.paint(shape.fill, area.colour)
        shape.line.fill.background()
        return _without_theme(shape)

    def stroke(self, stroke: Stroke) -> Any:
        start, end = map(self._at, stroke.xs, stroke.ys)
        shape = self.shapes.add_connector(MSO_CONNECTOR.STRAIGHT, *start, *end)
        self.deck.outline(shape.line, stroke.colour, self.zoom * stroke.width)
        shape.line.dash_style = MSO_LINE.SQUARE_DOT if stroke.dotted else MSO_LINE.SOLID
        return _without_theme(shape)

    def _point(self, point: Point) -> Any:
        symbol = point.symbol.removesuffix("-open")
        kind, factor, rotation = _SYMBOLS[symbol]
        size = factor * point.size
        corner = (point.x - size / 2, point.y - size / 2)
        shape = self.shapes.add_shape(kind, *self._frame(*corner, size, size))
        shape.rotation = rotation
        self.deck.paint(shape.fill, point.colour if symbol == point.symbol else PAPER)
        self.deck.outline(shape.line, point.colour, 1.5 * self.zoom)
        return _without_theme(shape)

    def _text(self, text: Text) -> Any:
        width = 1.1 * text_width(text.text, text.size, bold=text.bold) + 2
        left = text.x - width * {"start": 0, "middle": 0.5, "end": 1}[text.anchor]
        height = text.size * LEADING
        shape = self.shapes.add_textbox(*self._frame(left, text.y - height / 2, width, height))
        _remove_margins(shape.text_frame, MSO_ANCHOR.MIDDLE)
        paragraph = shape.text_frame.paragraphs[0]
        paragraph.alignment = _ALIGNMENTS[text.anchor]
        self.deck.write(paragraph, text.text, self.zoom * text.size, text.colour, bold=text.bold)
        return shape


def frame(box: Box) -> tuple[Any, ...]:
    """Convert a box to python-pptx's left, top, width and height."""
    left, top, right, bottom = box
    return tuple(map(Pt, (left, top, right - left, bottom - top)))


def _without_theme(shape: Any) -> Any:
    """Remove the template's gradient and shadow from a shape."""
    for style in shape.element.xpath("p:style"):
        shape.element.remove(style)
    return shape


def _remove_margins(box: Any, anchor: MSO_ANCHOR) -> None:
    box.word_wrap, box.auto_size, box.vertical_anchor = True, MSO_AUTO_SIZE.NONE, anchor
    box.margin_left = box.margin_right = box.margin_top = box.margin_bottom = 0


def _height(paragraphs: Iterable[SlideText]) -> float:
    return sum(paragraph.height() for paragraph in paragraphs)


def _shrink_to_fit(paragraphs: Sequence[SlideText], room: float) -> list[SlideText]:
    """Reduce the paragraphs' type until they take no more than this height."""
    while _height(paragraphs) > room:
        paragraphs = [
            replace(
                paragraph,
                size=_FIT_STEP * paragraph.size,
                space_before=_FIT_STEP * paragraph.space_before,
            )
            for paragraph in paragraphs
        ]
    return [*paragraphs]
