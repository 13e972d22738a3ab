"""Rows of totals and averages, which would otherwise count as items."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from evalstats.readers.formats.numbers import share_of_scores
from evalstats.readers.tables.footer import footer_length
from evalstats.readers.tables.table import Table

_LABEL = (
    r"^\s*((grand |sub-? ?|overall )?(totals?|sum|average|avg|mean)( score)?|overall|median"
    r"|summary|pass rate|std ?dev|gesamt|summe|mittelwert|moyenne|promedio|итого|всего|среднее"
    r"|合计|合計|总计|平均)\s*(\(.*\))?[:.]?\s*$"
)
_LONGEST_LABEL = 48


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
