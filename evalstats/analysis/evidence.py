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
    cut_at_zero,
    extend_to,
    newcombe_ci,
    normal_ci,
    normal_p,
    padded_interval,
    padded_variance,
    welch,
    widen_for_skew,
    z_value,
)
from evalstats.stats.sign_flip import sign_flip_test

Test = Literal["sign", "sign_flip", "fisher", "welch", "normal"]

_UNEVEN = 1.25
"""How many times one run's repeats must be the other's for their means to differ in shape."""
_TINY_SCORE = 0.1
"""A share of the range. If every score is below it, the range says little about their changes."""


@dataclass(frozen=True)
class Evidence:
    """A change's estimate, confidence intervals and unadjusted p-value."""

    difference: float | None
    interval: Interval | None
    cautious: Interval | None
    """The interval that "no meaningful change" must hold for: it allows for a rare collapse."""
    pvalue: float
    test: Test | None

    def times(self, factor: float) -> Self:
        """Scale the estimate and the intervals by a factor. The p-value stays."""
        return replace(
            self,
            difference=None if self.difference is None else factor * self.difference,
            interval=_multiply(self.interval, factor),
            cautious=_multiply(self.cautious, factor),
        )

    def with_variance_floor(self, variance: float) -> Self:
        """Widen the intervals and raise the p-value to at least a z-test's with this variance."""
        if not variance or self.difference is None:
            return self
        error = math.sqrt(variance)
        return replace(
            self,
            interval=_stretch(self.interval, error),
            cautious=_stretch(self.cautious, error),
            pvalue=max(self.pvalue, normal_p(self.difference, error)),
        )

    def consistent_with_test(self) -> Self:
        """Make a graded change's interval agree with its unadjusted test.

        Where the test rejects, the interval is cut at zero. Where it does not, the cautious
        interval takes its place, and shows what the items cannot rule out.
        """
        if self.interval is None or self.cautious is None:
            return self
        cautious = extend_to(self.cautious, self.interval.low, self.interval.high)
        rejects = self.difference and self.pvalue < round(1 - self.interval.confidence, 15)
        interval = cut_at_zero(self.interval) if rejects else cautious
        return replace(self, interval=interval, cautious=cautious)


NO_EVIDENCE = Evidence(None, None, None, 1.0, None)


def estimate_change(scores: RowScores, confidence: float) -> Evidence:
    """Estimate and test the change in one row."""
    if scores.is_empty:
        return NO_EVIDENCE
    if scores.is_summary:
        error = math.hypot(scores.standard_error(0), scores.standard_error(-1))
        return normal_evidence(scores.change, error, confidence)
    by_design = _paired_evidence if scores.design == "paired" else _unpaired_evidence
    evidence = by_design(scores, confidence).with_variance_floor(variance_floor(scores))
    return evidence if scores.counts_are_independent else evidence.consistent_with_test()


def normal_evidence(difference: float, error: float, confidence: float) -> Evidence:
    """The z-test and its interval. With an unknown standard error, the difference alone."""
    if (interval := normal_ci(difference, error, confidence)) is None:
        return replace(NO_EVIDENCE, difference=difference)
    return Evidence(difference, interval, interval, normal_p(difference, error), "normal")


def pass_counts(scores: RowScores) -> tuple[int, int, int, int]:
    """Passed and total in the baseline, then in the candidate."""
    before, after = scores.samples
    return int(before.totals.sum()), before.items, int(after.totals.sum()), after.items


def _paired_evidence(scores: RowScores, confidence: float) -> Evidence:
    """Bonett–Price and the sign test on passes and fails; else padding and the sign-flip test."""
    change, units = scores.differences.mean, scores.differences.units
    test = sign_flip_test(scores.swap_effects)
    assert test is not None
    if scores.counts_are_independent:
        bonett_price = padded_interval(units, 1.0, confidence, pass_fail=True)
        return Evidence(change, bonett_price, bonett_price, test.pvalue, "sign")
    if len(units) < FEWEST_ITEMS:
        return Evidence(change, None, None, test.pvalue, "sign_flip")
    largest = float(np.abs(units).max())
    # A pseudovalue can lie beyond the range.
    collapse = max(_unit_collapse(scores, scores.differences), largest)
    interval, cautious = (
        replace(padded_interval(units, padding, confidence), estimate=change)
        for padding in (largest or collapse, collapse)
    )
    return Evidence(change, widen_for_skew(interval, units), cautious, test.pvalue, "sign_flip")


def _unpaired_evidence(scores: RowScores, confidence: float) -> Evidence:
    """Newcombe's interval and Fisher's test on passes and fails; else Welch's."""
    before, after = scores.samples
    difference = after.mean - before.mean
    if scores.counts_are_independent:
        counts = pass_counts(scores)
        hybrid, pvalue = newcombe_ci(*counts, confidence), fisher_exact_p(*counts)
        return Evidence(difference, hybrid, hybrid, 1.0 if pvalue is None else pvalue, "fisher")
    if (result := welch(before.pseudovalues, after.pseudovalues, confidence)) is None:
        return Evidence(difference, None, None, 1.0, "welch")
    interval, pvalue = result
    # What the padded interval's two pseudo-items would add, in the run that they would move most.
    pull = max(_unit_collapse(scores, sample) / len(sample) for sample in scores.samples)
    z = z_value(confidence)
    half = z * math.sqrt(padded_variance((interval.half_width / z) ** 2, pull))
    cautious = replace(interval, low=interval.estimate - half, high=interval.estimate + half)
    return Evidence(difference, interval, cautious, pvalue, "welch")


def collapse_size(scores: RowScores) -> float:
    """The change in one item that the cautious interval allows for, seen or not.

    That is the range, or for tiny scores the best one's distance from the worst possible, since no
    item has more to lose.
    """
    if scores.scale.bounds is None:
        return scores.max_change
    best = max(float(scores.scale.share(side.values).max(initial=0)) for side in scores.sides)
    return scores.max_change * (best if 0 < best < _TINY_SCORE else 1)


def _unit_collapse(scores: RowScores, sample: Clusters) -> float:
    """How far one of the sample's units would move if all of its largest cluster collapsed."""
    return collapse_size(scores) * float(sample.sizes.max() / sample.sizes.mean())


def _multiply(interval: Interval | None, factor: float) -> Interval | None:
    """The interval for a multiple of the estimate. A negative factor swaps its ends."""
    if interval is None:
        return None
    low, high = sorted([factor * interval.low, factor * interval.high])
    return replace(interval, estimate=factor * interval.estimate, low=low, high=high)


def _stretch(interval: Interval | None, error: float) -> Interval | None:
    """The interval, widened to hold the normal one with this standard error."""
    if interval is None:
        return None
    half = z_value(interval.confidence) * error
    return extend_to(interval, interval.estimate - half, interval.estimate + half)


def variance_floor(scores: RowScores) -> float:
    """The least variance to grant a change whose test a skewed sample could fool; otherwise 0."""
    if scores.is_empty or scores.counts_are_independent:
        return 0.0
    return _uneven_repeats_variance(scores) or _pooled_variance(scores)


def _pooled_variance(scores: RowScores) -> float:
    """An unpaired change's variance if both runs' units vary alike, as in Student's t-test.

    The smaller run often holds none of the rare drops that both are prone to. Welch's test takes it
    for the steadier and better one.
    """
    if scores.design == "paired" or min(map(len, scores.samples)) < 2:
        return 0.0
    sizes = np.array([len(sample) for sample in scores.samples])
    squares = sum(len(sample) * sample.pseudovalues.var() for sample in scores.samples)
    return float(squares / (sizes - 1).sum() * (1 / sizes).sum())


def _uneven_repeats_variance(scores: RowScores) -> float:
    """With uneven repeats, the change's variance if both runs' attempts vary alike. Otherwise 0."""
    if not scores.repeated:
        return 0.0
    squares, freedom, shares = np.transpose(
        [*map(_within_item_terms, scores.sides, scores.compared)]
    )
    if shares.max() < _UNEVEN * shares.min():
        return 0.0
    within, between = shares * squares.sum() / freedom.sum(), 0.0
    if scores.design == "unpaired":  # The items' own spread does not cancel.
        steadier = int(shares.argmin())
        means = np.sort(scores.sides[steadier].means[scores.compared[steadier]])
        between = max(0.0, means.var(ddof=min(1, len(means) - 1)) - within[steadier])
    return float(((between + within) / [mask.sum() for mask in scores.compared]).sum())


def within_item_variance(scores: RowScores) -> float | None:
    """The part of the change's variance that more repeats would remove; None without repeats."""
    if any(side.is_one_each for side in scores.sides):
        return None
    total = 0.0
    for side, compared in zip(scores.sides, scores.compared, strict=True):
        squares, freedom, share = _within_item_terms(side, compared)
        if not freedom:
            return None
        total += squares / freedom * share / int(compared.sum())
    return total


def _within_item_terms(side: Observed, compared: np.ndarray) -> tuple[float, int, float]:
    """How one run's attempts vary within its compared items.

    Returns their sum of squares about the items' means, its degrees of freedom, and the share of
    one attempt's variance that is left in an item's mean, on average.
    """
    items, repeats = side.item[side.is_scored], side.repeats[compared]
    residuals = (side.values - side.means[items])[compared[items]]
    # Summing in sorted order keeps the result independent of the order of lines.
    squares, share = np.sort(residuals**2).sum(), np.sort(1 / repeats).mean()
    return float(squares), int((repeats - 1).sum()), float(share)
