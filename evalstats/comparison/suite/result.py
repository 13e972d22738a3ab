"""The suite as one score: what drives its change, and three intervals for three questions."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

from evalstats.comparison.settings import Settings
from evalstats.comparison.suite.rerun import Rerun
from evalstats.comparison.suite.scores import RANGE, SuiteScores, TaskScores, quality_rows
from evalstats.notes import Note, listed
from evalstats.stats.fixed_suite import (
    hoeffding_bound,
)
from evalstats.stats.intervals import Interval

if TYPE_CHECKING:
    from evalstats.comparison.results import Comparison


@dataclass(frozen=True)
class TaskShare:
    """One task in the suite, from 0 (worst) to 100 (best)."""

    task: str
    weight: float
    baseline: float
    candidate: float
    contribution: float
    """What it adds to the suite's change."""
    variance: float
    """What it adds to the variance of that change, leaving aside clusters that span tasks."""


@dataclass(frozen=True, kw_only=True)
class Guarantee:
    """What holds whatever the shape of the scores (Hoeffding)."""

    interval: Interval | None = None
    withheld: Note | None = None
    effective_clusters: float | None = None


@dataclass(frozen=True, kw_only=True)
class Suite:
    """Every bounded quality metric as one weighted score from 0 to 100."""

    baseline: float
    candidate: float
    difference: float
    parts: tuple[TaskShare, ...]
    new_items: Interval | None
    """Whether the change would hold on new items like these: the overall row's interval."""
    rerun: Rerun
    guarantee: Guarantee

    @classmethod
    def of(cls, comparison: Comparison) -> Self | None:
        """None when no bounded metric has scores in both runs."""
        settings, overall = comparison.settings, comparison.overall
        # Without an overall row there is one task at most, so weights have nothing to say.
        rows = quality_rows([row.scores for row in comparison.rows], comparison.pairing)
        scores = overall.scores if overall else SuiteScores.of(rows, Settings(), fewest=1)
        if scores is None:
            return None
        parts = tuple(_part(task, own, scores.weights[task]) for task, own in scores.tasks.items())
        difference = math.fsum(part.contribution for part in parts)
        return cls(
            baseline=scores.weighted({part.task: part.baseline for part in parts}),
            candidate=scores.weighted({part.task: part.candidate for part in parts}),
            difference=difference,
            parts=parts,
            new_items=_new_items(comparison, scores),
            rerun=Rerun.of(scores, comparison.pairing, settings.confidence, _absent(comparison)),
            guarantee=_guarantee(comparison, scores, difference),
        )


def _part(task: str, own: TaskScores, weight: float) -> TaskShare:
    change, variance = weight * own.difference, weight**2 * own.variance
    return TaskShare(task, weight, own.baseline, own.candidate, change, variance)


def _new_items(comparison: Comparison, scores: SuiteScores) -> Interval | None:
    if (whole := comparison.primary) is None:
        return scores.weigh(comparison.settings.confidence).interval
    if (own := whole.interval) is None or whole.scale.span is None:
        return None
    factor = whole.scale.sign * RANGE / whole.scale.span
    low, high = sorted([factor * own.low, factor * own.high])
    return Interval(factor * own.estimate, low, high, own.confidence, own.method)


def _absent(comparison: Comparison) -> list[str]:
    """What the suite lacks because one run has no scores for it."""
    weights = comparison.settings.weights
    empty = [row.task for row in comparison.rows if row.scale.bounds and row.difference is None]
    names = (*empty, *comparison.only_in_baseline, *comparison.only_in_candidate)
    return [name for name in names if isinstance(weights, str) or weights.get(name) != 0]


def _guarantee(comparison: Comparison, scores: SuiteScores, difference: float) -> Guarantee:
    if reason := _no_guarantee(comparison, scores):
        return Guarantee(withheld=reason)
    settings = comparison.settings
    weights = scores.cluster_weights
    bound = hoeffding_bound(weights / weights.sum(), settings.alpha, comparisons=1)
    half = RANGE * bound.half_width
    return Guarantee(
        interval=Interval(
            difference, difference - half, difference + half, settings.confidence, "hoeffding"
        ),
        effective_clusters=bound.effective_clusters,
    )


def _no_guarantee(comparison: Comparison, scores: SuiteScores) -> Note | None:
    if unpaired := [task for task, own in scores.tasks.items() if not own.paired]:
        return Note(
            "unpaired",
            f"It needs both runs’ scores on the same items, and those of {listed(unpaired)} could"
            " not be matched.",
        )
    gaps = [task for task, own in scores.tasks.items() if not all(r.is_complete for r in own.rows)]
    if gaps := sorted({*gaps, *_absent(comparison)}):
        return Note(
            "incomplete",
            f"Some items of {listed(gaps)} are unscored or missing, and the guarantee allows none"
            " to be left out. Score every item in both runs.",
        )
    if not comparison.settings.has_fixed_design:
        return Note(
            "design_edited",
            "It holds only if the weights, metrics and exclusions were chosen before seeing the"
            " results, and these were edited. Confirm that they were.",
        )
    return None
