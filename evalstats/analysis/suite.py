"""The suite as one score: what drives its change, and three intervals for three questions."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from evalstats.analysis.align.alignment import Alignment
from evalstats.analysis.align.pairing import Pairing
from evalstats.analysis.evidence import Evidence
from evalstats.analysis.findings import Finding, Overall, Row
from evalstats.analysis.overall import RANGE, OverallScores, TaskScores
from evalstats.analysis.scores import RowScores
from evalstats.model.notes import Note, listed
from evalstats.model.settings import Settings
from evalstats.stats.checks import Floats
from evalstats.stats.fixed_suite import (
    BenchmarkSamples,
    Contribution,
    aggregate_welch,
    hoeffding_bound,
    summarize_sample,
)
from evalstats.stats.intervals import Interval


@dataclass(frozen=True, kw_only=True)
class Rerun:
    """The fixed-suite Welch interval, or why there is none."""

    interval: Interval | None
    withheld: Note | None
    degrees_of_freedom: float | None = None
    contributions: Mapping[str, Contribution]
    left_out: Mapping[str, str]
    """The tasks that it does not cover, each with the reason. The others share their weight."""

    @classmethod
    def of(
        cls, scores: OverallScores, pairing: Pairing, confidence: float, absent: Iterable[str]
    ) -> "Rerun":
        """Compute it. `absent` names the tasks that `scores` lacks since one run has no scores."""
        usable, left_out = _tasks_with_repeats(scores, pairing)

        def withheld(code: str, text: str) -> "Rerun":
            return cls(
                interval=None, withheld=Note(code, text), contributions={}, left_out=left_out
            )

        if not usable:
            return withheld(
                "no_repeats",
                "It needs each run to go through the same items at least twice, with a repeat"
                " column that numbers the passes.",
            )
        mismatched = pairing.mismatched
        broken = [task for task, sides in usable.items() if not _is_complete(*sides, mismatched)]
        if broken := sorted({*broken, *absent}):
            return withheld(
                "incomplete",
                f"Some items of {listed(broken)} are missing, unscored or worded differently."
                " Every repeat of both runs must score the same items.",
            )
        weights = np.array([scores.weights[task] for task in usable])
        benchmarks = [
            BenchmarkSamples(*(summarize_sample(_pass_means(side)) for side in sides))
            for sides in usable.values()
        ]
        welch = aggregate_welch(benchmarks, weights / weights.sum(), confidence)
        if welch.low is None or welch.high is None:
            return withheld(
                "no_variation", "Every repeat gave the same score, so there is no noise to measure."
            )
        return cls(
            interval=Interval(welch.difference, welch.low, welch.high, confidence, "welch"),
            withheld=None,
            degrees_of_freedom=welch.degrees_of_freedom,
            contributions=dict(zip(usable, welch.contributions, strict=True)),
            left_out=left_out,
        )


def _tasks_with_repeats(
    scores: OverallScores, pairing: Pairing
) -> tuple[dict[str, tuple[pd.DataFrame, pd.DataFrame]], dict[str, str]]:
    """Each run's attempts at the tasks that have numbered repeats, and why the others do not."""
    usable, left_out = {}, {}
    for task, task_scores in scores.tasks.items():
        if any(
            not row.is_mean or (row.computed and row.computed.source) for row in task_scores.rows
        ):
            left_out[task] = "a metric of it is no mean of attempts"
            continue
        if not all(_is_repeated(task_scores, side) for side in (0, 1)):
            left_out[task] = "a run tried each item once"
            continue
        before, after = (
            pd.concat([_attempts(row, pairing, side) for row in task_scores.rows])
            for side in (0, 1)
        )
        if _is_numbered(before) and _is_numbered(after):
            usable[task] = before, after
        else:
            left_out[task] = "its repeats are not numbered"
    return usable, left_out


def _is_repeated(task_scores: TaskScores, side: int) -> bool:
    return any(np.bincount(row.sides[side].item).max() > 1 for row in task_scores.rows)


def _attempts(row: RowScores, pairing: Pairing, side: int) -> pd.DataFrame:
    """One run's scores from 0 to 100, each with its metric, item and repeat."""
    run, observed = pairing.runs[side], row.sides[side]
    attempted = observed.position >= 0
    records = run.scores["record"].to_numpy()[observed.position[attempted]]
    return pd.DataFrame(
        {
            "metric": row.metric,
            "item": row.items[observed.item[attempted]],
            "repeat": run.records["repeat"].array.take(records),
            "score": RANGE * row.scale.share(observed.score[attempted]),
        }
    )


def _is_numbered(attempts: pd.DataFrame) -> bool:
    """Whether the file says which pass each score is from. The order of lines is no guide."""
    labels = attempts["repeat"]
    if labels.isna().any() or attempts.duplicated(["metric", "item", "repeat"]).any():
        return False
    # Labels that no two items share name attempts, not passes.
    several = attempts["item"].nunique() > 1
    return not several or attempts.groupby("repeat")["item"].nunique().max() > 1


def _is_complete(before: pd.DataFrame, after: pd.DataFrame, mismatched: np.ndarray) -> bool:
    """Whether every pass of both runs scores the same items on every metric."""
    items = np.union1d(before["item"], after["item"])
    return not mismatched[items].any() and all(
        side["score"].count() == len(items) * side["repeat"].nunique() * side["metric"].nunique()
        for side in (before, after)
    )


def _pass_means(attempts: pd.DataFrame) -> Floats:
    """The mean of each pass, summed in an order that does not depend on the file's."""
    return attempts.sort_values("score").groupby("repeat")["score"].mean().to_numpy()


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
    """Hoeffding's distribution-free interval for the suite's change, or why there is none."""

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
    def of(cls, rows: Sequence[Row], overall: Overall | None, alignment: Alignment) -> Self | None:
        """Build the suite score, or return None if no bounded metric has scores in both runs."""
        settings, absent = alignment.settings, _absent_tasks(rows, alignment)
        # Without an overall row there is one task at most, so weights have nothing to say.
        findings = {row.aligned: row for row in rows}
        scores = overall.aligned if overall else OverallScores.of([*findings], Settings(), fewest=1)
        if scores is None:
            return None
        primary = overall or (rows[0] if len(rows) == 1 else None)
        evidence = _in_points(primary) if primary else scores.estimate_change(settings.confidence)
        parts = tuple(_share(task, scores, findings, settings) for task in scores.tasks)
        difference = math.fsum(part.contribution for part in parts)
        return cls(
            baseline=scores.levels[0],
            candidate=scores.levels[1],
            difference=difference,
            parts=parts,
            new_items=evidence.interval,
            rerun=Rerun.of(scores, alignment.pairing, settings.confidence, absent),
            guarantee=_guarantee(scores, difference, absent, settings),
        )


def _share(
    task: str, suite: OverallScores, findings: Mapping[RowScores, Finding], settings: Settings
) -> TaskShare:
    task_scores, weight = suite.tasks[task], suite.weights[task]
    if len(task_scores.rows) == 1:
        evidence = _in_points(findings[task_scores.rows[0]])
    else:
        evidence = OverallScores({task: task_scores}, {task: 1.0}).estimate_change(
            settings.confidence
        )
    change, variance = weight * task_scores.difference, weight**2 * task_scores.variance
    interval = evidence.times(weight).interval
    return TaskShare(
        task, weight, task_scores.baseline, task_scores.candidate, change, variance, interval
    )


def _in_points(finding: Finding) -> Evidence:
    """A bounded finding's evidence on the suite's scale."""
    assert finding.scale.span is not None
    return finding.hypothesis.as_gain(RANGE / finding.scale.span).evidence


def _absent_tasks(rows: Sequence[Row], alignment: Alignment) -> list[str]:
    """What the suite lacks because one run has no scores for it."""
    weights = alignment.settings.weights
    empty = [row.task for row in rows if row.scale.bounds and row.difference is None]
    names = (*empty, *alignment.unmatched[0], *alignment.unmatched[1])
    return [name for name in names if isinstance(weights, str) or weights.get(name) != 0]


def _guarantee(
    scores: OverallScores, difference: float, absent: Sequence[str], settings: Settings
) -> Guarantee:
    if reason := _why_withheld(scores, absent, settings):
        return Guarantee(withheld=reason)
    weights = scores.cluster_weights
    bound = hoeffding_bound(weights / weights.sum(), settings.alpha, comparisons=1)
    half = RANGE * bound.half_width
    return Guarantee(
        interval=Interval(
            difference, difference - half, difference + half, settings.confidence, "hoeffding"
        ),
        effective_clusters=bound.effective_clusters,
    )


def _why_withheld(scores: OverallScores, absent: Sequence[str], settings: Settings) -> Note | None:
    if corpus := sorted({row.metric for row in scores.rows if not row.is_mean}):
        return Note("no_item_mean", f"It holds for means of items, and not for {listed(corpus)}.")
    if unpaired := [task for task, task_scores in scores.tasks.items() if not task_scores.paired]:
        return Note(
            "unpaired",
            f"It needs both runs’ scores on the same items, and those of {listed(unpaired)} could"
            " not be matched.",
        )
    gaps = [row.task for row in scores.rows if not row.is_complete]
    if gaps := sorted({*gaps, *absent}):
        return Note(
            "incomplete",
            f"Some items of {listed(gaps)} are unscored or missing, and the guarantee allows none"
            " to be left out. Score every item in both runs.",
        )
    if not settings.has_fixed_design:
        return Note(
            "design_edited",
            "It holds only if the weights, metrics and exclusions were chosen before seeing the"
            " results, and these were edited. Confirm that they were.",
        )
    return None
