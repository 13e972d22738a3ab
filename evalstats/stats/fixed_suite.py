"""Statistics that hold the suite's items fixed and ask what a rerun would show."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from evalstats.stats.checks import Floats, check_count, check_level, finite
from evalstats.stats.intervals import satterthwaite, t_value


@dataclass(frozen=True)
class MetricScale:
    """A metric's own bounds (never the observed extremes) and its direction.

    Args:
        low, high: The least and the greatest possible score.
        higher_is_better: False for an error or a harm.

    Examples:
        >>> normalize_score(2, MetricScale(1, 5, higher_is_better=False))
        75.0
    """

    low: float
    high: float
    higher_is_better: bool = True

    def __post_init__(self) -> None:
        if not -math.inf < self.low < self.high < math.inf:
            raise ValueError(f"low must be below high, both finite; got {self.low}, {self.high}.")


@dataclass(frozen=True)
class SampleSummary:
    """The size, mean and variance (divisor n − 1) of a benchmark's scores over repeats.

    Args:
        count: The number of repeats, at least two.
        mean, sample_variance: Of the repeats' scores.

    Examples:
        >>> SampleSummary(3, 62.0, 4.0) == summarize_sample([60, 62, 64])
        True
    """

    count: int
    mean: float
    sample_variance: float

    def __post_init__(self) -> None:
        check_count(self.count, "count", least=2)
        if finite([self.mean, self.sample_variance], "mean and sample_variance")[1] < 0:
            raise ValueError(f"sample_variance cannot be negative, as {self.sample_variance} is.")


@dataclass(frozen=True)
class BenchmarkSamples:
    """One benchmark's repeats under both runs, as `aggregate_welch` takes them.

    Args:
        baseline, candidate: Each run's summary.

    Examples:
        >>> maths = BenchmarkSamples(SampleSummary(3, 62, 4), SampleSummary(3, 70, 4))
        >>> aggregate_welch([maths]).difference
        8.0
    """

    baseline: SampleSummary
    candidate: SampleSummary


@dataclass(frozen=True)
class Contribution:
    """A benchmark's weight, and what each run's repeats of it add to the suite's variance."""

    weight: float
    baseline: float
    candidate: float


@dataclass(frozen=True)
class SuiteWelch:
    """The weighted change in a suite. Without variation there is no interval."""

    baseline_mean: float
    candidate_mean: float
    difference: float
    variance: float
    standard_error: float
    degrees_of_freedom: float | None
    low: float | None
    high: float | None
    confidence: float
    contributions: tuple[Contribution, ...]


@dataclass(frozen=True)
class HoeffdingBound:
    """How far a weighted mean of differences in [−1, 1] can stray from its expectation."""

    half_width: float
    effective_clusters: float


def normalize_score(value: float, scale: MetricScale) -> float:
    """Put a score on a common scale, whatever its own bounds and direction.

    Args:
        value: A score within the scale's bounds.
        scale: Its metric's bounds and direction.

    Returns:
        From 0 (worst) to 100 (best).

    Examples:
        >>> normalize_score(4, MetricScale(1, 5))
        75.0
    """
    if not scale.low <= value <= scale.high:
        raise ValueError(f"value must lie from {scale.low} to {scale.high}, not at {value}.")
    above_worst = value - scale.low if scale.higher_is_better else scale.high - value
    return 100 * above_worst / (scale.high - scale.low)


def normalize_and_average_metrics_per_repeat(
    repeat_values: Iterable[Sequence[float]], scales: Sequence[MetricScale]
) -> list[float]:
    """Average each repeat's normalized metrics, which keeps their covariance in later variances.

    Args:
        repeat_values: Repeats × metrics.
        scales: Each metric's bounds and direction.

    Returns:
        One score from 0 to 100 for each repeat.

    Examples:
        >>> scales = [MetricScale(0, 1), MetricScale(1, 5)]
        >>> normalize_and_average_metrics_per_repeat([[1, 3], [0.5, 2]], scales)
        [75.0, 37.5]
    """
    repeats = list(repeat_values)
    if not repeats or not scales or any(len(values) != len(scales) for values in repeats):
        raise ValueError("repeat_values needs a repeat, and each repeat one value for each scale.")
    return [math.fsum(map(normalize_score, values, scales)) / len(scales) for values in repeats]


def summarize_sample(values: Iterable[float]) -> SampleSummary:
    """Summarize a benchmark's scores over repeats.

    Args:
        values: Two finite numbers or more.

    Returns:
        Their count, mean and variance, with divisor n − 1.

    Examples:
        >>> summarize_sample([60, 62, 64])
        SampleSummary(count=3, mean=62.0, sample_variance=4.0)
    """
    array = finite(values)
    if len(array) < 2:
        raise ValueError(f"values must hold at least two numbers, not {len(array)}.")
    return SampleSummary(len(array), float(array.mean()), float((array - array[0]).var(ddof=1)))


def aggregate_welch(
    comparisons: Sequence[BenchmarkSamples],
    weights: Iterable[float] | None = None,
    confidence: float = 0.9,
) -> SuiteWelch:
    """The Welch–Satterthwaite interval for the weighted change over independent benchmarks.

    Args:
        comparisons: Each benchmark's repeats under both runs, on one scale.
        weights: A positive weight for each, summing to one. By default they are equal.
        confidence: The interval's level.

    Returns:
        The weighted means, their `difference`, and its `low` and `high`, which are None if no
        repeat differs from another.

    Examples:
        >>> maths = BenchmarkSamples(summarize_sample([60, 62, 64]), summarize_sample([68, 70, 72]))
        >>> suite = aggregate_welch([maths], confidence=0.95)
        >>> round(suite.low, 2), round(suite.high, 2)
        (3.47, 12.53)
    """
    check_level(confidence)
    if not comparisons:
        raise ValueError("comparisons must hold at least one benchmark.")
    shares = _shares([1 / len(comparisons)] * len(comparisons) if weights is None else weights)
    if len(shares) != len(comparisons) or not shares.all():
        raise ValueError("weights must hold one positive weight for each benchmark.")
    sides = [(benchmark.baseline, benchmark.candidate) for benchmark in comparisons]
    counts, means, variances = np.array(
        [[(side.count, side.mean, side.sample_variance) for side in pair] for pair in sides]
    ).transpose(2, 0, 1)
    parts = shares[:, None] ** 2 * variances / counts
    before, after = (shares @ means).tolist()
    error = math.sqrt(parts.sum())
    freedom = low = high = None
    if error > 1e-14 * np.abs(means).max():  # Anything less is rounding, not variation.
        freedom = satterthwaite(parts, counts)
        half = t_value(confidence, freedom) * error
        low, high = after - before - half, after - before + half
    contributions = tuple(Contribution(*line) for line in np.c_[shares, parts].tolist())
    return SuiteWelch(
        before,
        after,
        after - before,
        error**2,
        error,
        freedom,
        low,
        high,
        confidence,
        contributions,
    )


def hoeffding_bound(weights: Iterable[float], alpha: float, comparisons: int) -> HoeffdingBound:
    """Hoeffding's (1963) bound, holding at once for the declared number of comparisons.

    It needs independent clusters, differences in [−1, 1] and a design fixed beforehand.

    Args:
        weights: Each cluster's share of the mean. They sum to one.
        alpha: The chance that any of the bounds fails.
        comparisons: How many are declared, and must hold at once.

    Returns:
        The `half_width` as a share of the range, and the `effective_clusters`, 1 ÷ Σ weight².

    Examples:
        >>> round(hoeffding_bound([1 / 738] * 738, alpha=0.05, comparisons=1).half_width, 3)
        0.1
    """
    shares, counts = np.unique(_shares(weights), return_counts=True)
    squares = math.fsum(counts * shares**2)
    # Rounded outwards, so that floating point never overstates the evidence.
    half_width = math.sqrt(_hoeffding_constant(alpha, comparisons) * squares) * (1 + 1e-15)
    return HoeffdingBound(half_width, max(1.0, (1 - 1e-15) / squares))


def minimum_paired_clusters(max_half_width: float, alpha: float, comparisons: int) -> int:
    """How many equal clusters make Hoeffding's bound this narrow. This is precision, not power.

    Args:
        max_half_width: As a share of the range.
        alpha: The chance that any of the bounds fails.
        comparisons: How many are declared, and must hold at once.

    Returns:
        The number of independent clusters.

    Examples:
        >>> minimum_paired_clusters(0.1, alpha=0.05, comparisons=1)
        738
    """
    if not 0 < max_half_width <= 1:
        raise ValueError(f"max_half_width must be above 0 and at most 1, not {max_half_width}.")
    clusters = _hoeffding_constant(alpha, comparisons) / max_half_width / max_half_width
    if clusters >= 2**53:
        raise ValueError(f"max_half_width {max_half_width} needs too many clusters to count.")
    return math.ceil(clusters)


def _hoeffding_constant(alpha: float, comparisons: int) -> float:
    """2·ln(2m ÷ α): the squared half-width for each unit of Σ weight²."""
    check_level(alpha, "alpha")
    check_count(comparisons, "comparisons", least=1)
    return 2 * (math.log(2 * comparisons) - math.log(alpha))


def _shares(weights: Iterable[float]) -> Floats:
    """The weights as an array, provided that they are shares that sum to one."""
    shares = finite(weights, "weights")
    if (shares < 0).any() or abs(shares.sum() - 1) > 1e-12:
        raise ValueError("weights must lie from 0 to 1 and sum to one.")
    return shares
