"""Power: what a row can detect, and how many items or repeats a change would take."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from evalstats.comparison.rows.repeats import variance_floor, within_item_variance
from evalstats.comparison.rows.scores import RowScores
from evalstats.comparison.scale import OVERALL, UNIT, Scale
from evalstats.comparison.suite.scores import RANGE, SuiteScores
from evalstats.comparison.verdict import Hypothesis
from evalstats.stats.intervals import (
    FEWEST_ITEMS,
    Interval,
    excludes_zero,
    largest_change,
    padded_item_variance,
    padded_variance,
    z_value,
)
from evalstats.stats.lattice import lattice_step
from evalstats.stats.power import POWER, detectable_change, fewest_pairs, items_needed

_LEAST_GROWTH = 1.2
"""Advice to add fewer items than this would be within its own error."""


@dataclass(frozen=True, kw_only=True)
class Plan:
    """The noise in one item's change, and the bar that a p-value must clear. In `scale`'s units."""

    scale: Scale
    items: int
    variance: float
    repeatable: float | None = None
    """The part of `variance` that lies within items. None without repeats to tell."""
    step: float = 0.0
    """The least that an item can move by, where scores come in steps: 1 for pass/fail.

    However quiet the row is today, a change δ brings a mean square of at least step · δ."""
    cluster_size: float = 1.0
    """Items for each independent unit."""
    max_change: float = 1.0
    """How far one item could move."""
    alpha: float
    power: float = POWER

    @classmethod
    def from_interval(
        cls, scores: RowScores | SuiteScores, interval: Interval | None, alpha: float
    ) -> Self:
        """With the variance that an interval implies; without one, the widest that can be."""
        if isinstance(scores, SuiteScores):
            scale, max_change = OVERALL, RANGE
            items, units = scores.items, len(scores.cluster_weights)
        else:
            scale, max_change = scores.scale, scores.max_change
            items, units = min((sample.items, len(sample)) for sample in scores.samples)
        cluster_size = max(1, items / max(units, 1))
        variance = max_change**2 / 2 * cluster_size
        if interval:
            variance = items * (interval.half_width / z_value(interval.confidence)) ** 2
        return cls(
            scale=scale,
            items=items,
            variance=variance,
            cluster_size=cluster_size,
            max_change=max_change,
            alpha=alpha,
        )

    @classmethod
    def for_pass_fail(cls, items: int, flips: float, alpha: float, power: float = POWER) -> Self:
        """Without data: `flips` is the share of items expected to pass in one run only."""
        return cls(scale=Scale(UNIT), items=items, variance=flips, step=1, alpha=alpha, power=power)

    def refined(self, scores: RowScores | SuiteScores) -> Self | None:
        """With the steps and repeats of the scores. None when too few show their own noise."""
        if isinstance(scores, SuiteScores):
            return replace(
                self, step=RANGE * min(_step(row) / row.max_change for row in scores.rows)
            )
        if scores.single_item or min(map(len, scores.samples)) < FEWEST_ITEMS:
            return None
        variance = self.items * max(_variance_of_change(scores), variance_floor(scores))
        within = within_item_variance(scores)
        repeatable = None if within is None else min(self.items * within, variance)
        refined = replace(self, variance=variance, repeatable=repeatable, step=_step(scores))
        return refined if variance else None

    @property
    def fewest(self) -> int:
        """Below this many items, not even a change in every one of them is significant."""
        return math.ceil(fewest_pairs(self.alpha) * self.cluster_size)

    def detectable(self, items: float | None = None, *, repeats: float = 1) -> float | None:
        """The smallest change that these items detect, at `repeats` times today's repeats.

        None when no possible change would do.
        """
        items = self.items if items is None else items
        if items < self.fewest:
            return None
        variance = self.variance - (self.repeatable or 0) * (1 - 1 / repeats)
        change = max(
            detectable_change(variance, items, self.alpha, self.power),
            detectable_change(self.step / repeats, items, self.alpha, self.power) ** 2,
        )
        return None if change > (self.scale.span or math.inf) else change

    def needed(self, change: float) -> int:
        """The items in all that detect a true change of this size."""
        variance = max(self.variance, self.step * abs(change))
        return max(self.fewest, items_needed(variance, change, self.alpha, self.power))

    def to_settle(self, hypothesis: Hypothesis, confidence: float) -> int | None:
        """Enough to confirm a change of the size seen, or to place a smaller one inside the margin.

        The count is of all items, rounded up to two digits.
        """
        if not self.items or not (hypothesis.matters or hypothesis.margin):
            return None
        needed = (
            self.needed(hypothesis.gain)
            if hypothesis.matters
            else self._to_fit_in_margin(hypothesis, confidence)
        )
        rough = max(needed, _LEAST_GROWTH * self.items)
        step = 10 ** max(0, math.floor(math.log10(rough)) - 1)
        return int(math.ceil(rough / step) * step)

    def _to_fit_in_margin(self, hypothesis: Hypothesis, confidence: float) -> float:
        """The true change is taken to be nothing, unless the interval rules that out."""
        # Either end of the interval can stick out.
        room, power = hypothesis.margin, (1 + self.power) / 2
        if excludes_zero(hypothesis.evidence.interval):
            room, power = hypothesis.margin - abs(hypothesis.gain), self.power
        for_noise = items_needed(self.variance, room, 1 - confidence, power)
        of_padding = padded_variance(0, self.max_change * self.cluster_size)
        for_padding = z_value(confidence) * math.sqrt(of_padding) / room
        # The root of for_noise/n + (for_padding/n)² = 1: the two add as variances do.
        return for_noise / 2 + math.hypot(for_noise / 2, for_padding)


def _variance_of_change(scores: RowScores) -> float:
    """Padded as the intervals are, so that a row in which nothing moved is not taken as exact."""
    if scores.design == "paired":
        changes = scores.differences.units
        padding = largest_change(changes, scores.max_change)
        return padded_item_variance(changes, padding) / len(changes)
    if scores.pass_fail:  # One pseudo-item passes and the other fails.
        return sum(padded_item_variance(own.units - 0.5, 0.5) / len(own) for own in scores.samples)
    return sum(float(own.units.var(ddof=1)) / len(own) for own in scores.samples)


def _step(scores: RowScores) -> float:
    """The step between the scores that items have, or 0 when they are all but continuous."""
    if scores.pass_fail and not scores.repeated:
        return 1.0
    if not scores.is_mean:
        return 0.0
    pairs = zip(scores.sides, scores.compared, strict=True)
    levels = np.unique(np.concatenate([side.means[own] for side, own in pairs]))
    if len(levels) < 3:  # Any two numbers are one step apart.
        return 0.0
    return lattice_step(levels - levels[0], most_steps=100) or 0.0
