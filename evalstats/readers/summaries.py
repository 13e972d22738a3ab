"""Telling a file's table of items from the tables that only sum it up or repeat some of it."""

from collections.abc import Sequence

import pandas as pd

from evalstats.model.vocabulary.columns import NAMES, SUMMARY_WORDS, TEXT_HEADERS, plain, words
from evalstats.readers.grids.grid import Grid

_ITEMS_A_ROW = 2  # The least that a row of averages stands for.


def summaries_among(grids: Sequence[Grid]) -> list[Grid]:
    """The sheets or blocks of one file that sum up another of its tables, or are part of one."""
    tables = [grid for grid in grids if not grid.cells.empty]
    # Sheets with the same columns are alike, so one of each kind is enough to compare with.
    by_size = sorted(tables, key=lambda grid: len(grid.cells))
    longest = {grid.labels: grid for grid in by_size}.values()
    return [
        grid
        for grid in tables
        if any(_sums_up(grid, items) or _is_excerpt(grid, items) for items in longest)
    ]


def _is_excerpt(grid: Grid, items: Grid) -> bool:
    """Whether a table repeats some of another's rows, ids and scores alike, as its failures do."""
    ours = [column for column, label in enumerate(grid.labels) if label in items.labels]
    theirs = [items.labels.index(grid.labels[column]) for column in ours]
    if len(grid.cells) >= len(items.cells) or len(ours) < 2:
        return False
    if any(grid.profile(column).holds_scores for column in grid.cells if column not in ours):
        return False
    identified = any(
        items.profile(column).is_unique or plain(items.labels[column]) in NAMES["item"]
        for column in theirs
    )
    rows = pd.MultiIndex.from_frame(grid.cells[ours])
    return identified and bool(rows.isin(pd.MultiIndex.from_frame(items.cells[theirs])).all())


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
    return any(plain(label.rpartition(".")[2]) in TEXT_HEADERS for label in grid.labels)


def _shares_ids(grid: Grid, items: Grid) -> bool:
    return any(
        grid.cells[column].isin(items.cells[items.labels.index(label)]).all()
        for column, label in enumerate(grid.labels)
        if label in items.labels and plain(label) in NAMES["item"]
    )


def _is_named_a_summary(grid: Grid) -> bool:
    return not SUMMARY_WORDS.isdisjoint(words((grid.sheet or "").rpartition(".")[2]))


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
