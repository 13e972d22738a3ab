"""The forest plot of a ranking, and its table of tasks by runs."""

from collections.abc import Sequence

from evalstats.analysis.against_baseline import AgainstBaseline, Change
from evalstats.analysis.ranking import Ranking
from evalstats.analysis.resources import resource_name
from evalstats.analysis.scale import OVERALL, UNIT
from evalstats.analysis.standings import RankedRow, RankedRun
from evalstats.model.notes import counted, listed
from evalstats.report.exhibit import (
    BAD,
    GOOD,
    GREY,
    INK,
    MUTED,
    Axis,
    Cell,
    Column,
    Exhibit,
    Line,
    Mark,
)
from evalstats.report.text import study, words

_RUNS_ACROSS = 7
_SIGNS = {"worse": "▼ ", "better": "▲ "}


def ranks_exhibit(ranking: Ranking, credit: str = "") -> Exhibit:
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
        name = words.capitalised(resource_name(ranking.resource))
        columns.append(Column(f"{name} per item", part="scores"))
    if ranking.baseline:
        group = "Against the baseline"
        columns += [
            Column("Change", group=group),
            Column("Verdict", "left", group=group, widest=100),
        ]
    return Exhibit(
        ranking.headline,
        study.ranking_context(ranking),
        columns,
        [_line(ranking, key, run, factor) for key, run in enumerate(ranking.runs)],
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
            study.closing(ranking, credit),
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
        return words.capitalised(ranking.rows[0].title) + words.scale_label(ranking.scale)
    weights = ranking.settings.weights
    return f"Overall score, {f'{weights} equal' if isinstance(weights, str) else 'own weights'}"


def _line(ranking: Ranking, key: int, run: RankedRun, factor: float) -> Line:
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
    whole, look = against.whole, words.VERDICTS[against.verdict]
    change = (
        "" if whole is None or whole.difference is None else whole.scale.change(whole.difference)
    )
    if any(own.blocks for own in against.rows.values()):
        verdict = Cell("Must-pass failed", BAD, bold=True)
    elif len(ranking.rows) > 1 and (worse := ranking.names_of(against.worse_rows)):
        verdict = Cell(f"Worse on {_where(worse)}", BAD, bold=True, hint=listed(worse, most=10))
    else:
        label = look.label
        if against.verdict == "better" and whole and whole.verdict != "better":
            better = (key for key, own in against.rows.items() if own.verdict == "better")
            label += f" on {_where(ranking.names_of(better))}"
        mark = " †" if against.is_open else ""
        verdict = Cell(label + mark, look.colour, look.strong and not against.is_open)
    return [Cell(change), verdict]


def _where(rows: Sequence[str]) -> str:
    return rows[0] if len(rows) == 1 else f"{len(rows):,} tasks"


def _against_note(ranking: Ranking) -> str:
    against = [own for run in ranking.runs if (own := run.against_baseline)]
    if not against:
        return ""
    tried = f"every row of {counted(len(against), 'candidate')}"
    text = f"Verdicts hold {study.allowance(ranking.settings, tried)}."
    if any(note.code in ("missing_items", "unscored") for note in ranking.notes):
        text += " A change is over all the items that the run shares with the baseline."
    if any(own.is_open and not own.regresses for own in against):
        text += " † Its own review shows a regression, or unscored items could hide one."
    return text


def tasks_exhibits(ranking: Ranking, credit: str = "") -> list[Exhibit]:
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
) -> Exhibit:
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
        _cell(study.score(ranking.scale, run.score), own.overall if own else None, None)
        for _, run in runs
        for own in [run.against_baseline]
    ]
    bad = [run.name for _, run in others if (own := run.against_baseline) and own.worse_rows]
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
    return Exhibit(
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
            study.closing(ranking, credit),
        ],
    )


def _task_cell(ranking: Ranking, row: RankedRow, run: RankedRun, key: int) -> Cell:
    value = row.scores[run.name]
    text = row.scale.score(value)
    if ranking.baseline is None:
        best = (max if row.scale.higher_is_better else min)(row.scores.values())
        return Cell(text, bold=value == best, key=key)
    against = run.against_baseline
    return _cell(text, against.rows.get((row.task, row.metric)) if against else None, key)


def _cell(text: str, change: Change | None, key: int | None) -> Cell:
    if change is None or change.difference is None:
        return Cell(text)
    verdict = "worse" if change.blocks else change.verdict
    look = words.VERDICTS[verdict]
    hint = f"{change.scale.change(change.difference)} against the baseline: {look.label.lower()}."
    if change.alone != change.verdict:
        hint += f" With no other candidate tried: {words.VERDICTS[change.alone].label.lower()}."
    colour = look.colour if verdict in _SIGNS else INK
    return Cell(_SIGNS.get(verdict, "") + text, colour, verdict == "worse", hint, key=key)
