"""Rankings and histories as plotly figures in data coordinates, for people to restyle."""

from collections.abc import Sequence
from typing import Any

import plotly.graph_objects as go

from evalstats.analysis.course import Track
from evalstats.analysis.history import History
from evalstats.analysis.ranking import Ranking
from evalstats.report.exhibit import BAD, GOOD, GREY, INK, MUTED
from evalstats.report.render.figure import literal
from evalstats.stats.intervals import Interval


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
            figure.add_vline(step.end - 0.5, line_color=BAD if step.verdict == "worse" else GOOD)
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
