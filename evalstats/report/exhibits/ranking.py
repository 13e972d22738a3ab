"""The forest plot of a ranking, and its table of tasks by runs."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from itertools import pairwise

from evalstats.analysis.ranking import AgainstBaseline, Change, RankedRow, RankedRun, Ranking
from evalstats.analysis.resources import resource_name
from evalstats.analysis.scale import OVERALL, UNIT
from evalstats.model.notes import counted, listed
from evalstats.report.charts.axes import SMALL, Axes, finish, legend, tick_label, ticks_around
from evalstats.report.charts.drawing import GRID, Drawing, Point, Stroke, Text
from evalstats.report.charts.table import (
    BAD,
    GOOD,
    GREY,
    INK,
    MUTED,
    Axis,
    Cell,
    Column,
    Line,
    Mark,
    Table,
)
from evalstats.report.charts.table_layout import Canvas, lay_out
from evalstats.report.charts.typeset import wrap
from evalstats.report.text import study, words
from evalstats.stats.intervals import Interval

_RUNS_ACROSS = 7
_SIGNS = {"worse": "▼ ", "better": "▲ "}


def ranks_exhibit(ranking: Ranking, credit: str = "") -> Table:
    """A line's key is its run's position in the ranking."""
    scale, level = ranking.scale, study.level(ranking)
    factor = 100 if scale.bounds == UNIT else 1
    ends = [
        factor * value
        for run in ranking.runs
        for value in ((run.interval.low, run.interval.high) if run.interval else (run.score,))
    ]
    columns = [
        Column("Rank"),
        Column("Run", "left", widest=170 if ranking.baseline else 230),
        Column("Score"),
        Column(f"{level} interval", "left", part="interval"),
        Column("Could rank", "left", hint="The places that chance does not rule out."),
    ]
    if ranking.resource:
        name = words.capitalise(resource_name(ranking.resource))
        columns.append(Column(f"{name} per item", part="scores"))
    if ranking.baseline:
        group = "Against the baseline"
        columns += [
            Column("Change", group=group),
            Column("Verdict", "left", group=group, widest=100),
        ]
    return Table(
        ranking.headline,
        study.ranking_context(ranking),
        columns,
        [_rank_line(ranking, key, run, factor) for key, run in enumerate(ranking.runs)],
        [
            f"Lines are {level} intervals for each run’s own score. “Could rank” and “may be best”"
            f" hold with {level} confidence for each run against all the others"
            + (
                ", item by item, so runs whose lines overlap can still differ."
                if ranking.paired
                else "."
            ),
            "The test for the best is the sharper one, and can rule out a run whose range has 1."
            if any(run.rank_low == 1 and not run.may_be_best for run in ranking.runs)
            else "",
            _against_note(ranking),
            study.closing_note(ranking, credit),
        ],
        Axis(
            3,
            score_title(ranking),
            limits=(min(ends), max(ends)),
            suffix="%" if scale.bounds == UNIT or scale is OVERALL else "",
            reverse=not scale.higher_is_better,
            legend=[
                (
                    "May be best" if len(ranking.contenders) > 1 else "The best",
                    Mark(0, (0, 1), GOOD, "diamond", strong=True),
                ),
                ("Clearly not the best", Mark(0, (0, 1), GREY)),
            ],
        ),
    )


def score_title(ranking: Ranking) -> str:
    if not ranking.is_overall:
        return words.capitalise(ranking.rows[0].title) + words.scale_label(ranking.scale)
    weights = ranking.settings.weights
    return f"Overall score, {f'{weights} equal' if isinstance(weights, str) else 'own weights'}"


def _rank_line(ranking: Ranking, key: int, run: RankedRun, factor: float) -> Line:
    scale, interval, best = ranking.scale, run.interval, run.may_be_best
    places = f"{run.rank_low}" + (f"–{run.rank_high}" if run.rank_high > run.rank_low else "")
    if best:
        places += ", may be best" if len(ranking.contenders) > 1 else ", the best"
    elif run.rank_low == 1:
        places += ", unlikely first"
    cells = [
        Cell(str(run.rank), MUTED),
        Cell(run.name, bold=best, hint=run.name),
        Cell(study.score(scale, run.score), bold=best),
        Cell(words.score_range(scale, interval), MUTED)
        if interval
        else words.blank("too few items"),
        Cell(places, GOOD if best else INK, bold=best),
    ]
    if ranking.resource:
        spend = run.resources.get(ranking.resource)
        cells.append(Cell(spend.scale.score(spend.mean)) if spend else words.blank("not measured"))
    if ranking.baseline:
        cells += _against_cells(ranking, run.against_baseline)
    mark = Mark(
        factor * run.score,
        (factor * interval.low, factor * interval.high) if interval else None,
        GOOD if best else GREY,
        "diamond" if best else "circle",
        strong=best,
    )
    return Line(cells, [mark], key=key, hint=f"{run.name}. Click to open its review.")


def _against_cells(ranking: Ranking, against: AgainstBaseline | None) -> list[Cell]:
    if against is None:
        return [Cell(""), Cell("The baseline", MUTED)]
    primary, look = against.primary, words.VERDICTS[against.verdict]
    change = (
        ""
        if primary is None or primary.difference is None
        else primary.scale.change(primary.difference)
    )
    if any(row.blocks for row in against.rows.values()):
        verdict = Cell("Must-pass failed", BAD, bold=True)
    elif len(ranking.rows) > 1 and (worse := ranking.names_of(against.worse_rows)):
        verdict = Cell(f"Worse on {_where(worse)}", BAD, bold=True, hint=listed(worse, most=10))
    else:
        label = look.label
        if against.verdict == "better" and primary and primary.verdict != "better":
            better = (key for key, row in against.rows.items() if row.verdict == "better")
            label += f" on {_where(ranking.names_of(better))}"
        mark = " †" if against.is_open else ""
        verdict = Cell(label + mark, look.colour, look.strong and not against.is_open)
    return [Cell(change), verdict]


def _where(rows: Sequence[str]) -> str:
    return rows[0] if len(rows) == 1 else f"{len(rows):,} tasks"


def _against_note(ranking: Ranking) -> str:
    against = [change for run in ranking.runs if (change := run.against_baseline)]
    if not against:
        return ""
    tried = f"every row of {counted(len(against), 'candidate')}"
    text = f"Verdicts hold {study.allowance(ranking.settings, tried)}."
    if any(note.code in ("missing_items", "unscored") for note in ranking.notes):
        text += " A change is over all the items that the run shares with the baseline."
    if any(change.is_open and not change.regresses for change in against):
        text += " † Its own review shows a regression, or cannot rule one out."
    return text


def tasks_exhibits(ranking: Ranking, credit: str = "") -> list[Table]:
    """The baseline and a few runs each. A cell's key is its row times the runs, plus its run."""
    if len(ranking.rows) < 2:
        return []
    runs = [*enumerate(ranking.runs)]
    base = [pair for pair in runs if pair[1].name == ranking.baseline]
    others = [pair for pair in runs if pair[1].name != ranking.baseline]
    return [
        _tasks_exhibit(ranking, base, others[start : start + _RUNS_ACROSS], credit)
        for start in range(0, len(others), _RUNS_ACROSS)
    ]


def _tasks_exhibit(
    ranking: Ranking,
    base: Sequence[tuple[int, RankedRun]],
    others: Sequence[tuple[int, RankedRun]],
    credit: str,
) -> Table:
    runs, count = [*base, *others], len(ranking.runs)
    lines = [
        Line(
            [
                Cell(row.name + words.scale_label(row.scale)),
                Cell(f"{row.items:,}", MUTED),
                *(_task_cell(ranking, row, run, number * count + key) for key, run in runs),
            ]
        )
        for number, row in enumerate(ranking.rows)
    ]
    totals = [
        _change_cell(
            study.score(ranking.scale, run.score), against.overall if against else None, None
        )
        for _, run in runs
        for against in [run.against_baseline]
    ]
    bad = [
        run.name for _, run in others if (against := run.against_baseline) and against.worse_rows
    ]
    title = "Each task’s score in each run"
    if base:
        verb = "is" if len(bad) == 1 else "are"
        title = f"None of these is confirmed worse than {ranking.baseline} on any task"
        title = (
            f"{listed(bad, most=2)} {verb} worse than {ranking.baseline} on some task"
            if bad
            else title
        )
    part = f": ranks {others[0][1].rank} to {others[-1][1].rank}" if len(runs) < count else ""
    key = (
        "▼ Confirmed worse than the baseline, ▲ confirmed better."
        if base
        else f"Bold is the best of all {count:,} runs on that task."
    )
    return Table(
        title,
        study.ranking_context(ranking) + part,
        [
            Column("Task", "left", widest=190),
            Column("Items"),
            *(Column(run.name, group="Baseline") for _, run in base),
            *(Column(run.name) for _, run in others),
        ],
        [
            *lines,
            Line(
                [Cell("Overall", bold=True), Cell(f"{ranking.items:,}", MUTED), *totals], total=True
            ),
        ],
        [
            f"{key} {_against_note(ranking).partition(' †')[0]}".strip(),
            study.closing_note(ranking, credit),
        ],
    )


def _task_cell(ranking: Ranking, row: RankedRow, run: RankedRun, key: int) -> Cell:
    value = row.scores[run.name]
    text = row.scale.score(value)
    if ranking.baseline is None:
        best = (max if row.scale.higher_is_better else min)(row.scores.values())
        return Cell(text, bold=value == best, key=key)
    against = run.against_baseline
    return _change_cell(text, against.rows.get((row.task, row.metric)) if against else None, key)


def _change_cell(text: str, change: Change | None, key: int | None) -> Cell:
    if change is None or change.difference is None:
        return Cell(text)
    verdict = "worse" if change.blocks else change.verdict
    look = words.VERDICTS[verdict]
    hint = f"{change.scale.change(change.difference)} against the baseline: {look.label.lower()}."
    if change.alone != change.verdict:
        hint += f" With no other candidate tried: {words.VERDICTS[change.alone].label.lower()}."
    colour = look.colour if verdict in _SIGNS else INK
    return Cell(_SIGNS.get(verdict, "") + text, colour, verdict == "worse", hint, key=key)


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
        (n, run, usage)
        for n, run in enumerate(ranking.runs)
        if (usage := run.resources.get(resource))
    ]
    heading = Table(frontier_title(ranking), study.ranking_context(ranking), [], [])
    drawing = lay_out(heading, canvas)
    factor, top = 100 if scale.bounds == UNIT else 1, drawing.height - canvas.margin
    entries = [("On the frontier", Mark(0, (0, 1), GOOD, "diamond", dotted=True))]
    if not all(run.on_frontier for _, run, _ in runs):
        entries.append(("Another run does better on both", Mark(0, None, GREY)))
    legend(drawing, top, entries)
    scores = [factor * end for _, run, _ in runs for end in _ends(run.score, run.interval)]
    spends = [end for *_, usage in runs for end in _ends(usage.mean, usage.interval)]
    box = (canvas.margin + 50, top + 50, drawing.width - canvas.margin - 20, top + 50 + _HEIGHT)
    logarithmic = 0 < _WIDE_SPREAD * min(spends) < max(spends)
    along: Callable[[float], float] = math.log10 if logarithmic else float
    ticks = _log_ticks(min(spends), max(spends)) if logarithmic else ticks_around([0, *spends], 7)
    axes = Axes(drawing, box, [*map(along, ticks)], ticks_around(scores, 5)[:: scale.sign])
    drawing.texts.append(Text(canvas.margin, top + 28, score_title(ranking), SMALL, MUTED))
    axes.rule_ys("%" if scale.bounds == UNIT or scale is OVERALL else "")
    _spend_axis(axes, ticks, resource, runs[0][2].scale.unit, logarithmic=logarithmic)

    places = {
        run.name: (axes.x(along(usage.mean)), axes.y(factor * run.score)) for _, run, usage in runs
    }
    front = sorted(places[run.name] for _, run, _ in runs if run.on_frontier)
    for (x, y), (right, higher) in pairwise(front):
        axes.stroke(Stroke((x, right), (y, y), GOOD, 1.5, dotted=True))
        axes.stroke(Stroke((right, right), (y, higher), GOOD, 1.5, dotted=True))
    for key, run, usage in sorted(runs, key=lambda entry: bool(entry[1].on_frontier)):
        (x, y), on = places[run.name], run.on_frontier
        low, high = (axes.y(factor * end) for end in _ends(run.score, run.interval))
        least, most = (axes.x(along(end)) for end in _ends(usage.mean, usage.interval))
        for xs, ys in (((x, x), (low, high)), ((least, most), (y, y))):
            draw = axes.stroke if on else drawing.strokes.append
            draw(Stroke(xs, ys, GOOD if on else _FAINT, 1.5))
        hint = f"{run.name}: {study.score(scale, run.score)}, {usage.scale.score(usage.mean)}"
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
    return finish(drawing, box[3] + 50, [note, study.closing_note(ranking, credit)])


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
    title = f"{words.capitalise(name)} per item" + (
        "" if unit in ("", "USD", name) else f" ({unit})"
    )
    title += ", on a logarithmic scale" if logarithmic else ""
    drawing.texts.append(
        Text((left + right) / 2, bottom + 34, title, SMALL, MUTED, anchor="middle")
    )


def _ends(mean: float, interval: Interval | None) -> tuple[float, float]:
    return (interval.low, interval.high) if interval else (mean, mean)
