"""What a release criterion measures: its scores, and their value with an interval."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from evalstats.analysis.align.alignment import Alignment
from evalstats.analysis.evidence import collapse_size, estimate_change
from evalstats.analysis.findings import pass_rate_ci
from evalstats.analysis.overall import RANGE, OverallScores
from evalstats.analysis.resources import resource_name
from evalstats.analysis.scale import UNIT, Scale
from evalstats.analysis.scores import RowScores, pooled
from evalstats.errors import InputError
from evalstats.model.criteria import Criterion, Statistic
from evalstats.model.notes import listed
from evalstats.model.run import TEXTS
from evalstats.model.settings import Settings
from evalstats.model.vocabulary.known import choices_near
from evalstats.stats.intervals import Interval, difference_ci, extend_to, normal_ci
from evalstats.stats.levels import (
    cautious_mean_ci,
    exact_shortfall,
    quantile_ci,
    tail_factor,
)

QUANTILES = {"median": 0.5, "p95": 0.95}
_NO_ITEM = "No such item is in both runs."


class UnmeasuredError(Exception):
    """The runs do not hold what a criterion is about. Its message is a sentence for the user."""


@dataclass(frozen=True)
class Estimate:
    """A value, and its interval if there are enough items for one."""

    value: float
    interval: Interval | None

    def end(self, direction: int) -> float:
        """The interval's high end for 1, and its low end for −1. Infinite without an interval."""
        if self.interval is None:
            return direction * math.inf
        return self.interval.high if direction > 0 else self.interval.low

    def plus(self, amount: float) -> Self:
        interval = self.interval and replace(
            self.interval,
            estimate=self.value + amount,
            low=self.interval.low + amount,
            high=self.interval.high + amount,
        )
        return type(self)(self.value + amount, interval)


@dataclass(frozen=True, eq=False)
class Measure:
    """One statistic of one row, of one metric's rows taken together, or of the overall row."""

    rows: Sequence[RowScores]
    statistic: Statistic
    settings: Settings
    is_overall: bool = False

    @classmethod
    def of(cls, criterion: Criterion, alignment: Alignment) -> Self:
        """Select a criterion's scores.

        Raises:
            UnmeasuredError: If the runs lack them.
            InputError: If the criterion could mean several numbers.
        """
        rows = _rows_for(criterion, alignment)
        is_overall = len(rows) > 1 and criterion.metric is None
        if criterion.where:
            try:
                items = alignment.pairing.items_where(criterion.where)
            except InputError as error:
                # The error offers the column's values, and a report may quote no free text.
                records = alignment.runs[0].records
                is_quoting = any(
                    column in TEXTS or 2 * records[column].nunique() > len(records)
                    for column in criterion.where.keys() & set(records)
                )
                raise UnmeasuredError(_NO_ITEM if is_quoting else str(error)) from error
            rows = [row.subset(items[row.items]) for row in rows]
        if not (rows := [row for row in rows if row.is_shared]):
            raise UnmeasuredError(_NO_ITEM)
        is_one_mean = criterion.statistic == "mean" and (is_overall or len(rows) == 1)
        if not is_one_mean and any(row.is_summary for row in rows):
            raise UnmeasuredError("Published scores give only the mean of each benchmark.")
        if criterion.statistic != "mean" and (is_overall or not rows[0].is_mean):
            raise InputError(
                f"This score has no {criterion.statistic}. Name a metric that each item has."
            )
        if criterion.statistic != "mean" and rows[0].pass_fail:
            raise InputError(
                f"The {criterion.statistic} of passes and fails is only ever 0 or 1. Leave"
                " “statistic” out, to measure the pass rate."
            )
        return cls(rows, criterion.statistic, alignment.settings, is_overall)

    @property
    def scale(self) -> Scale:
        return Scale(UNIT) if self.is_overall else self.rows[0].scale

    @property
    def is_empty(self) -> bool:
        """Whether a run has no score for it, or for a part of the overall row."""
        return any(row.is_empty for row in self.rows) if self.is_overall else self._row.is_empty

    @property
    def items(self) -> int:
        """How many of the candidate's items it rests on."""
        return self._overall.items if self.is_overall else int(self._row.compared[-1].sum())

    @property
    def is_pass_rate(self) -> bool:
        return not self.is_overall and self.statistic == "mean" and self._row.pass_fail

    @cached_property
    def with_gaps_filled(self) -> tuple[Self, ...]:
        """With every unscored or lost item at the worst score, and at the best; if any is."""
        if not any(row.has_gaps for row in self.rows):
            return ()
        at_worst = [row.at_worst() for row in self.rows]
        at_best = [
            replace(_reversed(row).at_worst(), scale=row.scale) if row.has_gaps else row
            for row in self.rows
        ]
        return replace(self, rows=at_worst), replace(self, rows=at_best)

    def with_reversed(self, metric: str) -> Self:
        """As it would be if the other direction were the better one for this metric."""
        rows = [_reversed(row) if row.metric == metric else row for row in self.rows]
        return replace(self, rows=rows)

    @cached_property
    def baseline(self) -> Estimate:
        return self._level(0)

    @cached_property
    def candidate(self) -> Estimate:
        return self._level(-1)

    @cached_property
    def change(self) -> Estimate:
        """Candidate minus baseline. A graded mean gets the cautious interval."""
        confidence = self.settings.confidence
        if self.statistic != "mean":
            before, after = self.baseline.interval, self.candidate.interval
            assert before is not None
            assert after is not None
            return Estimate(after.estimate - before.estimate, difference_ci(before, after))
        if self.is_overall:
            evidence = self._overall.estimate_change(confidence).times(1 / RANGE)
        else:
            evidence = estimate_change(self._row, confidence)
        return Estimate(evidence.difference or 0.0, evidence.cautious)

    def change_beyond(self, share: float) -> Estimate:
        """The change, with an interval fit to set against this share of the baseline's score.

        That threshold is itself uncertain. So the interval is of the excess over a baseline that is
        moved by the share item by item, and is then moved back.
        """
        if not share or not all(row.is_mean for row in self.rows):
            return self.change
        factor = 1 + share * math.copysign(1, self.baseline.value)

        def moved(row: RowScores) -> RowScores:
            worst = row.scale.worst if self.is_overall else 0
            scores = worst + factor * (row.baseline.score - worst)
            return replace(row, sides=(replace(row.baseline, score=scores), row.candidate))

        excess = replace(self, rows=[*map(moved, self.rows)]).change
        return excess.plus(self.change.value - excess.value)

    def with_exact_end(self, estimate: Estimate, direction: int, *, of_change: bool) -> Estimate:
        """Move one end of a mean's interval out to the exact binomial bound, if that is further.

        Where a few passes, fails or collapses are all that varies, Wilson's and the padded
        intervals fall short on that side more often than their level allows.
        """
        if self.statistic != "mean" or estimate.interval is None:
            return estimate
        if self.is_overall:
            tasks, rows = self._overall.tasks, self._overall.rows
            weights = [self._overall.weights[row.task] / len(tasks[row.task].rows) for row in rows]
            step = max(collapse_size(row) / row.max_change for row in rows)
        else:
            rows, weights, step = [self._row], [1.0], collapse_size(self._row)
        share = squares = 0.0
        for row, weight in zip(rows, weights, strict=True):
            side = direction * (row.scale.sign if self.is_overall else 1)
            if (events := _events(row, side, of_change=of_change)) is None:
                return estimate
            share += weight * float(events.mean())
            squares += weight**2 / len(events)  # The inverse of Kish's effective number of items.
        reach = step * exact_shortfall(share, 1 / squares, self.settings.confidence)
        interval = extend_to(estimate.interval, estimate.value + direction * reach)
        return replace(estimate, interval=interval)

    def share_within(self, low: float, high: float) -> float:
        """The share of the candidate's attempts that lie in this range."""
        scores, _ = self._attempts(-1)
        return float(((low <= scores) & (scores <= high)).mean())

    @cached_property
    def _row(self) -> RowScores:
        return pooled(self.rows)

    @cached_property
    def _overall(self) -> OverallScores:
        overall = OverallScores.of(self.rows, self.settings, fewest=1)
        assert overall is not None
        return overall

    def _level(self, side: int) -> Estimate:
        confidence = self.settings.confidence
        if self.is_overall:
            if (interval := self._overall.level(side, confidence)) is None:
                return Estimate(self._overall.levels[side] / RANGE, None)
            ends = (interval.estimate / RANGE, interval.low / RANGE, interval.high / RANGE)
            return Estimate(ends[0], Interval(*ends, confidence, interval.method))
        row, sample = self._row, self._row.samples[side]
        if self.statistic != "mean":
            quantile = quantile_ci(*self._attempts(side), QUANTILES[self.statistic], confidence)
            return Estimate(quantile.estimate, _within_bounds(quantile, row))
        if (error := row.sides[side].error) is not None:
            return Estimate(sample.mean, normal_ci(sample.mean, error, confidence))
        if row.pass_fail:
            return Estimate(sample.mean, pass_rate_ci(sample, confidence))
        reach = 0 if row.scale.bounds else row.max_change * tail_factor(sample.units)
        extremes = row.scale.bounds or (sample.mean - reach, sample.mean + reach)
        mean = cautious_mean_ci(sample, extremes, confidence)
        return Estimate(sample.mean, mean and _within_bounds(mean, row))

    def _attempts(self, side: int) -> tuple[np.ndarray, np.ndarray]:
        """One run's single attempts at the compared items, and the item or cluster of each."""
        row, observed = self._row, self._row.sides[side]
        counted = observed.is_scored & row.compared[side][observed.item]
        items = observed.item[counted]
        if row.single_item:
            return observed.score[counted], np.arange(len(items))
        return observed.score[counted], items if row.cluster is None else row.cluster[items]


def _events(row: RowScores, side: int, *, of_change: bool) -> np.ndarray | None:
    """For each unit, whether it lies or moved most of the range to this side. None if unknown."""
    if row.is_summary:
        return None
    if of_change and row.design == "paired" and row.is_mean and row.scale.bounds:
        return side * row.differences.units > row.max_change / 2
    if not of_change and row.counts_are_independent and row.scale.bounds == UNIT:
        return side * (row.samples[-1].units - 0.5) > 0
    return None


def _within_bounds(interval: Interval, row: RowScores) -> Interval:
    least, most = row.scale.bounds or (0 if row.resource else -math.inf, math.inf)
    low, high = max(interval.low, least), min(interval.high, most)
    return replace(interval, low=min(low, interval.estimate), high=max(high, interval.estimate))


def _reversed(row: RowScores) -> RowScores:
    return replace(row, scale=replace(row.scale, higher_is_better=not row.scale.higher_is_better))


def _rows_for(criterion: Criterion, alignment: Alignment) -> Sequence[RowScores]:
    """The rows that a criterion's task and metric name."""
    settings = alignment.settings
    if criterion.metric is not None:
        rows = _rows_of_metric(criterion.metric, alignment)
    else:
        rows = [row for row in alignment.rows if not row.is_one_class]
    if criterion.task is not None:
        tasks = {row.task for row in rows}
        if (task := _match(criterion.task, [*tasks])) is None:
            near = choices_near(criterion.task, tasks)
            raise UnmeasuredError(f"The runs share no task “{criterion.task}”. {near}")
        rows = [row for row in rows if row.task == task]
    if criterion.metric is not None:
        if len(ranges := sorted({row.scale.range for row in rows})) > 1:
            raise InputError(
                f"“{criterion.metric}” has different ranges in different tasks ({listed(ranges)})."
                " Name a task."
            )
        return rows
    rows = [row for row in rows if settings.is_primary(row.asked_as)] or rows
    bounded = [row for row in rows if row.counts_in_overall]
    if len(rows) > 1 and (criterion.task is not None or not bounded):
        metrics = listed(sorted({row.metric for row in rows}))
        raise InputError(f"It could be about {metrics}. Name a metric.")
    return rows if len(rows) == 1 else bounded


def _rows_of_metric(asked: str, alignment: Alignment) -> Sequence[RowScores]:
    """Any metric of both runs, whether or not it decides. "latency" also names "latency_ms"."""
    before, after = alignment.runs
    deciding = {row.metric for row in alignment.rows}
    known = deciding | {
        name
        for name, metric in before.metrics.items()
        if name in after.metrics and metric.item_mean
    }
    if (name := _match(asked, sorted(known))) is None:
        near = choices_near(asked, known)
        raise UnmeasuredError(f"The runs share no metric “{asked}”. {near}")
    if name in deciding:
        return [row for row in alignment.rows if row.metric == name]
    return alignment.rows_for(name)


def _match(asked: str, names: Sequence[str]) -> str | None:
    """That very name, or else the only one that differs from it in letter case or a unit alone."""
    if asked in names:
        return asked
    alike = [
        name
        for name in names
        if asked.casefold() in (name.casefold(), resource_name(name).casefold())
    ]
    return alike[0] if len(alike) == 1 else None
