"""Latency, cost and tokens, pooled over the tasks that both runs have."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from evalstats.analysis.family import hypothesis_of
from evalstats.analysis.scale import UNIT, Scale
from evalstats.analysis.scores import Design, RowScores, pooled
from evalstats.analysis.verdict import CHANGES, Verdict, adjust_family, check_margins, has_moved
from evalstats.model.settings import EVERY_METRIC, Settings
from evalstats.model.vocabulary.metrics import CURRENCIES
from evalstats.stats.intervals import Interval


@dataclass(frozen=True)
class Usage:
    """How much of a resource one run took for an item."""

    mean: float
    median: float
    p95: float


@dataclass(frozen=True, kw_only=True)
class Resource:
    """Latency, cost, tokens or a length, over all compared tasks. It has no part in the verdict."""

    metric: str
    scale: Scale
    design: Design
    items: int
    baseline: Usage
    candidate: Usage
    difference: float
    interval: Interval | None
    verdict: Verdict
    value_of: str | None = None
    """For the share of one value, which `metric` quotes, the column that it is in."""

    def name(self, *, texts: bool) -> str:
        """What to call it. Without `texts`, that quotes no cell."""
        return f"one value of {self.value_of}" if self.value_of and not texts else self.metric

    @property
    def relative(self) -> float | None:
        """The change as a share of the baseline's mean."""
        return self.difference / abs(self.baseline.mean) if self.baseline.mean else None


def compare_resources(rows: Sequence[RowScores], settings: Settings) -> tuple[Resource, ...]:
    """Every resource that both runs measured, corrected as a family apart from the verdict's."""
    rows = [
        row for row in rows if not row.is_empty and any(side.values.any() for side in row.sides)
    ]
    named = {key: margin for key, margin in settings.margins.items() if key != EVERY_METRIC}
    settings = replace(settings, margin=named, primary=())
    check_margins(rows, settings)
    hypotheses = [hypothesis_of(row, settings) for row in rows]
    return tuple(
        Resource(
            metric=row.metric,
            scale=row.scale,
            design=row.design,
            items=min(int(counts.sum()) for counts in row.compared),
            baseline=_usage(row, 0),
            candidate=_usage(row, 1),
            difference=result.hypothesis.evidence.difference or 0.0,
            interval=result.hypothesis.evidence.interval,
            verdict=result.verdict,
        )
        for row, result in zip(rows, adjust_family(hypotheses, settings), strict=True)
    )


def rises_beyond(row: RowScores, share: float, settings: Settings) -> bool:
    """Whether a resource's mean is confirmed to exceed the baseline's by more than this share.

    The baseline is raised by that share item by item, so its own uncertainty is allowed for.
    """
    allowed = replace(row.baseline, score=row.baseline.score * (1 + share))
    excess = hypothesis_of(replace(row, sides=(allowed, row.candidate)), settings)
    # Rounding must not turn a rise of exactly the limit into one beyond it.
    margin = 1e-9 * abs(row.samples[0].mean)
    (result,) = adjust_family([replace(excess, margin=margin, sign=-1)], settings)
    return result.verdict == "worse"


def clear_changes(resources: Sequence[Resource], verdict: Verdict) -> list[str]:
    """Phrases such as "cost down 42%" for the resources with this verdict."""
    return [
        f"{resource_name(resource.metric)} {'up' if resource.difference > 0 else 'down'}"
        + (f" {percentage(abs(resource.relative))}" if resource.relative else "")
        for resource in resources
        if resource.verdict == verdict
    ]


def percentage(share: float, *, signed: bool = False) -> str:
    """A relative change, which never rounds to nothing: "42%", "−0.3%", "under 0.1%"."""
    if 0 < abs(share) < 0.001:
        return "under 0.1%"
    decimals = 1 if 0 < abs(share) < 0.0095 else 0
    sign = "−" if share < 0 else "+" if signed and share else ""
    return f"{sign}{abs(share):.{decimals}%}"


def resource_name(metric: str) -> str:
    """A resource's name without the unit that its numbers already show."""
    words = metric.replace("Ms", " ms").replace("_", " ").split()
    units = {"ms", "s", "sec", "seconds", "(ms)", "(s)"}
    for currency in (*map(str.lower, CURRENCIES), *CURRENCIES.values()):
        units |= {currency, f"({currency})"}
    named = (word for word in words if word.lower() not in units or "per" in words)
    return " ".join(named) or metric


def also_changed(
    metrics: Sequence[Sequence[RowScores]], settings: Settings
) -> tuple[Resource, ...]:
    """Test the non-deciding metrics, each given by its rows. Return those that changed."""
    settings = replace(settings, margin=None)
    moved = (rows for rows in metrics if any(has_moved(row, settings) for row in rows))
    pooled_rows = [
        replace(pooled(rows), task="", scale=Scale(UNIT if rows[0].pass_fail else None))
        for rows in moved
        if not rows[0].resource
    ]
    compared = compare_resources([row for row in pooled_rows if has_moved(row, settings)], settings)
    return tuple(resource for resource in compared if resource.verdict in CHANGES)


def _usage(row: RowScores, side: int) -> Usage:
    """Percentiles are of single attempts, since a slow one is felt however it averages out."""
    observed = row.sides[side]
    attempts = observed.score[observed.is_scored & row.compared[side][observed.item]]
    return Usage(row.samples[side].mean, *np.quantile(attempts, [0.5, 0.95]).tolist())
