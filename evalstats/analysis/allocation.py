"""Neyman allocation: which tasks to add items to, so that the overall row detects a change."""

from dataclasses import dataclass, replace

import numpy as np

from evalstats.analysis.comparison import Comparison
from evalstats.analysis.power import Plan
from evalstats.stats.checks import Floats
from evalstats.stats.intervals import padded_variance
from evalstats.stats.power import least_count


@dataclass(frozen=True)
class TaskQuota:
    """How many items one task has, and how many more the overall row's plan gives it."""

    task: str
    items: int
    more: int
    noise: float
    """Its share of the overall change's variance today."""


def allocate(comparison: Comparison, plan: Plan, change: float) -> list[TaskQuota]:
    """The items to add to each task, most first, given the overall row's plan.

    Empty for an impossible change, and where tasks cannot grow apart: when their weights follow
    their sizes, or when they share clusters.
    """
    overall = comparison.overall
    if overall is None or overall.clusters_span_tasks or comparison.settings.weights == "items":
        return []
    if abs(change) <= plan.margin or not plan.is_possible(change):
        return []
    tasks = overall.aligned.tasks
    weights = np.array([overall.weights[task] for task in tasks])
    now = np.array([task.items for task in tasks.values()], dtype=np.float64)
    noise = weights**2 * [max(task.variance, task.floor) for task in tasks.values()]
    pulls = weights * [
        max(term.sample.sizes.max() / term.sample.items for term in task.terms)
        for task in tasks.values()
    ]
    # By padded variances, so that a small task in which nothing moved gets items too.
    spreads = np.sqrt(now * [*map(padded_variance, noise, overall.aligned.collapse * pulls)])

    def counts(total: int) -> Floats:
        return np.maximum(now, np.ceil(total * spreads / spreads.sum()))

    def is_enough(total: int) -> bool:
        items, shrunk = counts(total).sum(), now / counts(total)
        heavier = float(items * (pulls * shrunk).max() / (plan.items * pulls.max()))
        grown = replace(
            plan,
            items=int(items),
            variance=float(items * noise @ shrunk),
            allowance=heavier * plan.allowance,
            padding=heavier * plan.padding,
        )
        return (grown.detectable() or np.inf) <= abs(change)

    more = counts(least_count(is_enough)) - now
    shares = noise / (noise.sum() or 1)
    quotas = map(TaskQuota, tasks, map(int, now), map(int, more), shares.tolist())
    return sorted(quotas, key=lambda quota: (-quota.more, -quota.noise))
