"""Rows of totals and averages, which would otherwise count as items.

Rows are conserved: one leaves only if it is unlike the items and its figures sum them up. The one
exception is a labelled row that could be no item, whose figure may be stale or of another kind.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from evalstats.model.metric import is_binary
from evalstats.model.notes import Note, listed
from evalstats.model.run import LARGEST_SCORE
from evalstats.model.vocabulary.cells import (
    LONGEST_LABEL,
    NOT_APPLICABLE,
    TOTAL_LABEL,
    names_a_statistic,
    names_an_extreme,
    shape_of,
)
from evalstats.readers.grids.numbers import is_score
from evalstats.readers.tables.table import Table
from evalstats.stats.checks import Floats

Mask = NDArray[np.bool_]

TOTAL = "a total or average"
_LONGEST_FOOTER = 12
_MOST_SUBTOTALS, _MOST_LABELLED = 2_000, 0.7
"""More rows than this, or a greater share, with one such label are a group that is called so."""
_SAMPLE, _LAST_ROWS = 200, 10_000
_TOP_GRADE = 10
_FEWEST_FOR_A_SCALE = 10
"""Fewer items may all lie at one end of their scale."""
_NO_CELL = frozenset(("", *NOT_APPLICABLE))
_FIGURE = re.compile(r"(?<![\w.-])\d+(?:[.,](\d+))?(?!\w)")


def without_totals(table: Table) -> Table:
    """The table less its subtotals and its footer, with a note on the rows that left."""
    keys = [table.roles[role] for role in ("item", "task", "run", "input") if role in table.roles]
    labels = (total_labels(table.grid.cells[c]) for c in {*keys, *[*table.names][:2]})
    labelled = np.zeros(len(table.grid.cells), dtype=bool)
    for rows in labels:
        labelled |= rows & (rows.sum() <= min(_MOST_SUBTOTALS, _MOST_LABELLED * len(rows)))
    items, totals, doubtful = _Items(table, ~labelled), *np.zeros((2, len(labelled)), dtype=bool)
    for row in () if labelled.all() else np.flatnonzero(labelled).tolist():
        totals[row], doubtful[row] = items.are_summed_by(row), items.are_unlike(row)
    totals[_footer_start(table, totals) :] = True
    if places := [*map(table.grid.place, table.grid.cells.index[doubtful & ~totals])]:
        text = (
            f"In {table.grid.name}, {listed(places)} may be a total, but does not add up, so it "
            "counts as an item. Delete it if it is none."
        )
        table = table.with_note(Note("doubtful_total", text))
    return table.without(totals, TOTAL)


def total_labels(cells: pd.Series) -> Mask:
    """Which cells say "Total", "Average" or the like."""
    text = pa.array(cells)
    # Most cells are long or end in a digit, which is far quicker to see than that none matches.
    is_numbered = pc.ascii_is_decimal(pc.utf8_slice_codeunits(text, -1))
    possible = pc.and_not(pc.less_equal(pc.binary_length(text), LONGEST_LABEL), is_numbered)
    labels = np.array(possible)
    labels[labels] = pc.match_substring_regex(text.filter(possible), TOTAL_LABEL, ignore_case=True)
    return labels


def _footer_start(table: Table, subtotals: Mask) -> int:
    """The position of the closing rows that hold a total and no item, or else the table's end."""
    end = len(subtotals)
    first = end - min(_LONGEST_FOOTER, (end - 1) // 2)
    position = np.arange(end)
    if first == end or subtotals[:first].all():
        return end
    # Nearly every table ends in an item, which its last rows are enough to show.
    top = max(0, end - _LAST_ROWS)
    tail = (
        replace(table, grid=replace(table.grid, cells=table.grid.cells.iloc[top:]))
        if top
        else table
    )
    upper = _Items(tail, (~subtotals & (position < first))[top:])
    upwards = range(end - 1, first - 1, -1)
    first = next((row + 1 for row in upwards if upper.include(row - top)), first)
    for start in range(first, end):
        items = _Items(table, ~subtotals & (position < start))
        rows = range(start, end)
        total = next((row for row in rows if subtotals[row] or items.are_summed_by(row)), None)
        if (
            total is not None
            and all(items.are_closed_by(row, below_total=False) for row in range(start, total))
            and all(items.are_closed_by(row, below_total=True) for row in range(total + 1, end))
        ):
            return start
    return end


@dataclass(frozen=True, eq=False)
class _Kind:
    """What the items' cells in one column are like."""

    cells: frozenset[str]
    """A sample of them."""
    identifies: bool
    """Whether they are ids, questions or outputs."""
    is_full: bool
    """Whether every item has a cell here."""
    required: bool
    """Whether every item has a key or an identity here."""
    numbers: Floats | None
    """Every row's score, in a column of scores."""
    scale: Floats | None
    """The items' distinct scores, if they are as few as the grades of a scale."""

    def holds_identity(self, cell: str) -> bool:
        """Whether a cell is an id of the items' kind, or a question."""
        if not (self.identifies and cell):
            return False
        if cell in self.cells or cell.endswith("?"):
            return True
        coded = self._are_numbered and not any(" " in text for text in (cell, *self.cells))
        alike = coded and is_score(cell) == (self.numbers is not None)
        return _has_digit(cell) and (alike or shape_of(cell) in map(shape_of, self.cells))

    def rules_out(self, cell: str) -> bool:
        """Whether a cell breaks the pattern that every item follows."""
        if not cell or cell in self.cells or is_score(cell):
            return self.required and not cell
        asked = all(text.endswith("?") for text in self.cells)
        varied = _has_digit(cell) and len({*map(shape_of, self.cells)}) > 1
        patterned = self.identifies and ((self._are_numbered and not varied) or asked)
        return not self.holds_identity(cell) and (patterned or self.numbers is not None)

    def is_off_scale(self, cell: str) -> bool:
        """Whether a cell is a fraction or a sum, among a few whole grades or passes and fails."""
        if self.scale is None or (self.scale % 1).any() or self.scale.max() > _TOP_GRADE:
            return False
        top = 2 * max(self.scale.max(), 1)
        percent = "%" in cell and not any("%" in text for text in self.cells)
        return any(value % 1 or value > top or percent for value, _ in _figures(cell)[:1])

    def is_finer(self, cell: str) -> bool:
        """Whether a figure has more decimals than any item's."""
        finest = max((places for text in self.cells for _, places in _figures(text)), default=0)
        return any(places > finest for _, places in _figures(cell))

    @cached_property
    def _are_numbered(self) -> bool:
        return len(self.cells) > 1 and all(map(_has_digit, self.cells))


@dataclass(frozen=True, eq=False)
class _Items:
    """The rows that are taken for items, against which another row, by position, is judged."""

    table: Table
    rows: Mask

    def include(self, position: int) -> bool:
        """Whether a row has an id or a question like theirs, or nothing that sets it apart."""
        cells = self._cells(position)
        if any(kind.holds_identity(cell) for kind, cell in cells):
            return True
        if self._is_named(position) or any(kind.rules_out(cell) for kind, cell in cells):
            return False
        labels = self._labels(position)
        if len(labels) > 1 or any(len(label) > LONGEST_LABEL for label in labels):
            return self._has_scores(position) and not self._is_off_scale(position)
        return not (labels or self._is_off_scale(position))

    def are_unlike(self, position: int) -> bool:
        """Whether a row has no identity of an item's, and breaks one of their patterns."""
        broken = any(kind.rules_out(cell) for kind, cell in self._cells(position))
        return broken and not self.include(position)

    def are_summed_by(self, position: int) -> bool:
        """Whether a row is unlike the items, and holds their count, sum, mean or the like."""
        if self.include(position) or self._is_extreme(position):
            return False
        cells = self._cells(position)
        named, off_scale = self._is_named(position), self._is_off_scale(position)
        unlike = self.are_unlike(position)
        if self._add_up_to(position, named=named) or (
            off_scale and self._is_only_labelled(position)
        ):
            return True
        if not unlike and all(cell not in _NO_CELL for kind, cell in cells if kind.is_full):
            return bool(named and off_scale and self.rows.sum() >= _FEWEST_FOR_A_SCALE)
        if named and (off_scale or any(kind.required and not cell for kind, cell in cells)):
            return True
        for kind, cell in cells:
            if not (named or off_scale or unlike or kind.is_finer(cell)):
                continue
            # Only a row that is plainly no item may sum up another column than its figure's.
            columns = self._kinds if off_scale or (named and unlike) else [kind]
            for value, places in _figures(cell):
                # An item's own grade equals some total often enough.
                if kind.scale is not None and value in kind.scale and not (named and unlike):
                    continue
                rounding = 0.5001 * 10.0**-places if places or named or "%" in cell else 0
                if any(abs(total - value) <= rounding for total in self._totals(position, columns)):
                    return True
        return False

    def _is_only_labelled(self, position: int) -> bool:
        """Whether a row has a word that no item has, and none of the ids and texts that all do."""
        names = [cell for kind, cell in self._cells(position) if kind.identifies and kind.required]
        return bool(names and self._labels(position)) and not any(names)

    def _add_up_to(self, position: int, *, named: bool) -> bool:
        """The strict arithmetic, which even a row that looks like an item may meet.

        Every figure must sum up its own column. One must be no item's score, unless the row ends
        the table with a label, in place of an id, and the column's mean.
        """
        cells = self._cells(position)
        labelled = any(kind.identifies and names_a_statistic(cell) for kind, cell in cells)
        closes = named and labelled and not self.rows[position:].any()
        telling = False
        for kind, cell in cells:
            if kind.numbers is None or not cell:
                continue
            if not (figures := _figures(cell)):
                return False
            value, places = figures[0]
            rounding = 0.5001 * 10.0**-places if places or closes or "%" in cell else 0
            if not any(abs(total - value) <= rounding for total in self._totals(position, [kind])):
                return False
            scores, unit = kind.numbers[self.rows], 100 if "%" in cell else 1
            if (np.diff(scores) == 1).all() and value == scores[-1] + 1:
                continue  # The next row's number is also the count of rows numbered from 0.
            beyond = value / unit > np.nanmax(scores, initial=1) * (1 if named else 2)
            is_mean = abs(np.nanmean(scores) * unit - value) <= rounding and kind.scale is None
            telling |= bool(beyond or kind.is_off_scale(cell) or kind.is_finer(cell))
            telling |= bool(closes and is_mean and (places > 0 or value > _TOP_GRADE))
        return telling

    def are_closed_by(self, position: int, *, below_total: bool) -> bool:
        """Whether a row goes with the total beside it, as a heading, a remark or a statistic."""
        # An item may be called Max, so such a row counts only beside other totals.
        if self._is_extreme(position) or self.are_summed_by(position):
            return True
        marked = self._is_named(position) or self.are_unlike(position)
        if not self._has_scores(position):
            return marked or below_total
        if self._is_only_labelled(position):
            return True
        return below_total and (marked or self._is_off_scale(position))

    @cached_property
    def _kinds(self) -> list[_Kind]:
        table, positions = self.table, np.flatnonzero(self.rows)
        sample = table.grid.cells.take(positions[:: len(positions) // _SAMPLE + 1])
        role_of = {column: role for role, column in table.roles.items()}
        kinds = []
        for column in table.names:
            cells, role = sample[column].tolist(), role_of.get(column)
            filled = [*filter(None, cells)]
            scored = 2 * sum(map(is_score, filled)) > len(filled)
            distinct = len(set(filled)) == len(cells) > 1
            worded = (distinct or role == "output") and not scored
            identifies = worded or role in ("item", "input", "prompt")
            is_full = _NO_CELL.isdisjoint(cells)
            required = "" not in cells and (identifies or role in ("task", "run"))
            numbers = table.grid.numbers(column).values if scored else None
            scale = None if numbers is None or identifies else _scale(numbers[self.rows])
            kinds.append(_Kind(frozenset(filled), identifies, is_full, required, numbers, scale))
        return kinds

    def _cells(self, position: int) -> list[tuple[_Kind, str]]:
        row = (self.table.grid.cells[column].iloc[position] for column in self.table.names)
        return [(kind, cell.strip()) for kind, cell in zip(self._kinds, row, strict=True)]

    def _labels(self, position: int) -> list[str]:
        """A row's words that no item has."""
        cells = self._cells(position)
        return [cell for kind, cell in cells if cell and not (cell in kind.cells or is_score(cell))]

    def _is_named(self, position: int) -> bool:
        """Whether a row is called a statistic, unlike the many rows of a task called "summary"."""
        if not any(map(names_a_statistic, self._labels(position))):
            return False
        cells = zip(self.table.names, self._cells(position), strict=True)
        texts = {column: cell for column, (kind, cell) in cells if kind.numbers is None}
        twins = (self.table.grid.cells[[*texts]] == [*texts.values()]).all(axis="columns").sum()
        return twins <= 1 or any(kind.rules_out(cell) for kind, cell in self._cells(position))

    def _is_extreme(self, position: int) -> bool:
        return any(map(names_an_extreme, self._labels(position)[:1]))

    def _is_off_scale(self, position: int) -> bool:
        return any(kind.is_off_scale(cell) for kind, cell in self._cells(position))

    def _has_scores(self, position: int) -> bool:
        return any(is_score(cell) for _, cell in self._cells(position))

    def _totals(self, position: int, kinds: Sequence[_Kind]) -> Iterator[float]:
        """The statistics of all the items, of the row's run or task, and of the block above it."""
        group, block = self.rows.copy(), self.rows.copy()
        for column, (kind, cell) in zip(self.table.names, self._cells(position), strict=True):
            same = (self.table.grid.cells[column] == cell).to_numpy()
            if kind.numbers is None and cell and same[self.rows].any():
                group &= same
        last = np.flatnonzero(self.rows[:position]).max(initial=0)
        block[: np.flatnonzero(~self.rows[:last]).max(initial=0)] = block[position:] = False
        for rows in (self.rows, group, block):
            for numbers in (kind.numbers[rows] for kind in kinds if kind.numbers is not None):
                if len(scores := numbers[np.abs(numbers) <= LARGEST_SCORE]):
                    yield from _statistics(scores)


def _statistics(scores: Floats) -> Iterator[float]:
    count, total, mean = len(scores), scores.sum(), scores.mean()
    yield from (count, total, mean, np.median(scores))
    yield from (count - total, 100 * mean, 100 * (1 - mean))
    yield from (scores.std(), scores.std(ddof=min(1, count - 1)))


def _scale(scores: Floats) -> Floats | None:
    """The distinct scores, if they recur and are no more than a scale from 0 to 10 has."""
    grades = pd.unique(scores[~np.isnan(scores)])
    if len(grades) and is_binary(grades):
        return np.array([0.0, 1.0])  # Though every item passed, one more may have failed.
    return grades if 0 < len(grades) <= min(_TOP_GRADE + 1, max(2, len(scores) / 2)) else None


def _figures(cell: str) -> list[tuple[float, int]]:
    """The numbers in a short cell, each with its number of decimals."""
    figures = _FIGURE.finditer(cell if len(cell) <= LONGEST_LABEL else "")
    return [(float(figure[0].replace(",", ".")), len(figure[1] or "")) for figure in figures]


def _has_digit(cell: str) -> bool:
    return any(map(str.isdigit, cell))
