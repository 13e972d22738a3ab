"""Permutation tests: is there any agreement, and is it the same in two samples?"""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice, permutations, product
from typing import Literal, get_args

import numpy as np
from scipy.sparse import csr_array

from evalstats.agreement.coefficients import Categories, Coefficient, name_of
from evalstats.agreement.estimators import Estimator, Weights, estimator, usable_rows
from evalstats.agreement.label_matrix import (
    LabelMatrix,
    RatingRows,
    as_rows,
    rating_pairs,
    tabulate,
)
from evalstats.model.ratings import Level
from evalstats.stats.checks import Floats, Integers, check_choice, check_count
from evalstats.stats.constants import RESAMPLES, SEED
from evalstats.stats.sign_flip import Alternative, PermutationMethod
from evalstats.stats.weighted_bootstrap import MergedClusters, batches

_MOST_ENUMERATED = 5_000_000
_TIE = 1e-12


@dataclass(frozen=True)
class PermutationResult:
    """A statistic and its p-value, both None when the statistic is undefined."""

    observed: float | None
    pvalue: float | None
    arrangements: int
    """How many were evaluated."""
    method: Literal["exact", "monte_carlo"] | None


@dataclass(frozen=True, kw_only=True)
class PermutationPlan:
    """What to test for, and how to go through the arrangements."""

    alternative: Alternative = "two-sided"
    method: PermutationMethod = "auto"
    max_exact_permutations: int = 10_000
    resamples: int = RESAMPLES
    seed: int = SEED

    def __post_init__(self) -> None:
        check_choice(self.alternative, "alternative", get_args(Alternative))
        check_choice(self.method, "method", get_args(PermutationMethod))
        check_count(self.max_exact_permutations, "max_exact_permutations")
        check_count(self.resamples, "resamples", least=1)

    def enumerates(self, arrangements: int) -> bool:
        """Whether to evaluate all of this many arrangements."""
        if self.method == "exact" and arrangements > _MOST_ENUMERATED:
            raise ValueError(
                f"There are over {_MOST_ENUMERATED:,} arrangements, too many to enumerate; "
                "use method='auto'."
            )
        few = arrangements <= min(self.max_exact_permutations, _MOST_ENUMERATED)
        return self.method == "exact" or (self.method == "auto" and few)

    def result(
        self, observed: float, deviation: float, null: Floats, *, exact: bool
    ) -> PermutationResult:
        """Rank a deviation from the null mean among those of the arrangements that have one."""
        defined = null[~np.isnan(null)]
        beyond = {
            "greater": defined - deviation,
            "less": deviation - defined,
            "two-sided": np.abs(defined) - abs(deviation),
        }[self.alternative]
        itself = int(not exact)
        pvalue = (int((beyond >= -_TIE).sum()) + itself) / (len(defined) + itself)
        return PermutationResult(observed, pvalue, len(null), "exact" if exact else "monte_carlo")


_UNDEFINED = PermutationResult(None, None, 0, None)


def agreement_permutation_test(
    coefficient: Coefficient,
    ratings: RatingRows,
    other: RatingRows | None = None,
    alternative: Alternative = "two-sided",
    method: PermutationMethod = "auto",
    max_exact_permutations: int = 10_000,
    *,
    resamples: int = RESAMPLES,
    seed: int = SEED,
    weights: Weights | None = None,
    level: Level | None = None,
    categories: Categories = None,
) -> PermutationResult:
    """Test the coefficient against unrelated raters, or against `other` ratings of the same items.

    One sample: every rater but the first is shuffled across the items that they rated. Two: whole
    items trade places, and the statistic is `ratings` minus `other`, on their joint categories.

    Args:
        coefficient: One of the coefficients' functions, or its name.
        ratings: Items × raters, with None for a missing rating.
        other: A second table of the same items, with as many raters.
        alternative: "two-sided", "greater" or "less".
        method: "exact", "monte_carlo", or "auto" for exact where the arrangements are few.
        max_exact_permutations: The most arrangements that "auto" enumerates.
        resamples, seed: Of the Monte Carlo method.
        weights, level, categories: As the coefficient takes them.

    Returns:
        The `observed` statistic and its `pvalue`, both None if the statistic is undefined.

    Examples:
        One in 4! orders of the second rater's labels agrees perfectly.

        >>> ratings = [[1, 1], [2, 2], [3, 3], [4, 4]]
        >>> test = agreement_permutation_test("cohen_kappa", ratings, alternative="greater")
        >>> test.observed, test.pvalue == 1 / 24
        (1.0, True)
    """
    plan = PermutationPlan(
        alternative=alternative,
        method=method,
        max_exact_permutations=max_exact_permutations,
        resamples=resamples,
        seed=seed,
    )
    name, rows = name_of(coefficient), as_rows(ratings)
    if other is None:
        table = usable_rows(name, tabulate(rows, categories))
        return shuffle_test(estimator(name, table, weights=weights, level=level), table, plan)
    others = as_rows(other, "other")
    if list(map(len, rows)) != list(map(len, others)):
        raise ValueError("ratings and other must hold the same items and as many raters.")
    if not rows:
        return _UNDEFINED
    both = tabulate([row + more for row, more in zip(rows, others, strict=True)], categories)
    stacked = np.vstack(np.hsplit(both.codes, 2))
    joint = estimator(name, replace(both, codes=stacked), weights=weights, level=level)
    return swap_test(joint, both, plan)


def swap_test(
    coefficient: Estimator, both: LabelMatrix, plan: PermutationPlan
) -> PermutationResult:
    """Test the left half of the table's columns against the right half."""
    merged = MergedClusters.of(both.codes, both.clusters)
    statistic = coefficient.statistic(np.vstack(np.hsplit(merged.codes, 2)))

    def difference(swaps: Integers) -> Floats:
        kept, swapped = merged.weights(merged.counts - swaps), merged.weights(swaps)
        return statistic(np.hstack([kept, swapped])) - statistic(np.hstack([swapped, kept]))

    observed = float(difference(np.zeros_like(merged.counts)[None])[0])
    if np.isnan(observed):
        return _UNDEFINED
    if exact := plan.enumerates(2 ** len(merged)):
        swaps = _every_swap(merged)
    else:
        rng, size = np.random.default_rng(plan.seed), len(merged.counts)
        swaps = (
            rng.binomial(merged.counts, 0.5, (len(batch), size))
            for batch in merged.batches(int(plan.resamples))
        )
    # Swapping every item negates the difference, so its null mean is zero.
    return plan.result(observed, observed, np.concatenate([*map(difference, swaps)]), exact=exact)


def shuffle_test(
    coefficient: Estimator, table: LabelMatrix, plan: PermutationPlan
) -> PermutationResult:
    """Test whether the raters are related, on a table whose rows all have two ratings."""
    if (observed := coefficient.value(table.codes)) is None:
        return _UNDEFINED
    null_model = _RaterPermutations(coefficient, table)
    # Eleven items already have too many orders, and larger factorials are slow to work out.
    orders = math.prod(math.factorial(min(len(block), 11)) for block in null_model.blocks)
    exact = plan.enumerates(orders)
    arrangements = (
        null_model.every_arrangement(orders)
        if exact
        else null_model.random_arrangements(int(plan.resamples), plan.seed)
    )
    null = np.concatenate([*map(null_model.disagreement, arrangements)])
    actual, mean = float(null_model.disagreement(null_model.ratings[None])[0]), null_model.mean()
    scale = mean or 1.0
    return plan.result(observed, (mean - actual) / scale, (mean - null) / scale, exact=exact)


class _RaterPermutations:
    """The ratings in one flat array, and their permutations within each rater.

    A block holds one rater's positions in that array, clusters × parts, for the clusters in which
    they rated the same parts. Shuffling its lines moves whole clusters and leaves blanks in place.
    """

    def __init__(self, coefficient: Estimator, table: LabelMatrix) -> None:
        codes, self.labels, self.distance, row_weights = coefficient.when_shuffled(table.codes)
        present = table.present
        position = present.cumsum().reshape(present.shape) - 1
        row, first, second = rating_pairs(present)
        self.ratings: Integers = codes[present]
        self.first, self.second = position[row, first], position[row, second]
        self.weights: Floats = (row_weights / np.bincount(row))[row]
        self.blocks = [
            block
            for rater in range(1, present.shape[1])
            for block in _exchangeable_blocks(table, present[:, rater], position[:, rater])
        ]

    def disagreement(self, arrangements: Integers) -> Floats:
        """The total for each arrangement, arrangements × ratings."""
        return (
            self.distance(arrangements.take(self.first, 1), arrangements.take(self.second, 1))
            @ self.weights
        )

    def mean(self) -> float:
        """The exact mean over all arrangements: a position draws evenly from its block's column."""
        pool = np.arange(len(self.ratings))
        for block in self.blocks:
            pool[block] = block[0]
        size = len(pool)
        shares = csr_array((1 / np.bincount(pool)[pool], (pool, self.ratings)), (size, self.labels))
        meetings = csr_array((self.weights, (pool[self.second], pool[self.first])), (size, size))
        later = np.unique(pool[self.second])
        met = meetings[later] @ shares
        return float(self.distance.total(met.toarray(), shares[later].toarray()).sum())

    def every_arrangement(self, orders: int) -> Iterator[Integers]:
        """All arrangements, in batches."""
        remaining = product(*(permutations(range(len(block))) for block in self.blocks))
        for batch in batches(orders, len(self.first)):
            by_block = zip(*islice(remaining, len(batch)), strict=True)
            yield self._rearrange([np.array(order) for order in by_block])

    def random_arrangements(self, draws: int, seed: int) -> Iterator[Integers]:
        """Random arrangements, in batches."""
        rng = np.random.default_rng(seed)
        for batch in batches(draws, len(self.first)):
            in_order = (np.tile(np.arange(len(block)), (len(batch), 1)) for block in self.blocks)
            yield self._rearrange([rng.permuted(order, axis=1) for order in in_order])

    def _rearrange(self, orders: list[Integers]) -> Integers:
        """The ratings with each block's lines in the given orders, arrangements × ratings."""
        arrangements = np.tile(self.ratings, (len(orders[0]), 1))
        for block, order in zip(self.blocks, orders, strict=True):
            arrangements[:, block] = self.ratings[block][order]
        return arrangements


def _exchangeable_blocks(
    table: LabelMatrix, rated: np.ndarray, position: Integers
) -> list[Integers]:
    """One rater's positions, clusters × parts, with a block for each set of parts rated."""
    positions_by_cluster: defaultdict[int, dict[int, int]] = defaultdict(dict)
    columns = (column[rated].tolist() for column in (table.clusters, table.parts, position))
    for cluster, part, place in sorted(zip(*columns, strict=True)):
        positions_by_cluster[cluster][part] = place
    blocks = defaultdict(list)
    for by_part in positions_by_cluster.values():
        blocks[tuple(by_part)].append(list(by_part.values()))
    return [np.array(block) for block in blocks.values()]


def _every_swap(merged: MergedClusters) -> Iterator[Integers]:
    """For each subset of the clusters, in batches, how many of each kind it holds."""
    n = len(merged)
    of_kind = np.eye(len(merged.counts), dtype=np.int64)[merged.kinds]
    for batch in batches(2**n, max(n, merged.codes.size)):
        yield (np.array(batch)[:, None] >> np.arange(n) & 1) @ of_kind
