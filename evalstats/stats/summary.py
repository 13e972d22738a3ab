"""Summaries of one sample, and the gain from one score to another."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from evalstats.stats.checks import Floats, finite


def mean(values: Iterable[float]) -> float | None:
    """The arithmetic mean.

    Args:
        values: Finite numbers.

    Returns:
        Their mean, or None for no values.

    Examples:
        >>> mean([1, 2, 6])
        3.0
    """
    array = finite(values)
    return float(array.mean()) if array.size else None


def median(values: Iterable[float]) -> float | None:
    """The middle value, or the mean of the middle two.

    Args:
        values: Finite numbers.

    Returns:
        Their median, or None for no values.

    Examples:
        >>> median([1, 2, 6])
        2.0
    """
    array = finite(values)
    return float(np.median(array)) if array.size else None


def stddev(values: Iterable[float]) -> float | None:
    """The sample standard deviation, with divisor n − 1.

    Args:
        values: Finite numbers.

    Returns:
        Their standard deviation, or None below two values.

    Examples:
        >>> stddev([1, 3, 5])
        2.0
    """
    array = finite(values)
    # Shifting by a member makes a constant sample's deviation exactly zero.
    return float((array - array[0]).std(ddof=1)) if array.size > 1 else None


def skewness(values: Floats) -> float:
    """The third standardised moment; 0 for values that differ by no more than rounding."""
    if (spread := np.ptp(values)) <= 1e-12 * np.abs(values).max():
        return 0.0
    offsets = (values - values.mean()) / spread
    squares = offsets * offsets
    return float((squares * offsets).mean() / squares.mean() ** 1.5)


def paired_gain(baseline: Mapping[Any, float], candidate: Mapping[Any, float]) -> list[float]:
    """The paired differences between two runs' scores.

    Args:
        baseline, candidate: Each item's score, by its key.

    Returns:
        Candidate minus baseline for each key that both have, with the keys sorted as text.

    Examples:
        >>> paired_gain({"q1": 0, "q2": 1, "q3": 1}, {"q1": 1, "q2": 1})
        [1.0, 0.0]
    """
    shared = sorted(baseline.keys() & candidate.keys(), key=str)
    before = finite([baseline[key] for key in shared], "baseline")
    after = finite([candidate[key] for key in shared], "candidate")
    return (after - before).tolist()


def normalized_gain(baseline: float, candidate: float) -> float:
    """Hake's (1998) normalized gain: the share of the remaining gap that was closed.

    It misleads near the ceiling, where the gap is tiny: show the raw change beside it.

    Args:
        baseline, candidate: Each run's score, from 0 to 1.

    Returns:
        (candidate − baseline) ÷ (1 − baseline), at most 1. It is 0 for a perfect baseline.

    Examples:
        >>> normalized_gain(0.5, 0.75)
        0.5
    """
    finite([baseline, candidate], "baseline and candidate")
    if baseline >= 1:
        return 0.0
    return min(1.0, (candidate - baseline) / (1 - baseline))
