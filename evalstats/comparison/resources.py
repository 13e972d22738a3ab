"""Latency, cost and tokens, pooled over the tasks that both runs have."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from evalstats.comparison.align.pairing import Pairing
from evalstats.comparison.results import Resource, Usage
from evalstats.comparison.rows.evidence import weigh
from evalstats.comparison.rows.margin import margins_of
from evalstats.comparison.rows.scores import Observed, RowScores, rows_of
from evalstats.comparison.settings import EVERY_METRIC, Settings
from evalstats.comparison.verdict import Hypothesis, answer


def compare_resources(
    pairing: Pairing, tasks: Collection[str], settings: Settings
) -> tuple[Resource, ...]:
    """Every resource that both runs measured, corrected as a family apart from the verdict's."""
    before, after = ({m.name for m in run.metrics.values() if m.resource} for run in pairing.runs)
    pooled = [_pooled(pairing, metric, tasks, settings) for metric in sorted(before & after)]
    rows = [
        row
        for row in pooled
        if row and not row.is_empty and any(side.values.any() for side in row.sides)
    ]
    named = {key: margin for key, margin in settings.margins.items() if key != EVERY_METRIC}
    questions = [
        Hypothesis(weigh(row, settings.confidence), margin, row.scale.sign)
        for row, margin in zip(rows, margins_of(rows, replace(settings, margin=named)), strict=True)
    ]
    return tuple(
        Resource(
            metric=row.metric,
            scale=row.scale,
            design=row.design,
            items=min(int(own.sum()) for own in row.compared),
            baseline=_usage(row, 0),
            candidate=_usage(row, 1),
            difference=found.question.evidence.difference or 0.0,
            interval=found.question.evidence.interval,
            verdict=found.verdict,
        )
        for row, found in zip(rows, answer(questions, settings), strict=True)
    )


def _pooled(
    pairing: Pairing, metric: str, tasks: Collection[str], settings: Settings
) -> RowScores | None:
    if not (rows := [row for row in rows_of(pairing, metric, settings) if row.task in tasks]):
        return None
    before, after = (
        Observed(
            pairing.size,
            np.concatenate([row.first_item + row.sides[side].item for row in rows]),
            np.concatenate([row.sides[side].score for row in rows]),
            np.concatenate([row.sides[side].position for row in rows]),
        )
        for side in (0, 1)
    )
    return RowScores("", metric, rows[0].scale, before, after, 0, pairing.clusters)


def _usage(row: RowScores, side: int) -> Usage:
    """Percentiles are of single attempts, since a slow one is felt however it averages out."""
    observed = row.sides[side]
    attempts = observed.score[observed.is_scored & row.compared[side][observed.item]]
    return Usage(row.samples[side].mean, *np.quantile(attempts, [0.5, 0.95]).tolist())
