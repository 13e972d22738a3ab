"""Quality against cost or latency, with the runs that nothing beats on both."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from itertools import pairwise

from evalstats.analysis.ranking import Ranking
from evalstats.analysis.resources import resource_name
from evalstats.analysis.scale import OVERALL, UNIT
from evalstats.model.notes import listed
from evalstats.report.exhibit import GOOD, GREY, INK, MUTED, Exhibit, Mark
from evalstats.report.exhibits.ranking import score_title
from evalstats.report.render.axes import SMALL, Axes, finish, legend, tick_label, ticks_around
from evalstats.report.render.drawing import GRID, Drawing, Point, Stroke, Text
from evalstats.report.render.layout import Canvas, lay_out
from evalstats.report.render.typeset import wrap
from evalstats.report.text import study, words
from evalstats.stats.intervals import Interval

_HEIGHT = 300
_ALL_NAMED = 12
_WIDE_SPREAD = 20
"""The dearest run over the cheapest, past which a linear axis crowds the cheap ones together."""
_FAINT = "#c3cad6"


def frontier_title(ranking: Ranking) -> str:
    front = [run.name for run in ranking.runs if run.on_frontier]
    resource = resource_name(ranking.resource or "")
    if len(front) == 1:
        return f"{front[0]} has both the best score and the lowest {resource}"
    if len(front) > 3:
        return f"{len(front):,} runs are beaten by no other on both score and {resource}"
    return f"Nothing beats {listed(front)} on both score and {resource}"


def frontier_chart(ranking: Ranking, canvas: Canvas, credit: str = "") -> Drawing:
    """A point's key is its run's position in the ranking. There must be a chosen resource."""
    resource, scale = ranking.resource or "", ranking.scale
    runs = [
        (n, run, own) for n, run in enumerate(ranking.runs) if (own := run.resources.get(resource))
    ]
    heading = Exhibit(frontier_title(ranking), study.ranking_context(ranking), [], [])
    drawing = lay_out(heading, canvas)
    factor, top = 100 if scale.bounds == UNIT else 1, drawing.height - canvas.margin
    entries = [("On the frontier", Mark(0, (0, 1), GOOD, "diamond", dotted=True))]
    if not all(run.on_frontier for _, run, _ in runs):
        entries.append(("Another run does better on both", Mark(0, None, GREY)))
    legend(drawing, top, entries)
    scores = [factor * end for _, run, _ in runs for end in _ends(run.score, run.interval)]
    spends = [end for *_, own in runs for end in _ends(own.mean, own.interval)]
    box = (canvas.margin + 50, top + 50, drawing.width - canvas.margin - 20, top + 50 + _HEIGHT)
    logarithmic = 0 < _WIDE_SPREAD * min(spends) < max(spends)
    along: Callable[[float], float] = math.log10 if logarithmic else float
    ticks = _log_ticks(min(spends), max(spends)) if logarithmic else ticks_around([0, *spends], 7)
    axes = Axes(drawing, box, [*map(along, ticks)], ticks_around(scores, 5)[:: scale.sign])
    drawing.texts.append(Text(canvas.margin, top + 28, score_title(ranking), SMALL, MUTED))
    axes.rule_ys("%" if scale.bounds == UNIT or scale is OVERALL else "")
    _spend_axis(axes, ticks, resource, runs[0][2].scale.unit, logarithmic=logarithmic)

    places = {
        run.name: (axes.x(along(own.mean)), axes.y(factor * run.score)) for _, run, own in runs
    }
    front = sorted(places[run.name] for _, run, _ in runs if run.on_frontier)
    for (x, y), (right, higher) in pairwise(front):
        axes.stroke(Stroke((x, right), (y, y), GOOD, 1.5, dotted=True))
        axes.stroke(Stroke((right, right), (y, higher), GOOD, 1.5, dotted=True))
    for key, run, own in sorted(runs, key=lambda entry: bool(entry[1].on_frontier)):
        (x, y), on = places[run.name], run.on_frontier
        low, high = (axes.y(factor * end) for end in _ends(run.score, run.interval))
        least, most = (axes.x(along(end)) for end in _ends(own.mean, own.interval))
        for xs, ys in (((x, x), (low, high)), ((least, most), (y, y))):
            draw = axes.stroke if on else drawing.strokes.append
            draw(Stroke(xs, ys, GOOD if on else _FAINT, 1.5))
        hint = f"{run.name}: {study.score(scale, run.score)}, {own.scale.score(own.mean)}"
        axes.point(Point(x, y, "diamond" if on else "circle", GOOD if on else GREY, 9, key, hint))
    few_at_top = len(ranking.contenders) <= _ALL_NAMED
    for _, run, _ in sorted(runs, key=lambda entry: not entry[1].on_frontier):
        is_baseline = run.name == ranking.baseline
        stands_out = run.on_frontier or is_baseline or (run.may_be_best and few_at_top)
        if stands_out or len(runs) <= _ALL_NAMED:
            name = wrap(run.name, 220, SMALL, most=1)[0]
            name += " (baseline)" if is_baseline and name != "baseline" else ""
            axes.label(*places[run.name], name, INK, bold=bool(run.on_frontier))
    note = (
        f"Lines are {study.level(ranking)} intervals. The frontier is drawn from the averages, so a"
        " run whose lines reach it may belong on it."
    )
    if missing := [run.name for run in ranking.runs if resource not in run.resources]:
        note += f" Not measured for {listed(missing)}."
    return finish(drawing, box[3] + 50, [note, study.closing(ranking, credit)])


def _log_ticks(low: float, high: float) -> list[float]:
    """Round values that span a positive range, evenly in ratio."""
    powers = range(math.floor(math.log10(low)) - 1, math.ceil(math.log10(high)) + 2)
    factors = (1, 3) if high / low < 10_000 else (1,)
    ticks = [factor * 10.0**power for power in powers for factor in factors]
    return ticks[bisect_right(ticks, low) - 1 : bisect_left(ticks, high) + 1]


def _spend_axis(
    axes: Axes, ticks: Sequence[float], resource: str, unit: str, *, logarithmic: bool
) -> None:
    drawing, (left, top, right, bottom) = axes.drawing, axes.box
    for place, tick in zip(axes.xs, ticks, strict=True):
        x, label = axes.x(place), ("$" if unit == "USD" else "") + tick_label(tick)
        drawing.strokes.append(Stroke((x, x), (top, bottom + 4), GRID, 1))
        drawing.texts.append(Text(x, bottom + 15, label, SMALL, MUTED, anchor="middle"))
    name = resource_name(resource)
    title = f"{words.capitalised(name)} per item" + (
        "" if unit in ("", "USD", name) else f" ({unit})"
    )
    title += ", on a logarithmic scale" if logarithmic else ""
    drawing.texts.append(
        Text((left + right) / 2, bottom + 34, title, SMALL, MUTED, anchor="middle")
    )


def _ends(mean: float, interval: Interval | None) -> tuple[float, float]:
    return (interval.low, interval.high) if interval else (mean, mean)
