"""Cells that are no measurement: failures to score, and the time and cost of a cached answer."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from evalstats.errors import InputError
from evalstats.model.notes import Note, counted
from evalstats.model.run import Run, column_of
from evalstats.model.settings import Settings
from evalstats.model.vocabulary.columns import CACHE_HITS, names_cache_flag

REASON = "reason"
_YES_NO = {"true": 1, "yes": 1, "false": 0, "no": 0}


def failures_in(run: Run, metric: str, settings: Settings) -> np.ndarray | None:
    """Mask the run's scores that count as unscored in this metric. None if no rule applies.

    A graded metric's codes concern that metric alone, and a judge's reason its own score. Any other
    mark concerns the whole attempt.
    """
    masks = []
    if run.metrics[metric].resource and (hits := cache_hits(run, settings)).any():
        masks.append(hits[run.scores["record"]])
    for column, values in settings.unscored_when.items():
        if column == REASON and REASON in run.scores:
            masks.append(_starts_with(run.scores[REASON], values))
        elif _is_grade(run, column, settings):
            masks += [_equal_scores(run, column, values)] if column == metric else []
        elif _mark_applies(run, column, metric):
            masks.append(marked_records(run, column, values)[run.scores["record"]])
    return np.logical_or.reduce(masks) if masks else None


def cache_flags(run: Run) -> list[str]:
    """The columns that say whether an answer came from a cache."""
    switches = [name for name, metric in run.metrics.items() if metric.kind == "pass_fail"]
    return [*filter(names_cache_flag, (*run.records, *switches))]


def cache_hits(run: Run, settings: Settings) -> np.ndarray:
    """For each record, whether it came from a cache, and so says nothing of time or cost."""
    hits = np.zeros(len(run.records), dtype=bool)
    for column in {*cache_flags(run)} - {*settings.ignored}:
        hits |= column_of(run, column).str.strip().str.lower().isin(CACHE_HITS).to_numpy()
    return hits


def cache_notes(runs: Sequence[Run], settings: Settings) -> Iterator[Note]:
    """How many answers of each run are left out of the times and costs."""
    for run in runs:
        measured = any(metric.resource for metric in run.metrics.values())
        if measured and (count := int(cache_hits(run, settings).sum())):
            answers = counted(count, "answer")
            text = f"Time and cost leave out {answers} of {run.shown_name} that came from a cache."
            yield Note("cached", text)


def text_columns(run: Run) -> dict[str, pd.Series]:
    """The columns of text that may mark a failure: the records', and the judge's reasons."""
    reasons = {REASON: run.scores[REASON]} if REASON in run.scores else {}
    return {str(name): cells for name, cells in run.records.items()} | reasons


def marked_records(run: Run, column: str, values: Sequence[str]) -> np.ndarray:
    """For each record, whether a metric has one of these values, or a text begins with one."""
    marked = np.zeros(len(run.records), dtype=bool)
    if column in run.records:
        marked |= _starts_with(run.records[column], values)
    elif column == REASON and REASON in run.scores:
        marked[run.scores["record"][_starts_with(run.scores[REASON], values)]] = True
    if column in run.metrics:
        marked[run.scores["record"][_equal_scores(run, column, values)]] = True
    return marked


def unmatched_notes(runs: Sequence[Run], settings: Settings) -> Iterator[Note]:
    """Note each `unscored_when` value in no row. It is no error: some nights nothing fails."""
    for column, values in settings.unscored_when.items():
        for value in values:
            if not any(marked_records(run, column, [value]).any() for run in runs):
                text = f"One of the values that mark “{column}” as unscored is in no row."
                yield Note("nothing_marked", text)


def _mark_applies(run: Run, column: str, metric: str) -> bool:
    """Whether a column's mark unscores a metric: never a yes/no column itself, or a cost."""
    if column == metric:
        return run.metrics[metric].kind == "graded"
    return not run.metrics[metric].resource


def _is_grade(run: Run, column: str, settings: Settings) -> bool:
    """Whether a column is a graded metric of quality, and no status or length."""
    metric = run.metrics.get(column)
    if column in run.records or metric is None or metric.kind != "graded":
        return False
    chosen = column in settings.named_metrics
    return (
        chosen
        or metric.purpose == "quality"
        or (metric.default and metric.purpose != "description")
    )


def _starts_with(texts: pd.Series, values: Sequence[str]) -> np.ndarray:
    return texts.str.startswith(tuple(values), na=False).to_numpy(dtype=bool)


def require_numbers(metric: str, values: Sequence[str]) -> None:
    """Refuse `unscored_when` values that are not numbers, for a numeric column."""
    if _as_numbers(values).hasnans:
        raise InputError(
            f"“{metric}” holds numbers, so it is never {' or '.join(values)}. Give a number."
        )


def _equal_scores(run: Run, metric: str, values: Sequence[str]) -> np.ndarray:
    equal = run.scores["score"].isin(_as_numbers(values).dropna())
    return (equal & (run.scores["metric"] == metric)).to_numpy()


def _as_numbers(values: Sequence[str]) -> pd.Series:
    spelled = pd.Series([_YES_NO.get(value.lower(), value) for value in values], dtype=object)
    return pd.to_numeric(spelled, errors="coerce")
