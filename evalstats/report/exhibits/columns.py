"""What was read, in words: each column's values, means, use and direction.

The app's card and the command's table are both made of these.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Union

from evalstats import analysis
from evalstats.analysis.column_table import Column, ColumnTable
from evalstats.analysis.comparison import Comparison
from evalstats.analysis.scale import UNIT, Bounds, Scale
from evalstats.model.assumption import Assumption
from evalstats.model.notes import counted, is_prose, listed
from evalstats.model.run import STATED, Run
from evalstats.model.settings import Settings
from evalstats.report.charts import table as tables
from evalstats.report.text import words

if TYPE_CHECKING:
    from evalstats.analysis.history import History
    from evalstats.analysis.ranking import Ranking

Result = Union[Comparison, "Ranking", "History"]


USES = {
    "main": "Main score",
    "guard": "Must not slip",
    **{role: words.ROLES[role] for role in ("score", "cost", "group")},
    "ignored": "Not used",
    **words.ROLES,
    "text": "Just text",
}
"""What a column can be used as, the commonest first. Text is a group with too many values."""

_MOST_RUNS = 4
"""With more runs than this, only the lowest and the highest mean are shown."""
_LONGEST_LIST = 52
"""Characters. Any two words fit."""
_MOST_GROUPS = 50
_MOST_PRINTED = 20


def table_of(result: Result) -> ColumnTable:
    """The columns of a result's runs. A score whose range differs by task has no mean."""
    table = ColumnTable.of(_runs_of(result), result.settings, result.assumptions)
    columns = (
        replace(column, means=()) if len(ranges_of(column, result)) > 1 else column
        for column in table.columns
    )
    return replace(table, columns=tuple(columns))


def ranges_of(column: Column, result: Result) -> set[Bounds | None]:
    """The possible scores in each row that a column decides."""
    return {row.scale.bounds for row in result.rows if row.metric == column.name}


def open_assumptions(result: Result) -> list[Assumption]:
    """Those that a verdict hangs on, and every guessed direction in a team's own table."""
    is_table = all(run.format == "table" for run in _runs_of(result))
    return [a for a in result.assumptions if a.matters or (is_table and a.code == "direction")]


def _runs_of(result: Result) -> Sequence[Run]:
    if isinstance(result, Comparison) or not isinstance(result, analysis.ranking.Ranking):
        return result.runs
    return [entry.run for entry in result.listed]


def use_of(column: Column, settings: Settings) -> str:
    """The column's key in `USES`. Once any score is the main one, the others guard."""
    if column.role == "group" and column.distinct > _MOST_GROUPS and column.evidence != STATED:
        return "text"
    if column.role != "score" or not settings.primary:
        return column.role
    return "main" if column.name in settings.primary else "guard"


def word_label(word: str) -> str:
    return words.excerpt(word, 24) or "blank"


def looks_like(column: Column) -> str:
    """Its words if they are few, its range, or how many values it has. Never a sentence of it."""
    if not column.distinct:  # A run keeps no cells of some columns, so they only seem blank.
        return "blank" if column.role == "ignored" and not column.alternative else ""
    labels = [*map(word_label, column.values)]
    if len({*column.numbers.values()}) > 2:
        numbers = map(column.numbers.get, column.values)
        labels = [w if n is None else f"{w} = {n:g}" for w, n in zip(labels, numbers, strict=True)]
    is_short = column.numbers or len(", ".join(labels)) <= _LONGEST_LIST
    if labels and is_short and not any(map(is_prose, column.values)):
        return ", ".join(labels)
    if column.range:
        ends = (f"{end:,.0f}" if abs(end) >= 1_000 else f"{end:.3g}" for end in column.range)
        return (" or " if column.distinct == 2 else " to ").join(dict.fromkeys(ends))
    return counted(column.distinct, "value")


def two_words(column: Column) -> tuple[str, str] | None:
    """The word with the higher number and the other, if a column has just two.

    Of two words without numbers, the first is the one whose share is the column's mean.
    """
    values = sorted(column.numbers, key=lambda word: -column.numbers[word]) or column.values
    is_pair = len(values) == column.distinct + (not column.numbers and "" in values) == 2
    return (values[0], values[1]) if is_pair and not any(map(is_prose, values)) else None


def directions(column: Column) -> dict[bool, str]:
    """What to call each direction, by whether higher is better."""
    higher, lower = map(word_label, pair) if (pair := two_words(column)) else ("Higher", "Lower")
    return {True: higher, False: lower}


def higher_is_better(column: Column) -> bool | None:
    """None for a column without a direction, or while a verdict hangs on the guess of it."""
    if column.metric is None or column.role not in ("score", "cost"):
        return None
    is_asked = any(question.code == "direction" for question in column.questions)
    return None if is_asked else column.metric.higher_is_better


def mean_headers(names: Sequence[str]) -> Sequence[str]:
    return names if len(names) <= _MOST_RUNS else ("Lowest run", "Highest run")


def mean_texts(column: Column, runs: int) -> list[str]:
    """A text for each of `mean_headers`. A share of two words says which word it counts."""
    means = column.means or (None,) * runs
    if runs > _MOST_RUNS:
        known = [mean for mean in means if mean is not None]
        means = (min(known, default=None), max(known, default=None))
    metric, (low, high) = column.metric, column.range or UNIT
    is_size = metric and metric.unbounded and metric.kind != "pass_fail"
    is_share = low >= 0 and high <= 1 and not is_size and column.role != "cost"
    scale = Scale(UNIT if is_share else None, unit=metric.unit if metric else "")
    counts_a_word = two_words(column) and {*column.numbers.values()} <= {0, 1}
    word = f" {directions(column)[True]}" if counts_a_word else ""
    absent = "By task" if column.range and not column.means else ""
    return [absent if mean is None else scale.score(mean) + word for mean in means]


def by_importance(columns: Iterable[Column]) -> list[Column]:
    """The open columns, the scores, the costs, and then the others."""
    return sorted(
        columns, key=lambda c: (not c.questions, not c.is_open, c.role != "score", c.role != "cost")
    )


def rows_line(runs: Sequence[Run]) -> str:
    """How many items the runs have, what names each, and which rows were left out."""
    if all(run.format == "published" for run in runs):
        tasks = {task for run in runs for task in run.tasks}
        return f"Published scores on {counted(len(tasks), 'benchmark')}."
    counts = sorted({len(run.records.drop_duplicates(["task", "item"])) for run in runs})
    items = f"{counts[0]:,} to " * (len(counts) > 1) + counted(counts[-1], "item")
    header = {role: header for header, role in runs[0].reading.columns}
    if runs[0].shared_lines:
        items += ", with the runs side by side"
    elif key := header.get("item") or header.get("input"):
        items += f", named by “{key}”"
    notes = (note.text for run in runs for note in run.notes if note.code == "rows_left_out")
    return " ".join(
        [f"{items}. Averages are over all of a run’s items.", *[*dict.fromkeys(notes)][:2]]
    )


def columns_exhibit(result: Result) -> tables.Table:
    """Tabulate what each column was taken for, with a "?" where its owner has to say."""
    table, settings = table_of(result), result.settings
    shown = by_importance(table.columns)[:_MOST_PRINTED]
    rest = [column.name for column in table.columns if column not in shown]
    lines = []
    for column in (column for column in table.columns if column in shown):
        higher = higher_is_better(column)
        better = ("" if higher is None else directions(column)[higher]) + (
            "?" if column.is_open else ""
        )
        means, use = mean_texts(column, len(table.runs)), USES[use_of(column, settings)]
        texts = (column.name, looks_like(column), *means, use, better)
        lines.append(tables.Line([tables.Cell(text, bold=column.is_open) for text in texts]))
    return tables.Table(
        "What was read",
        rows_line(table.runs),
        [
            *(tables.Column(header, "left") for header in ("Column", "Looks like")),
            *map(tables.Column, mean_headers([run.shown_name for run in table.runs])),
            *(tables.Column(header, "left") for header in ("Used as", "Better is")),
        ],
        lines,
        [f"Other columns: {listed(rest)}."] if rest else [],
    )
