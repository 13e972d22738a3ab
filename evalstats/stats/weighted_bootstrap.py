"""The bootstrap of any statistic that can be written as a function of row weights.

A resample and a jackknife are both such weights, so one call evaluates thousands of them.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from evalstats.stats.bootstrap import ENOUGH_ITEMS, BootstrapEstimate, bca_levels, share_positive
from evalstats.stats.checks import Floats, Integers, check_count, check_level
from evalstats.stats.intervals import FEWEST_ITEMS

Statistic = Callable[[Floats], Floats]
"""From row weights, samples × rows, to a value for each sample, NaN where undefined."""
StatisticOf = Callable[[Integers], Statistic]
"""From a table's rows to their statistic."""

WEIGHTED_RESAMPLES = 2000
_BATCH_CELLS = 1_000_000
"""About 8 MB for each array of a batch."""
_JACKKNIFE_GROUPS = 250
"""Enough to estimate a skewness, and few enough to keep the jackknife linear in time."""
_ROUNDING = 1e-12
_MOST_UNDEFINED = 0.01
"""Leaving out more of the resamples than this noticeably shortens a tail."""


@dataclass(frozen=True, eq=False)
class MergedClusters:
    """A table's clusters, with identical ones merged into kinds.

    Three raters and five labels make at most 125 kinds of item, however many items there are.
    Kinds are sorted, so the order of the table's rows changes no result.
    """

    codes: Integers
    """The distinct rows."""
    counts: Integers
    """How many clusters there are of each kind."""
    members: csr_array | None
    """How often each kind holds each row, rows × kinds. None when every cluster is one row."""

    @classmethod
    def of(cls, rows: Integers, clusters: Integers) -> Self:
        """Merge identical clusters. Rows with the same number in `clusters` are one."""
        codes, row, counts = np.unique(rows, axis=0, return_inverse=True, return_counts=True)
        if len(np.unique(clusters)) == len(rows):
            return cls(codes, counts, None)
        held: dict[int, list[int]] = {}
        for cluster, member in zip(clusters.tolist(), row.ravel().tolist(), strict=True):
            held.setdefault(cluster, []).append(member)
        tally = Counter(tuple(sorted(rows)) for rows in held.values())
        kinds = sorted(tally)
        owners = np.repeat(np.arange(len(kinds)), [len(kind) for kind in kinds])
        members = csr_array((np.ones(len(owners)), (list(chain(*kinds)), owners)))
        return cls(codes, np.array([tally[kind] for kind in kinds]), members)

    def __len__(self) -> int:
        return int(self.counts.sum())

    @property
    def kinds(self) -> Integers:
        """Each cluster's kind."""
        return np.repeat(np.arange(len(self.counts)), self.counts)

    def weights(self, taken: Integers) -> Floats:
        """Row weights, from how many clusters of each kind each sample takes."""
        return taken.astype(np.float64) if self.members is None else (self.members @ taken.T).T

    def batches(self, samples: int) -> Iterator[range]:
        """The samples, in batches small enough that memory stays in step with the table."""
        return batches(samples, max(self.codes.size, len(self.counts)))


def batches(samples: int, cells: int) -> Iterator[range]:
    """Split samples of this many cells each into batches of bounded size."""
    step = max(1, _BATCH_CELLS // max(cells, 1))
    return (range(start, min(start + step, samples)) for start in range(0, samples, step))


def weighted_bootstrap(
    statistic_of: StatisticOf,
    codes: Integers,
    clusters: Integers,
    confidence: float,
    resamples: int,
    seed: int,
) -> BootstrapEstimate | None:
    """The BCa interval of any statistic of a table's rows, resampling whole clusters."""
    check_level(confidence)
    check_count(resamples, "resamples", least=2)
    merged = MergedClusters.of(codes, clusters)
    statistic = statistic_of(merged.codes)

    def evaluate(taken: Integers) -> Floats:
        return statistic(merged.weights(taken))

    estimate, n = float(evaluate(merged.counts[None])[0]), len(merged)
    if np.isnan(estimate):
        return None

    def unbounded(error: float | None, reason: str) -> BootstrapEstimate:
        return BootstrapEstimate(estimate, None, None, confidence, "bca", error, None, n, reason)

    if n < FEWEST_ITEMS:
        return unbounded(None, f"An interval needs at least {FEWEST_ITEMS} items.")
    rng = np.random.default_rng(seed)
    resampled = np.concatenate([evaluate(taken) for taken in _draws(merged, int(resamples), rng)])
    resampled = resampled[~np.isnan(resampled)]
    if np.all(np.abs(resampled - estimate) < _ROUNDING):
        return unbounded(0.0, "Every resample gives this value, so its uncertainty is unknown.")
    levels = bca_levels(resampled, estimate, _acceleration(evaluate, merged, rng), confidence)
    if levels is None:
        return unbounded(None, "The resamples are too lopsided to give an interval.")
    low, high = np.quantile(resampled, levels).tolist()
    error = float(resampled.std(ddof=1))
    if high - low < _ROUNDING:
        return unbounded(error, "Most resamples give one value, so the uncertainty is unknown.")
    caveat = _caveat(n, undefined=1 - len(resampled) / resamples)
    positive = share_positive(resampled)
    return BootstrapEstimate(estimate, low, high, confidence, "bca", error, positive, n, caveat)


def _caveat(n: int, *, undefined: float) -> str | None:
    """The warning for few items, or for a share of resamples without a value, if any."""
    if n < ENOUGH_ITEMS:
        return f"Only {n} items were resampled, so the interval may be too narrow."
    if undefined > _MOST_UNDEFINED:
        return "Nearly all ratings are one label, so the interval may be too narrow."
    return None


def _draws(merged: MergedClusters, resamples: int, rng: np.random.Generator) -> Iterator[Integers]:
    """How many clusters of each kind each resample takes."""
    n, size, kinds = len(merged), len(merged.counts), merged.kinds
    for batch in merged.batches(resamples):
        # A multinomial costs about as much for each kind as picking costs for five clusters.
        if 5 * size < n:
            yield rng.multinomial(n, merged.counts / n, size=len(batch))
        else:
            picks = kinds[rng.integers(n, size=(len(batch), n))]
            picks += size * np.arange(len(batch))[:, None]
            yield np.bincount(picks.ravel(), minlength=len(batch) * size).reshape(-1, size)


def _acceleration(
    evaluate: Callable[[Integers], Floats], merged: MergedClusters, rng: np.random.Generator
) -> float:
    """BCa's acceleration, from leaving out one cluster of each kind.

    With many kinds that would take quadratic time, so random groups are left out in turn instead.
    """
    size = len(merged.counts)
    if size <= _JACKKNIFE_GROUPS:
        groups, times = list(np.arange(size)[:, None]), merged.counts
    else:
        groups = np.array_split(rng.permutation(merged.kinds), _JACKKNIFE_GROUPS)
        times = np.ones(len(groups), dtype=np.int64)
    left_out = (
        np.array([np.bincount(groups[at], minlength=size) for at in batch])
        for batch in merged.batches(len(groups))
    )
    without = np.concatenate([evaluate(merged.counts - taken) for taken in left_out])
    defined = ~np.isnan(without)
    without, times = without[defined], times[defined]
    if not defined.any() or np.ptp(without) < _ROUNDING:
        return 0.0
    influence = np.average(without, weights=times) - without
    return float(times @ influence**3 / (6 * (times @ influence**2) ** 1.5))
