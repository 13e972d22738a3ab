"""One run on its own: every metric in every task."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from evalstats.comparison.align.pairing import Pairing
from evalstats.comparison.align.rows import rows_of
from evalstats.comparison.describe import describe_side
from evalstats.comparison.rows.scores import RowScores
from evalstats.comparison.scale import Scale
from evalstats.comparison.serialise import SCHEMA, interval_json
from evalstats.comparison.settings import Settings
from evalstats.metric import Kind
from evalstats.run import Run
from evalstats.stats.intervals import Interval
from evalstats.stats.summary import median, stddev


@dataclass(frozen=True, kw_only=True)
class SummaryRow:
    """One task and metric, over items, with each item's repeats averaged first."""

    task: str
    metric: str
    kind: Kind
    items: int
    observations: int
    unscored: int
    mean: float | None
    median: float | None
    stddev: float | None
    wilson: Interval | None
    bootstrap: Interval | None
    scale: Scale


def summarize(run: Run) -> list[SummaryRow]:
    """A row for every task and metric, also for one with nothing scored."""
    if run.records.empty:
        return []
    pairing, settings = Pairing.alone(run), Settings()
    rows = [
        _row(scores, settings)
        for metric in run.metrics
        for scores in rows_of(pairing, metric, settings)
    ]
    return sorted(rows, key=lambda row: (row.task, row.metric))


def summary_dict(runs: list[Run]) -> dict[str, Any]:
    """The JSON of the `summary` command."""
    return {
        "schema": SCHEMA,
        "runs": [
            {
                "name": run.name,
                "format": run.format,
                "notes": [note.to_dict() for note in run.notes],
                "rows": [_row_json(row) for row in summarize(run)],
            }
            for run in runs
        ],
    }


def _row_json(row: SummaryRow) -> dict[str, Any]:
    return {
        "task": row.task,
        "metric": row.metric,
        "kind": row.kind,
        "items": row.items,
        "observations": row.observations,
        "unscored": row.unscored,
        "mean": row.mean,
        "median": row.median,
        "stddev": row.stddev,
        "wilson": interval_json(row.wilson),
        "bootstrap": interval_json(row.bootstrap),
    }


def _row(scores: RowScores, settings: Settings) -> SummaryRow:
    observed = scores.baseline
    means = np.sort(observed.means[observed.repeats > 0])
    pass_fail = scores.pass_fail and bool(means.size)
    side = describe_side(
        scores.samples[0],
        settings,
        pass_fail=pass_fail,
        unscored=observed.unscored,
        single_item=scores.single_item,
    )
    return SummaryRow(
        mean=side.mean,
        items=side.items,
        unscored=side.unscored,
        wilson=side.wilson,
        bootstrap=side.bootstrap,
        task=scores.task,
        metric=scores.metric,
        kind="pass_fail" if pass_fail else "graded",
        observations=len(observed.values),
        median=median(means),
        stddev=stddev(means),
        scale=scores.scale,
    )
