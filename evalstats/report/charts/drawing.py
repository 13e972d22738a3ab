"""A picture as plain shapes in pixels, measured from the top left, and its SVG."""

from dataclasses import dataclass, field, replace
from html import escape
from typing import Literal, Self, TypeVar

from evalstats.literal import visible
from evalstats.report.charts.palette import INK, PAPER, STRIPE, on_ground
from evalstats.report.charts.table import Symbol
from evalstats.report.charts.typeset import FONT

Anchor = Literal["start", "middle", "end"]


@dataclass(frozen=True)
class Text:
    """One line of text, centred vertically on `y`."""

    x: float
    y: float
    text: str
    size: float
    colour: str = INK
    bold: bool = False
    anchor: Anchor = "start"


@dataclass(frozen=True)
class Stroke:
    """A straight line between two points."""

    xs: tuple[float, float]
    ys: tuple[float, float]
    colour: str
    width: float
    dotted: bool = False


@dataclass(frozen=True)
class Point:
    """A symbol, centred on `x` and `y`."""

    x: float
    y: float
    symbol: Symbol
    colour: str
    size: float
    key: int | None = None
    """What a click on it chooses."""
    hint: str = ""


@dataclass(frozen=True)
class Area:
    """A filled polygon, under the strokes."""

    xs: tuple[float, ...]
    ys: tuple[float, ...]
    colour: str

    @classmethod
    def box(cls, left: float, top: float, right: float, bottom: float, colour: str) -> Self:
        return cls((left, right, right, left), (top, top, bottom, bottom), colour)


@dataclass(frozen=True)
class Band:
    """The background of a line, across the picture. On screen it takes the hover and the click."""

    top: float
    height: float
    shaded: bool
    key: int | None
    hint: str


_Shape = TypeVar("_Shape", Area, Point, Stroke, Text)


@dataclass
class Drawing:
    """A laid-out chart, from which its SVG, its plotly figure and its slide are traced."""

    title: str
    width: float
    margin: float
    height: float = 0
    ground: str = PAPER
    stripe: str = STRIPE
    bands: list[Band] = field(default_factory=list)
    areas: list[Area] = field(default_factory=list)
    strokes: list[Stroke] = field(default_factory=list)
    points: list[Point] = field(default_factory=list)
    texts: list[Text] = field(default_factory=list)

    def with_ground(self, *, dark: bool) -> "Drawing":
        """Return the drawing in the colours for a light or a dark ground."""

        def recolour(shapes: list[_Shape]) -> list[_Shape]:
            return [replace(shape, colour=on_ground(shape.colour, dark=dark)) for shape in shapes]

        return replace(
            self,
            ground=on_ground(self.ground, dark=dark),
            stripe=on_ground(self.stripe, dark=dark),
            areas=recolour(self.areas),
            strokes=recolour(self.strokes),
            points=recolour(self.points),
            texts=recolour(self.texts),
        )

    def svg(self) -> str:
        """Return SVG that needs no script, font file or other resource."""
        left, width = self.margin - 4, self.width - 2 * self.margin + 8
        shapes = [
            f'<rect x="{left}" y="{band.top:.1f}" width="{width}" height="{band.height:.1f}"'
            f' fill="{self.stripe}"/>'
            for band in self.bands
            if band.shaded
        ]
        shapes += map(_area_svg, self.areas)
        shapes += map(_stroke_svg, self.strokes)
        shapes += [_point_svg(point, self.ground) for point in self.points]
        shapes += map(_text_svg, self.texts)
        label = escape(visible(self.title or "Chart"))
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{self.width:.0f}"'
            f' height="{self.height:.0f}" viewBox="0 0 {self.width:.0f} {self.height:.0f}"'
            f' font-family="{FONT}" role="img" aria-label="{label}">\n<rect'
            f' width="100%" height="100%" fill="{self.ground}"/>\n'
            + "\n".join(shapes)
            + "\n</svg>\n"
        )


def _area_svg(area: Area) -> str:
    corners = " ".join(f"{x:.1f},{y:.1f}" for x, y in zip(area.xs, area.ys, strict=True))
    return f'<polygon points="{corners}" fill="{area.colour}"/>'


def _stroke_svg(stroke: Stroke) -> str:
    (x1, x2), (y1, y2) = stroke.xs, stroke.ys
    dash = ' stroke-dasharray="3 3"' if stroke.dotted else ""
    return (
        f'<path d="M{x1:.1f} {y1:.1f}L{x2:.1f} {y2:.1f}" stroke="{stroke.colour}"'
        f' stroke-width="{stroke.width}"{dash}/>'
    )


def _point_svg(point: Point, ground: str) -> str:
    shape, r = point.symbol.removesuffix("-open"), point.size / 2
    outlines = {
        "circle": f"m{-r} 0a{r} {r} 0 1 0 {2 * r} 0a{r} {r} 0 1 0 {-2 * r} 0",
        "square": f"m{-r} {-r}h{2 * r}v{2 * r}h{-2 * r}",
        "diamond": f"m{-1.3 * r} 0l{1.3 * r} {-1.3 * r}l{1.3 * r} {1.3 * r}l{-1.3 * r} {1.3 * r}",
        "triangle-left": f"m{-r} 0l{1.5 * r} {-1.15 * r}v{2.3 * r}",
        "triangle-right": f"m{r} 0l{-1.5 * r} {-1.15 * r}v{2.3 * r}",
    }
    fill = point.colour if shape == point.symbol else ground
    return (
        f'<path d="M{point.x:.1f} {point.y:.1f}{outlines[shape]}z" fill="{fill}"'
        f' stroke="{point.colour}" stroke-width="1.5"/>'
    )


def _text_svg(text: Text) -> str:
    weight = ' font-weight="bold"' if text.bold else ""
    content = escape(visible(text.text))
    return (
        f'<text x="{text.x:.1f}" y="{text.y + 0.35 * text.size:.1f}" font-size="{text.size}"'
        f' fill="{text.colour}" text-anchor="{text.anchor}"{weight}>{content}</text>'
    )
