"""The overall row: every bounded quality metric on one 0–100 scale, weighted by task."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from evalstats.analysis.evidence import (
    Evidence,
    Test,
    collapse_size,
    normal_evidence,
    variance_floor,
)
from evalstats.analysis.scores import RowScores
from evalstats.analysis.verdict import Margin, margin_of
from evalstats.errors import InputError
from evalstats.model.settings import Settings
from evalstats.stats.checks import Floats, Integers
from evalstats.stats.clusters import Clusters
from evalstats.stats.intervals import Interval, normal_ci, normal_p, padded_variance, z_value
from evalstats.stats.sign_flip import sign_flip_test

RANGE = 100.0


@dataclass(frozen=True, eq=False)
class Term:
    """Values whose mean enters the overall change with this sign."""

    sign: int
    values: Floats
    cluster: Integers | None
    error: float | None = None
    """Set when the only value is a published mean: its standard error, infinite if unknown."""

    @cached_property
    def sample(self) -> Clusters:
        return Clusters.of(self.values, self.cluster)


@dataclass(frozen=True, eq=False)
class TaskScores:
    """One task's items from 0 (worst) to 100 (best), each averaged over its metrics."""

    rows: Sequence[RowScores]
    baseline: float
    candidate: float
    terms: tuple[Term, ...]
    """The paired differences, or else each run's own scores."""

    @classmethod
    def of(cls, rows: Sequence[RowScores]) -> Self:
        before, after = (_side(rows, side) for side in (0, -1))
        terms: tuple[Term, ...] = (before, after)
        if all(row.design == "paired" for row in rows):
            change = after.values - before.values
            terms = (Term(1, np.where(np.abs(change) < 1e-12 * RANGE, 0, change), after.cluster),)
        return cls(rows, before.sample.mean, after.sample.mean, terms)

    def side(self, side: int) -> Term:
        """One run's scores, by its position among the rows' runs."""
        return _side(self.rows, side)

    @property
    def paired(self) -> bool:
        return len(self.terms) == 1

    @property
    def items(self) -> int:
        if any(row.is_summary for row in self.rows):
            return 0
        if self.rows[0].single_item:
            return 1
        runs = range(len(self.rows[0].sides))
        return min(
            len(term.values) for term in (self.terms if self.paired else map(self.side, runs))
        )

    @property
    def difference(self) -> float:
        return sum(term.sign * term.sample.mean for term in self.terms)

    @property
    def variance(self) -> float:
        """Of `difference`, for this task alone."""
        return OverallScores({"": self}, {"": 1.0}).standard_error ** 2

    @property
    def floor(self) -> float:
        """The mean of its rows' variance floors, on this scale."""
        return float(
            np.mean([variance_floor(row) * (RANGE / row.max_change) ** 2 for row in self.rows])
        )


@dataclass(frozen=True, eq=False)
class OverallScores:
    """The tasks of the overall row, and their weights, which sum to one."""

    tasks: Mapping[str, TaskScores]
    weights: Mapping[str, float]

    @classmethod
    def of(cls, rows: Sequence[RowScores], settings: Settings, *, fewest: int = 2) -> Self | None:
        """None unless so many tasks have a bounded, primary metric with scores in every run."""
        by_task = defaultdict(list)
        for row in rows:
            if row.counts_in_overall and not row.is_empty and settings.is_primary(row.asked_as):
                by_task[row.task].append(row)
        if len(by_task) < fewest:
            return None
        tasks = {task: TaskScores.of(task_rows) for task, task_rows in by_task.items()}
        weights = task_weights({task: scores.items for task, scores in tasks.items()}, settings)
        return cls({task: tasks[task] for task in weights}, weights)

    @property
    def items(self) -> int:
        """0 if the number is not known."""
        return 0 if self.is_summary else sum(task.items for task in self.tasks.values())

    @property
    def is_summary(self) -> bool:
        """Whether it takes in a published mean."""
        return any(row.is_summary for row in self.rows)

    @property
    def rows(self) -> list[RowScores]:
        return [row for task in self.tasks.values() for row in task.rows]

    @property
    def moved(self) -> bool:
        return any(row.moved for row in self.rows)

    @property
    def levels(self) -> tuple[float, float]:
        """The baseline's and the candidate's overall score."""
        return (
            self.weighted_mean({name: task.baseline for name, task in self.tasks.items()}),
            self.weighted_mean({name: task.candidate for name, task in self.tasks.items()}),
        )

    def margin(self, settings: Settings) -> Margin:
        """The weighted mean of the rows' margins, each as a share of its range."""
        margins = {row: margin_of(row, settings) for row in self.rows}
        sizes = {
            name: RANGE * float(np.mean([margins[row].size / row.max_change for row in task.rows]))
            for name, task in self.tasks.items()
        }
        counts_failures = all(margin.perfect is not None for margin in margins.values())
        return Margin(round(self.weighted_mean(sizes), 12), RANGE if counts_failures else None)

    def weighted_mean(self, values: Mapping[str, float]) -> float:
        """Average a value for each task by the tasks' weights."""
        return math.fsum(weight * values[task] for task, weight in self.weights.items())

    @cached_property
    def terms(self) -> list[tuple[float, Term]]:
        """Every term, with the signed weight of its mean."""
        return [
            (self.weights[task] * term.sign, term)
            for task, scores in self.tasks.items()
            for term in scores.terms
        ]

    def by_cluster(self, parts: Sequence[Floats]) -> Floats:
        """Sum one array a term within clusters, which may span tasks."""
        values, labels = np.concatenate(parts), None
        if any(term.cluster is not None for _, term in self.terms):
            labels = np.concatenate(
                [
                    np.full(len(term.values), -1) if term.cluster is None else term.cluster
                    for _, term in self.terms
                ]
            )
            labels = np.where(labels < 0, -1 - np.arange(len(labels)), labels)  # These stand alone.
        return Clusters.of(values, labels).totals

    @cached_property
    def shares(self) -> list[Floats]:
        """For each term, each of its values' signed weight in the overall change."""
        return [np.full(len(term.values), weight / len(term.values)) for weight, term in self.terms]

    @cached_property
    def cluster_weights(self) -> Floats:
        """How much each cluster, or each item that stands alone, counts in the overall change."""
        return self.by_cluster([np.abs(share) for share in self.shares])

    @property
    def clusters_span_tasks(self) -> bool:
        """Whether some cluster has items in more than one task, or in both unpaired runs."""
        return len(self.cluster_weights) < sum(len(term.sample) for _, term in self.terms)

    @cached_property
    def standard_error(self) -> float:
        parts = list(zip(self.shares, (term for _, term in self.terms), strict=True))
        variance = (self.by_cluster([share * _residuals(term) for share, term in parts]) ** 2).sum()
        variance += sum((weight * (term.error or 0)) ** 2 for weight, term in self.terms)
        if any(len(term.sample) == 1 for _, term in parts):
            # One unit shows no spread, so assume the widest that the range allows.
            lone = [
                np.abs(share) * (len(term.sample) == 1 and term.error is None)
                for share, term in parts
            ]
            variance += ((RANGE / 2 * self.by_cluster(lone)) ** 2).sum()
        return math.sqrt(variance)

    def estimate_change(self, confidence: float) -> Evidence:
        """Estimate and test the overall change, padded by the heaviest item or cluster."""
        difference = self.weighted_mean({name: self.tasks[name].difference for name in self.tasks})
        difference = 0.0 if abs(difference) < 1e-12 else difference
        if self.is_summary:
            return normal_evidence(difference, self.standard_error, confidence)
        moves = self.by_cluster(
            [share * term.values for share, (_, term) in zip(self.shares, self.terms, strict=True)]
        )
        heaviest = float(self.cluster_weights.max())
        padded, cautious = (
            math.sqrt(padded_variance(self.standard_error**2, heaviest * padding))
            for padding in (self.largest_move or self.collapse, self.collapse)
        )
        test: Test = "normal"
        pvalue = normal_p(difference, padded)
        if all(task.paired for task in self.tasks.values()) and (flips := sign_flip_test(moves)):
            test, pvalue = "sign_flip", flips.pvalue
        z = z_value(confidence)
        interval, guarded = (
            Interval(
                difference, difference - z * error, difference + z * error, confidence, "padded"
            )
            for error in (padded, cautious)
        )
        evidence = Evidence(difference, interval, guarded, pvalue, test)
        evidence = evidence.with_variance_floor(self.floor)
        return evidence.consistent_with_test() if self.is_graded else evidence

    def level(self, side: int, confidence: float) -> Interval | None:
        """One run's overall score, with a normal interval that allows for one unit's collapse."""
        terms = {name: replace(task.side(side), sign=1) for name, task in self.tasks.items()}
        tasks = {name: replace(self.tasks[name], terms=(term,)) for name, term in terms.items()}
        alone = replace(self, tasks=tasks)
        score = self.weighted_mean({name: term.sample.mean for name, term in terms.items()})
        if any(term.error is not None for term in terms.values()):
            return normal_ci(score, alone.standard_error, confidence)
        pull = RANGE * float(alone.cluster_weights.max())
        half = z_value(confidence) * math.sqrt(padded_variance(alone.standard_error**2, pull))
        return Interval(score, max(0, score - half), min(RANGE, score + half), confidence, "padded")

    @property
    def is_graded(self) -> bool:
        """False only if every task is one row of independent passes and fails."""
        rows = self.rows
        return len(rows) > len(self.tasks) or not all(row.counts_are_independent for row in rows)

    @cached_property
    def collapse(self) -> float:
        """The largest `collapse_size` of the rows on this scale: the cautious padding."""
        return RANGE * max(collapse_size(row) / row.max_change for row in self.rows)

    @property
    def floor(self) -> float:
        """The variance with each task's raised to its floor; 0 without any."""
        floors = {task: scores.floor for task, scores in self.tasks.items()}
        shortfalls = [
            self.weights[task] ** 2 * max(0, floor - self.tasks[task].variance)
            for task, floor in floors.items()
            if floor
        ]
        return self.standard_error**2 + math.fsum(shortfalls) if shortfalls else 0.0

    @property
    def largest_move(self) -> float:
        """The usual padding: the most that an item or cluster moved, or unpaired could have."""
        moves = []
        for task in self.tasks.values():
            means = [term.sample.totals / term.sample.sizes for term in task.terms]
            before, after = (np.zeros(1), *means) if task.paired else means
            moves += [after.max() - before.min(), before.max() - after.min()]
        return float(max(moves))


def task_weights(items: Mapping[str, int], settings: Settings) -> dict[str, float]:
    """Each task's share of the overall row, given its item count. Zero shares are left out."""
    if isinstance(settings.weights, Mapping):
        sizes = {task: settings.weights.get(task, 1) for task in items}
    else:
        sizes = {task: count if settings.weights == "items" else 1 for task, count in items.items()}
    if settings.weights == "items" and not all(sizes.values()):
        raise InputError("Published scores without counts cannot be weighed by their items.")
    if not (total := sum(sizes.values())):
        raise InputError("Every task has a weight of 0. Give at least one a higher weight.")
    return {task: size / total for task, size in sizes.items() if size}


def _side(rows: Sequence[RowScores], side: int) -> Term:
    """One run's compared items, each averaged over the metrics; or its only item's repeats."""
    first, sign = rows[0], 1 if side else -1
    if any(row.sides[side].error is not None for row in rows):
        # One task's metrics may move together, so their errors are averaged and not pooled.
        shares = [row.scale.share(np.array(row.samples[side].mean)) for row in rows]
        error = np.mean([row.standard_error(side) / row.max_change for row in rows])
        return Term(sign, RANGE * np.mean(shares, keepdims=True), None, RANGE * float(error))
    if len(rows) == 1 and first.single_item:
        values = RANGE * first.scale.share(first.sides[side].values)
        return Term(sign, values, None)
    items = first.items
    if not all(np.array_equal(row.items, items) for row in rows[1:]):
        items = np.unique(np.concatenate([row.items for row in rows]))
    totals, counts = np.zeros(len(items)), np.zeros(len(items))
    cluster = np.zeros(len(items), dtype=np.int64)
    for row in rows:
        at = slice(None) if items is first.items else np.searchsorted(items, row.items)
        totals[at] += np.where(row.compared[side], row.scale.share(row.item_values[side]), 0)
        counts[at] += row.compared[side]
        cluster[at] = 0 if row.cluster is None else row.cluster
    scored = counts > 0
    clustered = all(row.cluster is not None for row in rows)
    return Term(
        sign, RANGE * totals[scored] / counts[scored], cluster[scored] if clustered else None
    )


def _residuals(term: Term) -> Floats:
    """Deviations from the term's mean, scaled so that their squares are unbiased."""
    units = len(term.sample)
    return (term.values - term.sample.mean) * math.sqrt(units / (units - 1) if units > 1 else 0)
