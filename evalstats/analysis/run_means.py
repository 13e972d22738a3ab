"""The runs' mean scores in one row, or in all bounded rows together on the overall row's scale."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from evalstats.analysis.overall import RANGE, task_weights
from evalstats.analysis.panel_rows import PanelRow
from evalstats.analysis.scale import OVERALL, UNIT, Scale
from evalstats.model.metric import is_binary
from evalstats.model.settings import Settings
from evalstats.stats.intervals import FEWEST_ITEMS, Interval, wilson_ci, z_value
from evalstats.stats.joint_means import JointMeans, Stratum


@dataclass(frozen=True, eq=False)
class RunMeans:
    """Made from rows that are already on their shared items."""

    strata: Sequence[Stratum]
    scale: Scale
    margin: float

    @classmethod
    def of_row(cls, row: PanelRow) -> Self:
        return cls([Stratum(1.0, row.scores, row.cluster, row.paired)], row.scale, row.margin)

    @classmethod
    def overall(cls, rows: Sequence[PanelRow], settings: Settings) -> Self | None:
        """None without a bounded row."""
        by_task = defaultdict(list)
        for row in rows:
            if row.in_overall:
                by_task[row.task].append(row)
        if not by_task:
            return None
        sizes = {task: max(row.items for row in own) for task, own in by_task.items()}
        weights = task_weights(sizes, settings)
        margin = sum(
            weight * RANGE * np.mean([row.margin / (row.scale.span or 1) for row in by_task[task]])
            for task, weight in weights.items()
        )
        strata = [own for task, weight in weights.items() for own in _task(by_task[task], weight)]
        return cls(strata, OVERALL, round(float(margin), 12))

    @cached_property
    def joint(self) -> JointMeans:
        return JointMeans.of(self.strata, self.scale.span)

    @property
    def gains(self) -> JointMeans:
        """With higher always better."""
        return self.joint.times(self.scale.sign)

    @property
    def items(self) -> int:
        return sum(int(own.counts.min()) for own in self.strata)

    def intervals(self, confidence: float) -> list[Interval | None]:
        """Each run's own: Wilson's for independent passes and fails, and otherwise padded."""
        first, means = self.strata[0], self.joint.means.tolist()
        values = first.values[~np.isnan(first.values)]
        if self.scale.bounds == UNIT and first.cluster is None and is_binary(values):
            counts = first.counts.tolist()
            pairs = zip(means, counts, strict=True)
            return [wilson_ci(round(mean * count), count, confidence) for mean, count in pairs]
        if self.items < FEWEST_ITEMS:
            return [None] * len(means)
        low, high = self.scale.bounds or (-np.inf, np.inf)
        halves = (z_value(confidence) * self.joint.errors).tolist()
        return [
            Interval(mean, max(low, mean - half), min(high, mean + half), confidence, "padded")
            for mean, half in zip(means, halves, strict=True)
        ]


def _task(rows: Sequence[PanelRow], weight: float) -> list[Stratum]:
    """A task's items from 0 to 100, each averaged over its metrics."""
    if not all(row.paired for row in rows):
        if len({(row.paired, row.scores.shape) for row in rows}) > 1:
            return [_stratum(weight / len(rows), row) for row in rows]
        values = np.mean([RANGE * row.scale.share(row.scores) for row in rows], axis=0)
        return [Stratum(weight, values, None, paired=False)]
    if len(rows) == 1:
        return [_stratum(weight, rows[0])]
    records = np.unique(np.concatenate([row.records for row in rows]))
    totals, counts = np.zeros((len(rows[0].scores), len(records))), np.zeros(len(records))
    cluster = None if rows[0].cluster is None else np.zeros(len(records), dtype=np.int64)
    for row in rows:
        at = np.searchsorted(records, row.records)
        totals[:, at] += RANGE * row.scale.share(row.scores)
        counts[at] += 1
        if cluster is not None and row.cluster is not None:
            cluster[at] = row.cluster
    return [Stratum(weight, totals / counts, cluster, paired=True)]


def _stratum(weight: float, row: PanelRow) -> Stratum:
    return Stratum(weight, RANGE * row.scale.share(row.scores), row.cluster, row.paired)
