"""Business impact: changes per item scaled to real traffic, as failures or dollars a week."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from evalstats.analysis.comparison import Comparison
from evalstats.analysis.evidence import Evidence, estimate_change
from evalstats.analysis.findings import Row
from evalstats.analysis.overall import RANGE, OverallScores, task_weights
from evalstats.analysis.scale import Scale
from evalstats.analysis.scores import pooled
from evalstats.analysis.serialise import interval_json
from evalstats.model.settings import Settings
from evalstats.stats.intervals import Interval


@dataclass(frozen=True, kw_only=True)
class Total:
    """Candidate minus baseline, summed over a volume of items, in the metric's own units."""

    task: str | None
    """None for a resource, which is taken over all tasks."""
    metric: str
    scale: Scale
    total: float
    interval: Interval | None

    def to_dict(self) -> dict[str, Any]:
        totals = {"total": self.total, "interval": interval_json(self.interval)}
        return {"task": self.task, "metric": self.metric, **totals}


@dataclass(frozen=True, kw_only=True)
class Impact:
    """A comparison's totals at a volume of traffic, assuming that it resembles the eval."""

    rows: dict[Row, Total]
    """Each task takes the share of the volume that it has in the overall row."""
    resources: tuple[Total, ...]
    failures: dict[str, Evidence]
    """How many more items fail in all, by each primary pass/fail metric. Where no task has two
    such metrics, they are counted together under an empty name."""

    def to_list(self) -> list[dict[str, Any]]:
        return [total.to_dict() for total in (*self.rows.values(), *self.resources)]


def impact_of(comparison: Comparison, volume: int) -> Impact:
    """Scale each change per item, and its interval, to this many items.

    Under a filter, the volume is that of the items which match it.
    """
    rows = [
        row
        for row in comparison.rows
        if row.difference is not None and row.is_mean and not row.aligned.is_one_class
    ]
    sizes = {row.task: row.items for row in sorted(rows, key=lambda row: row.items)}
    weights = task_weights(sizes, comparison.settings) if sizes else {}
    rows = [row for row in rows if row.task in weights]
    totals = {
        row: _total(row.task, row.metric, row.scale, row.evidence.times(volume * weights[row.task]))
        for row in rows
    }
    counted = [row for row in rows if row.kind == "pass_fail" and not row.hypothesis.guards]
    is_one_each = len({row.task for row in counted}) == len(counted)
    groups: dict[str, list[Row]] = {}
    for row in counted:
        groups.setdefault("" if is_one_each else row.metric, []).append(row)
    failures = {
        name: _failures(group, comparison.settings).times(
            volume * sum(weights[row.task] for row in group)
        )
        for name, group in groups.items()
    }
    return Impact(
        rows=totals, resources=(*_resources(comparison, weights, volume),), failures=failures
    )


def _failures(rows: Sequence[Row], settings: Settings) -> Evidence:
    """The rise in the share of items that fail, over pass/fail rows of different tasks."""
    if len(rows) == 1:
        return rows[0].evidence.times(-rows[0].scale.sign)
    overall = OverallScores.of([row.aligned for row in rows], replace(settings, primary=()))
    assert overall is not None
    return overall.estimate_change(settings.confidence).times(-1 / RANGE)


def _resources(comparison: Comparison, weights: dict[str, float], volume: int) -> Iterator[Total]:
    """Each resource, with every item weighted so that its task has its share of the volume."""
    for resource in comparison.resources:
        rows = comparison.alignment.rows_for(resource.metric)
        rows = tuple(row for row in rows if row.task in weights and not row.is_empty)
        if not rows:
            continue
        counts = [int(row.compared[-1].sum()) for row in rows]
        scale = sum(counts) / sum(weights[row.task] for row in rows)
        weighted = [
            replace(
                row, sides=tuple(replace(side, score=side.score * factor) for side in row.sides)
            )
            for row, count in zip(rows, counts, strict=True)
            for factor in [scale * weights[row.task] / count]
        ]
        change = estimate_change(pooled(weighted), comparison.settings.confidence)
        yield _total(None, resource.metric, resource.scale, change.times(volume))


def _total(task: str | None, metric: str, scale: Scale, change: Evidence) -> Total:
    total = change.difference or 0.0
    return Total(task=task, metric=metric, scale=scale, total=total, interval=change.interval)
