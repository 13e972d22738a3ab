"""Standard errors and BCa intervals, from resampling whole items."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from evalstats.agreement.coefficients.estimators import Level, Statistic, Weights, estimator, usable
from evalstats.agreement.coefficients.functions import Categories, Coefficient, name_of
from evalstats.agreement.coefficients.matrix import LabelMatrix, RatingRows, as_rows, tabulate
from evalstats.agreement.coefficients.units import Units
from evalstats.stats.bootstrap import ENOUGH_ITEMS, SEED, bca_levels
from evalstats.stats.checks import Floats, Integers, check_count, check_level
from evalstats.stats.intervals import FEWEST_ITEMS

RESAMPLES = 2000
_JACKKNIFE_GROUPS = 250
_ROUNDING = 1e-12


@dataclass(frozen=True)
class AgreementInterval:
    """A coefficient and its uncertainty. Where `low` and `high` are None, `caveat` says why."""

    estimate: float
    low: float | None
    high: float | None
    confidence: float
    method: str
    standard_error: float | None
    n: int
    """How many items, or clusters, were resampled."""
    caveat: str | None


def agreement_ci(
    coefficient: Coefficient,
    ratings: RatingRows,
    confidence: float = 0.95,
    resamples: int = RESAMPLES,
    clusters: Iterable[Hashable] | None = None,
    seed: int = SEED,
    *,
    weights: Weights | None = None,
    level: Level | None = None,
    categories: Categories = None,
) -> AgreementInterval | None:
    """A coefficient with its bootstrap standard error and BCa interval; None if it is undefined.

    Whole items are resampled, with every field of a structured output, or whole clusters when each
    item names one. Resamples keep the full table's categories.
    """
    name = name_of(coefficient)
    table = usable(name, tabulate(as_rows(ratings), categories, clusters))
    chosen = estimator(name, table, weights=weights, level=level)
    return bootstrap(chosen.statistic, table, confidence, resamples, seed)


def bootstrap(
    statistic_of: Callable[[Integers], Statistic],
    table: LabelMatrix,
    confidence: float,
    resamples: int,
    seed: int,
) -> AgreementInterval | None:
    """The BCa interval of any statistic of a table's codes."""
    check_level(confidence)
    check_count(resamples, "resamples", least=2)
    units = Units.of(table)
    statistic = statistic_of(units.codes)

    def evaluate(taken: Integers) -> Floats:
        return statistic(units.weights(taken))

    estimate, n = float(evaluate(units.counts[None])[0]), len(units)
    if np.isnan(estimate):
        return None

    def unbounded(error: float | None, reason: str) -> AgreementInterval:
        return AgreementInterval(estimate, None, None, confidence, "bca", error, n, reason)

    if n < FEWEST_ITEMS:
        return unbounded(None, f"An interval needs at least {FEWEST_ITEMS} items.")
    rng = np.random.default_rng(seed)
    resampled = np.concatenate([evaluate(taken) for taken in _draws(units, int(resamples), rng)])
    resampled = resampled[~np.isnan(resampled)]
    if np.all(np.abs(resampled - estimate) < _ROUNDING):
        return unbounded(0.0, "Every resample gives this value, so its uncertainty is unknown.")
    levels = bca_levels(resampled, estimate, _acceleration(evaluate, units, rng), confidence)
    if levels is None:
        return unbounded(None, "The resamples are too lopsided to give an interval.")
    low, high = np.quantile(resampled, levels).tolist()
    error = float(resampled.std(ddof=1))
    if high - low < _ROUNDING:
        return unbounded(error, "Most resamples give one value, so the uncertainty is unknown.")
    caveat = _caveat(n, undefined=1 - len(resampled) / resamples)
    return AgreementInterval(estimate, low, high, confidence, "bca", error, n, caveat)


def _caveat(n: int, *, undefined: float) -> str | None:
    if n < ENOUGH_ITEMS:
        return f"Only {n} items were resampled, so the interval may be too narrow."
    if undefined > 0.01:
        return "Nearly all ratings are one label, so the interval may be too narrow."
    return None


def _draws(units: Units, resamples: int, rng: np.random.Generator) -> Iterator[Integers]:
    """How many clusters of each kind each resample takes."""
    n, size, kinds = len(units), len(units.counts), units.kinds
    for batch in units.batches(resamples):
        # A multinomial costs about as much for each kind as picking costs for five clusters.
        if 5 * size < n:
            yield rng.multinomial(n, units.counts / n, size=len(batch))
        else:
            picks = kinds[rng.integers(n, size=(len(batch), n))]
            picks += size * np.arange(len(batch))[:, None]
            yield np.bincount(picks.ravel(), minlength=len(batch) * size).reshape(-1, size)


def _acceleration(
    evaluate: Callable[[Integers], Floats], units: Units, rng: np.random.Generator
) -> float:
    """BCa's acceleration, from leaving out one cluster of each kind.

    With many kinds that would take quadratic time, so random groups are left out in turn instead.
    """
    size = len(units.counts)
    if size <= _JACKKNIFE_GROUPS:
        groups, times = list(np.arange(size)[:, None]), units.counts
    else:
        groups = np.array_split(rng.permutation(units.kinds), _JACKKNIFE_GROUPS)
        times = np.ones(len(groups), dtype=np.int64)
    left_out = (
        np.array([np.bincount(groups[at], minlength=size) for at in batch])
        for batch in units.batches(len(groups))
    )
    without = np.concatenate([evaluate(units.counts - taken) for taken in left_out])
    defined = ~np.isnan(without)
    without, times = without[defined], times[defined]
    if not defined.any() or np.ptp(without) < _ROUNDING:
        return 0.0
    influence = np.average(without, weights=times) - without
    return float(times @ influence**3 / (6 * (times @ influence**2) ** 1.5))
