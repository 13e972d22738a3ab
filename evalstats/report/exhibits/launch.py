"""A review or a ranking as launch pictures."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle

from evalstats.analysis.ranking import Ranking
from evalstats.analysis.scale import PERCENT, UNIT, Scale
from evalstats.analysis.scoreboard import RunScore, Scoreboard, ScoreLine
from evalstats.model.notes import counted
from evalstats.model.settings import Settings
from evalstats.report.exhibit import GOOD
from evalstats.report.launch import (
    MOST_RUNS,
    Launch,
    LaunchKind,
    LaunchRow,
    Series,
    ShownScore,
    ValueAxis,
)
from evalstats.report.render import palette
from evalstats.report.render.layout import round_ticks
from evalstats.report.text import launch as text, narrative, words
from evalstats.review import Display, Review

_OUT_OF_100 = "out of 100"
_ZOOM_BELOW = 0.4
"""Bars that all stay under this share of the range get a shorter axis, still from zero."""


@dataclass(frozen=True, kw_only=True)
class _Findings:
    """What a review and a ranking both supply."""

    board: Scoreboard
    runs: Sequence[str]
    order: Sequence[int]
    """The positions in `runs`, as they are shown."""
    featured: str
    baseline: str | None
    row_names: Mapping[tuple[str, str], str]
    metrics: set[str]
    settings: Settings
    items: str
    change: str = ""
    allowance: str = ""
    title: str
    warnings: Iterable[str]
    method: str
    fine_print: str


def review_launch(review: Review) -> Launch:
    display, usual = review.display, text.pair_title(review)
    baseline, candidate = runs = review.run_names
    rows = review.comparison.rows
    source = _Findings(
        board=review.scoreboard,
        runs=runs,
        order=(1, 0) if display.candidate_first else (0, 1),
        featured=candidate,
        baseline=baseline,
        row_names=review.row_names,
        metrics={row.metric_title for row in rows},
        settings=review.settings,
        items=narrative.compared_items(review.comparison),
        change=text.pair_range(review),
        allowance=text.pair_allowance(review),
        title=usual,
        warnings=text.pair_warnings(review, retitled=usual in display.titles),
        method=text.pair_method(review),
        fine_print=text.pair_fine_print(review),
    )
    data = f"Data: {display.source}" if display.source else ""
    return _launch(source, display, "Synthetic sample data." if review.synthetic else data)


def shown_runs(ranking: Ranking, display: Display) -> list[str]:
    """The user's choice, while it names two of these runs; or else the best, and the baseline."""
    names = [run.name for run in ranking.runs]
    if len(chosen := [name for name in dict.fromkeys(display.runs) if name in names]) > 1:
        return chosen[:MOST_RUNS]
    if ranking.baseline in names[MOST_RUNS:]:
        return [*names[: MOST_RUNS - 1], ranking.baseline]
    return names[:MOST_RUNS]


def ranking_launch(ranking: Ranking, display: Display, credit: str = "", leaks: str = "") -> Launch:
    """The first run that is not the baseline is featured. `leaks` is what a scan found."""
    runs = shown_runs(ranking, display)
    board = ranking.shared.scoreboard(runs, display.roll_up)
    featured = next(name for name in runs if name != ranking.baseline)
    source = _Findings(
        board=board,
        runs=runs,
        order=range(len(runs)),
        featured=featured,
        baseline=ranking.baseline,
        row_names={
            (row.task, row.metric): row.name.replace(
                row.task, display.tasks.get(row.task, row.task), 1
            )
            for row in ranking.rows
        },
        metrics={row.title for row in ranking.rows},
        settings=ranking.settings,
        items=f"the same {ranking.items:,} items" if ranking.paired else "its own items",
        title=text.ranking_title(ranking, runs, board.overall or board.lines[0]),
        warnings=[*text.ranking_warnings(ranking, runs, featured), leaks],
        method=text.ranking_method(ranking),
        fine_print=text.ranking_fine_print(ranking),
    )
    return _launch(source, display, credit)


def _launch(source: _Findings, display: Display, credit: str) -> Launch:
    board, hidden = source.board, set(display.hidden)
    lines = [line for line in board.lines if line.group or line.rows[0] not in hidden]
    if not (lines or board.overall):
        lines = [*board.lines]
    rows = _rows(source, display, lines)
    warnings = [*source.warnings]
    if unseen := len(board.lines) - len(lines):
        counts = ", and still in the overall score" if board.overall else ""
        warnings.append(f"{unseen:,} of {counted(len(board.lines), 'row')} not shown{counts}.")
    level = words.level(source.settings.confidence)
    lineless = any(
        own.value is not None and not own.interval for row in rows for own in row.entries
    )
    unless = " that has enough varied items" if lineless else ""
    notes: dict[LaunchKind, str] = {
        "bars": f"Each run on {source.items}. Lines are {level} intervals for each score{unless}."
        f" {source.change}",
        "benchmark": "Bold: the best in its row, and any score that these items cannot tell from it"
        f" ({level}{source.allowance}).",
    }
    method = f"{source.method} {source.fine_print}" if display.method else ""
    return Launch(
        title=display.titles.get(source.title, source.title),
        usual_title=source.title,
        subtitle=_subtitle(source, rows),
        series=_series(source, display, lone=len(rows) == 1),
        rows=rows,
        notes={kind: " ".join(f"{own} {method} {credit}".split()) for kind, own in notes.items()},
        warnings=" ".join(filter(None, warnings)),
        method=source.method,
    )


def _subtitle(source: _Findings, rows: Sequence[LaunchRow]) -> str:
    (metric, *others), axes = sorted(source.metrics), {row.axis.name for row in rows}
    noun = "Score" if others else metric.replace("_", " ")
    unit = ""
    if _OUT_OF_100 in axes:
        unit = f" {_OUT_OF_100}" + (", or on the row’s own scale" if len(axes) > 1 else "")
    return words.capitalised(noun) + unit


def _series(source: _Findings, display: Display, *, lone: bool) -> list[Series]:
    """The bars of a `lone` row have their runs' names under them, and need no colours."""
    others, series = cycle(palette.OTHER_RUNS), []
    for name in (source.runs[position] for position in source.order):
        plain = name == source.baseline or len(source.runs) == 2 or lone
        usual = GOOD if name == source.featured else palette.BASELINE if plain else next(others)
        series.append(Series(name, display.colours.get(name, usual), name == source.featured))
    return series


def _rows(source: _Findings, display: Display, lines: Sequence[ScoreLine]) -> list[LaunchRow]:
    """The user's first rows, then the rest with those of one axis together, then the overall."""
    overall = source.board.overall
    axes = _axes([*lines, *filter(None, [overall])])

    def row(line: ScoreLine, name: str) -> LaunchRow:
        entries = [_entry(line.scale, line.standings[position]) for position in source.order]
        items = "" if "items" in display.hidden_columns else counted(line.items, "item")
        return LaunchRow(name, items, axes[_axis_name(line)], entries, total=line is overall)

    rows = [row(line, _name(line, source, display)) for line in lines]
    places = {name: place for place, name in enumerate(display.first_rows)}
    rows.sort(
        key=lambda own: (
            places.get(own.name, len(places)),
            own.axis.name == _OUT_OF_100,
            own.axis.name,
        )
    )
    if overall:
        weighted = not isinstance(source.settings.weights, str)
        rows.append(row(overall, "Overall, weighted" if weighted else "Overall"))
    return rows


def _name(line: ScoreLine, source: _Findings, display: Display) -> str:
    if not line.group:
        return source.row_names[line.rows[0]] + words.scale_label(line.scale)
    if re.fullmatch(r"[a-z_]+", line.group):  # Written for a program, such as data_analysis.
        return display.tasks.get(line.group, line.group.replace("_", " ").capitalize())
    return display.tasks.get(line.group, line.group)


def _entry(scale: Scale, standing: RunScore) -> ShownScore:
    if standing.score is None:
        return ShownScore("no scores", None, None, bold=False)
    factor, interval = _factor(scale), standing.interval
    return ShownScore(
        scale.score(standing.score).removesuffix("%"),
        factor * standing.score,
        (factor * interval.low, factor * interval.high) if interval else None,
        standing.may_be_best,
    )


def _factor(scale: Scale) -> float:
    return 100 if scale.bounds == UNIT else 1


def _axis_name(line: ScoreLine) -> str:
    """Scores of one range share an axis, and those without a range only if of one metric."""
    if line.scale.bounds in (UNIT, PERCENT):
        return _OUT_OF_100
    return line.scale.range if line.scale.bounds else f"metric {line.rows[0][1]}"


def _axes(lines: Sequence[ScoreLine]) -> dict[str, ValueAxis]:
    reach: dict[str, list[float]] = defaultdict(lambda: [0.0])
    limits = {}
    for line in lines:
        name, scale = _axis_name(line), line.scale
        limits[name] = _factor(scale) * scale.bounds[1] if scale.bounds else 0
        for entry in (_entry(scale, own) for own in line.standings):
            reach[name] += [entry.value or 0, *(entry.interval or ())]
    axes = {}
    for name, values in reach.items():
        low, high = min(values), max(values)
        if high >= _ZOOM_BELOW * limits[name] or low == high:
            high = max(high, limits[name])
        steps = 4 if high == 100 else 5
        axes[name] = ValueAxis(name, tuple(round_ticks(low, high if high > low else 1, steps)))
    return axes
