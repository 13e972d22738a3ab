"""Permutation tests: is there any agreement, and is it the same in two samples?"""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice, permutations, product
from typing import Literal, get_args

import numpy as np
from scipy.sparse import csr_array

from evalstats.agreement.coefficients.estimators import Estimator, Level, Weights, estimator, usable
from evalstats.agreement.coefficients.functions import Categories, Coefficient, name_of
from evalstats.agreement.coefficients.matrix import (
    LabelMatrix,
    RatingRows,
    as_rows,
    rating_pairs,
    tabulate,
)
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
        table = usable(name, tabulate(rows, categories))
        return shuffle_test(estimator(name, table, weights=weights, level=level), table, plan)
    others = as_rows(other, "other")
    if list(map(len, rows)) != list(map(len, others)):
        raise ValueError("ratings and other must hold the same items and as many raters.")
    if not rows:
        return _UNDEFINED
    both = tabulate([row + more for row, more in zip(rows, others, strict=True)], categories)
    stacked = np.vstack(np.hsplit(both.codes, 2))
    chosen = estimator(name, replace(both, codes=stacked), weights=weights, level=level)
    return swap_test(chosen, both, plan)


def swap_test(chosen: Estimator, both: LabelMatrix, plan: PermutationPlan) -> PermutationResult:
    """Test the left half of the table's columns against the right half."""
    merged = MergedClusters.of(both.codes, both.clusters)
    statistic = chosen.statistic(np.vstack(np.hsplit(merged.codes, 2)))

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


def shuffle_test(chosen: Estimator, table: LabelMatrix, plan: PermutationPlan) -> PermutationResult:
    """Test whether the raters are related, on a table whose rows all have two ratings."""
    if (observed := chosen.value(table.codes)) is None:
        return _UNDEFINED
    shuffles = _Shuffles(chosen, table)
    # Eleven items already have too many orders, and larger factorials are slow to work out.
    orders = math.prod(math.factorial(min(len(deck), 11)) for deck in shuffles.decks)
    exact = plan.enumerates(orders)
    dealt = shuffles.every(orders) if exact else shuffles.some(int(plan.resamples), plan.seed)
    null = np.concatenate([*map(shuffles.disagreement, dealt)])
    actual, mean = float(shuffles.disagreement(shuffles.ratings[None])[0]), shuffles.mean()
    scale = mean or 1.0
    return plan.result(observed, (mean - actual) / scale, (mean - null) / scale, exact=exact)


class _Shuffles:
    """The ratings in one flat array, and the ways of dealing them out again.

    A deck holds one rater's positions in that array, clusters × parts, for the clusters in which
    they rated the same parts. Shuffling its lines moves whole clusters and leaves blanks in place.
    """

    def __init__(self, chosen: Estimator, table: LabelMatrix) -> None:
        codes, self.labels, self.distance, row_weights = chosen.when_shuffled(table.codes)
        present = table.present
        position = present.cumsum().reshape(present.shape) - 1
        row, first, second = rating_pairs(present)
        self.ratings: Integers = codes[present]
        self.first, self.second = position[row, first], position[row, second]
        self.weights: Floats = (row_weights / np.bincount(row))[row]
        self.decks = [
            deck
            for rater in range(1, present.shape[1])
            for deck in _decks(table, present[:, rater], position[:, rater])
        ]

    def disagreement(self, dealt: Integers) -> Floats:
        """The total for each arrangement, arrangements × ratings."""
        return self.distance(dealt.take(self.first, 1), dealt.take(self.second, 1)) @ self.weights

    def mean(self) -> float:
        """The exact mean over all arrangements: a position draws evenly from its deck's column."""
        pool = np.arange(len(self.ratings))
        for deck in self.decks:
            pool[deck] = deck[0]
        size = len(pool)
        shares = csr_array((1 / np.bincount(pool)[pool], (pool, self.ratings)), (size, self.labels))
        meetings = csr_array((self.weights, (pool[self.second], pool[self.first])), (size, size))
        later = np.unique(pool[self.second])
        met = meetings[later] @ shares
        return float(self.distance.total(met.toarray(), shares[later].toarray()).sum())

    def every(self, orders: int) -> Iterator[Integers]:
        """All arrangements, in batches."""
        remaining = product(*(permutations(range(len(deck))) for deck in self.decks))
        for batch in batches(orders, len(self.first)):
            by_deck = zip(*islice(remaining, len(batch)), strict=True)
            yield self._dealt([np.array(order) for order in by_deck])

    def some(self, draws: int, seed: int) -> Iterator[Integers]:
        """Random arrangements, in batches."""
        rng = np.random.default_rng(seed)
        for batch in batches(draws, len(self.first)):
            in_order = (np.tile(np.arange(len(deck)), (len(batch), 1)) for deck in self.decks)
            yield self._dealt([rng.permuted(order, axis=1) for order in in_order])

    def _dealt(self, orders: list[Integers]) -> Integers:
        dealt = np.tile(self.ratings, (len(orders[0]), 1))
        for deck, order in zip(self.decks, orders, strict=True):
            dealt[:, deck] = self.ratings[deck][order]
        return dealt


def _decks(table: LabelMatrix, rated: np.ndarray, position: Integers) -> list[Integers]:
    hands: defaultdict[int, dict[int, int]] = defaultdict(dict)
    columns = (column[rated].tolist() for column in (table.clusters, table.parts, position))
    for cluster, part, place in sorted(zip(*columns, strict=True)):
        hands[cluster][part] = place
    decks = defaultdict(list)
    for hand in hands.values():
        decks[tuple(hand)].append(list(hand.values()))
    return [np.array(deck) for deck in decks.values()]


def _every_swap(merged: MergedClusters) -> Iterator[Integers]:
    n = len(merged)
    of_kind = np.eye(len(merged.counts), dtype=np.int64)[merged.kinds]
    for batch in batches(2**n, max(n, merged.codes.size)):
        yield (np.array(batch)[:, None] >> np.arange(n) & 1) @ of_kind
