"""Confidence intervals in closed form."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np
import scipy

from evalstats.stats.checks import Floats, check_level, check_rate, finite

FEWEST_ITEMS = 5
"""Below this many graded values, no interval is given."""
NEXT_TO_ZERO = 1e-300
"""The end of an interval that comes up to zero and leaves it out. It is shown as 0."""


@dataclass(frozen=True)
class Interval:
    """An estimate, and the range that holds the true value with the given confidence.

    Attributes:
        estimate: The value seen, which need not lie at the centre.
        low, high: The ends.
        confidence: The level, such as 0.95.
        method: The method's name, such as "wilson".

    Examples:
        >>> Interval(0.5, 0.25, 1.0, 0.95, "wilson").half_width
        0.375
    """

    estimate: float
    low: float
    high: float
    confidence: float
    method: str

    @property
    def half_width(self) -> float:
        """Half the distance from `low` to `high`."""
        return (self.high - self.low) / 2


class Bounded(Protocol):
    """Any result with bounds, which may be absent."""

    @property
    def low(self) -> float | None: ...
    @property
    def high(self) -> float | None: ...
    @property
    def confidence(self) -> float: ...


def z_value(confidence: float) -> float:
    """How many standard errors a normal interval reaches on each side."""
    check_level(confidence)
    return float(-scipy.special.ndtri((1 - confidence) / 2))


def t_value(confidence: float, degrees_of_freedom: float) -> float:
    """How many standard errors a t interval reaches on each side."""
    check_level(confidence)
    return float(-scipy.special.stdtrit(degrees_of_freedom, (1 - confidence) / 2))


def normal_p(estimate: float, standard_error: float) -> float:
    """The two-sided p-value of a normal estimate."""
    return float(2 * scipy.special.ndtr(-abs(estimate) / standard_error))


def normal_ci(estimate: float, standard_error: float, confidence: float) -> Interval | None:
    """The Wald interval of an estimate. None if its standard error is infinite: not known."""
    if math.isinf(half := z_value(confidence) * standard_error):
        return None
    return Interval(estimate, estimate - half, estimate + half, confidence, "normal")


def wilson_ci(successes: float, trials: float, confidence: float = 0.95) -> Interval | None:
    """Wilson's (1927) score interval for a rate.

    Args:
        successes, trials: The counts. They may be fractional, as an effective sample size is.
        confidence: The interval's level.

    Returns:
        The rate and its interval, or None for no trials.

    Examples:
        >>> rate = wilson_ci(412, 500)
        >>> rate.estimate, round(rate.low, 3), round(rate.high, 3)
        (0.824, 0.788, 0.855)
    """
    z = z_value(confidence)
    if not 0 <= successes <= trials < math.inf:
        raise ValueError(f"successes must lie from 0 to trials; got {successes} of {trials}.")
    if trials == 0:
        return None
    centre = (successes + z**2 / 2) / (trials + z**2)
    half = z * math.sqrt(successes * (trials - successes) / trials + z**2 / 4) / (trials + z**2)
    low = 0.0 if successes == 0 else centre - half
    high = 1.0 if successes == trials else centre + half
    return Interval(successes / trials, low, high, confidence, "wilson")


def newcombe_ci(
    baseline_passed: int,
    baseline_total: int,
    candidate_passed: int,
    candidate_total: int,
    confidence: float = 0.95,
) -> Interval | None:
    """Newcombe's (1998) hybrid Wilson interval for the change between two unpaired rates.

    Args:
        baseline_passed, baseline_total: The baseline's passes and items.
        candidate_passed, candidate_total: The candidate's.
        confidence: The interval's level.

    Returns:
        The candidate's rate minus the baseline's, and its interval. None if a run is empty.

    Examples:
        >>> change = newcombe_ci(48, 80, 56, 70)
        >>> round(change.low, 4), round(change.high, 4)
        (0.0524, 0.3339)
    """
    check_rate(baseline_passed, baseline_total, "baseline")
    check_rate(candidate_passed, candidate_total, "candidate")
    before = wilson_ci(baseline_passed, baseline_total, confidence)
    after = wilson_ci(candidate_passed, candidate_total, confidence)
    if before is None or after is None:
        return None
    return replace(difference_ci(before, after), method="newcombe")


def difference_ci(first: Interval, second: Interval) -> Interval:
    """The interval of the second estimate less the first, from their own intervals (MOVER).

    It takes them for independent, which errs on the wide side where they rise and fall together.
    """
    change = second.estimate - first.estimate
    down = math.hypot(second.estimate - second.low, first.high - first.estimate)
    up = math.hypot(second.high - second.estimate, first.estimate - first.low)
    return Interval(change, change - down, change + up, second.confidence, "mover")


def paired_difference_ci(
    differences: Iterable[float], confidence: float = 0.95, *, metric_range: float = 1.0
) -> Interval | None:
    """The padded interval for a mean of paired differences.

    Two pseudo-items as large as the largest difference, one each way, keep a small or quiet sample
    from claiming certainty. On pass/fail data this is the interval of Bonett and Price (2012). On
    graded scores it is too narrow when the sample misses a rare collapse, which `compare` allows
    for.

    Args:
        differences: Candidate minus baseline, for each item.
        confidence: The interval's level.
        metric_range: The width of the scale, which is the pseudo-items' size when nothing moved.

    Returns:
        The mean difference and its interval. None below five graded items.

    Examples:
        >>> change = paired_difference_ci([1] * 26 + [-1] * 4 + [0] * 18)
        >>> round(change.low, 4), round(change.high, 4)
        (0.2548, 0.6252)
    """
    values = finite(differences, "differences")
    check_level(confidence)
    if not 0 < metric_range < math.inf:
        raise ValueError(f"metric_range must be positive and finite, not {metric_range}.")
    pass_fail = metric_range == 1 and bool(np.isin(values, (-1, 0, 1)).all())
    if len(values) < (1 if pass_fail else FEWEST_ITEMS):
        return None
    padding = largest_change(values, metric_range)
    return padded_interval(values, padding, confidence, pass_fail=pass_fail)


def largest_change(differences: Floats, metric_range: float) -> float:
    """The usual size of a pseudo-item: the largest difference, or the range when nothing moved."""
    return float(np.abs(differences).max()) or metric_range


def padded_variance(variance: float, pull: float) -> float:
    """An estimate's variance with two pseudo-items added, which move it by +pull and −pull."""
    return variance + 2 * pull**2


def padded_item_variance(values: Floats, padding: float) -> float:
    """The variance among the values together with +padding and −padding."""
    size = len(values) + 2
    return size * padded_variance(float(np.append(values, [0, 0]).var()) / size, padding / size)


def padded_interval(
    differences: Floats, padding: float, confidence: float, *, pass_fail: bool = False
) -> Interval:
    """The normal interval of the differences together with +padding and −padding."""
    size = len(differences) + 2
    centre = float(differences.sum()) / size
    half = z_value(confidence) * math.sqrt(padded_item_variance(differences, padding) / size)
    low, high = centre - half, centre + half
    if pass_fail:
        low, high = max(low, -1.0), min(high, 1.0)
    method = "bonett_price" if pass_fail else "padded"
    return Interval(float(differences.mean()), low, high, confidence, method)


def widen_for_skew(interval: Interval, differences: Floats) -> Interval:
    """Move the end away from zero out to where one pseudo-item on that side alone puts it.

    The pseudo-item is as large as the largest difference. Two pseudo-items pull the interval
    towards zero, whereas a small sample of skewed changes more often understates their mean.
    """
    side = float(np.sign(interval.estimate))
    if not side:
        return interval
    padded = np.append(side * differences, np.abs(differences).max())
    error = math.sqrt(padded.var() / len(padded))
    return extend_to(interval, side * float(padded.mean() + z_value(interval.confidence) * error))


def extend_to(interval: Interval, *values: float) -> Interval:
    """The interval, widened as little as it takes to hold these values."""
    return replace(interval, low=min(interval.low, *values), high=max(interval.high, *values))


def cut_at_zero(interval: Interval) -> Interval:
    """The part of the interval that lies strictly on its estimate's side of zero."""
    if interval.estimate > 0:
        return replace(interval, low=max(interval.low, NEXT_TO_ZERO))
    return replace(interval, high=min(interval.high, -NEXT_TO_ZERO))


def welch(baseline: Floats, candidate: Floats, confidence: float) -> tuple[Interval, float] | None:
    """Welch's interval and two-sided p-value for the change between two unpaired means.

    None when a side has one value or neither side varies by more than rounding.
    """
    sides = (baseline, candidate)
    if min(map(len, sides)) < 2 or all(
        np.ptp(side) <= 1e-14 * np.abs(side).max() for side in sides
    ):
        return None
    sizes = np.array([len(baseline), len(candidate)])
    parts = np.array([baseline.var(ddof=1), candidate.var(ddof=1)]) / sizes
    error, freedom = math.sqrt(parts.sum()), satterthwaite(parts, sizes)
    change = float(candidate.mean() - baseline.mean())
    half = t_value(confidence, freedom) * error
    pvalue = float(2 * scipy.special.stdtr(freedom, -abs(change) / error))
    return Interval(change, change - half, change + half, confidence, "welch"), pvalue


def satterthwaite(variances: Floats, sizes: np.ndarray) -> float:
    """The degrees of freedom of a sum of variances, each estimated from a sample of its size."""
    return float(1 / ((variances / variances.sum()) ** 2 / (sizes - 1)).sum())


def is_significant(
    interval: Bounded | None, min_effect: float = 0, alpha: float | None = None
) -> bool:
    """Whether a difference's whole interval lies above `min_effect`.

    Args:
        interval: Any result with `low`, `high` and `confidence`, or None.
        min_effect: The gain to exceed.
        alpha: If given, it must be 1 − confidence: an interval cannot be re-read at another level.

    Returns:
        False for a loss, however clear, and without bounds.

    Examples:
        >>> gain = newcombe_ci(48, 80, 56, 70)
        >>> is_significant(gain), is_significant(gain, min_effect=0.1)
        (True, False)
    """
    finite([min_effect], "min_effect")
    if interval is None:
        return False
    if alpha is not None and not math.isclose(alpha, 1 - interval.confidence):
        raise ValueError(
            f"alpha is {alpha}, but the interval's confidence is {interval.confidence}. "
            "Compute the interval at the level that you want to test."
        )
    return interval.low is not None and interval.low > min_effect


def excludes_zero(interval: Bounded | None) -> bool:
    """Whether a difference's interval lies wholly on one side of zero.

    Args:
        interval: Any result with `low` and `high`, or None.

    Returns:
        True for a clear gain or a clear loss. False without bounds.

    Examples:
        >>> excludes_zero(newcombe_ci(56, 70, 48, 80))
        True
    """
    if interval is None or interval.low is None or interval.high is None:
        return False
    return interval.low > 0 or interval.high < 0
