"""Power: what a row can detect, and how many items or repeats a change would take."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from evalstats.analysis.evidence import collapse_size, variance_floor, within_item_variance
from evalstats.analysis.overall import RANGE, OverallScores
from evalstats.analysis.scale import OVERALL, UNIT, Scale
from evalstats.analysis.scores import RowScores
from evalstats.analysis.verdict import Hypothesis
from evalstats.stats.intervals import FEWEST_ITEMS, excludes_zero
from evalstats.stats.lattice import lattice_step
from evalstats.stats.power import (
    POWER,
    change_beyond,
    detectable_change,
    exact_test_allowance,
    fewest_pairs,
    least_count,
    padded_detectable_change,
    rounded_count,
)


@dataclass(frozen=True, kw_only=True)
class Plan:
    """A power analysis, in `scale`'s units: an item's variance and a verdict's thresholds.

    Only `variance` scales with the number of items. Padding and the other small-sample terms are
    evaluated at the planned size.
    """

    scale: Scale
    items: int
    variance: float
    """Without padding."""
    repeatable: float | None = None
    """The part of `variance` that lies within items. None without repeats to tell."""
    step: float = 0.0
    """The least that an item can move by, where scores come in steps: 1 for pass/fail.

    However quiet the row is today, a change δ brings a mean square of at least step · δ."""
    cluster_size: float = 1.0
    """Items for each independent unit."""
    allowance: float = 0.0
    """The items that the row's test needs beyond a normal test's."""
    padding: float = 0.0
    """How far a pseudo-item moves the sum of the items' changes, where a verdict needs the padded
    interval to exclude zero. It is 0 where the test alone decides."""
    collapse: float = 1.0
    """How far one unit could move that sum: the cautious interval's padding."""
    largest: float = math.inf
    """The largest change that is possible, either way."""
    alpha: float
    confidence: float = 0.95
    """That of the padded interval."""
    margin: float = 0.0
    """What the estimate must reach as well."""
    power: float = POWER

    @classmethod
    def of(
        cls,
        scores: RowScores | OverallScores,
        alpha: float,
        confidence: float,
        power: float = POWER,
    ) -> Self:
        """The plan for more items like these, at the test's level `alpha`.

        Where too few units show their variance, it is taken to be the most that the range allows.
        """
        if isinstance(scores, OverallScores):
            return cls._of_suite(scores, alpha, confidence, power)
        sample = min(scores.samples, key=lambda side: (side.items, len(side)))
        cluster_size = max(1, sample.items / max(len(sample), 1))
        plan = cls(
            scale=scores.scale,
            items=sample.items,
            variance=cluster_size * scores.max_change**2 / 2 if scores.moved else 0.0,
            cluster_size=cluster_size,
            allowance=cluster_size
            * exact_test_allowance(alpha, power, pass_fail=scores.counts_are_independent),
            collapse=collapse_size(scores) * float(sample.sizes.max(initial=1)),
            alpha=alpha,
            confidence=confidence,
            power=power,
        )
        if not has_enough_units(scores):
            return plan
        variance = plan.items * max(_variance_of_change(scores), variance_floor(scores))
        within = within_item_variance(scores)
        if scores.design == "paired":
            largest_move = cluster_size * float(np.abs(scores.differences.units).max())
            padding = 1.0 if scores.counts_are_independent else 0.0
            plan = replace(plan, padding=padding, collapse=max(plan.collapse, largest_move))
        return replace(
            plan,
            variance=variance,
            repeatable=None if within is None else min(plan.items * within, variance),
            step=_step(scores),
            largest=max(scores.scale.room(scores.samples[0].mean)),
        )

    @classmethod
    def _of_suite(cls, suite: OverallScores, alpha: float, confidence: float, power: float) -> Self:
        """The plan for the overall row, with every task growing alike."""
        heaviest = suite.items * float(suite.cluster_weights.max())
        paired = all(scores.paired for scores in suite.tasks.values())
        return cls(
            scale=OVERALL,
            items=suite.items,
            variance=suite.items * max(suite.standard_error**2, suite.floor),
            step=RANGE * min(_step(row) / row.max_change for row in suite.rows),
            cluster_size=max(1, suite.items / len(suite.cluster_weights)),
            allowance=heaviest * exact_test_allowance(alpha, power, pass_fail=False),
            padding=0.0 if paired and suite.is_graded else heaviest * suite.largest_move,
            collapse=heaviest * suite.collapse,
            largest=max(OVERALL.room(suite.levels[0])),
            alpha=alpha,
            confidence=confidence if paired else 1 - alpha,  # Unpaired, the test is padded too.
            power=power,
        )

    @classmethod
    def for_pass_fail(cls, items: int, flips: float, alpha: float, power: float = POWER) -> Self:
        """A plan without data. `flips` is the share of items expected to pass in one run only.

        That share is a mean square, which holds the sign test's allowance already.
        """
        return cls(
            scale=Scale(UNIT),
            items=items,
            variance=flips,
            step=1,
            largest=flips,
            alpha=alpha,
            confidence=1 - alpha,
            power=power,
        )

    @property
    def fewest(self) -> int:
        """Below this many items, not even a change in every one of them is significant."""
        return math.ceil(fewest_pairs(self.alpha) * self.cluster_size)

    def is_possible(self, change: float) -> bool:
        """Whether the scale leaves room for a change of this size."""
        return abs(change) <= self.largest * (1 + 1e-9)

    def detectable(self, items: float | None = None, *, repeats: float = 1) -> float | None:
        """The minimum detectable effect with these items, at `repeats` times today's repeats.

        None when no possible change would do.
        """
        change = self._detectable(self.items if items is None else items, repeats)
        return change if math.isfinite(change) and self.is_possible(change) else None

    def needed(self, change: float) -> int:
        """The sample size that detects a true change of this size, which must pass the margin."""
        if not self.margin < abs(change) < math.inf:
            raise ValueError(f"change must be finite and larger than {self.margin}, not {change}.")
        return least_count(lambda items: self._detectable(items) <= abs(change))

    def to_settle(self, hypothesis: Hypothesis) -> int | None:
        """The sample size to confirm the change seen, or to show a small one within the margin.

        The count is of all items, rounded up to two digits.
        """
        if not self.items or not (hypothesis.matters or hypothesis.margin):
            return None
        needed = (
            self.needed(hypothesis.gain)
            if hypothesis.matters
            else self._to_fit_in_margin(hypothesis)
        )
        return rounded_count(needed, self.items)

    def _detectable(self, items: float, repeats: float = 1) -> float:
        """The smallest change that clears every bar with the plan's power; infinite if none can."""
        if items < self.fewest or items <= self.allowance:
            return math.inf
        variance = self.variance - (self.repeatable or 0) * (1 - 1 / repeats)
        return max(
            detectable_change(variance, items - self.allowance, self.alpha, self.power),
            detectable_change(self.step / repeats, items, self.alpha, self.power) ** 2,
            padded_detectable_change(variance, self.padding, items, self.confidence, self.power),
            change_beyond(self.margin, variance, items, self.power),
        )

    def _to_fit_in_margin(self, hypothesis: Hypothesis) -> int:
        """The items at which the cautious interval lies within the margin, with the plan's power.

        The true change is taken to be nothing, unless the interval rules that out.
        """
        # Either end of the interval can stick out.
        room, power = hypothesis.margin, (1 + self.power) / 2
        interval = hypothesis.evidence.interval
        if excludes_zero(interval):
            room, power = hypothesis.margin - abs(hypothesis.gain), self.power
        level = interval.confidence if interval else self.confidence
        return least_count(
            lambda items: (
                padded_detectable_change(self.variance, self.collapse, items, level, power) <= room
            )
        )


def has_enough_units(scores: RowScores | OverallScores) -> bool:
    """Whether there are enough independent units to estimate a variance from."""
    if isinstance(scores, OverallScores):
        return len(scores.cluster_weights) >= FEWEST_ITEMS
    return min(map(len, scores.samples)) >= FEWEST_ITEMS


def _variance_of_change(scores: RowScores) -> float:
    """The variance of the row's mean change, without padding."""
    samples = [scores.differences] if scores.design == "paired" else scores.samples
    return sum(float(sample.units.var(ddof=1)) / len(sample) for sample in samples)


def _step(scores: RowScores) -> float:
    """The step between the scores that items have, or 0 when they are all but continuous."""
    if scores.pass_fail and not scores.repeated:
        return 1.0
    if not scores.is_mean:
        return 0.0
    pairs = zip(scores.sides, scores.compared, strict=True)
    levels = np.unique(np.concatenate([side.means[mask] for side, mask in pairs]))
    if len(levels) < 3:  # Any two numbers are one step apart.
        return 0.0
    return lattice_step(levels - levels[0], most_steps=100) or 0.0
