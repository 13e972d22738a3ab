"""Scores that the user has said are failures to score."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from evalstats.comparison.settings import Settings
from evalstats.errors import InputError
from evalstats.run import Run

_YES_NO = {"true": 1, "yes": 1, "false": 0, "no": 0}


def failures_in(run: Run, metric: str, settings: Settings) -> np.ndarray | None:
    """For each of the run's scores, whether it is no score of this metric. None if no rule applies.

    A graded metric's codes concern that metric alone; any other mark concerns the whole attempt.
    """
    masks = []
    for column, values in settings.unscored_when.items():
        if (
            column not in run.records
            and column in run.metrics
            and run.metrics[column].kind == "graded"
        ):
            masks += [_equal_scores(run, column, values)] if column == metric else []
        elif column != metric and not run.metrics[metric].resource:
            masks.append(marked_records(run, column, values)[run.scores["record"]])
    return np.logical_or.reduce(masks) if masks else None


def marked_records(run: Run, column: str, values: Sequence[str]) -> np.ndarray:
    """For each record, whether a metric has one of these values, or a text begins with one."""
    if column in run.records:
        return run.records[column].str.startswith(tuple(values), na=False).to_numpy(dtype=bool)
    marked = np.zeros(len(run.records), dtype=bool)
    if column in run.metrics:
        marked[run.scores["record"][_equal_scores(run, column, values)]] = True
    return marked


def require_numbers(metric: str, values: Sequence[str]) -> None:
    if _numbers(values).hasnans:
        raise InputError(
            f"“{metric}” holds numbers, so it is never {' or '.join(values)}. Give a number."
        )


def _equal_scores(run: Run, metric: str, values: Sequence[str]) -> np.ndarray:
    equal = run.scores["score"].isin(_numbers(values).dropna())
    return (equal & (run.scores["metric"] == metric)).to_numpy()


def _numbers(values: Sequence[str]) -> pd.Series:
    spelled = pd.Series([_YES_NO.get(value.lower(), value) for value in values], dtype=object)
    return pd.to_numeric(spelled, errors="coerce")
