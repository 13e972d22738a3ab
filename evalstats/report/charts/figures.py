"""A drawing as a plotly figure, whose lines answer to hovers and clicks.

Figures are plain dictionaries: building plotly's own objects would cost more than the statistics.
"""

from collections.abc import Callable, Hashable, Iterable
from html import escape
from typing import Any, TypeVar

from evalstats.report.charts.drawing import Area, Drawing, Point, Stroke, Text
from evalstats.report.charts.table import INK
from evalstats.report.charts.typeset import FONT, wrap

Figure = dict[str, Any]
Shape = TypeVar("Shape")

_POSITIONS = {"start": "middle right", "middle": "middle center", "end": "middle left"}
_INERT = {"type": "scatter", "hoverinfo": "skip"}


def literal(text: str) -> str:
    """Text that plotly shows as it is, rather than as tags."""
    return escape(text, quote=False)


def figure(drawing: Drawing) -> Figure:
    hidden = {"visible": False, "fixedrange": True}
    return {
        "data": [
            _bands(drawing),
            *map(_area, drawing.areas),
            *map(
                _strokes,
                _alike(drawing.strokes, lambda line: (line.colour, line.width, line.dotted)),
            ),
            *map(_points, _alike(drawing.points, lambda point: bool(point.hint))),
            *map(
                _text_trace,
                _alike(
                    drawing.texts, lambda text: (text.size, text.colour, text.bold, text.anchor)
                ),
            ),
        ],
        "layout": {
            "template": {},
            "height": drawing.height,
            "margin": dict.fromkeys("lrtb", 0),
            "xaxis": {**hidden, "range": [0, drawing.width]},
            "yaxis": {**hidden, "range": [drawing.height, 0]},
            "paper_bgcolor": drawing.ground,
            "plot_bgcolor": drawing.ground,
            "font": {"family": FONT},
            "showlegend": False,
            "dragmode": False,
            "hovermode": "closest",
            "hoverlabel": {"bgcolor": "white", "font": {"color": INK}, "align": "left"},
        },
    }


def _alike(shapes: Iterable[Shape], style: Callable[[Shape], Hashable]) -> Iterable[list[Shape]]:
    groups: dict[Hashable, list[Shape]] = {}
    for shape in shapes:
        groups.setdefault(style(shape), []).append(shape)
    return groups.values()


def _bands(drawing: Drawing) -> dict[str, Any]:
    bands = drawing.bands
    return {
        "type": "bar",
        "orientation": "h",
        "base": drawing.margin - 4,
        "x": [drawing.width - 2 * drawing.margin + 8] * len(bands),
        "y": [band.top + band.height / 2 for band in bands],
        "width": [band.height for band in bands],
        "marker": {
            "color": [drawing.stripe if band.shaded else drawing.ground for band in bands],
            "line": {"width": 0},
        },
        "customdata": [[band.key] for band in bands],
        "hovertext": ["<br>".join(map(literal, wrap(band.hint, 320, 13))) for band in bands],
        "hoverinfo": "text",
    }


def _area(area: Area) -> dict[str, Any]:
    fill = {"mode": "none", "fill": "toself", "fillcolor": area.colour}
    return {**_INERT, **fill, "x": area.xs, "y": area.ys}


def _strokes(strokes: list[Stroke]) -> dict[str, Any]:
    first = strokes[0]
    return {
        **_INERT,
        "mode": "lines",
        "x": [x for stroke in strokes for x in (*stroke.xs, None)],
        "y": [y for stroke in strokes for y in (*stroke.ys, None)],
        "line": {
            "color": first.colour,
            "width": first.width,
            "dash": "3px,3px" if first.dotted else "solid",
        },
    }


def _points(points: list[Point]) -> dict[str, Any]:
    live = {
        "hoverinfo": "text",
        "hovertext": [literal(point.hint) for point in points],
        "customdata": [[point.key] for point in points],
    }
    return {
        **_INERT,
        **(live if points[0].hint else {}),
        "mode": "markers",
        "x": [point.x for point in points],
        "y": [point.y for point in points],
        "marker": {
            "symbol": [point.symbol.removesuffix("-open") for point in points],
            "size": [point.size for point in points],
            "color": [
                "white" if point.symbol.endswith("-open") else point.colour for point in points
            ],
            "line": {"color": [point.colour for point in points], "width": 1.5},
            "opacity": 1,
        },
    }


def _text_trace(texts: list[Text]) -> dict[str, Any]:
    first = texts[0]
    return {
        **_INERT,
        "mode": "text",
        "x": [text.x for text in texts],
        "y": [text.y + 0.1 * text.size for text in texts],
        "text": [literal(text.text) for text in texts],
        "textposition": _POSITIONS[first.anchor],
        "textfont": {
            "size": first.size,
            "color": first.colour,
            "weight": 700 if first.bold else 400,
        },
    }
