"""Which of a table's columns are metrics."""

import re
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from evalstats.metric import Metric
from evalstats.notes import Note
from evalstats.readers.formats.numbers import share_of_scores
from evalstats.readers.io import limits
from evalstats.readers.tables.answers import holds_answers, is_certainty
from evalstats.readers.tables.table import Table
from evalstats.readers.unclear import NoScoresError
from evalstats.vocabulary.columns import NAMES, plain, words

_TEXT_ROLES = ("input", "prompt", "expected", "output")
_NO_METRIC = {name for role in ("run", "task", "item", "repeat") for name in NAMES[role]}
_NO_METRIC |= {name for role in _TEXT_ROLES for name in NAMES[role]}
_NO_METRIC |= {"index", "idx", "row", "line", "no", "nr", "number", "level0", "turn", "answer"}
_NO_METRIC |= {"temperature", "topp", "topk", "maxtokens", "difficulty", "version", "year"}
_LAST_WORDS = {"id", "idx", "uuid", "timestamp", "tstamp", "ts", "date", "at", "created"}
_FIRST_WORDS = {"unnamed", "timestamp", "date"}
_CONTAINERS = {"scores", "score", "metrics", "feedback", "evaluations"}
_DESCRIBING = {"metadata", "meta", "config", "params"}
_DESCRIBING |= {name for role in ("input", "expected") for name in NAMES[role]}
_COUNTS = {"count", "total", "n", "weight"}
_YEAR_2001 = 1e9


@dataclass(frozen=True, eq=False)
class Measure:
    """A column of scores."""

    column: int
    metric: Metric
    values: NDArray[np.float64]


def find_measures(table: Table, run_rows: int) -> tuple[list[Measure], list[Note]]:
    """The score columns, then any other columns of numbers or pass/fail words.

    `run_rows` is the length of the table's longest run, which limits how many there may be.
    """
    main = _main_columns(table)
    limits.check_observations(run_rows * len(main), table.grid.name)
    measures = [Measure(c, Metric.named(name), table.numbers(c)) for c, name in main.items()]
    notes = []
    for column in table.spare:
        metric = Metric.named(_metric_name(table, column, [m.metric.name for m in measures]))
        if metric.resource:
            table, metric = _with_unit_removed(table, column, metric)
        if column in main or not _may_be_metric(table, column):
            continue
        extra = bool(main) or plain(metric.name) in _COUNTS
        numbers = table.grid.numbers(column, decimal=table.options.decimal)
        if numbers.fault and (extra or metric.resource):
            row, fault = numbers.fault
            text = (
                f"The column {table.grid.labels[column]!r} of {table.grid.name} is not used as a "
                f"metric: in {table.grid.place(row)}, {fault.partition('. ')[0]}."
            )
            notes.append(Note("column_left_out", text))
            continue
        values = table.numbers(column) if numbers.fault else numbers.values
        if not _is_bookkeeping(column, values):
            limits.check_observations(run_rows * (len(measures) + 1), table.grid.name)
            metric = replace(metric, default=metric.resource or not extra)
            measures.append(Measure(column, metric, values))
    if not (measures or holds_answers(table)):
        raise table.grid.unclear(
            "no column holds scores, which are numbers or words such as pass and fail. "
            "Choose the score column.",
            kind=NoScoresError,
        )
    return measures, notes


def _with_unit_removed(table: Table, column: int, metric: Metric) -> tuple[Table, Metric]:
    """Read "120 ms" as 120, taking the unit from the first cell. Any other unit stays a fault."""
    cells = table.grid.cells[column]
    typed = re.fullmatch(r"[\d., ]+?(ms|s|tokens|USD)", cells.iloc[(cells != "").argmax()])
    if not typed:
        return table, metric
    bare = table.grid.cells.copy(deep=False)
    bare[column] = cells.str.replace(f"([0-9]) ?{typed[1]}$", r"\1", regex=True)
    return replace(table, grid=replace(table.grid, cells=bare)), replace(metric, unit=typed[1])


def _main_columns(table: Table) -> dict[int, str]:
    """The columns that are the quality metrics, if the user or a header says so."""
    if chosen := table.chosen("score"):
        names: dict[int, str] = {}
        for column in chosen:
            names[column] = _metric_name(table, column, list(names.values()))
        return names
    if "score" not in table.roles:
        # In eval-arena, "correct" and "count" are what "pass1" was worked out from.
        return {c: name for c, name in table.names.items() if name == "pass1"}
    column, headers = table.roles["score"], table.grid.headers
    twins = [c for c in table.names if plain(headers[c]) == plain(headers[column])]
    if len(twins) > 1:
        raise table.grid.unclear(
            f"{len(twins)} columns are called {headers[column]!r}. "
            "Choose one as the score, or give each the name of its run."
        )
    return {column: "score"}


def _metric_name(table: Table, column: int, taken: list[str]) -> str:
    """Call "scores.accuracy" and "accuracy.score" by the part that means something."""
    name = table.names.get(column, table.grid.labels[column])
    parent, _, leaf = name.rpartition(".")
    short = parent if plain(leaf) in NAMES["score"] else name
    first, _, rest = short.partition(".")
    short = rest if rest and plain(first) in _CONTAINERS else short or "score"
    return name if short in taken or (short != name and short in table.names.values()) else short


def _may_be_metric(table: Table, column: int) -> bool:
    if is_certainty(table, column):
        return False
    name = table.names[column]
    parent, dot, leaf = name.partition(".")
    parts = words(name) or [""]
    if plain(name) in _NO_METRIC or parts[-1] in _LAST_WORDS or parts[0] in _FIRST_WORDS:
        return False
    if dot and (plain(parent) in _DESCRIBING or plain(leaf) in _NO_METRIC):
        return False
    if plain(name) == "label" and "output" in table.roles:
        # Beside a predicted class, the label is the right class and not a grade.
        return (
            share_of_scores(table.text("output")) < 0.5 <= share_of_scores(table.grid.cells[column])
        )
    if column == 0 and not table.grid.headers[0] and len(table.names) > 1:
        return False
    return share_of_scores(table.grid.cells[column]) >= 0.5


def _is_bookkeeping(column: int, values: NDArray[np.float64]) -> bool:
    """Whether the numbers are times of day or count the rows, whatever their header says."""
    counting = column == 0 and len(values) > 5 and values[0] in (0, 1)
    if counting and (np.diff(values) == 1).all():
        return True
    return bool((values[~np.isnan(values)] > _YEAR_2001).all())
