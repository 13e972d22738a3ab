"""The files' other columns. A reader keeps words with the records, and numbers as metrics."""

import numpy as np
import pandas as pd
import pyarrow as pa

from evalstats.model.run import KEYS, TEXTS, Run

_PROBE = 1_000
"""Records enough to tell whether two runs give their items the same numbers."""


def label_columns(run: Run) -> list[str]:
    return [column for column in run.records if column not in (*KEYS, *TEXTS)]


def numbers_of(run: Run, metric: str) -> pd.Series:
    """A metric's value for each record; NaN without one."""
    scores = run.scores[run.scores["metric"] == metric]
    numbers = np.full(len(run.records), np.nan)
    numbers[scores["record"]] = scores["score"]
    return pd.Series(numbers)


def column_of(run: Run, name: str) -> pd.Series:
    """Each record's text in a column or metric; missing where it has none."""
    if name in run.records:
        return run.records[name]
    if name in run.metrics:
        return pd.Series(pa.array(numbers_of(run, name)).cast(pa.string()), dtype="str")
    return pd.Series(index=run.records.index, dtype="str")


def item_numbers(*runs: Run) -> list[str]:
    """The metrics that describe the item, such as an age: they vary, but not between the runs.

    Grouping by a run's own score would show only regression to the mean.
    """
    first = runs[0]
    names = [
        name
        for name, metric in first.metrics.items()
        if (metric.resource or not metric.default) and all(name in run.metrics for run in runs)
    ]
    probed = first.records["item"].head(_PROBE)
    some = [run.subset(run.records["item"].isin(probed).to_numpy()) for run in runs if names]

    def is_steady(name: str) -> bool:
        lines = pd.concat(own.records.assign(score=numbers_of(own, name)) for own in some)
        return bool(lines.groupby(["task", "item"])["score"].nunique().max() == 1)

    return [name for name in names if is_steady(name) and numbers_of(first, name).nunique() > 1]
