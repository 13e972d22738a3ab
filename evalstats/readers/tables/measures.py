"""Which of a table's columns are metrics, and which of those decide."""

import math
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from evalstats.model.metric import Metric, is_binary
from evalstats.model.notes import Note, listed
from evalstats.model.vocabulary.cells import MOST_GRADES, NOT_APPLICABLE, are_grades
from evalstats.model.vocabulary.columns import NAMES, is_known, may_name_items, plain, words
from evalstats.model.vocabulary.metrics import meaning_of, names_a_harm
from evalstats.readers.grids.numbers import other_words, share_of_scores
from evalstats.readers.io import limits
from evalstats.readers.tables.answers import holds_answers, holds_classes, is_certainty
from evalstats.readers.tables.table import Table
from evalstats.readers.unclear import NoScoresError
from evalstats.stats.checks import Floats, Integers
from evalstats.stats.crossing import MOST_LEVELS, is_crossed

_CONTAINERS = {"scores", "score", "metrics", "feedback", "evaluations"}
_REMARKS = re.compile(r"note|comment|remark|reason|feedback|error|message", re.IGNORECASE)
_VERDICT_WORDS = ("pass", "passed", "fail", "failed", "correct", "incorrect")
_BEYOND_CHANCE = 1_000
"""Of this many ways to mark the rows, one would set the scores apart by luck."""
_MOST_STRAY_WORDS = 3
"""A column of scores with more different words than this among them is a column of text."""
ItemNumbers = Callable[[], Integers | None]
"""Numbers each row's item, if some item has several rows. It is slow, and seldom needed."""
_ROLES = ("run", "task", "item", "repeat", "input", "prompt", "expected", "output")
_NO_METRIC = {name for role in _ROLES for name in NAMES[role]}
_NUMBERINGS = {"id", "idx", "uuid", "index", "number", "no", "nr", "ref", "key", "ticket", "code"}
_MOMENTS = {"timestamp", "tstamp", "ts", "date", "at", "created"}
_DESCRIBING = {"metadata", "meta", "config", "params"}
_YEAR_2001 = 1e9
_TOP_SCORE = 100
_FEWEST_SERIALS = 6
"""Fewer numbers than this may count upwards, or all differ, by chance."""


@dataclass(frozen=True, eq=False)
class Measure:
    """A column of scores."""

    column: int
    metric: Metric
    values: Floats
    spelled: bool = False
    """Whether the cells are words such as yes and no, and not numerals."""
    also_text: bool = False
    """Whether the cells are kept as text too, since they may be ids or statuses."""


def find_measures(
    table: Table, run_rows: int, items: ItemNumbers
) -> tuple[list[Measure], list[Note]]:
    """The score columns, then any other columns of numbers or pass/fail words.

    `run_rows` is the length of the table's longest run, which limits how many there may be.
    """
    main = _main_columns(table)
    limits.check_observations(run_rows * len(main), table.grid.name)
    chosen = bool(table.chosen("score"))
    measures = [_measure(table, c, name, table.numbers(c)) for c, name in main.items()]
    measures = [_with(own, default_guessed=False) for own in measures]
    others = [c for c in table.spare if c not in main and _may_be_metric(table, c)]
    notes: list[Note] = []
    for column in others:
        name = _metric_name(table, column, [own.metric.name for own in measures])
        found = _other_measure(
            table, column, name, notes, beside_score=bool(main), alone=len(others) == 1
        )
        if found and not is_bookkeeping(table.names[column], found.values, items):
            limits.check_observations(run_rows * (len(measures) + 1), table.grid.name)
            measures.append(_with(found, default_guessed=not chosen))
    if not any(own.metric.purpose != "description" for own in measures):
        _refuse_grades_in_words(table, {own.column for own in measures})
        if holds_classes(table):  # Then the labels say more than any length or setting does.
            measures = [_with(own, default=own.metric.resource) for own in measures]
    if not (measures or holds_answers(table)):
        raise table.grid.unclear(
            "no column holds scores, which are numbers or words such as pass and fail. "
            "Choose the score column, or give grades in words their numbers (--score-word).",
            kind=NoScoresError,
        )
    return [_directed(own, measures) for own in measures], [*notes, *_blank_note(table)]


def _with(measure: Measure, **changes: Any) -> Measure:
    return replace(measure, metric=replace(measure.metric, **changes))


def _measure(table: Table, column: int, name: str, values: Floats) -> Measure:
    bland = plain(table.names.get(column, "")) == "value" and "score" not in table.roles
    metric = Metric.guessed("value" if bland else name, values)
    metric = replace(metric, name=name, column=table.grid.labels[column])
    first = table.grid.cells[column].iloc[np.argmax(~np.isnan(values))].strip().lower()
    if first in _VERDICT_WORDS:  # Whatever the header says, a pass is what one wants.
        metric = Metric(name=name, column=metric.column, default_guessed=True)
    elif name == "score" and names_a_harm(table.grid.name):  # As in "toxicity.csv".
        metric = replace(metric, direction_settled=False)
    may_be_id = metric.purpose == "unknown" and may_be_serial_numbers(values)
    if may_be_id and not metric.resource:
        metric = replace(metric, purpose="description")
    return Measure(column, metric, values, first.isalpha(), may_be_id)


def _other_measure(
    table: Table, column: int, name: str, notes: list[Note], *, beside_score: bool, alone: bool
) -> Measure | None:
    """A column that no header or choice made the score. `notes` gains any word about it."""
    table, unit = _with_unit_removed(table, column)
    if beside_score or not alone:  # One metric of several need not apply to every item.
        cells = table.grid.cells[column]
        table = _with_cells(table, column, cells.mask(cells.str.lower().isin(NOT_APPLICABLE), ""))
    numbers = table.grid.numbers(column, decimal=table.options.decimal)
    if np.isnan(numbers.values).all() and not numbers.fault:
        return None
    found = _measure(table, column, name, numbers.values)
    found = _with(
        found, default=found.metric.resource or not beside_score, unit=unit or found.metric.unit
    )
    if numbers.fault is None:
        return found
    cells, metric = table.grid.cells[column], found.metric
    if is_bookkeeping(table.names[column], numbers.values) and metric.purpose != "quality":
        return None
    deciding = metric.default and not metric.resource and metric.purpose != "description"
    if deciding and (alone or share_of_scores(cells) >= 0.5):
        table.numbers(column)  # This refuses the cell.
    row, fault = numbers.fault
    text = (
        f"The column {table.grid.labels[column]!r} of {table.grid.name} is not used as a "
        f"metric: in {table.grid.place(row)}, {fault.partition('. ')[0]}."
    )
    notes.append(Note("column_left_out", text))
    # Its other cells may still show a loss, which must not pass unseen.
    watched = not metric.resource and other_words(cells, _MOST_STRAY_WORDS)
    return replace(_with(found, default=False), also_text=True) if watched else None


def metrics_of_run(measures: Sequence[Measure], rows: Integers) -> list[Metric]:
    """The metrics as one run's rows show them. Beside one that varies, a constant is a setting."""
    varies = [
        np.fmin.reduce(own.values[rows]) < np.fmax.reduce(own.values[rows]) for own in measures
    ]
    deciding = [own.metric.default and own.metric.purpose != "description" for own in measures]
    if not any(np.logical_and(varies, deciding)):
        return [own.metric for own in measures]

    def is_setting(own: Measure) -> bool:
        # All ones or all zeros, in numerals, is as likely a check that every item passed or failed.
        unknown = own.metric.default_guessed and own.metric.purpose == "unknown"
        return unknown and (own.spelled or not is_binary(np.nan_to_num(own.values)))

    return [
        replace(own.metric, purpose="description") if not varied and is_setting(own) else own.metric
        for own, varied in zip(measures, varies, strict=True)
    ]


def _directed(measure: Measure, measures: Sequence[Measure]) -> Measure:
    """A pass flag that a threshold on this score reproduces says which way is better."""
    metric = measure.metric
    if metric.direction_settled or metric.resource or metric.purpose == "description":
        return measure
    for flag in measures:
        if flag.metric.direction_settled and not flag.metric.resource:
            scored = ~np.isnan(flag.values + measure.values)
            marks, scores = flag.values[scored], measure.values[scored]
            if (rises := _rises_with(marks, scores)) is not None:
                higher = rises == flag.metric.higher_is_better
                return _with(measure, higher_is_better=higher, direction_settled=True)
    return measure


def _rises_with(flags: Floats, scores: Floats) -> bool | None:
    """Whether the ones have the higher scores; None unless they are set apart beyond chance."""
    ones, zeros = scores[flags == 1], scores[flags == 0]
    rarer = min(len(ones), len(zeros), _BEYOND_CHANCE)
    if not is_binary(flags) or math.comb(len(flags), rarer) < _BEYOND_CHANCE:
        return None
    if ones.min() > zeros.max():
        return True
    return False if ones.max() < zeros.min() else None


def _may_be_metric(table: Table, column: int) -> bool:
    if is_bookkeeping_by_name(table, column) or is_certainty(table, column):
        return False
    cells = table.grid.cells[column]
    if (share := share_of_scores(cells)) >= 0.5 or _typed_unit(table, column):
        return True
    words = other_words(cells, _MOST_STRAY_WORDS)
    # A metric that applies to few items is mostly words for "does not apply".
    return bool(words) and (share > 0 or not cells.isin([*(words or ()), ""]).all())


def _typed_unit(table: Table, column: int) -> str:
    """The unit in a resource's first cell, as in "120 ms"."""
    cells = table.grid.cells[column]
    typed = re.fullmatch(r"[\d., ]+?(ms|s|tokens|USD)", cells.iloc[(cells != "").argmax()])
    return typed[1] if typed and Metric.named(table.names[column]).resource else ""


def _with_unit_removed(table: Table, column: int) -> tuple[Table, str]:
    """Read "120 ms" as 120. Any other unit than the first cell's stays a fault."""
    if not (unit := _typed_unit(table, column)):
        return table, ""
    bare = table.grid.cells[column].str.replace(f"([0-9]) ?{unit}$", r"\1", regex=True)
    return _with_cells(table, column, bare), unit


def _with_cells(table: Table, column: int, cells: pd.Series) -> Table:
    changed = table.grid.cells.copy(deep=False)
    changed[column] = cells
    return replace(table, grid=replace(table.grid, cells=changed))


def _refuse_grades_in_words(table: Table, numeric: Collection[int]) -> None:
    for column in (column for column in table.spare if column not in numeric):
        words = other_words(table.grid.cells[column], MOST_GRADES) or []
        if are_grades(table.names[column], words) and not holds_classes(table):
            raise table.grid.unclear(
                f"{table.names[column]!r} holds grades in words: {listed(words, most=MOST_GRADES)}."
                " Give each word its number (--score-word WORD=NUMBER). Choose the score column if"
                " it is another.",
                kind=NoScoresError,
                words=words,
            )


def _blank_note(table: Table) -> list[Note]:
    names = {column: table.names[column] for column in table.spare}
    blank = [
        repr(name)
        for column, name in names.items()
        if not is_known(name)
        and (Metric.named(name).direction_settled or not _REMARKS.search(name))
        and (table.grid.cells[column].head(1).str.lower().isin([*NOT_APPLICABLE, ""])).all()
        and table.grid.cells[column].str.lower().isin([*NOT_APPLICABLE, ""]).all()
    ]
    text = f"Blank in every row of {table.grid.name}, so not compared: {listed(blank, most=8)}."
    return [Note("blank_column", text)] if blank else []


def _main_columns(table: Table) -> dict[int, str]:
    """The columns that are the quality metrics, if the user or a header says so."""
    if chosen := table.chosen("score"):
        names: dict[int, str] = {}
        for column in chosen:
            names[column] = _metric_name(table, column, list(names.values()))
        return names
    if "score" not in table.roles:
        return {}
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


_NO_METRIC |= {"index", "idx", "row", "line", "no", "nr", "number", "level0", "turn", "answer"}
_NO_METRIC |= {"temperature", "topp", "topk", "maxtokens", "difficulty", "version", "year"}
_DESCRIBING |= {name for role in ("input", "expected") for name in NAMES[role]}


def is_bookkeeping_by_name(table: Table, column: int) -> bool:
    """Whether the header alone rules out a metric."""
    name = table.names[column]
    parent, dot, leaf = name.partition(".")
    if plain(name) in _NO_METRIC or words(name)[:1] == ["unnamed"]:
        return True
    if dot and (plain(parent) in _DESCRIBING or plain(leaf) in _NO_METRIC):
        return True
    if plain(name) == "label" and "output" in table.roles:
        # Beside a predicted class, the label is the right class and not a grade.
        return share_of_scores(table.text("output")) >= 0.5
    return column == 0 and not table.grid.headers[0] and len(table.names) > 1


def is_bookkeeping(name: str, values: Floats, items: ItemNumbers = lambda: None) -> bool:
    """Whether the numbers are ids, moments, row numbers, or a setting tried on every item."""
    scores, parts = values[~np.isnan(values)], words(name) or [""]
    if (scores > _YEAR_2001).all():
        return True
    purpose = meaning_of(name).purpose
    if purpose == "quality" and scores.max() <= _TOP_SCORE:
        return False
    if parts[-1] in _MOMENTS or parts[0] in _MOMENTS:
        return bool(scores.max() > _TOP_SCORE)
    whole = not (scores % 1).any()
    if whole and parts[-1] in _NUMBERINGS:
        # Passes and fails are no id, but two runs or two groups may be numbered 0 and 1.
        return not is_binary(scores) or (parts[-1] in ("id", "idx") and not may_name_items(name))
    if whole and _counts_the_rows(values):
        return True
    levels, distinct = pd.factorize(values, use_na_sentinel=False)
    numbered = items() if 1 < len(distinct) <= MOST_LEVELS else None
    return numbered is not None and is_crossed(numbered, levels)


def may_be_serial_numbers(values: Floats) -> bool:
    """Whether these are whole numbers, too large for a usual scale, that never recur."""
    if len(values) < _FEWEST_SERIALS or not values.max() > _TOP_SCORE or (values % 1).any():
        return False
    return pd.Index(values).is_unique


def _counts_the_rows(values: Floats) -> bool:
    """In order, perhaps starting again for each run; or shuffled, with none left out."""
    if len(values) < _FEWEST_SERIALS or not np.ptp(values) >= _FEWEST_SERIALS - 1:
        return False
    if ((np.diff(values) == 1) | (values[1:] == values[0])).all():
        return True
    complete = len(values) > 2 * _FEWEST_SERIALS and np.ptp(values) == len(values) - 1
    return bool(complete and pd.Index(values).is_unique)
