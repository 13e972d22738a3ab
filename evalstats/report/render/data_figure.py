"""A forest plot as a plotly figure in data coordinates, for people to restyle."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

import plotly.graph_objects as go

from evalstats.report.exhibit import MUTED, Exhibit, Mark
from evalstats.report.render.figure import literal
from evalstats.report.render.typeset import FONT, wrap

_WIDTH, _SIDE, _ROW = 900, 20, 26
_TITLE, _SMALL, _LEADING = 17, 11, 1.3


def data_figure(exhibit: Exhibit) -> go.Figure:
    """The exhibit's marks against its axis, a line at each whole y, with its title and notes."""
    axis, names = exhibit.axis, [line.cells[0].text for line in exhibit.lines]
    assert axis is not None
    styles: defaultdict[Mark, list[tuple[float, Mark, str]]] = defaultdict(list)
    for row, line in enumerate(exhibit.lines):
        hint = literal(" · ".join(filter(None, (cell.text for cell in line.cells))))
        for place, mark in enumerate(line.marks):
            styles[_style(mark)].append((row + place / 4, mark, hint))
    legend = {_style(mark): text for text, mark in axis.legend if mark.estimate is not None}
    traces = [_trace(style, marks, legend.get(style)) for style, marks in styles.items()]
    title = _lines([exhibit.title], _TITLE, bold=True)
    notes = _lines([exhibit.subtitle, axis.note, *exhibit.footnotes], _SMALL)
    top, below = 50 + _LEADING * _TITLE * len(title), 60 + _LEADING * _SMALL * len(notes)
    figure = go.Figure(traces).update_layout(
        template="plotly_white",
        font_family=FONT,
        title={"text": "<br>".join(title), "font_size": _TITLE, "x": _SIDE / _WIDTH},
        width=_WIDTH,
        height=top + _ROW * (len(names) + 1) + below,
        margin={"t": top, "b": below, "l": _SIDE + 200, "r": _SIDE},
        legend={"orientation": "h", "yanchor": "bottom", "y": 1},
        xaxis={"title": literal(axis.title), "ticksuffix": axis.suffix, "zerolinecolor": MUTED},
        yaxis={
            "tickvals": [*range(len(names))],
            "ticktext": [literal(wrap(name, 200, 12, most=1)[0]) for name in names],
            "range": [len(names), -1],
            "zeroline": False,
        },
    )
    figure.update_xaxes(autorange="reversed" if axis.reverse else True, rangemode="tozero")
    corner = {"xref": "paper", "yref": "paper", "x": 0, "y": 0, "xanchor": "left", "yanchor": "top"}
    return figure.add_annotation(
        text="<br>".join(notes),
        font={"size": _SMALL, "color": MUTED},
        align="left",
        showarrow=False,
        xshift=-200,
        yshift=-50,
        **corner,
    )


def _style(mark: Mark) -> Mark:
    """A second interval has no point of its own, and is a style apart."""
    return replace(mark, estimate=mark.estimate and 0, interval=None, strong=False, dotted=False)


def _trace(style: Mark, marks: Sequence[tuple[float, Mark, str]], name: str | None) -> go.Scatter:
    rows, own, hints = zip(*marks, strict=True)
    middles = [
        sum(m.interval) / 2 if m.estimate is None and m.interval else m.estimate for m in own
    ]
    pairs = [*zip(middles, (mark.interval for mark in own), strict=True)]
    return go.Scatter(
        x=middles,
        y=rows,
        error_x={
            "array": [ends and ends[1] - middle for middle, ends in pairs],
            "arrayminus": [ends and middle - ends[0] for middle, ends in pairs],
            "color": style.colour,
            "thickness": 1 if style.estimate is None else 2,
            "width": 0,
        },
        mode="markers",
        marker={"color": style.colour, "symbol": style.symbol, "size": 10},
        marker_opacity=0 if style.estimate is None else 1,
        name=literal(name or ""),
        showlegend=name is not None,
        hovertext=hints,
        hoverinfo="text",
    )


def _lines(texts: Iterable[str], size: float, *, bold: bool = False) -> list[str]:
    width = _WIDTH - 2 * _SIDE
    return [literal(line) for text in texts if text for line in wrap(text, width, size, bold=bold)]
