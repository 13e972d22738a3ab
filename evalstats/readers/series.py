"""One model's results from several times, kept apart as a series and not pooled as repeats."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, get_args

import numpy as np
import pandas as pd

from evalstats.model.run import Run
from evalstats.model.stamp import StampKind, column_of, iso_dates, natural, stamp_columns, stamps_of

Apart = Literal["never", "series", "dated", "always"]
"""When a model's results for the same items are separate runs: `dated` if they differ in date,
step, version or commit, and `series` if there are also three or more."""

_FEWEST = {"series": 3, "dated": 2, "always": 2}


def sittings(runs: Sequence[Run], apart: Apart) -> list[list[int]]:
    """The positions of one model's files, in groups that each make a run.

    A harness may write a file for each task, so a new run begins only where an item comes again.
    """
    together = [[*range(len(runs))]]
    if apart == "never":
        return together
    stamps = [tuple(natural(own.text) for own in stamps_of(run)) for run in runs]
    groups: list[list[int]] = []
    for position in sorted(range(len(runs)), key=stamps.__getitem__):
        again = [own for own in (groups or [[]])[-1] if _overlap(runs[own], runs[position])]
        differs = apart == "always" or any(stamps[own] != stamps[position] for own in again)
        if not groups or (again and differs):
            groups.append([])
        groups[-1].append(position)
    return groups if len(groups) >= _FEWEST[apart] else together


def split_by_stamp(run: Run, apart: Apart) -> list[Run]:
    """A run for each date, step, version or commit at which a table has its items again."""
    if apart == "never" or not (columns := [*stamp_columns(run)]):
        return [run]
    columns.sort(key=lambda column: get_args(StampKind).index(column[0]))
    items = run.records.groupby(["task", "item"]).ngroup()
    for kind, header, values in columns if items.duplicated().mean() >= 1 / 3 else ():
        if kind == "date" and values.nunique() > len(values) / 2:  # Each line has its own time.
            days = iso_dates(values.tolist())
            values = pd.Series(days or None, index=values.index, dtype="str").str[:10]
        count, pairs = values.nunique(), items.groupby(values).nunique().sum()
        if count >= _FEWEST[apart] and values.notna().all() and 2 * pairs > count * items.nunique():
            return _split(run, header, values)
    return [run]


def split_by_column(run: Run, header: str) -> list[Run]:
    """A run for each value of a column, unless its values are the times of single lines."""
    values = column_of(run, header)
    if values is None or values.nunique() < 2:
        return [run]
    if values.nunique() > len(values) / 2:
        return split_by_stamp(run, "dated")
    return _split(run, header, values.fillna("(blank)"))


def _split(run: Run, header: str, values: pd.Series) -> list[Run]:
    whole = replace(
        run,
        notes=tuple(note for note in run.notes if note.code != "doubtful_repeats"),
        assumptions=tuple(own for own in run.assumptions if own.subject != header),
    )
    codes, labels = pd.factorize(values.astype("str").str.strip())
    prefix = "" if iso_dates([*labels]) else f"{header} "
    return [
        replace(whole.subset(np.equal(codes, code)), name=f"{run.name} ({prefix}{label})")
        for code, label in enumerate(labels)
    ]


def _overlap(first: Run, second: Run) -> bool:
    if set(first.tasks).isdisjoint(second.tasks) or first.metrics.keys().isdisjoint(second.metrics):
        return False
    keys = [run.records[["task", "item"]].drop_duplicates() for run in (first, second)]
    if not first.has_ids and first.texts is not None and second.texts is not None:
        return bool(first.texts.isin(second.texts).any())
    return not keys[0].merge(keys[1]).empty
