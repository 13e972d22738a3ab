"""A forest plot as a plotly figure in data coordinates, for people to restyle."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import plotly.graph_objects as go

from evalstats.report.exhibit import MUTED, Exhibit, Mark, Symbol
from evalstats.report.render.figure import literal
from evalstats.report.render.typeset import FONT, wrap

_WIDTH, _SIDE, _ROW = 900, 20, 32
_STEP = 0.3
"""How far below its row a line that continues it stands."""
_TITLE, _SMALL, _LEADING = 17, 11, 1.3


def data_figure(exhibit: Exhibit) -> go.Figure:
    """Each line's first mark against the exhibit's axis, with its title and notes."""
    axis, names = exhibit.axis, list[str]()
    assert axis is not None
    styles: defaultdict[tuple[str, Symbol], list[tuple[float, Mark, str]]] = defaultdict(list)
    for line in exhibit.lines:
        if not line.continues:
            names.append(line.cells[0].text)
        hint = literal(" · ".join(filter(None, (cell.text for cell in line.cells))))
        y = len(names) - 1 + (_STEP if line.continues else 0)
        for mark in line.marks[:1]:
            styles[mark.colour, mark.symbol].append((y, mark, hint))
    legend = {(own.colour, own.symbol): text for text, own in axis.legend if not own.interval}
    traces = [_trace(marks, legend.get(style)) for style, marks in styles.items()]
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


def _trace(placed: Sequence[tuple[float, Mark, str]], name: str | None) -> go.Scatter:
    rows, marks, hints = zip(*placed, strict=True)
    return go.Scatter(
        x=[own.estimate for own in marks],
        y=rows,
        error_x={
            "array": [own.interval and own.interval[1] - own.estimate for own in marks],
            "arrayminus": [own.interval and own.estimate - own.interval[0] for own in marks],
            "color": marks[0].colour,
            "width": 0,
        },
        mode="markers",
        marker={"color": marks[0].colour, "symbol": marks[0].symbol, "size": 10},
        name=literal(name or ""),
        showlegend=name is not None,
        hovertext=hints,
        hoverinfo="text",
    )


def _lines(texts: Iterable[str], size: float, *, bold: bool = False) -> list[str]:
    width = _WIDTH - 2 * _SIDE
    return [literal(line) for text in texts if text for line in wrap(text, width, size, bold=bold)]
