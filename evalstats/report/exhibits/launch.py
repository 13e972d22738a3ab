"""A review or a ranking as launch pictures: grouped bars, a benchmark table, and their wording."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import cycle, groupby

from evalstats.analysis.findings import Row
from evalstats.analysis.ranking import Ranking
from evalstats.analysis.scale import OVERALL, PERCENT, UNIT, Scale
from evalstats.analysis.scoreboard import RunScore, Scoreboard, ScoreLine, confirmed_gain
from evalstats.model.notes import counted, listed
from evalstats.model.settings import Settings
from evalstats.report.charts.palette import BASELINE, GOOD, INK, MUTED, OTHER_RUNS
from evalstats.report.charts.plot import Bar, BarGroup, Chart, Panel, Plot, PlotAxis
from evalstats.report.charts.sheet import round_ticks
from evalstats.report.charts.table import Cell, Column, Line, Table
from evalstats.report.text import annotations, health, narrative, provenance, study, words
from evalstats.review import Display, Review

MOST_RUNS = 8
"""More than this cannot be told apart by colour, or read across a slide."""
_OUT_OF_100 = "out of 100"
_ZOOM_BELOW = 0.4
"""Bars that all stay under this share of the range get a shorter axis, still from zero."""
_MOST_LOSSES, _MOST_IN_TITLE = 4, 2
_ALWAYS = ("filtered", "exploratory", "missing_tasks", "text_mismatch")
"""The codes of the notes that no choice takes off a picture."""
_ABOUT_ITEMS = ("missing_items", "unscored", "gaps_filled", "few_items")


@dataclass(frozen=True)
class ShownRun:
    """A run in the launch pictures. The `featured` one stands out."""

    name: str
    colour: str
    featured: bool


@dataclass(frozen=True, kw_only=True)
class Launch:
    """Two pictures of the same scores, under one title and the same warnings."""

    bars: Plot
    benchmark: Table
    runs: Sequence[ShownRun]
    row_names: Sequence[str]
    """Of the rows on show, in order, without the overall row."""
    usual_title: str
    """The finding, which the user's own title replaces."""
    method: str

    @property
    def charts(self) -> list[Chart]:
        return [self.bars, self.benchmark]


@dataclass(frozen=True)
class _Row:
    name: str
    line: ScoreLine
    scores: Sequence[RunScore]
    """In the order that the runs are shown."""
    total: bool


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
    """Describe a pair's launch pictures, with the candidate featured."""
    display, (usual, names_losses) = review.display, _pair_title(review)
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
        change=_change_sentence(review),
        allowance=_pair_allowance(review),
        title=usual,
        warnings=_pair_warnings(review, retitled=usual in display.titles, in_title=names_losses),
        method=_pair_method(review),
        fine_print=_pair_fine_print(review),
    )
    return _launch(source, display, provenance.credit(display, synthetic=review.synthetic))


def _chosen_runs(ranking: Ranking, display: Display) -> list[str]:
    """Return the runs that the user chose, if two or more; or else the best and the baseline."""
    names = [run.name for run in ranking.runs]
    if len(chosen := [name for name in dict.fromkeys(display.runs) if name in names]) > 1:
        return chosen[:MOST_RUNS]
    if ranking.baseline in names[MOST_RUNS:]:
        return [*names[: MOST_RUNS - 1], ranking.baseline]
    return names[:MOST_RUNS]


def ranking_launch(ranking: Ranking, display: Display, credit: str = "") -> Launch:
    """Describe a ranking's launch pictures, featuring the first run that is not the baseline."""
    runs = _chosen_runs(ranking, display)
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
        title=_ranking_title(ranking, runs, board.overall or board.lines[0]),
        warnings=[*_ranking_warnings(ranking, runs, featured), study.leak_warning(ranking)],
        method=_ranking_method(ranking),
        fine_print=_ranking_fine_print(ranking),
    )
    return _launch(source, display, credit)


def _launch(source: _Findings, display: Display, credit: str) -> Launch:
    """Build the bars and the benchmark table from what a review or a ranking supplies."""
    board, hidden = source.board, set(display.hidden)
    lines = [line for line in board.lines if line.group or line.rows[0] not in hidden]
    if not (lines or board.overall):
        lines = [*board.lines]
    rows = _rows(source, display, lines)
    runs = _shown_runs(source, display, lone=len(rows) == 1)
    warnings = [*filter(None, source.warnings)]
    if unseen := len(board.lines) - len(lines):
        counts = ", and still in the overall score" if board.overall else ""
        warnings.append(f"{unseen:,} of {counted(len(board.lines), 'row')} not shown{counts}.")

    def footnotes(note: str) -> list[str]:
        method = f"{source.method} {source.fine_print}" if display.method else ""
        return [" ".join(f"{note} {method} {credit}".split())]

    level = words.level(source.settings.confidence)
    lineless = any(run.score is not None and not run.interval for row in rows for run in row.scores)
    unless = " that has enough varied items" if lineless else ""
    title, subtitle = display.titles.get(source.title, source.title), _subtitle(source, rows)
    bars = Plot(
        title,
        subtitle if len(rows) > 1 else f"{subtitle}: {rows[0].name}",
        _bar_panels(rows, runs),
        footnotes(
            f"Each run on {source.items}. Lines are {level} intervals for each score{unless}."
            f" {source.change}"
        ),
        warnings=" ".join(warnings),
    )
    benchmark = Table(
        title,
        subtitle,
        [Column("", "left"), *(Column(run.name, featured=run.featured) for run in runs)],
        [_benchmark_line(row, display) for row in rows],
        footnotes(
            "Bold: the best in its row, and any score that these items cannot tell from it"
            f" ({level}{source.allowance})."
        ),
        warnings=bars.warnings,
        ruled=True,
    )
    return Launch(
        bars=bars,
        benchmark=benchmark,
        runs=runs,
        row_names=[row.name for row in rows if not row.total],
        usual_title=source.title,
        method=source.method,
    )


def _subtitle(source: _Findings, rows: Sequence[_Row]) -> str:
    (metric, *others), axes = sorted(source.metrics), {_axis_name(row.line) for row in rows}
    noun = "Score" if others else metric.replace("_", " ")
    unit = ""
    if _OUT_OF_100 in axes:
        unit = f" {_OUT_OF_100}" + (", or on the row’s own scale" if len(axes) > 1 else "")
    return words.capitalise(noun) + unit


def _shown_runs(source: _Findings, display: Display, *, lone: bool) -> list[ShownRun]:
    """Colour the runs. The bars of a `lone` row have names under them, and need no colours."""
    others, runs = cycle(OTHER_RUNS), []
    for name in (source.runs[position] for position in source.order):
        plain = name == source.baseline or len(source.runs) == 2 or lone
        usual = GOOD if name == source.featured else BASELINE if plain else next(others)
        runs.append(ShownRun(name, display.colours.get(name, usual), name == source.featured))
    return runs


def _rows(source: _Findings, display: Display, lines: Sequence[ScoreLine]) -> list[_Row]:
    """Order the rows: the user's first, then those of one axis together, then the overall."""

    def row(line: ScoreLine, name: str) -> _Row:
        scores = [line.standings[position] for position in source.order]
        return _Row(name, line, scores, total=line is source.board.overall)

    def place(row: _Row) -> tuple[int, bool, str]:
        axis, first = _axis_name(row.line), display.first_rows
        return first.index(row.name) if row.name in first else len(first), axis == _OUT_OF_100, axis

    rows = sorted((row(line, _row_name(line, source, display)) for line in lines), key=place)
    if overall := source.board.overall:
        weighted = not isinstance(source.settings.weights, str)
        rows.append(row(overall, "Overall, weighted" if weighted else "Overall"))
    return rows


def _row_name(line: ScoreLine, source: _Findings, display: Display) -> str:
    if not line.group:
        return source.row_names[line.rows[0]] + words.scale_label(line.scale)
    if re.fullmatch(r"[a-z_]+", line.group):  # Written for a program, such as data_analysis.
        return display.tasks.get(line.group, line.group.replace("_", " ").capitalize())
    return display.tasks.get(line.group, line.group)


def _benchmark_line(row: _Row, display: Display) -> Line:
    items = "" if "items" in display.hidden_columns else counted(row.line.items, "item")
    cells = [
        Cell(_label(row.line.scale, run.score), INK if best else MUTED, bold=best)
        for run in row.scores
        for best in [run.score is not None and run.may_be_best]
    ]
    return Line([Cell(row.name, bold=row.total, note=items), *cells], total=row.total)


def _label(scale: Scale, score: float | None) -> str:
    """Write a score. A share is out of 100, with no per cent sign: the subtitle gives the unit."""
    if score is None:
        return "no scores"
    return OVERALL.score(100 * score) if scale.bounds == UNIT else scale.score(score)


def _bar_panels(rows: Sequence[_Row], runs: Sequence[ShownRun]) -> list[Panel]:
    """Give each stretch of rows with like scores a panel. A lone row has a group for each run."""

    def bars(row: _Row) -> list[Bar]:
        scale, factor = row.line.scale, words.display_factor(row.line.scale)
        return [
            Bar(
                series=run.name,
                value=None if standing.score is None else factor * standing.score,
                interval=None if standing.score is None else words.span(standing.interval, factor),
                label=_label(scale, standing.score),
                decimals=scale.decimals(standing.score or 0),
                colour=run.colour,
                featured=run.featured,
            )
            for run, standing in zip(runs, row.scores, strict=True)
        ]

    panels = []
    for name, stretch in groupby(rows, lambda row: _axis_name(row.line)):
        groups = [BarGroup(row.name, bars(row), row.total) for row in stretch]
        if len(rows) == 1:
            groups = [
                BarGroup(bar.series, [replace(bar, series=rows[0].name)]) for bar in groups[0].bars
            ]
        alike = [row for row in rows if _axis_name(row.line) == name]
        axis = _bar_axis(alike[-1].line.scale, [bar for row in alike for bar in bars(row)])
        panels.append(Panel(y=axis, groups=groups))
    return panels


def _bar_axis(scale: Scale, bars: Sequence[Bar]) -> PlotAxis:
    """Return an axis from zero, which reaches the top of the range unless all bars are short."""
    ends = [0, *(end for bar in bars for end in (bar.value or 0, *(bar.interval or ())))]
    low, high = min(ends), max(ends)
    top = words.display_factor(scale) * scale.bounds[1] if scale.bounds else 0
    if high >= _ZOOM_BELOW * top or low == high:
        high = max(high, top)
    return PlotAxis(ticks=round_ticks(low, high if high > low else 1, 4 if high == 100 else 5))


def _axis_name(line: ScoreLine) -> str:
    """Name a row's axis. Rows share one if they have one range or, without any, one metric."""
    if line.scale.bounds in (UNIT, PERCENT):
        return _OUT_OF_100
    return line.scale.range if line.scale.bounds else f"metric {line.rows[0][1]}"


def _pair_title(review: Review) -> tuple[str, bool]:
    """Return the usual title, and whether it names every confirmed loss.

    It gives the overall difference or, while that is open or blocked, the review's headline.
    """
    comparison, primary = review.comparison, review.comparison.primary
    baseline, candidate = map(words.short_name, review.run_names)
    is_open = comparison.hinges_on_gaps or any(finding.doubted for finding in comparison.findings)
    if primary is None or primary.interval is None or is_open or review.decision.blocked:
        return narrative.headline(review, candidate), False
    scope = " overall" if comparison.overall else ""
    ways = ("below", "above") if primary.scale.higher_is_better else ("worse than", "better than")
    amount = primary.scale.amount(primary.gain)
    title = f"{candidate} scores {amount} {ways[primary.gain > 0]} {baseline}"
    if confirmed_gain(primary, comparison.settings):
        title += scope
    elif primary.verdict == "no_meaningful_change":
        title = f"{candidate} and {baseline} score about the same{scope}"
    elif primary.verdict == "unclear":
        title = f"{candidate} and {baseline} cannot be told apart{scope}"
    else:
        title += f"{scope} (not confirmed)"
    worse = [words.short_name(review.name_of(row)) for row in _confirmed_losses(review)]
    if not (comparison.overall and worse) or primary.verdict in ("worse", "leans_worse"):
        return title, False
    subject = "" if primary.verdict in ("better", "leans_better") else f" {candidate}"
    title += f", but{subject} is worse on {listed(worse, most=_MOST_IN_TITLE)}"
    return title, len(worse) <= _MOST_IN_TITLE


def _change_sentence(review: Review) -> str:
    """State the interval for the change, which the bars' own intervals do not show."""
    primary = review.comparison.primary
    if primary is None or primary.interval is None:
        return ""
    scope = "overall " if review.comparison.overall else ""
    text = f"The {scope}change is {words.change_between(primary.scale, primary.interval)}"
    confirmed = confirmed_gain(primary, review.settings)
    if primary.verdict.startswith("leans") and not confirmed and _is_corrected(review):
        text += f", before allowing for {len(review.comparison.findings):,} comparisons"
    return f"{text}."


def _pair_allowance(review: Review) -> str:
    return ", allowing for the number of rows" if _is_corrected(review) else ""


def _is_corrected(review: Review) -> bool:
    return len(review.comparison.rows) > 1 and review.settings.correction != "none"


def _pair_warnings(review: Review, *, retitled: bool, in_title: bool) -> Iterator[str]:
    """Yield what no choice takes off a picture. Losses that are `in_title` are not said again."""
    comparison, candidate = review.comparison, words.short_name(review.run_names[1])
    if blocking := [review.name_of(row) for row in review.decision.rows if row.blocks]:
        yield f"Must-pass items got worse in {listed(blocking)}."
    overall, losses = comparison.overall, _confirmed_losses(review)
    if retitled and overall and confirmed_gain(overall, review.settings) < 0:
        yield f"{candidate} is confirmed worse overall ({overall.scale.change(overall.gain)})."
    if losses and (retitled or not (in_title or losses == [comparison.primary])):
        named = [
            f"{words.short_name(review.name_of(row))} ({row.scale.change(row.difference or 0)})"
            for row in losses
        ]
        yield f"{candidate} is confirmed worse on {listed(named, most=_MOST_LOSSES)}."
    yield from narrative.collapse_lines(comparison)
    yield from health.open_questions(review)
    yield from (note.text for note in comparison.notes if note.code in _ALWAYS)
    if comparison.hinges_on_gaps:
        yield "Unscored or missing items leave the result open."
    yield narrative.judge_line(review)
    if review.leaks and review.leaks.flagged.any():
        yield health.contamination_line(review)
        yield from narrative.leak_effects(review)
    yield health.suspected_line(review)
    if review.regrading and review.choices.use_corrected:
        yield from (
            annotations.grades_in_use(review),
            annotations.correction_bias(review.regrading),
        )


def _confirmed_losses(review: Review) -> list[Row]:
    """Return every confirmed loss, even one under the margin, the largest first."""
    slices = review.comparison.rows if review.settings.by else ()
    rows = (*review.decision.rows, *slices)
    losses = [row for row in rows if confirmed_gain(row, review.settings) < 0]
    return sorted(losses, key=lambda row: row.relative_gain)


def _pair_method(review: Review) -> str:
    comparison, settings = review.comparison, review.settings
    tests = listed(
        sorted({words.TESTS[finding.test] for finding in comparison.findings if finding.test})
    )
    parts = [
        "A score’s interval is Wilson’s for pass/fail scores, and otherwise a"
        f" {words.INTERVALS[settings.bootstrap]}.",
        _weighting_sentence(review.settings.weights) if comparison.overall else "",
        f"Runs are told apart by a test of their difference ({tests or 'none applies'}),"
        f" {study.allowance(settings, 'the number of rows')}.",
    ]
    return " ".join(filter(None, parts))


def _pair_fine_print(review: Review) -> str:
    parts = [
        health.evidence_line(review),
        health.cautions(review, review.comparison.rows),
        health.left_out(review),
        "" if review.leaks and review.leaks.flagged.any() else health.contamination_line(review),
        provenance.changed_settings(review.settings, review.decision.rows),
    ]
    return " ".join(filter(None, parts))


def _ranking_title(ranking: Ranking, runs: Sequence[str], primary: ScoreLine) -> str:
    """Say which of these runs leads, and whether the lead is more than chance."""
    if any(guess.matters and guess.status == "doubted" for guess in ranking.assumptions):
        return ranking.headline
    standings = dict(zip(runs, primary.standings, strict=True))
    first, *others = sorted(
        standings, key=lambda name: -primary.scale.sign * (standings[name].score or 0)
    )
    rivals = [words.short_name(name) for name in others if standings[name].may_be_best]
    top = standings[first].score
    tied = [words.short_name(name) for name in others if standings[name].score == top]
    first = words.short_name(first)
    scope = " overall" if ranking.is_overall else ""
    if rivals and len(rivals) == len(others):
        who = listed([first, *rivals]) if len(runs) == 2 else f"These {len(runs)} runs"
        return f"{who} cannot be told apart{scope}"
    best = "highest" if primary.scale.higher_is_better else "best"
    title = f"{first} has the {best}{scope} score of these {len(runs)} runs"
    if tied:
        return f"{listed([first, *tied], most=2)} share the {best}{scope} score"
    if not rivals:
        return title
    who = rivals[0] if len(rivals) == 1 else f"{len(rivals)} of the others"
    return f"{title}, but cannot be told from {who}"


def _ranking_warnings(ranking: Ranking, runs: Sequence[str], featured: str) -> Iterator[str]:
    """Yield what no choice takes off a ranking's pictures."""
    shown = [run for run in ranking.runs if run.name in runs]
    worse = {
        run.name: ranking.names_of(change.worse_rows)
        for run in shown
        if (change := run.against_baseline) and change.regresses
    }
    baseline = words.short_name(ranking.baseline or "")
    if featured in worse:
        rows = [*map(words.short_name, worse.pop(featured))]
        where = f" on {listed(rows, most=_MOST_LOSSES)}" if rows and ranking.is_overall else ""
        yield f"{words.short_name(featured)} is confirmed worse than {baseline}{where}."
    if worse:
        where = " on some task" if ranking.is_overall else ""
        yield f"Confirmed worse than {baseline}{where}: {listed([*map(words.short_name, worse)])}."
    against = next(run.against_baseline for run in shown if run.name == featured)
    if against and against.is_open and not against.regresses:
        yield f"{words.short_name(featured)} may be worse than {baseline}: see its own review."
    if hidden := len(ranking.runs) - len(shown):
        ahead = sum(run.rank < shown[0].rank for run in ranking.runs)
        above = f", {ahead:,} of them with a better score than any here" if ahead else ""
        yield f"{counted(hidden, 'other run is', 'other runs are')} not shown{above}."
    if ranking.hinges_on_gaps:
        yield "Unscored or missing items leave the result open."
    yield from (health.assumption_line(guess) for guess in ranking.assumptions if guess.matters)


def _ranking_method(ranking: Ranking) -> str:
    parts = [
        "A score’s interval is Wilson’s for independent pass/fail scores, and otherwise a padded"
        " normal one.",
        _weighting_sentence(ranking.settings.weights) if ranking.is_overall else "",
        "In each row, a run may be best unless another’s lead over it is more than chance"
        " explains, allowing for the number of runs.",
    ]
    return " ".join(filter(None, parts))


def _ranking_fine_print(ranking: Ranking) -> str:
    aside = len(ranking.set_aside)
    parts = [
        f"{counted(aside, 'run was', 'runs were')} set aside." if aside else "",
        *(note.text for note in ranking.notes if note.code in _ABOUT_ITEMS),
        provenance.changed_settings(ranking.settings, ranking.rows),
    ]
    return " ".join(filter(None, parts))


def _weighting_sentence(weights: object) -> str:
    how = f"all {weights} equally" if isinstance(weights, str) else "tasks by the chosen weights"
    return f"A score of several tasks weighs {how}, and has a padded normal interval."
