"""One model's results from several times, kept apart as a series and not pooled as repeats."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from typing import Literal, get_args

import numpy as np
import pandas as pd

from evalstats.model.dates import is_full_date, read_dates, written_day
from evalstats.model.run import Run, column_of
from evalstats.model.stamp import (
    StampKind,
    natural_sort_key,
    outer_stamps,
    stamp_columns,
    stamp_kind,
    stamps_of,
)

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
    stamps = _sort_keys(runs)
    groups: list[list[int]] = []
    for position in sorted(range(len(runs)), key=stamps.__getitem__):
        again = [
            other for other in (groups or [[]])[-1] if share_items(runs[other], runs[position])
        ]
        differs = apart == "always" or any(stamps[other] != stamps[position] for other in again)
        if not groups or (again and differs):
            groups.append([])
        groups[-1].append(position)
    return groups if len(groups) >= _FEWEST[apart] else together


def days_in_common(runs: Sequence[Run]) -> list[str]:
    """The different days, by names or metadata, on which one model's files have the same items."""
    by_slot: defaultdict[object, dict[Run, str]] = defaultdict(dict)
    for run in runs:
        for stamp in outer_stamps(run):
            if stamp.kind == "date":
                by_slot[stamp.place, stamp.slot][run] = stamp.texts[0]
    for texts in by_slot.values():
        for dates in read_dates(texts.values())[:1]:
            day_of = dates.days().to_dict()
            dated = [(run, day_of[text]) for run, text in texts.items() if text in day_of]
            days: set[str] = set()
            for (first, first_day), (second, second_day) in combinations(dated, 2):
                pair = {first_day, second_day}
                if len(pair) > 1 and not pair <= days and share_items(first, second):
                    days |= pair
            if days:
                return sorted(days)
    return []


def split_by_stamp(run: Run, apart: Apart) -> list[Run]:
    """A run for each date, step, version or commit at which a table has its items again."""
    if apart == "never" or not (columns := [*stamp_columns(run)]):
        return [run]
    columns.sort(key=lambda column: get_args(StampKind).index(column[0]))
    items = run.records.groupby(["task", "item"]).ngroup()
    for kind, header, values in columns if items.duplicated().mean() >= 1 / 3 else ():
        if header in run.metrics and not _may_label(run, header):
            continue
        if kind == "date" and not _is_crossed(items, values):  # Lines have times of their own.
            values = _by_day(values)
        if values.nunique() >= _FEWEST[apart] and _is_crossed(items, values):
            return _split(run, header, values)
    return [run]


def split_by_column(run: Run, header: str) -> list[Run]:
    """A run for each value of a column, or for each day if its values are single lines' times."""
    values = column_of(run, header)
    if values.nunique() < 2:
        return [run]
    items = run.records.groupby(["task", "item"]).ngroup()
    if not _is_crossed(items, values) and (days := _by_day(values)).notna().any():
        if not items.duplicated().any():
            return [run]
        return _split(run, header, days.fillna("(blank)")) if days.nunique() > 1 else [run]
    if values.nunique() > len(values) / 2:
        return split_by_stamp(run, "dated")
    return _split(run, header, values.fillna("(blank)"))


def _sort_keys(runs: Sequence[Run]) -> list[tuple[object, ...]]:
    """Each run's stamps, in a form that sorts those of one time together."""
    keys: list[tuple[object, ...]] = []
    for run in runs:
        texts = []
        for stamp in stamps_of(run):
            readings = read_dates(stamp.texts) if stamp.kind == "date" else []
            texts.append(
                str(readings[0].instants.min()) if len(readings) == 1 else min(stamp.texts)
            )
        keys.append(tuple(map(natural_sort_key, texts)))
    return keys


def _may_label(run: Run, metric: str) -> bool:
    """Whether a metric named like a stamp counts upwards. `correct_date` holds scores."""
    scores = run.scores.loc[run.scores["metric"] == metric, "score"].dropna()
    return bool(scores.max() > 1 and not (scores % 1).any())


def _is_crossed(items: pd.Series, values: pd.Series) -> bool:
    """Whether every line has a value, and the usual value comes with most of the items."""
    pairs = items.groupby(values).nunique().sum()
    return bool(values.notna().all() and 2 * pairs > values.nunique() * items.nunique())


def _by_day(times: pd.Series) -> pd.Series:
    """The day of each line's sitting: in ISO form, or as it is written if that may be misread."""
    if not (readings := read_dates(times)):
        return pd.Series(index=times.index, dtype="str")
    days = readings[0].days()
    if len(readings) > 1:
        first_times = days.index.to_series().groupby(days).first()
        days = days.map(first_times.map(written_day))
    return times.map(days)


def _split(run: Run, header: str, values: pd.Series) -> list[Run]:
    series = replace(
        run,
        notes=tuple(note for note in run.notes if note.code != "doubtful_repeats"),
        assumptions=tuple(guess for guess in run.assumptions if guess.subject != header),
    )
    codes, labels = pd.factorize(values.astype("str").str.strip())
    is_dated = stamp_kind(header) == "date" or is_full_date(labels[0])
    prefix = "" if is_dated and read_dates(labels) else f"{header} "
    return [
        replace(series.subset(np.equal(codes, code)), name=f"{run.name} ({prefix}{label})")
        for code, label in enumerate(labels)
    ]


def share_items(first: Run, second: Run) -> bool:
    """Whether two runs have a score of one metric for some of the same items."""
    if set(first.tasks).isdisjoint(second.tasks) or first.metrics.keys().isdisjoint(second.metrics):
        return False
    keys = [run.records[["task", "item"]].drop_duplicates() for run in (first, second)]
    if not first.has_ids and first.texts is not None and second.texts is not None:
        return bool(first.texts.isin(second.texts).any())
    return not keys[0].merge(keys[1]).empty
