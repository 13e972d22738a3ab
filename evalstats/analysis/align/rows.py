"""From two paired runs to the scores of each task and metric."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from evalstats.analysis.align.failures import failures_in
from evalstats.analysis.align.pairing import Pairing
from evalstats.analysis.align.scales import require_one_scale, scales_of
from evalstats.analysis.scores import Observed, RowScores
from evalstats.model.settings import Settings


def rows_of(pairing: Pairing, metric: str, settings: Settings) -> list[RowScores]:
    """A metric's row in each task where either run measured it."""
    sides = zip(*(_scored(pairing, side, metric, settings) for side in (0, 1)), strict=True)
    tasks = {
        task: (np.arange(start, start + before.size), before, after)
        for task, start, (before, after) in zip(pairing.tasks, pairing.starts, sides, strict=False)
        if before.item.size or after.item.size
    }
    scores = {task: (before.values, after.values) for task, (_, before, after) in tasks.items()}
    described = [run.metrics[metric] for run in pairing.runs]
    require_one_scale(
        described, [[own[side] for own in scores.values()] for side in (0, 1)], settings
    )
    scales = scales_of(described, {task: np.append(*own) for task, own in scores.items()}, settings)
    clusters, resource = pairing.clusters, any(own.resource for own in described)
    return [
        RowScores(
            task,
            metric,
            scales[task],
            before,
            after,
            items,
            None if clusters is None else clusters[items],
            resource,
        )
        for task, (items, before, after) in tasks.items()
    ]


def _scored(pairing: Pairing, side: int, metric: str, settings: Settings) -> list[Observed]:
    """One run's observations in each task, less what the settings call failures to score."""
    side = min(side, pairing.sides[-1])
    if (side, metric) not in pairing.observed:
        pairing.observed[side, metric] = [*observed_by_task(pairing, side, metric)]
    observed = pairing.observed[side, metric]
    if (failed := failures_in(pairing.runs[side], metric, settings)) is None:
        return observed
    return [
        replace(own, score=np.where(failed[own.position], np.nan, own.score)) for own in observed
    ]


def observed_by_task(pairing: Pairing, side: int, metric: str) -> Iterator[Observed]:
    """One run's observations of a metric, for each task in turn."""
    scores = pairing.runs[side].scores
    position = np.flatnonzero(scores["metric"] == metric)
    item = pairing.items[side][scores["record"].to_numpy()[position]]
    score = scores["score"].to_numpy()[position]
    # Sums of repeats must not depend on the order of lines.
    slots = np.full(pairing.size, -1)
    slots[item] = np.arange(len(item))
    if len(order := slots[slots >= 0]) < len(item):
        order = np.lexsort((score, item))
    item, score, position = item[order], score[order], position[order]
    cuts = np.searchsorted(item, pairing.starts)
    for task, start in enumerate(pairing.starts[:-1]):
        own = slice(cuts[task], cuts[task + 1])
        yield Observed(
            int(pairing.starts[task + 1] - start), item[own] - start, score[own], position[own]
        )
