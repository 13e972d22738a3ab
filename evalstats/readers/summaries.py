"""Telling the tables of averages in a file from the table of items that they sum up."""

from collections.abc import Sequence

import pandas as pd

from evalstats.model.vocabulary.columns import NAMES, plain, words
from evalstats.readers.grids.grid import Grid

_TEXTS = {name for role in ("input", "prompt", "output") for name in NAMES[role]}
_SUMMARY_WORDS = {"summary", "overview", "overall", "total", "totals", "stats", "statistics"}
_SUMMARY_WORDS |= {"aggregate", "aggregates", "average", "averages", "avg", "mean", "means"}
_ITEMS_A_ROW = 2  # The least that a row of averages stands for.


def summaries_among(grids: Sequence[Grid]) -> list[Grid]:
    """The sheets or blocks of one file that sum up another of its tables."""
    tables = [grid for grid in grids if not grid.cells.empty]
    # Sheets with the same columns are alike, so one of each kind is enough to compare with.
    by_size = sorted(tables, key=lambda grid: len(grid.cells))
    longest = {grid.labels: grid for grid in by_size}.values()
    return [grid for grid in tables if any(_sums_up(grid, items) for items in longest)]


def _sums_up(grid: Grid, items: Grid) -> bool:
    if _has_texts(grid) or set(grid.labels) >= set(items.labels) or _shares_ids(grid, items):
        return False
    if _is_named_a_summary(items) and not _has_texts(items):
        return False
    fewer = _ITEMS_A_ROW * len(grid.cells) <= len(items.cells)
    if _is_named_a_summary(grid) or _has_a_row_for_each_column(grid, items):
        return fewer or _has_texts(items)
    return fewer and (_counts_items(grid) or _has_a_row_for_each_group(grid, items))


def _has_texts(grid: Grid) -> bool:
    return any(plain(label.rpartition(".")[2]) in _TEXTS for label in grid.labels)


def _shares_ids(grid: Grid, items: Grid) -> bool:
    return any(
        grid.cells[column].isin(items.cells[items.labels.index(label)]).all()
        for column, label in enumerate(grid.labels)
        if label in items.labels and plain(label) in NAMES["item"]
    )


def _is_named_a_summary(grid: Grid) -> bool:
    return not _SUMMARY_WORDS.isdisjoint(words((grid.sheet or "").rpartition(".")[2]))


def _counts_items(grid: Grid) -> bool:
    """Whether each row says how many items it stands for."""
    return any(
        plain(label) in NAMES["total"] and (grid.numbers(column).values >= _ITEMS_A_ROW).all()
        for column, label in enumerate(grid.labels)
    )


def _has_a_row_for_each_column(grid: Grid, items: Grid) -> bool:
    """Whether most rows are named after the items' columns: their metrics, or their runs."""
    names = {plain(part) for label in items.labels for part in (label, *label.split("."))}
    return bool(grid.cells[0].map(plain).isin(names).mean() > 0.5)


def _has_a_row_for_each_group(grid: Grid, items: Grid) -> bool:
    """Whether the first columns list, once each, the groups that the items fall into."""
    keys: list[int] = []
    for column, label in enumerate(grid.labels[:-1]):
        if label not in items.labels:
            break
        if not _are_groups(grid.cells[column], items.cells[items.labels.index(label)]):
            break
        keys.append(column)
    return bool(keys) and not grid.cells[keys].duplicated().any()


def _are_groups(names: pd.Series, cells: pd.Series) -> bool:
    groups = cells.unique()
    return _ITEMS_A_ROW * len(groups) <= len(cells) and bool(pd.Series(groups).isin(names).all())
