"""From a compared item back to a run's records and scores, and the other way.

An item's `number` is the one that it has in the table of examples. A `run` is the one that was
read, whose tasks and metrics may have been renamed to match the other's.
"""

import numpy as np
import pandas as pd

from evalstats.analysis.align.failures import failures_in
from evalstats.analysis.comparison import Comparison
from evalstats.analysis.findings import Row
from evalstats.model.run import Run
from evalstats.stats.checks import Integers


def item_numbers(comparison: Comparison, side: int) -> Integers:
    """For each of a run's records, the number of its item."""
    return comparison.alignment.pairing.items[side]


def records_behind(comparison: Comparison, side: int, number: int) -> Integers:
    return np.flatnonzero(item_numbers(comparison, side) == number)


def scores_behind(
    comparison: Comparison, run: Run, side: int, row: Row, number: int
) -> pd.DataFrame:
    """The lines of the run's scores that count in an item of a row. A computed row has none."""
    if row.computed or row.aligned.resource:
        return run.scores[:0]
    aligned, records = comparison.runs[side], records_behind(comparison, side, number)
    metric = dict(zip(aligned.metrics, run.metrics, strict=False)).get(row.metric)
    counts = np.isin(aligned.scores["record"], records) & (aligned.scores["metric"] == row.metric)
    if (failed := failures_in(aligned, row.metric, comparison.settings)) is not None:
        counts &= ~failed
    counted = run.scores["record"].isin(aligned.scores["record"][counts])
    return run.scores[counted & (run.scores["metric"] == metric)]


def place_of(comparison: Comparison, run: Run, side: int, score: int) -> tuple[Row, int] | None:
    """The row and the item that the score at this position counts in, if any."""
    aligned, (record, metric) = comparison.runs[side], run.scores[["record", "metric"]].iloc[score]
    names = dict(zip(run.metrics, aligned.metrics, strict=False))
    key = aligned.records["task"].iloc[record], names[metric]
    number = int(item_numbers(comparison, side)[record])
    rows = (row for row in comparison.rows if row.aligned.key == key)
    return next(((row, number) for row in rows if number in row.aligned.items), None)


def whose_failure(row: Row, number: int, side: int) -> int | None:
    """The run that is behind on an item. If neither is, this one, unless its score is perfect."""
    (at,) = np.flatnonzero(row.aligned.items == number)
    gain, own = row.scale.sign * row.aligned.changes[at], row.aligned.sides[side].means[at]
    if gain < 0 or gain > 0:
        return int(gain < 0)
    return None if row.scale.room(own)[1] == 0 else side
