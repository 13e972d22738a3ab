"""The suite as one score: what drives its change, and three intervals for three questions."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from evalstats.comparison.results import Finding, Results
from evalstats.comparison.rows.evidence import Evidence
from evalstats.comparison.rows.scores import RowScores
from evalstats.comparison.settings import Settings
from evalstats.comparison.suite.rerun import Rerun
from evalstats.comparison.suite.scores import RANGE, SuiteScores
from evalstats.notes import Note, listed
from evalstats.stats.fixed_suite import (
    hoeffding_bound,
)
from evalstats.stats.intervals import Interval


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
    interval: Interval | None
    """Of `contribution`, with no allowance for the other tasks."""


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
    def of(cls, comparison: Results) -> Self | None:
        """None when no bounded metric has scores in both runs."""
        settings, overall = comparison.settings, comparison.overall
        # Without an overall row there is one task at most, so weights have nothing to say.
        rows = [row.aligned for row in comparison.rows]
        scores = overall.aligned if overall else SuiteScores.of(rows, Settings(), fewest=1)
        if scores is None:
            return None
        findings = {row.aligned: row for row in comparison.rows}
        parts = tuple(_share(task, scores, findings, settings) for task in scores.tasks)
        difference = math.fsum(part.contribution for part in parts)
        return cls(
            baseline=scores.weighted({part.task: part.baseline for part in parts}),
            candidate=scores.weighted({part.task: part.candidate for part in parts}),
            difference=difference,
            parts=parts,
            new_items=_new_items(comparison, scores),
            rerun=Rerun.of(
                scores, comparison.alignment.pairing, settings.confidence, _absent(comparison)
            ),
            guarantee=_guarantee(comparison, scores, difference),
        )


def _share(
    task: str, suite: SuiteScores, findings: Mapping[RowScores, Finding], settings: Settings
) -> TaskShare:
    own, weight = suite.tasks[task], suite.weights[task]
    if len(own.rows) == 1:
        evidence = _in_points(findings[own.rows[0]])
    else:
        evidence = SuiteScores({task: own}, {task: 1.0}).weigh(settings.confidence)
    change, variance = weight * own.difference, weight**2 * own.variance
    interval = evidence.times(weight).interval
    return TaskShare(task, weight, own.baseline, own.candidate, change, variance, interval)


def _new_items(comparison: Results, scores: SuiteScores) -> Interval | None:
    if (primary := comparison.primary) is None:
        return scores.weigh(comparison.settings.confidence).interval
    return _in_points(primary).interval


def _in_points(found: Finding) -> Evidence:
    """A bounded finding's evidence on the suite's scale."""
    assert found.scale.span is not None
    return found.ruling.hypothesis.as_gain(RANGE / found.scale.span).evidence


def _absent(comparison: Results) -> list[str]:
    """What the suite lacks because one run has no scores for it."""
    weights = comparison.settings.weights
    empty = [row.task for row in comparison.rows if row.scale.bounds and row.difference is None]
    names = (*empty, *comparison.only_in_baseline, *comparison.only_in_candidate)
    return [name for name in names if isinstance(weights, str) or weights.get(name) != 0]


def _guarantee(comparison: Results, scores: SuiteScores, difference: float) -> Guarantee:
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


def _no_guarantee(comparison: Results, scores: SuiteScores) -> Note | None:
    if corpus := sorted({row.metric for row in scores.rows if not row.is_mean}):
        return Note("no_item_mean", f"It holds for means of items, and not for {listed(corpus)}.")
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
