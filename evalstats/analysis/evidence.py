"""A row's change, with the interval and the test that suit its design."""

import math
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from evalstats.analysis.scores import Observed, RowScores
from evalstats.stats.clusters import Clusters
from evalstats.stats.exact import fisher_exact_p
from evalstats.stats.intervals import (
    FEWEST_ITEMS,
    Interval,
    newcombe_ci,
    normal_p,
    padded_interval,
    padded_variance,
    welch,
    z_value,
)
from evalstats.stats.sign_flip import sign_flip_test
from evalstats.stats.within_item import share_left_in_means, within_item_squares

Test = Literal["sign", "sign_flip", "fisher", "welch", "normal"]


@dataclass(frozen=True)
class Evidence:
    """All that a verdict is decided from."""

    difference: float | None
    interval: Interval | None
    cautious: Interval | None
    """The interval that "no meaningful change" must hold for: it allows for a rare collapse."""
    pvalue: float
    test: Test | None

    def times(self, factor: float) -> Self:
        """The evidence about this multiple of the change."""
        return replace(
            self,
            difference=None if self.difference is None else factor * self.difference,
            interval=_multiplied(self.interval, factor),
            cautious=_multiplied(self.cautious, factor),
        )

    def no_surer_than(self, variance: float) -> Self:
        """With intervals and a p-value no smaller than a normal change of this variance has."""
        if not variance or self.difference is None:
            return self
        error = math.sqrt(variance)
        return replace(
            self,
            interval=_stretched(self.interval, error),
            cautious=_stretched(self.cautious, error),
            pvalue=max(self.pvalue, normal_p(self.difference, error)),
        )


NO_EVIDENCE = Evidence(None, None, None, 1.0, None)


def estimate_change(scores: RowScores, confidence: float) -> Evidence:
    """Estimate and test the change in one row."""
    if scores.is_empty:
        return NO_EVIDENCE
    by_design = _paired if scores.design == "paired" else _unpaired
    return by_design(scores, confidence).no_surer_than(variance_floor(scores))


def pass_counts(scores: RowScores) -> tuple[int, int, int, int]:
    """Passed and total in the baseline, then in the candidate."""
    before, after = scores.samples
    return int(before.totals.sum()), before.items, int(after.totals.sum()), after.items


def _paired(scores: RowScores, confidence: float) -> Evidence:
    differences, simple = scores.differences, scores.counts_are_independent
    units = differences.units
    interval = cautious = None
    if simple or len(units) >= FEWEST_ITEMS:
        # A pseudovalue can lie beyond the range.
        largest = float(np.abs(units).max())
        whole_range = max(_collapse(scores, differences), 0.0 if scores.is_mean else largest)
        interval, cautious = (
            replace(
                padded_interval(units, padding, confidence, pass_fail=simple),
                estimate=differences.mean,
            )
            for padding in (largest or whole_range, whole_range)
        )
    test = sign_flip_test(scores.swap_effects)
    assert test is not None
    return Evidence(
        differences.mean, interval, cautious, test.pvalue, "sign" if simple else "sign_flip"
    )


def _unpaired(scores: RowScores, confidence: float) -> Evidence:
    before, after = scores.samples
    difference = after.mean - before.mean
    if scores.counts_are_independent:
        counts = pass_counts(scores)
        hybrid, pvalue = newcombe_ci(*counts, confidence), fisher_exact_p(*counts)
        return Evidence(difference, hybrid, hybrid, 1.0 if pvalue is None else pvalue, "fisher")
    if (found := welch(before.pseudovalues, after.pseudovalues, confidence)) is None:
        return Evidence(difference, None, None, 1.0, "welch")
    interval, pvalue = found
    # What the padded interval's two pseudo-items would add, in the run that they would move most.
    pull = max(_collapse(scores, sample) / len(sample) for sample in scores.samples)
    z = z_value(confidence)
    half = z * math.sqrt(padded_variance((interval.half_width / z) ** 2, pull))
    cautious = replace(interval, low=interval.estimate - half, high=interval.estimate + half)
    return Evidence(difference, interval, cautious, pvalue, "welch")


def _collapse(scores: RowScores, sample: Clusters) -> float:
    """How far one of the sample's units would move if its largest cluster crossed the range."""
    return scores.max_change * float(sample.sizes.max() / sample.sizes.mean())


def _multiplied(interval: Interval | None, factor: float) -> Interval | None:
    if interval is None:
        return None
    low, high = sorted([factor * interval.low, factor * interval.high])
    return replace(interval, estimate=factor * interval.estimate, low=low, high=high)


def _stretched(interval: Interval | None, error: float) -> Interval | None:
    if interval is None:
        return None
    half = z_value(interval.confidence) * error
    low, high = interval.estimate - half, interval.estimate + half
    return replace(interval, low=min(interval.low, low), high=max(interval.high, high))


_UNEVEN = 1.25
"""How many times one run's repeats must be the other's for their means to differ in shape."""


def variance_floor(scores: RowScores) -> float:
    """With uneven repeats, the change's variance if both runs' attempts vary alike. Otherwise 0."""
    if not scores.repeated or scores.is_empty:
        return 0.0
    squares, freedom, shares = np.transpose([*map(_within, scores.sides, scores.compared)])
    if shares.max() < _UNEVEN * shares.min():
        return 0.0
    within, between = shares * squares.sum() / freedom.sum(), 0.0
    if scores.design == "unpaired":  # The items' own spread does not cancel.
        steadier = int(shares.argmin())
        means = np.sort(scores.sides[steadier].means[scores.compared[steadier]])
        between = max(0.0, means.var(ddof=min(1, len(means) - 1)) - within[steadier])
    return float(((between + within) / [own.sum() for own in scores.compared]).sum())


def within_item_variance(scores: RowScores) -> float | None:
    """The part of the change's variance that more repeats would remove; None without repeats."""
    total = 0.0
    for side, compared in zip(scores.sides, scores.compared, strict=True):
        squares, freedom, share = _within(side, compared)
        if not freedom:
            return None
        total += squares / freedom * share / int(compared.sum())
    return total


def _within(side: Observed, compared: np.ndarray) -> tuple[float, int, float]:
    items, repeats = side.item[side.is_scored], side.repeats[compared]
    residuals = (side.values - side.means[items])[compared[items]]
    return *within_item_squares(residuals, repeats), share_left_in_means(repeats)
