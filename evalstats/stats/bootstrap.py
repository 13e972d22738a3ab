"""The bootstrap of a mean, at a cost that barely grows with the number of items."""

import math
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, get_args

import numpy as np
import scipy

from evalstats.stats.checks import Floats, check_choice, check_count, check_level, finite
from evalstats.stats.clusters import Clusters
from evalstats.stats.constants import RESAMPLES, SEED, BootstrapMethod
from evalstats.stats.intervals import FEWEST_ITEMS, Interval
from evalstats.stats.lattice import lattice_step
from evalstats.stats.summary import paired_gain

WeightedSample = tuple[float, Clusters]
"""A sample, and the weight of its mean in a sum."""

_Source = int | np.random.Generator
"""Of random draws: a seed, or a generator that is under way."""

ENOUGH_ITEMS = 30
"""Below this many values or clusters, a bootstrap interval tends to be too narrow."""

_STEPS_PER_DEVIATION = 32
"""A grid this fine adds under 0.03% to the variance."""
_MANY_CLUSTERS = 300
"""From here on, unequal clusters are resampled as their linearised values, which is far quicker."""
_MOST_CACHED = 100
"""Values. Larger samples seldom recur."""


@dataclass(frozen=True)
class BootstrapInterval(Interval):
    """A bootstrap interval, with what else the resamples say."""

    standard_error: float
    prob_positive: float
    """The share of resampled estimates above zero."""
    n: int
    """How many values, or clusters, were resampled."""
    caveat: str | None


@dataclass(frozen=True)
class BootstrapEstimate:
    """An estimate that stands even when its resamples give no interval. `caveat` then says why."""

    estimate: float
    low: float | None
    high: float | None
    confidence: float
    method: str
    standard_error: float | None
    prob_positive: float | None
    n: int
    caveat: str | None


def bootstrap_ci(
    values: Iterable[float],
    confidence: float = 0.95,
    resamples: int = RESAMPLES,
    method: BootstrapMethod = "percentile",
    clusters: Iterable[Hashable] | None = None,
    seed: int = SEED,
) -> BootstrapInterval | None:
    """The bootstrap interval of a mean.

    Args:
        values: Finite numbers.
        confidence: The interval's level.
        resamples: How many to draw.
        method: "percentile" or "bca".
        clusters: A label for each value. Values with one label are resampled together.
        seed: Of the resampling.

    Returns:
        The mean and its interval, with `standard_error`, `prob_positive` and any `caveat`. None
        below five values or clusters, and for BCa when the values do not vary.

    Examples:
        >>> rate = bootstrap_ci([1, 0] * 50)
        >>> round(rate.low, 2), round(rate.high, 2)
        (0.4, 0.6)
    """
    sample = Clusters.of(finite(values), clusters)
    return bootstrap_sum([(1.0, sample)], confidence, resamples, method, seed)


def paired_bootstrap_ci(
    baseline: Mapping[Any, float],
    candidate: Mapping[Any, float],
    confidence: float = 0.95,
    resamples: int = RESAMPLES,
    seed: int = SEED,
) -> BootstrapEstimate | None:
    """The percentile bootstrap of the mean change over the keys that both mappings have.

    Args:
        baseline, candidate: Each item's score, by its key.
        confidence: The interval's level.
        resamples: How many to draw.
        seed: Of the resampling.

    Returns:
        Candidate minus baseline, or None if no key is shared. Below five pairs, `low` and `high`
        are None, and `caveat` says so.

    Examples:
        >>> baseline = dict(enumerate([0, 1] * 50))
        >>> change = paired_bootstrap_ci(baseline, dict.fromkeys(baseline, 1))
        >>> change.estimate, round(change.low, 2), round(change.high, 2)
        (0.5, 0.4, 0.6)
    """
    check_level(confidence)
    check_count(resamples, "resamples", least=2)
    pairs = Clusters.of(np.array(paired_gain(baseline, candidate)), None)
    if not pairs:
        return None
    means = _resampled_means(pairs, resamples, seed)
    n, low, high, error = len(pairs), None, None, None
    caveat: str | None = f"An interval needs at least {FEWEST_ITEMS} pairs."
    if n >= FEWEST_ITEMS:
        low, high = _quantiles(means, _tails(confidence))
        error, caveat = _standard_error(means), _caveat(n)
    positive = share_positive(means) if n > 1 else 0.5
    return BootstrapEstimate(
        pairs.mean, low, high, confidence, "percentile", error, positive, n, caveat
    )


def bootstrap_sum(
    terms: list[WeightedSample],
    confidence: float,
    resamples: int,
    method: BootstrapMethod,
    seed: int,
) -> BootstrapInterval | None:
    """The bootstrap of a weighted sum of the means of independent samples."""
    check_level(confidence)
    check_count(resamples, "resamples", least=2)
    check_choice(method, "method", get_args(BootstrapMethod))
    fewest = min(len(sample) for _, sample in terms)
    if fewest < FEWEST_ITEMS:
        return None
    resampled = _resampled_sums(terms, resamples, seed)
    estimate = math.fsum(weight * sample.mean for weight, sample in terms)
    levels: tuple[float, float] | None = _tails(confidence)
    if method == "bca":
        levels = bca_levels(resampled, estimate, _acceleration(terms), confidence)
    if levels is None:
        return None
    return BootstrapInterval(
        estimate,
        *_quantiles(resampled, levels),
        confidence,
        method,
        standard_error=_standard_error(resampled),
        prob_positive=share_positive(resampled),
        n=fewest,
        caveat=_caveat(fewest),
    )


def bca_levels(
    resampled: Floats, estimate: float, acceleration: float, confidence: float
) -> tuple[float, float] | None:
    """The two quantiles of the resamples that bound the BCa interval (Efron 1987).

    None when the resamples do not vary, or all lie on one side of the estimate.
    """
    tie = 1e-9 * np.ptp(resampled)
    below = (np.mean(resampled < estimate - tie) + np.mean(resampled <= estimate + tie)) / 2
    if tie == 0 or not 0 < below < 1:
        return None
    bias = scipy.special.ndtri(below)
    z = bias + scipy.special.ndtri(_tails(confidence))
    low, high = scipy.special.ndtr(bias + z / np.maximum(1 - acceleration * z, 1e-12))
    return float(low), float(high)


def _tails(confidence: float) -> tuple[float, float]:
    """The two quantile levels that bound a central interval."""
    return (1 - confidence) / 2, (1 + confidence) / 2


def _quantiles(resampled: Floats, levels: tuple[float, float]) -> tuple[float, float]:
    """The resamples' quantiles at two levels."""
    # np.quantile's answer; that is slow on draws that are already in order.
    ordered = resampled if resampled[0] <= resampled[-1] else resampled[::-1]
    if (ordered[1:] < ordered[:-1]).any():
        ordered = np.sort(ordered)
    ranks = np.arange(len(ordered), dtype=float)
    low, high = np.interp(np.multiply(levels, ranks[-1]), ranks, ordered)
    return float(low), float(high)


def _standard_error(resampled: Floats) -> float:
    """The resamples' standard deviation, which is exactly zero if they do not vary."""
    return float((resampled - resampled[0]).std(ddof=1))


def _caveat(n: int) -> str | None:
    """The warning that so few values call for, if any."""
    few = n < ENOUGH_ITEMS
    return f"Only {n} values were resampled, so the interval may be too narrow." if few else None


def share_positive(resampled: Floats) -> float:
    """The share of resampled estimates above zero, by more than rounding."""
    return int(np.count_nonzero(resampled > 1e-9 * np.ptp(resampled))) / len(resampled)


def _acceleration(terms: list[WeightedSample]) -> float:
    """BCa's acceleration, from the jackknife that leaves out one cluster at a time."""
    influence = np.concatenate(
        [weight * (sample.pseudovalues - sample.mean) / len(sample) for weight, sample in terms]
    )
    if not (largest := np.abs(influence).max()):
        return 0.0
    influence /= largest
    return float((influence**3).sum() / (6 * (influence**2).sum() ** 1.5))


def _resampled_sums(terms: list[WeightedSample], resamples: int, seed: int) -> Floats:
    """Each resample's weighted sum of means.

    A sum and its negative get the same draws, so that swapping two runs mirrors the interval.
    """
    ways = {sign: _with_positive_weights(terms, sign) for sign in (1, -1)}
    keys = {sign: [_fingerprint(term) for term in way] for sign, way in ways.items()}
    sign = 1 if keys[1] <= keys[-1] else -1
    rng = np.random.default_rng(seed)
    source = rng if len(terms) > 1 else seed
    draws = [weight * _resampled_means(sample, resamples, source) for weight, sample in ways[sign]]
    sums = sign * (draws[0] + sum(rng.permutation(other) for other in draws[1:]))
    return np.concatenate([sums, -sums]) if keys[1] == keys[-1] else sums


def _with_positive_weights(terms: list[WeightedSample], sign: int) -> list[WeightedSample]:
    """The terms of sign × the sum, in an order that depends only on their values."""
    folded = [(abs(weight), sample if sign * weight > 0 else -sample) for weight, sample in terms]
    return sorted(folded, key=_fingerprint)


def _fingerprint(term: WeightedSample) -> tuple[float, int, float, bytes, bytes]:
    """Enough of a term to tell it from another: its mean, and a few hundred of its quantiles."""
    weight, sample = term
    some = slice(None, None, 1 + len(sample) // 500)
    totals = sample.totals[some] + 0.0  # Without negative zeros.
    return weight, len(sample), sample.mean, totals.tobytes(), sample.sizes[some].tobytes()


def _resampled_means(sample: Clusters, resamples: int, source: _Source) -> Floats:
    """The mean of each resample of whole clusters, in no meaningful order."""
    if not sample.are_equal and len(sample) < _MANY_CLUSTERS:
        rng = np.random.default_rng(source)
        picks = rng.integers(len(sample), size=(resamples, len(sample)), dtype=np.int16)
        return sample.totals[picks].sum(axis=1) / sample.sizes[picks].sum(axis=1)
    values = sample.units
    lowest, highest = values.min(), values.max()
    if lowest == highest:
        return np.full(resamples, lowest)
    small = len(values) <= _MOST_CACHED
    means, chances = (
        _cached_distribution_of_mean(*values.tolist()) if small else _distribution_of_mean(values)
    )
    draw = _mirrored_shares if isinstance(source, np.random.Generator) else _seeded_shares
    shares = draw(resamples, source)
    # np.searchsorted's answer, several times faster on shares that are in order.
    drawn = np.ceil(np.interp(shares, np.cumsum(chances), np.arange(len(chances), dtype=float)))
    return means.clip(lowest, highest)[drawn.astype(np.int64)]


def _mirrored_shares(resamples: int, source: _Source) -> Floats:
    """Uniform draws in order, mirrored so that negating the values negates the interval exactly."""
    half = np.sort(np.random.default_rng(source).random((resamples + 1) // 2)) / 2
    return np.concatenate([half, 1 - half[::-1]])


_seeded_shares = lru_cache(maxsize=2)(_mirrored_shares)
"""Every row of a comparison starts from the same seed."""


@lru_cache(maxsize=128)
def _cached_distribution_of_mean(*values: float) -> tuple[Floats, Floats]:
    """`_distribution_of_mean`, remembered: among many small tasks, the same samples recur."""
    return _distribution_of_mean(np.array(values))


def _distribution_of_mean(values: Floats) -> tuple[Floats, Floats]:
    """Every mean that a resample can have, and its chance, from one Fourier transform.

    The sum of n draws is the n-fold convolution of one draw. On a lattice that is exact. Other
    values are each shared between the two nearest points of a fine grid, which keeps the mean and
    adds under 0.03% to the variance.
    """
    n, ordered = len(values), np.sort(values)
    middle = float(ordered[(n - 1) // 2] + ordered[n // 2]) / 2
    offsets = values - middle
    deviation = float(offsets.std())
    fine = deviation / _STEPS_PER_DEVIATION
    lattice = lattice_step(offsets, most_steps=math.ceil(np.abs(offsets).max() / fine))
    step = lattice or fine
    # Without a lattice the grid still holds the median, so unmoved items stay exactly at zero.
    points = np.rint(offsets / step) if lattice else offsets / step
    # The transform wraps around, so it need only span the sums that have any chance.
    half_span = 8 * deviation / step * math.sqrt(n) + min(n, 12) * (np.ptp(points) + 2)
    # It is quick at any small multiple of a power of two.
    block = 2 ** math.floor(math.log2(half_span / 2))
    size = block * math.ceil(2 * half_span / block)
    below = np.floor(points)
    slots = below.astype(np.int64) % size
    upper_shares = np.bincount(slots, points - below, size)
    one_draw = np.bincount(slots, minlength=size) - upper_shares + _rotated(upper_shares, -1)
    spectrum = np.fft.rfft(one_draw / n)
    matters = spectrum.real**2 + spectrum.imag**2 > 1e-36 ** (1 / n)
    spectrum[~matters] = 0
    spectrum[matters] **= n
    lowest = round(points.sum()) - size // 2
    chances = _rotated(np.maximum(np.fft.irfft(spectrum, size), 0), lowest % size)
    return middle + np.arange(lowest, lowest + size) * (step / n), chances / chances.sum()


def _rotated(values: np.ndarray, first: int) -> Floats:
    """The values from this position on, and then those before: np.roll without its overhead."""
    return np.concatenate([values[first:], values[:first]])
