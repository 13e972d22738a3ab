"""A coefficient with its interval, as a page shows it: always a number or a reason."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from evalstats.agreement.estimators import NEED_EVERY_RATING, Estimator, Mismatch, estimator
from evalstats.agreement.label_matrix import MISSING, LabelMatrix
from evalstats.agreement.permutation import PermutationPlan, shuffle_test
from evalstats.model.ratings import Level
from evalstats.stats.checks import Floats, Integers
from evalstats.stats.intervals import Interval
from evalstats.stats.weighted_bootstrap import Statistic, StatisticOf, weighted_bootstrap

_MOST_SHUFFLES, _FEWEST_SHUFFLES = 999, 199
_SHUFFLE_BUDGET = 20_000_000
"""Pairs of ratings to compare in one permutation test, so that a page does not wait on it."""
_MOST_CATEGORIES = 20
"""More ordered labels than this are measurements, to which no kappa applies."""


@dataclass(frozen=True, kw_only=True)
class Estimate:
    """Where `value` or `interval` is None, `caveat` says why."""

    coefficient: str
    """The name of its function."""
    value: float | None
    items: int
    interval: Interval | None = None
    standard_error: float | None = None
    pvalue: float | None = None
    caveat: str | None = None


@dataclass(frozen=True)
class Estimation:
    """The settings that every estimate of one analysis shares."""

    level: Level
    confidence: float
    resamples: int
    """With 0, estimates come without intervals or p-values."""
    seed: int

    def main_coefficient(self, table: LabelMatrix) -> str:
        """The one coefficient to quote for this table."""
        if holds_sets(table):
            return "masi"
        two = table.codes.shape[1] == 2
        return "cohen_kappa" if two and self.level == "nominal" else "krippendorff_alpha"

    def applicable_coefficients(self, table: LabelMatrix) -> list[str]:
        """Every coefficient that means something for this table."""
        if holds_sets(table):
            return ["percent_agreement", "jaccard", "masi"]
        ordered = self.level != "nominal"
        categories = not ordered or len(table.labels) <= _MOST_CATEGORIES
        applies = {
            "percent_agreement": True,
            "cohen_kappa": categories and table.codes.shape[1] == 2,
            "scott_pi": categories,
            "fleiss_kappa": categories,
            "gwet_ac1": categories,
            "gwet_ac2": categories and ordered,
            "krippendorff_alpha": True,
            "kendall_w": ordered,
        }
        return [name for name, does in applies.items() if does]

    def estimator(self, name: str, table: LabelMatrix) -> Estimator:
        """The coefficient at the analysis's level."""
        return estimator(name, table, level=self.level if name == "krippendorff_alpha" else None)

    def estimate(self, name: str, table: LabelMatrix) -> Estimate:
        """A coefficient on the rows that it can use."""
        table = _rows_for(name, table)
        return self.bootstrap(name, self.estimator(name, table).statistic, table)

    def with_pvalues(self, table: LabelMatrix) -> dict[str, Estimate]:
        """Every coefficient that applies, with its p-value against unrelated raters."""
        estimates, pvalues = {}, {}
        for name in self.applicable_coefficients(table):
            rows = _rows_for(name, table)
            chosen = self.estimator(name, rows)
            estimates[name] = self.bootstrap(name, chosen.statistic, rows)
            if estimates[name].value is None or not self.resamples:
                continue
            # Coefficients that only count matches on the complete rows rank all shuffles alike.
            matches = isinstance(chosen.when_shuffled(rows.codes).distance, Mismatch)
            test = "matches" if matches and rows.present.all() else name
            if test not in pvalues:
                pairs = int((rows.present.sum(axis=1) ** 2).sum()) // 2
                pvalues[test] = shuffle_test(chosen, rows, self.permutation_plan(pairs)).pvalue
            estimates[name] = replace(estimates[name], pvalue=pvalues[test])
        return estimates

    def bootstrap(self, name: str, statistic_of: StatisticOf, table: LabelMatrix) -> Estimate:
        """Estimate any statistic built from the named coefficient, with its BCa interval."""
        if not self.resamples:
            value = float(statistic_of(table.codes)(np.ones((1, len(table.codes))))[0])
            return Estimate(
                coefficient=name, value=None if np.isnan(value) else value, items=table.items
            )
        bootstrap = weighted_bootstrap(
            statistic_of, table.codes, table.clusters, self.confidence, self.resamples, self.seed
        )
        if bootstrap is None:
            caveat = "No item has the ratings that this needs."
            if table.items:
                caveat = "The labels do not vary enough to tell agreement from chance."
            return Estimate(coefficient=name, value=None, items=table.items, caveat=caveat)
        interval = None
        if bootstrap.low is not None and bootstrap.high is not None:
            interval = Interval(
                bootstrap.estimate, bootstrap.low, bootstrap.high, self.confidence, "bca"
            )
        return Estimate(
            coefficient=name,
            value=bootstrap.estimate,
            items=bootstrap.n,
            interval=interval,
            standard_error=bootstrap.standard_error,
            caveat=bootstrap.caveat,
        )

    def permutation_plan(self, work: int) -> PermutationPlan:
        """A test with fewer arrangements when each is much work: its least p is then 0.005."""
        draws = np.clip(_SHUFFLE_BUDGET // max(work, 1), _FEWEST_SHUFFLES, _MOST_SHUFFLES)
        return PermutationPlan(resamples=int(draws), seed=self.seed)


def holds_sets(table: LabelMatrix) -> bool:
    """Whether the ratings are lists of labels."""
    return 2 * sum(isinstance(label, frozenset) for label in table.labels) > len(table.labels)


def pool_rater_pairs(chosen: Estimator, pairs: Sequence[tuple[int, int]]) -> StatisticOf:
    """A two-rater coefficient on several pairs of columns, laid end to end."""

    def statistic_of(codes: Integers) -> Statistic:
        rows = [np.flatnonzero((codes[:, pair] != MISSING).all(axis=1)) for pair in pairs]
        stacked = np.vstack([codes[at][:, pair] for at, pair in zip(rows, pairs, strict=True)])
        # Equal pairs of labels pool their weights, so a resample costs no more with more raters.
        keys, kind = np.unique(stacked @ [chosen.size, 1], return_inverse=True)
        times = csr_array(
            (np.ones(len(kind)), (kind, np.concatenate(rows))), (len(keys), len(codes))
        )
        statistic = chosen.statistic(np.column_stack(np.divmod(keys, chosen.size)))
        return lambda weights: statistic(np.ascontiguousarray((times @ weights.T).T))

    return statistic_of


def statistic_difference(first: StatisticOf, second: StatisticOf) -> StatisticOf:
    """One statistic minus another, on the same resamples."""

    def statistic_of(codes: Integers) -> Statistic:
        minuend, subtrahend = first(codes), second(codes)

        def statistic(weights: Floats) -> Floats:
            return minuend(weights) - subtrahend(weights)

        return statistic

    return statistic_of


def _rows_for(name: str, table: LabelMatrix) -> LabelMatrix:
    """The rows that the named coefficient can use: complete ones, or any with two ratings."""
    return table.complete() if name in NEED_EVERY_RATING else table.comparable()
