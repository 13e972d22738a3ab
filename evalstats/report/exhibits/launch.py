"""A review or a ranking as launch pictures: grouped bars, a benchmark table, and their wording."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import cycle, groupby

from evalstats.analysis.findings import Row
from evalstats.analysis.ranking import Ranking
from evalstats.analysis.scale import PERCENT, UNIT, Scale
from evalstats.analysis.scoreboard import Scoreboard, ScoreLine, confirmed_gain, task_groups
from evalstats.model.notes import counted, few_names, fitting, listed, short_name
from evalstats.model.run import Run
from evalstats.model.settings import Settings
from evalstats.report.charts.palette import BASELINE, GOOD, OTHER_RUNS
from evalstats.report.charts.plot import Bar, BarGroup, Chart, Panel, Plot, PlotAxis
from evalstats.report.charts.sheet import round_ticks
from evalstats.report.charts.table import Table
from evalstats.report.exhibits.benchmark import ShownRow, ShownRun, benchmark_table
from evalstats.report.text import annotations, health, narrative, provenance, study, words
from evalstats.review import Display, Review

MOST_RUNS = 12
"""More than this cannot be read across a slide."""
_USUAL_RUNS = 8
"""More than this cannot be told apart by colour. A published table is shown whole all the same."""
_MOST_BARS = 40
"""Past this, bars are rolled up by their category, so that they stay tall on a slide."""
_CATEGORIES = ("category", "capability", "domain", "area")
_OUT_OF_100 = "out of 100"
_ZOOM_BELOW = 0.4
"""Bars that all stay under this share of the range get a shorter axis, still from zero."""
_MOST_LOSSES, _MOST_IN_TITLE = 4, 2
_ALWAYS = ("filtered", "exploratory", "missing_tasks", "text_mismatch", "bad_cells")
"""The codes of the notes that no choice takes off a picture."""
_ABOUT_ITEMS = ("missing_items", "unscored", "gaps_filled", "few_items")


@dataclass(frozen=True, kw_only=True)
class Launch:
    """Two pictures of the same scores, under one title and the same warnings."""

    bars: Plot
    benchmark: Table
    runs: Sequence[ShownRun]
    rows: Sequence[ShownRow]
    """The table's rows, in order, without the overall row."""
    usual_title: str
    """The finding, which the user's own title replaces."""
    method: str

    @property
    def charts(self) -> list[Chart]:
        return [self.bars, self.benchmark]

    @property
    def row_names(self) -> list[str]:
        return [row.name for row in self.rows]


@dataclass(frozen=True, kw_only=True)
class _Findings:
    """What a review and a ranking both supply."""

    board: Scoreboard
    rolled_up: Callable[[str], Scoreboard]
    """The scores with the tasks gathered by a column."""
    anchor: Run | None
    """The run whose columns could gather the rows."""
    runs: Sequence[str]
    published: Sequence[bool]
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
        rolled_up=lambda column: review.with_display(roll_up=column).scoreboard,
        anchor=None if review.settings.by else review.comparison.runs[0],
        published=[run.format == "published" for run in review.comparison.runs],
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
    names = [run.name for run in ranking.listed]
    if len(chosen := [name for name in dict.fromkeys(display.runs) if name in names]) > 1:
        return chosen[:MOST_RUNS]
    most = (
        MOST_RUNS if any(run.run.format == "published" for run in ranking.listed) else _USUAL_RUNS
    )
    if ranking.baseline in names[most:]:
        return [*names[: most - 1], ranking.baseline]
    return names[:most]


def ranking_launch(ranking: Ranking, display: Display, credit: str = "") -> Launch:
    """Describe a ranking's launch pictures, featuring the first run that is not the baseline.

    Unless the user chose the runs, one that was measured comes before any published one.
    """
    runs = _chosen_runs(ranking, display)
    board = ranking.shared.scoreboard(runs, display.roll_up)
    published = {run.name: run.run.format == "published" for run in ranking.listed}
    candidates = [name for name in runs if name != ranking.baseline]
    featured = min(candidates, key=lambda name: published[name] and not display.runs)
    items = f"the same {ranking.items:,} items" if ranking.paired else "its own items"
    source = _Findings(
        board=board,
        rolled_up=lambda column: ranking.shared.scoreboard(runs, column),
        anchor=ranking.shared.anchor,
        published=[published[name] for name in runs],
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
        items=items,
        title=_ranking_title(ranking, runs, _primary_line(ranking, board)),
        warnings=[*_ranking_warnings(ranking, runs, featured), study.leak_warning(ranking)],
        method=_ranking_method(ranking),
        fine_print=_ranking_fine_print(ranking),
    )
    return _launch(source, display, credit)


def _launch(source: _Findings, display: Display, credit: str) -> Launch:
    """Build the bars and the benchmark table from what a review or a ranking supplies."""
    board = source.board
    column = _category_column(source.anchor)
    rows = bar_rows = _rows(source, board, display, column)
    if column and not display.roll_up and len(rows) * len(source.runs) > _MOST_BARS:
        bar_rows = _rows(source, source.rolled_up(column), replace(display, categories={}), "")
        places = {row.line.rows[0]: number for number, row in enumerate(rows[:-1])}
        bar_rows[:-1] = sorted(bar_rows[:-1], key=lambda row: places.get(row.line.rows[0], 0))
    runs = _shown_runs(source, display, lone=len(rows) == 1)
    warnings = [*filter(None, source.warnings)]
    if unseen := len(board.lines) - sum(not row.total for row in rows):
        counts = ", and still in the overall score" if board.overall else ""
        warnings.append(f"{unseen:,} of {counted(len(board.lines), 'row')} not shown{counts}.")

    def footnote(note: str) -> str:
        method = f"{source.method} {source.fine_print}" if display.method else ""
        return " ".join(f"{note} {_origin(source, board)} {method} {credit}".split())

    level = words.level(source.settings.confidence)
    title, subtitle = display.titles.get(source.title, source.title), _subtitle(source, rows)
    scope = f", by {column}" if bar_rows is not rows else "" if rows[1:] else f": {rows[0].name}"
    bars = Plot(
        title,
        subtitle + scope,
        _bar_panels(bar_rows, runs),
        [footnote(_bars_note(source, bar_rows, level))],
        warnings=" ".join(warnings),
    )
    table = benchmark_table(rows, runs, f"{level}{source.allowance}", display.hidden_columns)
    *notes, legend = table.footnotes
    return Launch(
        bars=bars,
        benchmark=replace(
            table,
            title=title,
            subtitle=subtitle,
            footnotes=[*notes, footnote(legend)],
            warnings=bars.warnings,
        ),
        runs=runs,
        rows=[row for row in rows if not row.total],
        usual_title=source.title,
        method=source.method,
    )


def _category_column(run: Run | None) -> str:
    """Return the column that sorts a run's tasks into categories, if it has one."""
    named = (column for column in run.records if column.lower() in _CATEGORIES) if run else ()
    return next((column for column in named if run and task_groups(run, column)), "")


def _bars_note(source: _Findings, rows: Sequence[ShownRow], level: str) -> str:
    scores = [run for row in rows for run in row.scores if run.score is not None]
    unless = " that has enough varied items" if not all(run.interval for run in scores) else ""
    lines = f"Lines are {level} intervals for each score"
    if not any(source.published):
        return f"Each run on {source.items}. {lines}{unless}. {source.change}"
    notes = "The table has notes on some scores." if any(any(row.notes) for row in rows) else ""
    if not any(run.interval for run in scores):
        return f"Without counts or standard errors, no score has an interval. {notes}"
    return f"{lines}{unless and ' that has a count or an error'}. {source.change} {notes}"


def _origin(source: _Findings, board: Scoreboard) -> str:
    """Say which scores are published ones, and which rows the overall score leaves out."""
    parts = []
    if all(source.published):
        parts.append("All scores are as reported.")
    elif any(source.published):
        parts.append("† Reported by others, and not measured here.")
    rows = sum(len(line.rows) for line in board.lines)
    if board.overall and (counted_rows := len(board.overall.rows)) < rows:
        parts.append(f"Overall takes in {counted_rows:,} of the {rows:,} benchmarks.")
    return " ".join(parts)


def _subtitle(source: _Findings, rows: Sequence[ShownRow]) -> str:
    (metric, *others), axes = sorted(source.metrics), {_axis_name(row.line) for row in rows}
    noun = "Score" if others else metric.replace("_", " ")
    unit = ""
    if _OUT_OF_100 in axes:
        unit = f" {_OUT_OF_100}" + (", or on the row’s own scale" if len(axes) > 1 else "")
    return words.capitalise(noun) + unit


def _shown_runs(source: _Findings, display: Display, *, lone: bool) -> list[ShownRun]:
    """Colour the runs. The bars of a `lone` row have names under them, and need no colours."""
    others, runs = cycle(OTHER_RUNS), []
    for position in source.order:
        name, reported = source.runs[position], source.published[position]
        plain = name == source.baseline or len(source.runs) == 2 or lone
        usual = GOOD if name == source.featured else BASELINE if plain else next(others)
        colour, is_marked = display.colours.get(name, usual), reported and not all(source.published)
        runs.append(ShownRun(name, colour, name == source.featured, is_marked))
    return runs


def _rows(source: _Findings, board: Scoreboard, display: Display, column: str) -> list[ShownRow]:
    """Order the rows by category: the user's first, then as published or by axis, then overall."""
    groups = task_groups(source.anchor, column) if source.anchor else {}
    categories = {task: _group_name(name) for name, tasks in groups.items() for task in tasks}

    def row(line: ScoreLine, name: str, key: str) -> ShownRow:
        scores = [line.standings[position] for position in source.order]
        cells = [run.published for run in scores if run.published]
        settings = {cell.setting for cell in cells}
        shared = settings.pop() if len(settings) == 1 else ""
        category = "" if line.group else categories.get(line.rows[0][0], "")

        def note(position: int) -> str:
            cell = line.standings[position].published
            usual = (
                "; ".join(filter(None, ["" if shared else cell.setting, cell.note])) if cell else ""
            )
            return display.notes.get(source.runs[position], {}).get(key, usual)

        return ShownRow(
            key=key,
            name=name,
            line=line,
            scores=scores,
            notes=[*map(note, source.order)],
            category=display.categories.get(
                key, next((c.category for c in cells if c.category), category)
            ),
            setting=display.conditions.get(key, shared),
        )

    def place(row: ShownRow) -> tuple[int, bool, str]:
        axis, first = "" if any(source.published) else _axis_name(row.line), display.first_rows
        return first.index(row.name) if row.name in first else len(first), axis == _OUT_OF_100, axis

    lines = [line for line in board.lines if line.group or line.rows[0] not in display.hidden]
    rows = [
        row(line, _row_name(line, source, display), line.group or "/".join(line.rows[0]))
        for line in (lines if lines or board.overall else board.lines)
    ]
    rows.sort(key=place)
    order = [*dict.fromkeys(row.category for row in rows)]
    rows.sort(key=lambda row: order.index(row.category))
    if overall := board.overall:
        name = "Overall" if isinstance(source.settings.weights, str) else "Overall (weighted)"
        rows.append(replace(row(overall, name, ""), category="", total=True))
    return rows


def _row_name(line: ScoreLine, source: _Findings, display: Display) -> str:
    if line.group:
        return display.tasks.get(line.group, _group_name(line.group))
    task, metric = key = line.rows[0]
    name = display.tasks.get(task, task)
    if key in source.row_names:
        name = source.row_names[key]
    elif metric not in ("score", task):
        name += f" ({metric})"
    return name if re.search("↓|lower is better", name) else words.with_scale(name, line.scale)


def _group_name(value: str) -> str:
    """A value that was written for a program, such as data_analysis, as people write it."""
    return value.replace("_", " ").capitalize() if re.fullmatch(r"[a-z_]+", value) else value


def _bar_panels(rows: Sequence[ShownRow], runs: Sequence[ShownRun]) -> list[Panel]:
    """Give each stretch of rows with like scores a panel. A lone row has a group for each run."""

    def bars(row: ShownRow) -> list[Bar]:
        scale, factor = row.line.scale, words.display_factor(row.line.scale)
        return [
            Bar(
                series=run.label,
                value=None if standing.score is None else factor * standing.score,
                interval=None if standing.score is None else words.span(standing.interval, factor),
                label=label,
                decimals=len(label.partition(".")[2])
                if standing.published
                else scale.decimals(standing.score or 0),
                colour=run.colour,
                featured=run.featured,
            )
            for run, standing, label in zip(runs, row.scores, row.labels, strict=True)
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
    baseline, candidate = map(short_name, review.run_names)
    is_open = comparison.hinges_on_gaps or any(finding.doubted for finding in comparison.findings)
    if comparison.overall and primary and primary.is_summary and not (primary.interval or is_open):
        ahead = sum(row.gain > 0 for row in comparison.rows)
        benchmarks = counted(len(comparison.rows), "benchmark")
        return f"{candidate} scores above {baseline} on {ahead:,} of {benchmarks}", False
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
        title = f"{candidate} and {baseline} are too close to call{scope}"
    else:
        title += f"{scope} (not confirmed)"
    worse = [short_name(review.name_of(row)) for row in _confirmed_losses(review)]
    if not (comparison.overall and worse) or primary.verdict in ("worse", "leans_worse"):
        return title, False
    subject = "" if primary.verdict in ("better", "leans_better") else f" {candidate}"
    named = f"{title}, but{subject} is worse on {listed(worse, most=_MOST_IN_TITLE)}"
    title = fitting(named, f"{title}, but{subject} is worse in places")
    return title, title == named and len(worse) <= _MOST_IN_TITLE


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
    comparison, candidate = review.comparison, short_name(review.run_names[1])
    if blocking := [review.name_of(row) for row in review.decision.rows if row.blocks]:
        yield f"Must-pass items got worse in {listed(blocking)}."
    overall, losses = comparison.overall, _confirmed_losses(review)
    if retitled and overall and confirmed_gain(overall, review.settings) < 0:
        yield f"{candidate} is confirmed worse overall ({overall.scale.change(overall.gain)})."
    if losses and (retitled or not (in_title or losses == [comparison.primary])):
        named = [
            f"{short_name(review.name_of(row))} ({row.scale.change(row.difference or 0)})"
            for row in losses
        ]
        yield f"{candidate} is confirmed worse on {listed(named, most=_MOST_LOSSES)}."
    untested = (row for row in comparison.rows if row.is_summary and not row.interval)
    if behind := [short_name(review.name_of(row)) for row in untested if row.gain < 0]:
        baseline = short_name(review.run_names[0])
        yield f"{candidate} scores below {baseline} on {listed(behind, most=_MOST_LOSSES)}."
    yield from narrative.hidden_losses(review)
    yield from health.open_questions(review)
    yield from (note.text for note in comparison.notes if note.code in _ALWAYS)
    if comparison.hinges_on_gaps:
        yield "Unscored or missing items leave the result open."
    yield narrative.judge_line(review)
    if review.leaks and review.leaks.flagged.any():
        yield health.contamination_line(review)
        yield from narrative.leak_effects(review)
    yield health.suspected_line(review)
    if review.regrading:
        yield annotations.grades_in_use(review)
        yield annotations.correction_bias(review.regrading) if review.choices.use_corrected else ""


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
        f"Runs are compared by a test of their difference ({tests or 'none applies'}),"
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


def _primary_line(ranking: Ranking, board: Scoreboard) -> ScoreLine | None:
    """Return the line that the runs are ranked by, if any of those on show has it."""
    keys = ((ranking.rows[0].task, ranking.rows[0].metric),)
    only = (line for line in board.lines if line.rows == keys and len(ranking.rows) == 1)
    return board.overall or next(only, None)


def _ranking_title(ranking: Ranking, runs: Sequence[str], primary: ScoreLine | None) -> str:
    """Say which of these runs leads, and whether the lead is more than chance."""
    if any(guess.matters and guess.status == "doubted" for guess in ranking.assumptions):
        return ranking.headline
    pairs = zip(runs, primary.standings, strict=True) if primary else ()
    standings = {name: standing for name, standing in pairs if standing.score is not None}
    if primary is None or len(standings) < 2:
        return f"{len(runs)} runs, benchmark by benchmark"
    these = f"these {len(runs)} runs"
    if len(standings) < len(runs):
        these = f"the {len(standings)} runs with every benchmark"
    first, *others = sorted(
        standings, key=lambda name: -primary.scale.sign * (standings[name].score or 0)
    )
    rivals = [short_name(name) for name in others if standings[name].may_be_best]
    top = standings[first].score
    tied = [short_name(name) for name in others if standings[name].score == top]
    first = short_name(first)
    scope = " overall" if ranking.is_overall else ""
    is_tested = primary.items or all(standing.interval for standing in standings.values())
    if is_tested and rivals and len(rivals) == len(others):
        who = listed([first, *rivals]) if len(standings) == 2 else words.capitalise(these)
        return f"{who} are too close to call{scope}"
    best = "highest" if primary.scale.higher_is_better else "best"
    title = f"{first} has the {best}{scope} score of {these}"
    if tied:
        return f"{few_names([first, *tied])} share the {best}{scope} score"
    if not (rivals and is_tested):
        return title
    behind = rivals[0] if len(rivals) == 1 else f"{len(rivals)} of the others"
    caveats = f"its lead over {behind} may be chance", "its lead may be chance"
    return fitting(*(f"{title}, but {caveat}" for caveat in caveats))


def _ranking_warnings(ranking: Ranking, runs: Sequence[str], featured: str) -> Iterator[str]:
    """Yield what no choice takes off a ranking's pictures."""
    shown = [run for run in ranking.listed if run.name in runs]
    worse = {
        run.name: ranking.names_of(change.worse_rows)
        for run in shown
        if (change := run.against_baseline) and change.regresses
    }
    baseline = short_name(ranking.baseline or "")
    if featured in worse:
        rows = [*map(short_name, worse.pop(featured))]
        where = f" on {listed(rows, most=_MOST_LOSSES)}" if rows and ranking.is_overall else ""
        yield f"{short_name(featured)} is confirmed worse than {baseline}{where}."
    if worse:
        where = " on some task" if ranking.is_overall else ""
        yield f"Confirmed worse than {baseline}{where}: {listed([*map(short_name, worse)])}."
    against = next(run.against_baseline for run in shown if run.name == featured)
    if against and not ranking.is_tested:
        behind = [
            key for key, row in against.rows.items() if row.scale.sign * (row.difference or 0) < 0
        ]
        if rows := [*map(short_name, ranking.names_of(behind))]:
            where = listed(rows, most=_MOST_LOSSES)
            yield f"{short_name(featured)} scores below {baseline} on {where}."
    elif against and against.is_open and not against.regresses:
        yield f"{short_name(featured)} may be worse than {baseline}: see its own review."
    yield from (note.text for note in ranking.notes if note.code == "bad_cells")
    if hidden := len(ranking.listed) - len(shown):
        best = min((run.rank for run in ranking.runs if run.name in runs), default=1)
        ahead = sum(run.rank < best for run in ranking.runs)
        above = f", {ahead:,} of them with a better score than any here" if ahead else ""
        yield f"{counted(hidden, 'other run is', 'other runs are')} not shown{above}."
    if ranking.hinges_on_gaps:
        yield "Unscored or missing items leave the result open."
    yield from health.assumption_lines([guess for guess in ranking.assumptions if guess.matters])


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
    aside = len(ranking.absent)
    parts = [
        f"{counted(aside, 'run was', 'runs were')} set aside." if aside else "",
        *(note.text for note in ranking.notes if note.code in _ABOUT_ITEMS),
        provenance.changed_settings(ranking.settings, ranking.rows),
    ]
    return " ".join(filter(None, parts))


def _weighting_sentence(weights: object) -> str:
    how = f"all {weights} equally" if isinstance(weights, str) else "tasks by the chosen weights"
    return f"A score of several tasks weighs {how}, and has a padded normal interval."
