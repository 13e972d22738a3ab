"""Faceted filtering of an item table: its other columns, and their values or bands."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from evalstats.analysis.align.pairing import BLANK
from evalstats.analysis.columns import label_columns, measurements, to_bands
from evalstats.analysis.comparison import Comparison
from evalstats.analysis.examples import ROLES, shown_text
from evalstats.analysis.slices import MOST_SLICES
from evalstats.stats.checks import Floats, Integers


@dataclass(frozen=True, eq=False)
class ItemColumn:
    """A column's text for each line of an item table."""

    name: str
    role: str | None
    """Whose it is; None where the runs agree."""
    texts: pd.Series

    @property
    def title(self) -> str:
        return f"{self.name} ({self.role})" if self.role else self.name


@dataclass(frozen=True, eq=False)
class Facet:
    """A column's values, or bands of its numbers."""

    column: ItemColumn
    values: list[str]
    labels: Integers
    """For each line, a position among the values."""
    order: np.ndarray
    """For each line, a number to sort by; NaN where it is blank."""


def item_columns(comparison: Comparison, items: pd.DataFrame) -> list[ItemColumn]:
    """The files' other columns and metrics, at the attempts that stand for the items."""
    compared = {row.metric for row in comparison.rows}
    names = [name for run in comparison.runs for name in (*label_columns(run), *run.metrics)]
    others = [name for name in dict.fromkeys(names) if {name} != compared]
    return [column for name in others for column in _by_role(comparison, items, name)]


def facets(
    comparison: Comparison, items: pd.DataFrame, others: Sequence[ItemColumn]
) -> list[Facet]:
    """A facet for every column with several values, unless it is free text."""
    columns = [
        column
        for name in ("task", "expected", "error")
        if name != "task" or comparison.settings.by
        for column in _by_role(comparison, items, name)
    ]
    for side, role in enumerate(ROLES):
        lengths = shown_text(comparison, items, "output", side).str.len().astype("Int64")
        scores = items[role].round(6).astype("Float64").astype("str")
        columns += [
            ItemColumn("score", role, scores.str.removesuffix(".0")),
            ItemColumn("output length", role, lengths.astype("str")),
        ]
    distinct = {column.title: column for column in (*others, *columns)}
    facets = filter(None, map(_facet, distinct.values()))
    return [facet for facet in facets if len(facet.values) > 1]


def having_values(chosen: Iterable[tuple[Facet, int]], lines: Integers) -> np.ndarray:
    """Which lines have, in each column, one of the values chosen in it."""
    by_facet: dict[Facet, list[int]] = {}
    for facet, value in chosen:
        by_facet.setdefault(facet, []).append(value)
    kept = np.ones(len(lines), dtype=bool)
    for facet, values in by_facet.items():
        kept &= np.isin(facet.labels[lines], values)
    return kept


def _by_role(comparison: Comparison, items: pd.DataFrame, name: str) -> Iterator[ItemColumn]:
    sides = before, after = [shown_text(comparison, items, name, side) for side in (0, 1)]
    in_both = (items["baseline_attempt"] >= 0) & (items["candidate_attempt"] >= 0)
    if (before.fillna("") == after.fillna(""))[in_both].all():
        yield ItemColumn(name, None, before.fillna(after))
    else:
        for role, texts in zip(ROLES, sides, strict=True):
            if texts.notna().any():
                yield ItemColumn(name, role, texts)


def _facet(column: ItemColumn) -> Facet | None:
    order: Floats | None = measurements(column.texts)
    if order is not None:
        labels, values = to_bands(order)
    elif column.texts.nunique() <= MOST_SLICES:
        distinct = pd.Series(column.texts.dropna().unique()).sort_values()
        by_number = distinct.sort_values(key=partial(pd.to_numeric, errors="coerce"), kind="stable")
        labels, values = pd.Index(by_number).get_indexer(column.texts), by_number.tolist()
        order = np.where(labels >= 0, labels, np.nan)
    else:
        return None
    if (labels < 0).any():
        labels, values = labels % (len(values) + 1), [*values, BLANK]
    return Facet(column, values, labels, order)
