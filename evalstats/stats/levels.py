"""Intervals for one run's own mean or quantile, to set against a floor or a ceiling."""

import math

import numpy as np
import scipy

from evalstats.stats.checks import Floats, Integers
from evalstats.stats.clusters import Clusters
from evalstats.stats.intervals import FEWEST_ITEMS, Interval, t_value


def cautious_mean_ci(
    sample: Clusters, extremes: tuple[float, float], confidence: float
) -> Interval | None:
    """The t interval of a mean, padded with one pseudo-item at each extreme.

    A sample that holds no rare collapse says little about one, so the pseudo-items stand in for it.
    Each is as heavy as the largest cluster. None below five independent units.
    """
    if len(sample) < FEWEST_ITEMS:
        return None
    weight = float(sample.sizes.max() / sample.sizes.mean())
    padded = np.append(sample.units, sample.mean + weight * (np.array(extremes) - sample.mean))
    half = t_value(confidence, len(sample) - 1) * math.sqrt(padded.var() / len(padded))
    centre = float(padded.mean())
    low, high = min(centre - half, sample.mean), max(centre + half, sample.mean)
    return Interval(sample.mean, low, high, confidence, "padded")


def tail_factor(values: Floats) -> float:
    """How many times the largest value seen an unseen one may be, where there are no bounds.

    From 1 for steady values to 3 for those that vary as much as their mean, whose few largest
    decide it. The constants come from simulations of log-normal latencies.
    """
    square = float(values.mean()) ** 2
    return 1 + 2 * (min(1, float(values.var()) / square) if square else 1)


def exact_shortfall(rate: float, trials: float, confidence: float) -> float:
    """How far the true rate may exceed this one, by Clopper and Pearson's one-sided bound.

    Examples:
        >>> round(exact_shortfall(0, 100, 0.95), 4)  # The rule of three.
        0.0295
    """
    if rate >= 1:
        return 0.0
    bound = scipy.special.betaincinv(rate * trials + 1, (1 - rate) * trials, confidence)
    return float(bound) - rate


def quantile_ci(values: Floats, groups: Integers, level: float, confidence: float) -> Interval:
    """The distribution-free interval of a quantile, between two order statistics.

    Values of one group, such as the attempts at an item, may be alike. The ranks are then those for
    as many independent values as these are worth (Woodruff, 1952). An end is infinite where the
    values are too few to bound it: for the 95th percentile, below 72.

    Examples:
        >>> median = quantile_ci(np.arange(1.0, 101), np.arange(100), 0.5, 0.95)
        >>> median.estimate, median.low, median.high
        (50.5, 40.0, 61.0)
    """
    ordered = np.sort(values)
    estimate = float(np.quantile(ordered, level))
    count = int(_effective_count(values, groups, level))
    tail = (1 - confidence) / 2
    # The chance that at most so many lie below the quantile.
    at_most = scipy.special.bdtr(np.arange(count + 1), count, level)
    lowest, highest = int((at_most <= tail).sum()), int((at_most < 1 - tail).sum()) + 1

    def order_statistic(rank: int, rounded: np.ufunc) -> float:
        return float(ordered[int(rounded(rank * len(ordered) / count)) - 1])

    low = order_statistic(lowest, np.floor) if lowest else -math.inf
    high = order_statistic(highest, np.ceil) if highest <= count else math.inf
    return Interval(estimate, min(low, estimate), max(high, estimate), confidence, "order")


def _effective_count(values: Floats, groups: Integers, level: float) -> float:
    """How many independent values would place the quantile as closely as these do.

    The few values beyond a high quantile hardly show how alike a group's are, so the median's
    count stands in where it is the smaller.
    """
    sides = ((values <= cut).astype(float) for cut in np.quantile(values, [level, 0.5]))
    return min(Clusters.of(side, groups).effective_items(float(side.var())) for side in sides)
