"""Charts as plotly figures: traced from a drawing for the app, or in data coordinates for Python.

The app's figures are plain dictionaries, since building plotly's own objects would cost more than
the statistics.
"""

import math
from collections.abc import Callable, Hashable, Iterable, Sequence
from html import escape
from typing import Any, TypeVar

import plotly.graph_objects as go

from evalstats.report.charts.drawing import Area, Drawing, Point, Stroke, Text
from evalstats.report.charts.palette import GREY, INK, MUTED
from evalstats.report.charts.plot import Chart, Marker, Plot, PlotAxis, Segment, Series
from evalstats.report.charts.table import Span, Table
from evalstats.report.charts.typeset import FONT, wrap

Figure = dict[str, Any]
Shape = TypeVar("Shape")

_POSITIONS = {"start": "middle right", "middle": "middle center", "end": "middle left"}
_INERT = {"type": "scatter", "hoverinfo": "skip"}

_WIDTH, _SIDE, _NAMES = 900, 20, 200
_ROW_HEIGHT, _PANEL_HEIGHT = 32, 200
_TITLE_SIZE, _NOTE_SIZE = 17, 11
_CONTINUED = 0.3
"""How far below its row a line that continues it stands."""
_BAND_FILL = "rgba(133, 144, 162, 0.2)"


def literal(text: str) -> str:
    """Escape a text, so that plotly shows it as it is rather than as tags."""
    return escape(text, quote=False)


def screen_figure(drawing: Drawing) -> Figure:
    """Trace a drawing pixel for pixel. Its lines and points answer to hovers and clicks."""
    hidden = {"visible": False, "fixedrange": True}
    return {
        "data": [
            _rows_trace(drawing),
            *map(_area_trace, drawing.areas),
            *map(
                _strokes_trace,
                _group_by_style(
                    drawing.strokes, lambda line: (line.colour, line.width, line.dotted)
                ),
            ),
            *map(_points_trace, _group_by_style(drawing.points, lambda point: bool(point.hint))),
            *map(
                _text_trace,
                _group_by_style(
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


def _group_by_style(
    shapes: Iterable[Shape], style: Callable[[Shape], Hashable]
) -> Iterable[list[Shape]]:
    """Group shapes of one style, since each group takes one plotly trace."""
    groups: dict[Hashable, list[Shape]] = {}
    for shape in shapes:
        groups.setdefault(style(shape), []).append(shape)
    return groups.values()


def _rows_trace(drawing: Drawing) -> dict[str, Any]:
    """Return the bars behind a table's lines, which take the hovers and clicks."""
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


def _area_trace(area: Area) -> dict[str, Any]:
    fill = {"mode": "none", "fill": "toself", "fillcolor": area.colour}
    return {**_INERT, **fill, "x": area.xs, "y": area.ys}


def _strokes_trace(strokes: list[Stroke]) -> dict[str, Any]:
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


def _points_trace(points: list[Point]) -> dict[str, Any]:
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


def table_figure(table: Table, *, categorical: bool = False) -> go.Figure:
    """Plot each line's first mark in data coordinates, with a trace for each series of marks.

    A mark's y is its row's position or, if `categorical`, its row's name, which must be unique.
    """
    axis, names = table.axis, list[str]()
    assert axis is not None
    series: dict[str, list[Marker]] = {}
    for line in table.lines:
        if not line.continues:
            names.append(line.cells[table.name_column].text)
        hint = " · ".join(filter(None, (cell.text for cell in line.cells)))
        y = len(names) - 1 + (_CONTINUED if line.continues else 0)
        for mark in line.marks[:1]:
            if mark.estimate is not None:
                series.setdefault(mark.series, []).append(
                    Marker(mark.estimate, y, 10, mark.colour, mark.symbol, mark.interval, hint=hint)
                )
    rows = PlotAxis(categories=names if categorical else ())
    traces = [
        _series_trace(Series(name, markers), PlotAxis(), rows)
        | {"showlegend": name in dict(axis.legend)}
        for name, markers in series.items()
    ]
    from_zero = axis.limits is None or axis.limits[0] <= 0
    values = PlotAxis(
        axis.title,
        factor=axis.factor,
        suffix=axis.suffix,
        reverse=axis.reverse,
        from_zero=from_zero,
    )
    layout = {
        "xaxis": _axis_layout(values) | {"zerolinecolor": MUTED},
        "yaxis": _axis_layout(rows)
        | {
            "tickvals": [*range(len(names))],
            "ticktext": [literal(wrap(name, _NAMES, 12, most=1)[0]) for name in names],
            "range": [len(names), -1],
            "autorange": False,
            "zeroline": False,
        },
    }
    return _data_figure(table, traces, layout, _ROW_HEIGHT * (len(names) + 1), _NAMES)


def plot_figure(plot: Plot) -> go.Figure:
    """Plot panels of series in data coordinates: first a trace for each series, then the bands."""
    rows = math.ceil(len(plot.panels) / plot.across)
    grid = {"rows": rows, "columns": plot.across, "pattern": "independent", "ygap": 0.4}
    layout: Figure = {"grid": grid, "showlegend": False, "shapes": [], "annotations": []}
    traces, bands = [], []
    for number, panel in enumerate(plot.panels, 1):
        suffix = str(number) if number > 1 else ""
        x, y = f"x{suffix}", f"y{suffix}"
        layout[f"xaxis{suffix}"], layout[f"yaxis{suffix}"] = map(_axis_layout, (panel.x, panel.y))
        for series in panel.series:
            trace = _series_trace(series, panel.x, panel.y) | {"xaxis": x, "yaxis": y}
            traces.append(trace)
            bands += _band_traces(series, trace) if series.band else []
        layout["shapes"] += [_segment_shape(segment, x, y) for segment in panel.segments]
        corner = {"xref": f"{x} domain", "yref": f"{y} domain", "x": 0, "y": 1, "yanchor": "bottom"}
        if panel.title:
            layout["annotations"] += [{"text": literal(panel.title), "showarrow": False, **corner}]
    return _data_figure(plot, [*traces, *bands], layout, _PANEL_HEIGHT * max(2, rows), 50)


def _data_figure(
    chart: Chart, traces: list[Figure], layout: Figure, height: float, indent: float
) -> go.Figure:
    """Put a chart's title above the traces, and its subtitle and footnotes below them."""

    def lines(texts: Iterable[str], size: float, *, bold: bool = False) -> list[str]:
        wrapped = (wrap(text, _WIDTH - 2 * _SIDE, size, bold=bold) for text in texts if text)
        return [literal(line) for paragraph in wrapped for line in paragraph]

    title = lines([chart.title], _TITLE_SIZE, bold=True)
    notes = lines([chart.subtitle, *chart.notes], _NOTE_SIZE)
    top, below = 50 + 1.3 * _TITLE_SIZE * len(title), 70 + 1.3 * _NOTE_SIZE * len(notes)
    figure = go.Figure(traces, layout).update_layout(
        template="plotly_white",
        font_family=FONT,
        title={"text": "<br>".join(title), "font_size": _TITLE_SIZE, "x": _SIDE / _WIDTH},
        width=_WIDTH,
        height=top + height + below,
        margin={"t": top, "b": below, "l": _SIDE + indent, "r": _SIDE},
        legend={"orientation": "h", "yanchor": "bottom", "y": 1},
    )
    corner = {"xref": "paper", "yref": "paper", "x": 0, "y": 0, "xanchor": "left", "yanchor": "top"}
    return figure.add_annotation(
        text="<br>".join(notes),
        font={"size": _NOTE_SIZE, "color": MUTED},
        align="left",
        showarrow=False,
        xshift=-indent,
        yshift=-60,
        **corner,
    )


def _axis_layout(axis: PlotAxis) -> Figure:
    layout: Figure = {
        "title": literal(axis.title),
        "type": "category" if axis.categories else "log" if axis.logarithmic else "linear",
        "autorange": "reversed" if axis.reverse else True,
        "rangemode": "tozero" if axis.from_zero else "normal",
    }
    if axis.categories:  # Level and few, so that they stay clear of the notes.
        return layout | {
            "categoryarray": [*map(literal, axis.categories)],
            "labelalias": {
                literal(name): literal(short)
                for name, short in zip(axis.categories, axis.short_categories, strict=False)
            },
            "tickangle": 0,
            "nticks": 5,
        }
    if axis.factor == 100:
        return layout | {"tickformat": ".2~%"}
    return layout | {"tickprefix": axis.prefix, "ticksuffix": axis.suffix}


def _series_trace(series: Series, x_axis: PlotAxis, y_axis: PlotAxis) -> Figure:
    markers = series.markers
    xs, ys = [marker.x for marker in markers], [marker.y for marker in markers]
    colours = [marker.colour for marker in markers]
    trace = {
        "type": "scatter",
        "name": literal(series.name),
        "x": [literal(x_axis.categories[int(x)]) for x in xs] if x_axis.categories else xs,
        "y": [literal(y_axis.categories[int(y or 0)]) for y in ys] if y_axis.categories else ys,
        "mode": "lines+markers+text" if series.width else "markers+text",
        "line": {"color": series.colour, "dash": "dot" if series.dotted else "solid"},
        "marker": {
            "color": colours,
            "symbol": [marker.symbol for marker in markers],
            "size": [marker.size for marker in markers],
            "opacity": 1,
        },
        "text": [literal(marker.label) for marker in markers],
        "textposition": "top right",
        "hovertext": [literal(marker.hint) for marker in markers],
        "hoverinfo": "text",
    }
    if series.band:
        return trace
    colour = colours[0] if len(set(colours)) == 1 else GREY
    return trace | {
        "error_x": _error_bars(xs, [marker.x_interval for marker in markers], colour),
        "error_y": _error_bars(ys, [marker.y_interval for marker in markers], colour),
    }


def _error_bars(values: Sequence[Any], intervals: Sequence[Span | None], colour: str) -> Figure:
    pairs = [*zip(values, intervals, strict=True)]
    return {
        "array": [interval and interval[1] - value for value, interval in pairs],
        "arrayminus": [interval and value - interval[0] for value, interval in pairs],
        "visible": any(intervals),
        "color": colour,
        "width": 0,
    }


def _band_traces(series: Series, line: Figure) -> list[Figure]:
    """Return the band's lower edge, and its upper edge, which fills down to that."""
    edge = {key: line[key] for key in ("x", "xaxis", "yaxis")} | _INERT
    edge |= {"mode": "lines", "line": {"width": 0}, "fillcolor": _BAND_FILL}
    ends = [marker.y_interval or (None, None) for marker in series.markers]
    return [
        edge | {"name": "low", "y": [low for low, _ in ends]},
        edge | {"name": "high", "y": [high for _, high in ends], "fill": "tonexty"},
    ]


def _segment_shape(segment: Segment, x_axis: str, y_axis: str) -> Figure:
    (x0, x1), (y0, y1) = segment.xs, segment.ys or (0, 1)
    dash = "dot" if segment.dotted else "solid"
    return {
        "type": "line",
        "xref": x_axis,
        "yref": y_axis if segment.ys else f"{y_axis} domain",
        "x0": x0,
        "x1": x1,
        "y0": y0,
        "y1": y1,
        "line": {"color": segment.colour, "width": segment.width, "dash": dash},
    }
