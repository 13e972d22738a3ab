"""Which of a table's columns are metrics, and which of those decide.

A column that the user or a header made the score must be readable in full. Any other column of
scores is a metric unless it is bookkeeping, and is set aside, never refused, while another can
decide.
"""

import math
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa

from evalstats.model.metric import Metric, is_binary
from evalstats.model.notes import Note, listed
from evalstats.model.vocabulary.cells import (
    MOST_GRADES,
    NOT_APPLICABLE,
    VERDICTS,
    YES_NO_LETTERS,
    are_grades,
)
from evalstats.model.vocabulary.columns import (
    DESCRIBING_OBJECTS,
    MOMENT_WORDS,
    NAMES,
    NEVER_METRICS,
    NUMBERING_WORDS,
    REMARK,
    SCORE_OBJECTS,
    is_known,
    may_name_items,
    names_a_grade,
    plain,
    words,
)
from evalstats.model.vocabulary.metrics import meaning_of, names_a_harm
from evalstats.readers.grids.fields import arrow_text
from evalstats.readers.grids.numbers import FEWEST_SERIALS, TOP_SCORE
from evalstats.readers.io import limits
from evalstats.readers.tables.answers import holds_answers, holds_classes, is_certainty
from evalstats.readers.tables.ids import repeated_items
from evalstats.readers.tables.table import Table
from evalstats.readers.unclear import NoScoresError
from evalstats.stats.checks import Floats, Integers
from evalstats.stats.crossing import MOST_LEVELS, is_crossed

_BEYOND_CHANCE = 1_000
"""Of this many ways to mark the rows, one would set the scores apart by luck."""
_MOST_STRAY_WORDS = 3
"""A column with few scores and more different words than this is a column of text."""
_SHARE = r"(?:[^0-9]{0,30} )?([0-9]{1,9}) ?(?:/|of|out of) ?([0-9]{1,9})(?: [^0-9]{0,30})?"
_GLANCE = 20
_YEAR_2001 = 1e9
"""In seconds since 1970. Larger numbers are moments."""


@dataclass(frozen=True, eq=False)
class Measure:
    """A column of scores."""

    column: int
    metric: Metric
    values: Floats
    spelled: bool = False
    """Whether the cells are words such as yes and no, and not numerals."""
    also_text: bool = False
    """Whether the cells are kept as text too, since they may be ids, groups or statuses."""
    fault: str | None = None
    """Where the first cell that is no score is, and what is wrong with it."""

    @property
    def decides(self) -> bool:
        metric = self.metric
        return metric.default and not metric.resource and metric.purpose != "description"

    def with_metric(self, **changes: Any) -> Self:
        """The same column, with these fields of its metric changed."""
        return replace(self, metric=replace(self.metric, **changes))


def with_shares(table: Table) -> Table:
    """The table with cells such as "8/9" and "passed 8 of 9" as the shares that they state."""
    grid = table.grid
    for column in (*table.spare, *filter(table.names.__contains__, [table.roles.get("score", -1)])):
        filled = grid.profile(column).filled
        if filled.empty or not filled.head(_GLANCE).str.fullmatch(_SHARE).all():
            continue
        parts = filled.str.extract(f"^{_SHARE}$").astype("float64")
        if (parts[0] <= parts[1]).all() and MOMENT_WORDS.isdisjoint(words(table.names[column])):
            shares = arrow_text(pa.array(parts[0] / parts[1])).set_axis(filled.index)
            grid = grid.with_cells(column, shares.reindex(grid.cells.index, fill_value=""))
    return replace(table, grid=grid)


def find_measures(table: Table, run_rows: int) -> tuple[list[Measure], list[Note]]:
    """The score columns, then any other columns of numbers or pass/fail words, with their notes.

    `run_rows` is the length of the table's longest run, which limits how many there may be.
    """
    main = _main_columns(table)
    limits.check_observations(run_rows * len(main), table.grid.name)
    measures = [
        _measure(table, column, name, table.numbers(column)).with_metric(default_guessed=False)
        for column, name in main.items()
    ]
    measures += [_stated_cost(table, column) for column in table.chosen("cost")]
    others = [c for c in table.spare if c not in main and _may_be_metric(table, c)]
    items = cache(partial(repeated_items, table))  # It is slow, and seldom needed.
    for column in others:
        name = _metric_name(table, column, [measure.metric.name for measure in measures])
        side = _side_measure(table, column, name, alone=not main and len(others) == 1)
        if side and not _is_bookkeeping(table.names[column], side.values, items):
            limits.check_observations(run_rows * (len(measures) + 1), table.grid.name)
            default, guessed = side.metric.resource or not main, not table.chosen("score")
            measures.append(side.with_metric(default=default, default_guessed=guessed))
    measures, notes = _with_faulty_set_aside(table, [_in_its_group(table, m) for m in measures])
    if all(measure.metric.purpose == "description" for measure in measures):
        _refuse_grades_in_words(table, {measure.column for measure in measures})
        if holds_classes(table):  # Then the labels say more than any length or setting does.
            measures = [
                measure.with_metric(default=measure.metric.resource) for measure in measures
            ]
    if not (measures or holds_answers(table)):
        raise table.grid.unclear(
            "no column holds scores, which are numbers or words such as pass and fail. "
            "Choose the score column, or give grades in words their numbers (--score-word).",
            kind=NoScoresError,
        )
    directed = [_with_direction(measure, measures) for measure in measures]
    return directed, [*notes, *_blank_note(table)]


def metrics_of_run(measures: Sequence[Measure], rows: Integers) -> list[Metric]:
    """The metrics as one run's rows show them. Beside one that varies, a constant is a setting."""
    varying = [
        measure
        for measure in measures
        if np.fmin.reduce(measure.values[rows]) < np.fmax.reduce(measure.values[rows])
    ]
    if not any(m.metric.default and m.metric.purpose != "description" for m in varying):
        return [measure.metric for measure in measures]

    def is_setting(measure: Measure) -> bool:
        # All ones or all zeros, in numerals, is as likely a check that every item passed or failed.
        unknown = measure.metric.default_guessed and measure.metric.purpose == "unknown"
        check = not measure.spelled and is_binary(np.nan_to_num(measure.values))
        return unknown and not check and measure not in varying

    return [
        replace(measure.metric, purpose="description") if is_setting(measure) else measure.metric
        for measure in measures
    ]


def _main_columns(table: Table) -> dict[int, str]:
    """The columns that are the quality metrics, if the user or a header says so, with names."""
    names: dict[int, str] = {}
    for column in table.chosen("score"):
        names[column] = _metric_name(table, column, list(names.values()))
    if names or "score" not in table.roles:
        return names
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
    short = rest if rest and plain(first) in SCORE_OBJECTS else short or "score"
    return name if short in taken or (short != name and short in table.names.values()) else short


def _measure(table: Table, column: int, name: str, values: Floats) -> Measure:
    """Describe a column of scores by its name and, above that, by its cells."""
    bland = plain(table.names.get(column, "")) == "value" and "score" not in table.roles
    metric = replace(Metric.guessed("value" if bland else name, values), name=name)
    first = table.grid.cells[column].iloc[np.argmax(~np.isnan(values))].strip().lower()
    if first in VERDICTS:  # Whatever the header says, a pass is what one wants.
        metric = Metric(name=name, default_guessed=True)
    elif name == "score" and names_a_harm(table.grid.name):  # As in "toxicity.csv".
        metric = replace(metric, direction_settled=False)
    may_be_id = metric.purpose == "unknown" and table.grid.profile(column).is_serial
    if may_be_id and not metric.resource:
        metric = replace(metric, purpose="description")
    label = table.grid.labels[column]
    metric = replace(metric, column=label, bounds=table.grid.scales.get(label))
    return Measure(column, metric, values, first.isalpha(), may_be_id or first in YES_NO_LETTERS)


def _side_measure(table: Table, column: int, name: str, *, alone: bool) -> Measure | None:
    """A column that no header or choice made the score. None if no cell of it is one."""
    cells, unit = table.grid.cells[column], _unit(table, column)
    numbers = table.grid.numbers(column, decimal=table.options.decimal)
    if numbers.fault and not alone:  # One metric of several need not apply to every item.
        cells = cells.mask(cells.str.lower().isin(NOT_APPLICABLE), "")
    if unit:  # Read "120 ms" as 120. Any other unit than the first cell's stays a fault.
        cells = cells.str.replace(f"([0-9]) ?{unit}$", r"\1", regex=True)
    if numbers.fault:
        grid = table.grid.with_cells(column, cells)
        numbers = grid.numbers(column, decimal=table.options.decimal)
    faulty = numbers.fault and table.grid.profile(column).holds_scores
    if np.isnan(numbers.values).all() and not faulty:
        return None
    measure = _measure(table, column, name, numbers.values)
    if numbers.fault:
        measure = replace(measure, fault=table.grid.place(numbers.fault[0]))
    return measure.with_metric(unit=unit or measure.metric.unit)


def _in_its_group(table: Table, measure: Measure) -> Measure:
    """Where "score_maths" is 0 in all rows but those of the type "maths", it does not apply."""
    parts = {*words(measure.metric.name)}
    if len(parts) < 2 or not measure.metric.default_guessed or not (measure.values == 0).any():
        return measure
    columns = {*table.spare, *(table.roles[role] for role in table.roles.keys() & {"task"})}
    for profile in (table.grid.profile(column) for column in sorted(columns)):
        groups = profile.head.unique()
        for group in groups if len(groups) <= MOST_GRADES and not profile.holds_scores else ():
            if set() < {*words(group)} < parts:
                inside = (profile.cells == group).to_numpy()
                scored = np.nan_to_num(measure.values) != 0
                if scored.any() and not scored[~inside].any():
                    return replace(measure, values=np.where(inside, measure.values, np.nan))
    return measure


def _stated_cost(table: Table, column: int) -> Measure:
    """A column that the user called a resource, whatever its name."""
    name = table.names.get(column, table.grid.labels[column])
    measure = _side_measure(table, column, name, alone=False)
    if measure is None or measure.fault:
        measure = _measure(table, column, name, table.numbers(column))
    unit, label = measure.metric.unit, measure.metric.column
    spent = Metric(name=name, resource=True, unbounded=True, higher_is_better=False, unit=unit)
    return Measure(column, replace(spent, purpose="description", column=label), measure.values)


def _with_faulty_set_aside(
    table: Table, measures: list[Measure]
) -> tuple[list[Measure], list[Note]]:
    """Set aside the columns with cells that are no scores. If no other decides, refuse the cell."""
    faulty = [measure for measure in measures if measure.fault]
    if not any(measure.decides and not measure.fault for measure in measures):
        for measure in faulty:
            scored = len(measures) == 1 or table.grid.profile(measure.column).holds_scores
            if measure.decides and scored:
                table.numbers(measure.column)  # This refuses the cell.
    notes = [
        Note(
            "column_left_out",
            f"The column {measure.metric.column!r} of {table.grid.name} is not used as a metric: "
            f"its cell in {measure.fault} is not a score.",
        )
        for measure in faulty
    ]
    # The other cells of a grade may still show a loss, which must not pass unseen.
    return [
        replace(measure.with_metric(default=False), also_text=True) if measure.fault else measure
        for measure in measures
        if not (measure.fault and measure.metric.resource)
    ], notes


def _with_direction(measure: Measure, measures: Sequence[Measure]) -> Measure:
    """Settle which way is better by a pass flag that a threshold on this score reproduces."""
    metric = measure.metric
    if metric.direction_settled or metric.resource or metric.purpose == "description":
        return measure
    for flag in measures:
        if flag.metric.direction_settled and not flag.metric.resource:
            scored = ~np.isnan(flag.values + measure.values)
            if (rises := _rises_with(flag.values[scored], measure.values[scored])) is not None:
                higher = rises == flag.metric.higher_is_better
                return measure.with_metric(higher_is_better=higher, direction_settled=True)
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
    """Whether a spare column holds scores, under a header that does not rule out a metric."""
    if table.grid.words.get(table.grid.labels[column]):
        return True  # The user gave its words their numbers.
    if _is_bookkeeping_by_name(table, column) or is_certainty(table, column):
        return False
    profile = table.grid.profile(column)
    if profile.holds_scores or _unit(table, column):
        return True
    # A metric that applies to few items is mostly words for "does not apply".
    others = profile.other_words(_MOST_STRAY_WORDS)
    return bool(others) and (profile.score_share > 0 or not profile.filled.isin(others).all())


def _unit(table: Table, column: int) -> str:
    """The unit in a resource's first cell, as in "120 ms"."""
    first = "".join(table.grid.profile(column).filled.head(1))
    typed = re.fullmatch(r"[\d., ]+?(ms|s|tokens|USD)", first)
    if typed and (column in table.chosen("cost") or Metric.named(table.names[column]).resource):
        return typed[1]
    return ""


def _is_bookkeeping_by_name(table: Table, column: int) -> bool:
    name = table.names[column]
    parent, dot, leaf = name.partition(".")
    if plain(name) in NEVER_METRICS or words(name)[:1] == ["unnamed"]:
        return True
    if dot and (plain(parent) in DESCRIBING_OBJECTS or plain(leaf) in NEVER_METRICS):
        return True
    if plain(name) == "label" and "output" in table.roles:
        # Beside a predicted class, the label is the right class and not a grade.
        return table.profile("output").holds_scores
    return column == 0 and not table.grid.headers[0] and len(table.names) > 1


def _is_bookkeeping(name: str, values: Floats, items: Callable[[], Integers | None]) -> bool:
    """Whether the numbers are ids, moments, row numbers, or a setting tried on every item.

    `items` numbers each row's item, if some item has several rows.
    """
    scores, parts = values[~np.isnan(values)], words(name) or [""]
    if meaning_of(name).purpose == "quality" and scores.max(initial=0) <= TOP_SCORE:
        return False
    if (scores > _YEAR_2001).all():
        return True
    if parts[-1] in MOMENT_WORDS or parts[0] in MOMENT_WORDS:
        return bool(scores.max() > TOP_SCORE)
    integral = not (scores % 1).any()
    if integral and parts[-1] in NUMBERING_WORDS:
        # Passes and fails are no id, but two runs or two groups may be numbered 0 and 1.
        return not is_binary(scores) or (parts[-1] in ("id", "idx") and not may_name_items(name))
    if integral and _counts_the_rows(values):
        return True
    levels, distinct = pd.factorize(values, use_na_sentinel=False)
    numbered = items() if 1 < len(distinct) <= MOST_LEVELS else None
    return numbered is not None and is_crossed(numbered, levels)


def _counts_the_rows(values: Floats) -> bool:
    """In order, perhaps starting again for each run; or shuffled, with none left out."""
    if len(values) < FEWEST_SERIALS or not np.ptp(values) >= FEWEST_SERIALS - 1:
        return False
    if ((np.diff(values) == 1) | (values[1:] == values[0])).all():
        return True
    complete = len(values) > 2 * FEWEST_SERIALS and np.ptp(values) == len(values) - 1
    return bool(complete and pd.Index(values).is_unique)


def _refuse_grades_in_words(table: Table, numeric: Collection[int]) -> None:
    """Ask for the numbers of the words that are likeliest to be grades, if any could be."""
    by_words, by_header = [], []
    for column in (column for column in table.spare if column not in numeric):
        name, profile = table.names[column], table.grid.profile(column)
        grades = profile.other_words(MOST_GRADES) or []
        if are_grades("", grades):
            by_words.append((name, grades))
        elif are_grades("score" if names_a_grade(name) else name, grades):
            # The groups of a design are equally large, and outcomes seldom are.
            sizes = np.bincount(profile.codes)
            by_header += [] if FEWEST_SERIALS < sizes.min() == sizes.max() else [(name, grades)]
    for name, grades in () if holds_classes(table) else (*by_words, *by_header):
        raise table.grid.unclear(
            f"{name!r} holds grades in words: {listed(grades, most=MOST_GRADES)}. Give each word "
            "its number (--score-word WORD=NUMBER). Choose the score column if it is another.",
            kind=NoScoresError,
            words=grades,
        )


def _blank_note(table: Table) -> list[Note]:
    """Name the columns that could have been metrics, had they held anything."""
    filled = {table.names[column]: table.grid.profile(column).filled for column in table.spare}
    blank = [
        repr(name)
        for name, cells in filled.items()
        if not is_known(name) and (Metric.named(name).direction_settled or not REMARK.search(name))
        if all(some.str.lower().isin(NOT_APPLICABLE).all() for some in (cells.head(1), cells))
    ]
    text = f"Blank in every row of {table.grid.name}, so not compared: {listed(blank, most=8)}."
    return [Note("blank_column", text)] if blank else []
