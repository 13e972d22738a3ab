"""One run on its own: every metric in every task."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from evalstats.analysis.align.alignment import align_alone
from evalstats.analysis.findings import describe_side
from evalstats.analysis.guesses import find_guesses
from evalstats.analysis.scale import Scale
from evalstats.analysis.scores import RowScores
from evalstats.analysis.serialise import SCHEMA, interval_json
from evalstats.model.assumption import Assumption
from evalstats.model.metric import Kind
from evalstats.model.notes import Note
from evalstats.model.run import Run
from evalstats.model.settings import Settings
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
    default: bool
    """Whether it would decide a comparison."""


@dataclass(frozen=True)
class Summary:
    run: Run
    rows: list[SummaryRow]
    notes: tuple[Note, ...]
    assumptions: tuple[Assumption, ...] = ()


def summarize(run: Run, settings: Settings | None = None) -> Summary:
    """Descriptive statistics of one run for every task and metric, even one with no scores."""
    if run.records.empty:
        return Summary(run, [], run.notes)
    alone = align_alone(run, settings or Settings())
    others = alone.runs[0].metrics.keys() - {row.metric for row in alone.rows}
    others -= {*alone.settings.compute}
    spare = (row for name in others for row in alone.rows_for(name))
    rows = [_row(row, alone.settings, default=True) for row in alone.rows]
    rows += [_row(row, alone.settings, default=False) for row in spare]
    rows.sort(key=lambda row: (row.task, row.metric))
    assumptions = filter(None, (guess.if_harmless for guess in find_guesses(alone)))
    return Summary(run, rows, alone.notes, tuple(assumptions))


def summary_dict(runs: Sequence[Run], settings: Settings | None = None) -> dict[str, Any]:
    """The JSON of the `summary` command."""
    return {
        "schema": SCHEMA,
        "runs": [
            {
                "name": summary.run.name,
                "format": summary.run.format,
                "notes": [note.to_dict() for note in summary.notes],
                "assumptions": [assumption.to_dict() for assumption in summary.assumptions],
                "rows": [_row_json(row) for row in summary.rows],
            }
            for summary in (summarize(run, settings) for run in runs)
        ],
    }


def _row_json(row: SummaryRow) -> dict[str, Any]:
    return {
        "task": row.task,
        "metric": row.metric,
        "kind": row.kind,
        "default": row.default,
        "items": row.items,
        "observations": row.observations,
        "unscored": row.unscored,
        "mean": row.mean,
        "median": row.median,
        "stddev": row.stddev,
        "wilson": interval_json(row.wilson),
        "bootstrap": interval_json(row.bootstrap),
    }


def _row(scores: RowScores, settings: Settings, *, default: bool) -> SummaryRow:
    observed = scores.baseline
    means = np.sort(observed.means[observed.repeats > 0])
    pass_fail = scores.pass_fail and bool(means.size)
    has_items = scores.is_mean and not scores.is_summary
    side = describe_side(scores, 0, settings, unscored=observed.unscored)
    return SummaryRow(
        mean=side.mean,
        items=side.items,
        unscored=side.unscored,
        wilson=side.wilson,
        bootstrap=side.bootstrap,
        task=scores.task,
        metric=scores.metric,
        kind="pass_fail" if pass_fail else "graded",
        observations=0 if scores.is_summary else len(observed.values),
        median=median(means) if has_items else None,
        stddev=stddev(means) if has_items else None,
        scale=scores.scale,
        default=default,
    )
