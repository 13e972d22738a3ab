"""A forest plot as a plotly figure in data coordinates, for people to restyle."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import plotly.graph_objects as go

from evalstats.analysis.history import History
from evalstats.analysis.ranking import Ranking
from evalstats.analysis.tracks import Track
from evalstats.report.charts.figures import literal
from evalstats.report.charts.table import BAD, GOOD, GREY, INK, MUTED, Mark, Symbol, Table
from evalstats.report.charts.typeset import FONT, wrap
from evalstats.stats.intervals import Interval

_WIDTH, _SIDE, _ROW = 900, 20, 32
_STEP = 0.3
"""How far below its row a line that continues it stands."""
_TITLE, _SMALL, _LEADING = 17, 11, 1.3


def data_figure(exhibit: Table) -> go.Figure:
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
    title = _wrapped_lines([exhibit.title], _TITLE, bold=True)
    notes = _wrapped_lines([exhibit.subtitle, axis.note, *exhibit.footnotes], _SMALL)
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


def _wrapped_lines(texts: Iterable[str], size: float, *, bold: bool = False) -> list[str]:
    width = _WIDTH - 2 * _SIDE
    return [literal(line) for text in texts if text for line in wrap(text, width, size, bold=bold)]


def scores_figure(ranking: Ranking) -> go.Figure:
    runs = ranking.runs
    scores = [run.score for run in runs]
    trace = go.Scatter(
        x=scores,
        y=[literal(run.name) for run in runs],
        error_x=_errors(scores, [run.interval for run in runs]),
        mode="markers",
        marker=_marked([run.may_be_best for run in runs]),
        hovertext=[f"Could rank {run.rank_low} to {run.rank_high}" for run in runs],
    )
    layout = {"yaxis": {"autorange": "reversed", "type": "category"}, "xaxis_title": "Score"}
    return _figure([trace], ranking.headline, height=180 + 24 * len(runs), **layout)


def frontier_figure(ranking: Ranking) -> go.Figure:
    resource = ranking.resource or ""
    runs = [run for run in ranking.runs if resource in run.resources]
    scores, means = [run.score for run in runs], [run.resources[resource].mean for run in runs]
    trace = go.Scatter(
        x=means,
        y=scores,
        error_x=_errors(means, [run.resources[resource].interval for run in runs]),
        error_y=_errors(scores, [run.interval for run in runs]),
        mode="markers+text",
        text=[literal(run.name) for run in runs],
        textposition="top right",
        marker=_marked([bool(run.on_frontier) for run in runs]),
    )
    return _figure([trace], ranking.headline, xaxis_title=literal(resource), yaxis_title="Score")


def tracks_figure(history: History, tracks: Sequence[Track]) -> go.Figure:
    """One track has its band and its steps; several are plain lines."""
    names = [literal(run.name) for run in history.runs]
    lines = [
        go.Scatter(x=names, y=own.scores, name=literal(own.name), mode="lines+markers")
        for own in tracks
    ]
    figure = _figure(lines, history.headline, xaxis_type="category", yaxis_title="Score")
    if len(tracks) == 1:
        figure.update_traces(line_color=INK).update_layout(showlegend=False)
        for end, fill in (("low", "none"), ("high", "tonexty")):
            ends = [own and getattr(own, end) for own in tracks[0].intervals]
            band = {"fill": fill, "fillcolor": "rgba(133, 144, 162, 0.2)", "line_width": 0}
            figure.add_scatter(x=names, y=ends, name=end, mode="lines", **band)
        for step in tracks[0].steps:
            colour = {"worse": BAD, "better": GOOD}.get(step.verdict, MUTED)
            figure.add_vline(step.end - 0.5, line_color=colour)
    for change in history.eval_changes:
        figure.add_vline(change.run - 0.5, line_color=MUTED, line_dash="dot")
    return figure


def _figure(traces: list[go.Scatter], title: str, **layout: Any) -> go.Figure:
    return go.Figure(traces).update_layout(title=literal(title), template="plotly_white", **layout)


def _marked(chosen: Sequence[bool]) -> dict[str, Any]:
    return {
        "color": [GOOD if own else GREY for own in chosen],
        "symbol": ["diamond" if own else "circle" for own in chosen],
        "size": 10,
    }


def _errors(means: Sequence[float], intervals: Sequence[Interval | None]) -> dict[str, Any]:
    pairs = [*zip(means, intervals, strict=True)]
    return {
        "array": [own and own.high - mean for mean, own in pairs],
        "arrayminus": [own and mean - own.low for mean, own in pairs],
        "color": GREY,
        "width": 0,
    }
