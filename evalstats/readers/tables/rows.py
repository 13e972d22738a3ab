"""The closing rows that sum up a table, whatever they are called."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from evalstats.model.run import LARGEST_SCORE
from evalstats.model.vocabulary.columns import plain, words
from evalstats.model.vocabulary.metrics import meaning_of
from evalstats.readers.grids.numbers import is_score, parse_numbers, share_of_scores
from evalstats.readers.tables.table import Table
from evalstats.stats.checks import Floats

_LONGEST_FOOTER = 8
_KEYS = ("item", "input")
_SAMPLE = 200
_LONGEST_LABEL = 40
_FEWEST_FOR_A_PATTERN = 5
"""It takes this many rows to show what the ids or the scores of a table are like."""
_FIGURE = re.compile(r"(?<![\w.-])\d+(?:[.,](\d+))?(?!\w)")
_SUMMING = {"total", "totals", "sum", "count", "mean", "average", "avg", "rate", "overall"}
_SUMMING |= {"median", "std", "stdev", "stddev", "sd", "deviation"}
_EXTREMES = {"min", "max", "minimum", "maximum", "lowest", "highest"}
_LABEL = (
    r"^\s*((grand |sub-? ?|overall )?(totals?|sum|average|avg|mean)( score)?|overall|median"
    r"|summary|pass rate|std ?dev|gesamt|summe|mittelwert|moyenne|promedio|итого|всего|среднее"
    r"|合计|合計|总计|平均)\s*(\(.*\))?[:.]?\s*$"
)


def footer_length(table: Table) -> int:
    """How many of the last rows are unlike the items above, and hold figures that sum them up."""
    cells = table.grid.cells[[*table.names]]
    tail = cells.tail(_LONGEST_FOOTER).to_numpy().tolist()
    sample = cells.iloc[: -1 : len(cells) // _SAMPLE + 1]
    for length in range(min(len(tail), (len(cells) - 1) // 2), 0, -1):
        above = cells.index[-length]
        body = _Body(table, len(cells) - length, sample[sample.index < above])
        rows = tail[-length:]
        if all(map(body.is_unlike, rows)) and body.is_summed_by(rows):
            return length
    return 0


@dataclass(frozen=True, eq=False)
class _Body:
    """The rows above a possible footer."""

    table: Table
    size: int
    sample: pd.DataFrame

    def is_unlike(self, row: Sequence[str]) -> bool:
        """Whether a row is labelled unlike the ids, or holds a number that no item has."""
        labelled = self._is_labelled_unlike(row) or _names_an_extreme(row)
        return labelled or self._holds_a_strange_number(row)

    def is_summed_by(self, rows: Sequence[Sequence[str]]) -> bool:
        """Each row has to show it, apart from headings, which hold no score at all."""
        scored = [row for row in rows if any(is_score(cell) or _figures(cell) for cell in row)]
        # An item may be called Max, so such a row counts only beside other summaries.
        others = [row for row in scored if not _names_an_extreme(row)]
        return bool(others) and all(map(self._sums_up, others))

    def _sums_up(self, row: Sequence[str]) -> bool:
        labels = (
            cell for cell, cells in zip(row, self._spellings, strict=True) if cell not in cells
        )
        named = any(map(_names_a_summary, labels))
        strange = self._holds_a_strange_number(row)
        if named and strange:  # Then it is no item, even if its figure is out of date.
            return True
        keyed = not self.table.roles.keys().isdisjoint(_KEYS)
        unproven = not (strange or keyed) and self.size < _FEWEST_FOR_A_PATTERN
        if not named and (unproven or self._is_keyed_like_an_item(row)):
            return False
        figures = [figure for cell in row for figure in _figures(cell)]
        # An item's own 0 or 1 equals some total often enough.
        figures = [own for own in figures if named or strange or own[0] not in (0, 1)]
        totals = self._totals if named or strange else self._totals_of_varying
        matched = any((np.abs(totals - value) <= slack).any() for value, slack in figures)
        return matched and (named or strange or not self._is_complete_item(row))

    def _is_keyed_like_an_item(self, row: Sequence[str]) -> bool:
        """Whether a row has an id or a question like the others', as a failed item still has."""
        roles, columns = self.table.roles, [*self.table.names]
        for at in (columns.index(roles[role]) for role in _KEYS if role in roles):
            cell, cells = row[at], self._spellings[at]
            numbered = all(map(_has_digit, (cell, *cells))) and is_score(cell) == self._scored[at]
            if cell and (
                cell in cells or numbered or cell[-1] == "?" or len(cell) > _LONGEST_LABEL
            ):
                return True
        return False

    def _is_complete_item(self, row: Sequence[str]) -> bool:
        """Whether a row has a grade, of those that items have, in every column of scores."""
        return all(
            cell in cells and len(cells) < _FEWEST_FOR_A_PATTERN * 3
            for cell, cells, scored in zip(row, self._spellings, self._scored, strict=True)
            if scored
        ) and all(cell or "" in cells for cell, cells in zip(row, self._spellings, strict=True))

    def _is_labelled_unlike(self, row: Sequence[str]) -> bool:
        for cell, cells, scored in zip(row, self._spellings, self._scored, strict=True):
            if cell in cells or is_score(cell):
                continue
            if not cell or scored or _names_a_summary(cell):
                return True
            if len(cells) > 1 and all(map(_has_digit, cells)) and not _has_digit(cell):
                return True
        return False

    def _holds_a_strange_number(self, row: Sequence[str]) -> bool:
        """A fraction or a sum, in a column of a few whole grades or of passes and fails."""
        for cell, grades in zip(row, self._grades, strict=True):
            if grades is not None and (figures := _figures(cell)):
                value = figures[0][0]
                if value % 1 or value > 2 * max(grades.max(), 1) or "%" in cell:
                    return True
        return False

    @cached_property
    def _spellings(self) -> list[set[str]]:
        return [set(cells.tolist()) for _, cells in self.sample.items()]

    @cached_property
    def _scored(self) -> list[bool]:
        filled = (cells[cells != ""] for _, cells in self.sample.items())
        return [len(cells) > 0 and share_of_scores(cells) == 1 for cells in filled]

    @cached_property
    def _grades(self) -> list[Floats | None]:
        """For each column of a few whole scores, those scores."""

        def grades(cells: set[str]) -> Floats | None:
            values = parse_numbers(pd.Series([*cells - {""}], dtype="str")).values
            few = 2 * len(np.unique(values)) <= len(self.sample) and values.max() <= 10
            return values if few and not (values % 1).any() and "%" not in "".join(cells) else None

        return [
            grades(cells) if scored and len(cells) <= 20 else None
            for cells, scored in zip(self._spellings, self._scored, strict=True)
        ]

    @cached_property
    def _columns(self) -> list[Floats]:
        cells = self.table.grid.cells
        numeric = (
            c for c in self.table.names if share_of_scores(cells[c].iloc[: self.size]) >= 0.5
        )
        columns = (self.table.grid.numbers(column).values[: self.size] for column in numeric)
        return [own for values in columns if len(own := values[np.abs(values) <= LARGEST_SCORE])]

    @cached_property
    def _totals(self) -> Floats:
        summaries = (x for own in self._columns for x in (*_summaries(own), np.median(own)))
        return np.array([self.size, *summaries])

    @cached_property
    def _totals_of_varying(self) -> Floats:
        return np.array([x for own in self._columns if np.ptp(own) for x in _summaries(own)])


def _summaries(scores: Floats) -> Iterator[float]:
    count, total, mean = len(scores), scores.sum(), scores.mean()
    yield from (count, total, mean, 100 * mean, count - total, 100 * (1 - mean))
    yield from (scores.std(), scores.std(ddof=min(1, count - 1)))


def _has_digit(cell: str) -> bool:
    return any(map(str.isdigit, cell))


def _figures(cell: str) -> list[tuple[float, float]]:
    """The numbers in a short cell, each with how far rounding may have moved it."""
    return [
        (
            float(found[0].replace(",", ".")),
            0.5001 * 10.0 ** -len(found[1] or "") if found[1] or "%" in cell else 0,
        )
        for found in _FIGURE.finditer(cell if len(cell) <= _LONGEST_LABEL else "")
    ]


def _names_an_extreme(row: Sequence[str]) -> bool:
    label = next(filter(None, row), "")
    return plain(label[:_LONGEST_LABEL]).removesuffix("score") in _EXTREMES


def _names_a_summary(cell: str) -> bool:
    parts = [part for part in words(cell[: _LONGEST_LABEL + 1]) if not part.isdigit()]
    if is_score(cell) or not 0 < len(parts) <= 3 or cell.endswith("?"):
        return False
    return not _SUMMING.isdisjoint(parts) or meaning_of(" ".join(parts)).settled


def summary_labels(cells: pd.Series) -> NDArray[np.bool_]:
    """Which cells say "Total", "Average" or the like."""
    # The pattern is slow on a million cells: texts are long, most ids end in a digit, and other
    # keys repeat.
    labels = pc.binary_length(pa.array(cells)).to_numpy() <= _LONGEST_LABEL
    labels[labels] = ~cells[labels].str.slice(-1).str.isdigit().to_numpy()
    codes, spellings = pd.factorize(cells[labels])
    found = pc.match_substring_regex(pa.array(spellings), _LABEL, ignore_case=True)
    labels[labels] = found.to_numpy(zero_copy_only=False)[codes]
    return labels


def without_summary_rows(table: Table) -> Table:
    """Leave out the rows that sum up others.

    A label alone is not enough, since an item may well be called "sum". The row must also lack
    what every item has, close the table, or hold a number that no item could.
    """
    cells = table.grid.cells
    keys = [table.roles[role] for role in ("item", "task", "run", "input") if role in table.roles]
    keys = list(dict.fromkeys([*keys, *list(table.names)[:2]]))
    labels = {column: summary_labels(cells[column]) for column in keys}
    labelled = np.logical_or.reduce(list(labels.values()))
    footer = np.arange(len(cells)) >= len(cells) - footer_length(table)
    if not labelled.any() or labelled.all():
        return table.without(footer, "a total or average")
    closing = np.logical_and.accumulate(labelled[::-1])[::-1]
    if "item" in table.roles:
        closing &= labels[table.roles["item"]]
    else:
        closing &= ~cells[keys].duplicated(keep=False).to_numpy() & (closing.sum() < 5)
    unlike = np.zeros(len(cells), dtype=bool)
    for column in table.names:
        unlike |= _unlike_the_items(table, column, ~labelled, keys)
    return table.without(footer | (labelled & (closing | unlike)), "a total or average")


def _unlike_the_items(
    table: Table, column: int, items: NDArray[np.bool_], keys: list[int]
) -> NDArray[np.bool_]:
    cells = table.grid.cells[column]
    blank = (cells == "").to_numpy()
    is_key = column in keys and column in table.roles.values()
    if is_key or share_of_scores(cells[items]) < 1:
        return blank & (is_key and not blank[items].any())
    if "item" in table.roles and not summary_labels(table.text("item")).any():
        return np.zeros_like(blank)  # A whole task is called "average".
    values = pd.Series(table.grid.numbers(column).values)
    pass_fail = values[items].dropna().isin([0, 1]).all()
    return (values.notna() & ~values.isin([0, 1]) & pass_fail).to_numpy()
