"""A ranking's exhibits: its forest plot, its table of tasks by runs, and its cost frontier."""

from collections.abc import Sequence
from itertools import pairwise

from evalstats.analysis.ranking import (
    AgainstBaseline,
    Change,
    ListedRun,
    RankedRow,
    RankedRun,
    Ranking,
)
from evalstats.analysis.resources import resource_name
from evalstats.model.notes import counted, few_names, listed
from evalstats.model.vocabulary.metrics import CURRENCIES
from evalstats.report.charts.palette import BAD, GOOD, GREY, INK, MUTED
from evalstats.report.charts.plot import Marker, Panel, Plot, PlotAxis, Series
from evalstats.report.charts.table import Axis, Cell, Column, Line, Mark, Table
from evalstats.report.text import study, words

_RUNS_ACROSS = 7
_SIGNS = {"worse": "▼ ", "better": "▲ "}
_ALL_NAMED = 12
"""With more runs than this, only those that stand out are labelled on the frontier's plot."""
_WIDE_SPREAD = 20
"""The dearest run over the cheapest, past which a linear axis crowds the cheap ones together."""


def ranks_exhibit(ranking: Ranking, credit: str = "") -> Table:
    """Draw each run's score, rank and verdict. A line's key is its run's position among them."""
    scale, level = ranking.scale, study.level(ranking)
    axis = words.score_axis(scale, score_title(ranking))
    ends = [end for run in ranking.runs for end in words.span(run.interval) or [run.score]]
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
    legend = [
        (
            "May be best" if len(ranking.contenders) > 1 else "The best",
            Mark(0, (0, 1), GOOD, "diamond", strong=True),
        ),
        ("Clearly not the best", Mark(0, (0, 1), GREY)),
    ]
    return Table(
        ranking.headline,
        study.ranking_context(ranking),
        columns,
        [
            *(_rank_line(ranking, key, run) for key, run in enumerate(ranking.runs)),
            *(_unranked_line(ranking, run) for run in ranking.unranked),
        ],
        [
            *ranks_method(ranking),
            f"{_correction_note(ranking)} {_dagger_note(ranking)}".strip(),
            study.closing_note(ranking, credit),
        ],
        Axis(
            3,
            axis.title,
            limits=(min(ends), max(ends)),
            suffix=axis.suffix,
            factor=axis.factor,
            reverse=not scale.higher_is_better,
            legend=legend if ranking.is_tested and len(ranking.runs) > 1 else (),
        ),
        warnings=study.leak_warning(ranking),
    )


def ranks_method(ranking: Ranking) -> list[str]:
    """Say what the intervals and the ranges of ranks mean."""
    if not any(run.interval for run in ranking.runs) and not ranking.is_tested:
        return ["Without counts or standard errors, no score has an interval, and no rank is sure."]
    note = f"Lines, and the ranks that a run could have, are {study.level(ranking)} intervals."
    if ranking.paired:
        note += " Runs are compared item by item, so two whose lines overlap can still differ."
    if any(run.rank_low == 1 and not run.may_be_best for run in ranking.runs):
        note += " “Unlikely first”: a closer comparison with the leaders rules it out."
    return [note]


def score_title(ranking: Ranking) -> str:
    """Name the score that a ranking goes by."""
    if not ranking.is_overall:
        return words.with_scale(words.capitalise(ranking.rows[0].title), ranking.scale)
    return f"Overall score ({words.weighting(ranking.settings)})"


def _rank_line(ranking: Ranking, key: int, run: RankedRun) -> Line:
    scale, interval, best = ranking.scale, run.interval, run.may_be_best
    places = f"{run.rank_low}" + (f"–{run.rank_high}" if run.rank_high > run.rank_low else "")
    if not ranking.is_tested or len(ranking.runs) == 1:
        best = False
    elif best:
        places += ", may be best" if len(ranking.contenders) > 1 else ", the best"
    elif run.rank_low == 1:
        places += ", unlikely first"
    cells = [
        Cell(str(run.rank), MUTED),
        Cell(run.name, bold=best, hint=run.name),
        Cell(study.score(scale, run.score), bold=best),
        Cell(words.score_range(scale, interval), MUTED)
        if interval
        else words.blank("too few items" if ranking.items else "no count"),
        Cell(places, GOOD if best else INK, bold=best),
    ]
    if ranking.resource:
        spend = run.resources.get(ranking.resource)
        cells.append(Cell(spend.scale.score(spend.mean)) if spend else words.blank("not measured"))
    if ranking.baseline:
        cells += _against_cells(ranking, run.against_baseline)
    mark = Mark(
        run.score,
        words.span(interval),
        GOOD if best else GREY,
        "diamond" if best else "circle",
        strong=best,
    )
    hint = f"{run.name}. Click to open its review."
    regression = bool(run.against_baseline and run.against_baseline.regresses)
    return Line(cells, [mark], key=key, regression=regression, hint=hint)


def _unranked_line(ranking: Ranking, run: ListedRun) -> Line:
    gap = Cell("–", MUTED, hint=words.capitalise(ranking.set_aside[run.name]))
    cells = [gap, Cell(run.name), gap, gap, words.blank("lacks benchmarks", gap.hint)]
    cells += [gap] if ranking.resource else []
    if ranking.baseline:  # A change over other benchmarks is not to be read beside the others'.
        is_compared = run.against_baseline or run.name == ranking.baseline
        cells += [gap, _against_cells(ranking, run.against_baseline)[1] if is_compared else gap]
    return Line(cells, regression=bool(run.against_baseline and run.against_baseline.regresses))


def _against_cells(ranking: Ranking, against: AgainstBaseline | None) -> list[Cell]:
    """Write a run's change from the baseline, and its verdict."""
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
        verdict = Cell(
            f"Worse on {_rows_phrase(worse)}", BAD, bold=True, hint=listed(worse, most=10)
        )
    else:
        label = look.label
        if against.verdict == "better" and primary and primary.verdict != "better":
            better = (key for key, row in against.rows.items() if row.verdict == "better")
            label += f" on {_rows_phrase(ranking.names_of(better))}"
        mark = " †" if against.is_open else ""
        verdict = Cell(label + mark, look.colour, look.strong and not against.is_open)
    return [Cell(change), verdict]


def _rows_phrase(rows: Sequence[str]) -> str:
    return rows[0] if len(rows) == 1 else f"{len(rows):,} tasks"


def _correction_note(ranking: Ranking) -> str:
    against = [change for run in ranking.listed if (change := run.against_baseline)]
    if not (against and ranking.is_tested):
        return ""
    tried = f"every task of {counted(len(against), 'candidate')}"
    text = f"Verdicts hold {study.allowance(ranking.settings, tried)}."
    if any(note.code in ("missing_items", "unscored") for note in ranking.notes):
        text += " Changes use all items shared with the baseline."
    return text


def _dagger_note(ranking: Ranking) -> str:
    changes = filter(None, (run.against_baseline for run in ranking.listed))
    if any(change.is_open and not change.regresses for change in changes):
        return "† Its own review shows a regression, or cannot rule one out."
    return ""


def is_model_card(ranking: Ranking) -> bool:
    """Tell whether only the benchmark table has all of a ranking's scores, as they were given."""
    return bool(ranking.unranked) or any(run.run.format == "published" for run in ranking.runs)


def tasks_exhibits(ranking: Ranking, credit: str = "") -> list[tuple[str, Table]]:
    """Tabulate each task's score, a few runs at a time, each table with its range of ranks.

    Every table has the baseline. A cell's key is its row times the number of runs, plus its run.
    """
    if len(ranking.rows) < 2 or len(ranking.runs) < 2:
        return []
    runs = [*enumerate(ranking.runs)]
    base = [pair for pair in runs if pair[1].name == ranking.baseline]
    others = [pair for pair in runs if pair[1].name != ranking.baseline]
    parts = [others[start : start + _RUNS_ACROSS] for start in range(0, len(others), _RUNS_ACROSS)]
    return [(_rank_range(part), _tasks_exhibit(ranking, base, part, credit)) for part in parts]


def _rank_range(runs: Sequence[tuple[int, RankedRun]]) -> str:
    return f"ranks {runs[0][1].rank} to {runs[-1][1].rank}"


def _tasks_exhibit(
    ranking: Ranking,
    base: Sequence[tuple[int, RankedRun]],
    others: Sequence[tuple[int, RankedRun]],
    credit: str,
) -> Table:
    runs, count = [*base, *others], len(ranking.runs)
    changes = filter(None, (run.against_baseline for _, run in others))
    worse = {row for change in changes for row in change.worse_rows}
    lines = [
        Line(
            [
                Cell(words.with_scale(row.name, row.scale)),
                words.items_cell(row.items, known=bool(row.items)),
                *(_task_cell(ranking, row, run, number * count + key) for key, run in runs),
            ],
            regression=(row.task, row.metric) in worse,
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
    if base and ranking.is_tested:
        verb = "is" if len(bad) == 1 else "are"
        title = f"None of these is confirmed worse than {ranking.baseline} on any task"
        title = (
            f"{few_names(bad)} {verb} worse than {ranking.baseline} on some task" if bad else title
        )
    part = f": {_rank_range(others)}" if len(runs) < count else ""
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
                [
                    Cell("Overall", bold=True),
                    words.items_cell(ranking.items, known=bool(ranking.items)),
                    *totals,
                ],
                total=True,
            ),
        ],
        [
            f"{key} {_correction_note(ranking)}".strip(),
            study.closing_note(ranking, credit),
        ],
        warnings=study.leak_warning(ranking),
    )


def _task_cell(ranking: Ranking, row: RankedRow, run: RankedRun, key: int) -> Cell:
    value = row.scores[run.name]
    text = row.scale.score(value)
    if ranking.baseline not in row.scores:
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


def _frontier_title(ranking: Ranking) -> str:
    front = [run.name for run in ranking.runs if run.on_frontier]
    resource = resource_name(ranking.resource or "")
    if len(front) == 1:
        return f"{front[0]} has both the best score and the lowest {resource}"
    if len(front) > 3:
        return f"{len(front):,} runs offer the best trade-offs between score and {resource}"
    return f"Nothing beats {listed(front)} on both score and {resource}"


def frontier_plot(ranking: Ranking, credit: str = "") -> Plot:
    """Plot each run's score against the ranking's chosen resource, with the Pareto frontier.

    A marker's key is its run's position in the ranking.
    """
    resource = ranking.resource or ""
    measured = [(key, run) for key, run in enumerate(ranking.runs) if resource in run.resources]
    markers = [_run_marker(ranking, key, run, len(measured)) for key, run in measured]
    front = sorted(
        (run.resources[resource].mean, run.score) for _, run in measured if run.on_frontier
    )
    stairs = [Marker(x, y) for (start, y), (end, _) in pairwise(front) for x in (start, end)]
    stairs += [Marker(x, y) for x, y in front[-1:]]
    legend = [("Best trade-off", Mark(0, (0, 1), GOOD, "diamond", dotted=True))]
    if len(front) < len(measured):
        legend.append(("Another run does better on both", Mark(0, None, GREY)))
    note = (
        f"Lines are {study.level(ranking)} intervals. The dotted line joins the best trade-offs; a"
        " run whose lines reach it may be as good."
    )
    if missing := [run.name for run in ranking.runs if resource not in run.resources]:
        note += f" Not measured for {listed(missing)}."
    scale = ranking.scale
    panel = Panel(
        x=_resource_axis(resource, measured[0][1].resources[resource].scale.unit, markers),
        y=words.score_axis(scale, score_title(ranking), reverse=not scale.higher_is_better),
        series=[Series("Runs", markers), Series("Frontier", stairs, 1.5, GOOD, dotted=True)],
    )
    footnotes = [note, study.closing_note(ranking, credit)]
    return Plot(
        _frontier_title(ranking),
        study.ranking_context(ranking),
        [panel],
        footnotes,
        legend,
        warnings=study.leak_warning(ranking),
    )


def _run_marker(ranking: Ranking, key: int, run: RankedRun, measured: int) -> Marker:
    usage, is_baseline = run.resources[ranking.resource or ""], run.name == ranking.baseline
    may_lead = run.may_be_best and len(ranking.contenders) <= _ALL_NAMED
    is_named = run.on_frontier or is_baseline or may_lead or measured <= _ALL_NAMED
    label = run.name + (" (baseline)" if is_baseline and run.name != "baseline" else "")
    score = study.score(ranking.scale, run.score)
    return Marker(
        usage.mean,
        run.score,
        size=9,
        colour=GOOD if run.on_frontier else GREY,
        symbol="diamond" if run.on_frontier else "circle",
        x_interval=words.span(usage.interval),
        y_interval=words.span(run.interval),
        label=label if is_named else "",
        strong=bool(run.on_frontier),
        key=key,
        hint=f"{run.name}: {score}, {usage.scale.score(usage.mean)}",
    )


def _resource_axis(resource: str, unit: str, markers: Sequence[Marker]) -> PlotAxis:
    ends = [end for marker in markers for end in marker.x_interval or [marker.x]]
    logarithmic, name = 0 < _WIDE_SPREAD * min(ends) < max(ends), resource_name(resource)
    title = f"{words.capitalise(name)} per item"
    title += "" if unit in ("", *CURRENCIES, name) else f" ({unit})"
    title += ", on a logarithmic scale" if logarithmic else ""
    prefix = CURRENCIES.get(unit, "")
    return PlotAxis(title, prefix=prefix, from_zero=not logarithmic, logarithmic=logarithmic)
