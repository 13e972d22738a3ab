"""A file's own aggregates, checked against its items. Published files are often cut short."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from evalstats.model.notes import Note, listed
from evalstats.model.run import Run


@dataclass(frozen=True)
class Stated:
    """A figure that the harness wrote. One that is NaN is not checked."""

    metric: str
    """Not used by `attempts`, which counts all the run's records."""
    value: float
    how: Literal["mean", "pooled", "sum", "items", "attempts"] = "mean"
    """`mean` averages each item's repeats first; `pooled` does not."""
    task: str | None = None
    """None for the whole run."""
    maybe_percent: bool = False


_WORDING = {
    "mean": "{}",
    "pooled": "{}",
    "sum": "the total of {}",
    "items": "the number of items",
    "attempts": "the number of attempts",
}


def mismatches(run: Run, figures: Sequence[Stated]) -> list[Note]:
    """One note naming the figures that the run's items do not reproduce, if there are any."""
    figures = [figure for figure in figures if not math.isnan(figure.value)]
    if not figures:
        return []
    scores = run.records[["task", "item"]].take(run.scores["record"]).reset_index(drop=True)
    scores["score"] = run.scores["score"]
    of_metric = scores.groupby(run.scores["metric"]).indices
    of_row = scores.groupby(["task", run.scores["metric"]]).indices
    differences = []
    for figure in figures:
        task, metric = figure.task, figure.metric
        lines = of_metric.get(metric) if task is None else of_row.get((task, metric))
        recomputed: float | None = None
        if figure.how == "attempts":
            recomputed = None if figure.value == len(run.records) else len(run.records)
        elif lines is not None and run.metrics[metric].item_mean:
            recomputed = _disagreeing(figure, scores.take(lines))
        if recomputed is not None:
            what = _WORDING[figure.how].format(metric) + (f" in {task}" if task else "")
            differences.append(
                f"{what} ({_short(figure.value)} stated, {_short(recomputed)} found)"
            )
    if not differences:
        return []
    words = (
        "The harness's own summary does not match the items for "
        f"{listed(list(dict.fromkeys(differences)))}. The file may be cut short, or the harness "
        "may sum up in another way. The numbers here come from the items."
    )
    return [Note("aggregate_mismatch", words)]


def _disagreeing(figure: Stated, scores: pd.DataFrame) -> float | None:
    """Our value, if it differs whether errors are left out or, as harnesses may do, made zeros."""
    recomputed = _recomputed(figure, scores)
    values = [figure.value, figure.value / 100] if figure.maybe_percent else [figure.value]
    for ours in (recomputed, _recomputed(figure, scores.fillna({"score": 0}))):
        if any(math.isclose(value, ours, rel_tol=1e-6, abs_tol=5e-5) for value in values):
            return None
    return recomputed


@np.errstate(over="ignore", invalid="ignore")
def _recomputed(figure: Stated, scores: pd.DataFrame) -> float:
    if figure.how in ("sum", "pooled"):
        return float(scores["score"].agg("sum" if figure.how == "sum" else "mean"))
    items = scores.groupby(["task", "item"], sort=False)["score"].mean()
    return len(items) if figure.how == "items" else float(items.mean())


def _short(value: float) -> str:
    return "none" if math.isnan(value) else f"{value:,.5f}".rstrip("0").rstrip(".")
