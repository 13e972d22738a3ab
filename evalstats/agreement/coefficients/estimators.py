"""Each coefficient as a function of how many times each row counts.

Most coefficients are 1 − observed ÷ chance disagreement.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple, get_args

import numpy as np
from scipy.sparse import csr_array

from evalstats.agreement.coefficients import distances
from evalstats.agreement.coefficients.distances import Distance, Squared
from evalstats.agreement.coefficients.matrix import MISSING, LabelMatrix, rating_pairs
from evalstats.model.labels import is_number
from evalstats.stats.checks import Floats, Integers, check_choice
from evalstats.stats.weighted_bootstrap import Statistic

Level = Literal["nominal", "ordinal", "interval", "ratio"]
Weights = Literal["identity", "linear", "quadratic"]

COEFFICIENTS = (
    "percent_agreement",
    "cohen_kappa",
    "scott_pi",
    "fleiss_kappa",
    "gwet_ac1",
    "gwet_ac2",
    "krippendorff_alpha",
    "kendall_w",
    "jaccard",
    "masi",
)
NEED_EVERY_RATING = ("scott_pi", "fleiss_kappa", "gwet_ac1", "gwet_ac2", "kendall_w")
_WEIGHTED = ("cohen_kappa", "scott_pi", "fleiss_kappa", "gwet_ac2")


class Disagreement(NamedTuple):
    """A weighted sum, over rows, of the mean distance between a row's codes."""

    codes: Integers
    labels: int
    distance: Distance
    weights: Floats


@dataclass(frozen=True)
class Estimator:
    """Mean agreement among each row's pairs of ratings. Subclasses correct it for chance."""

    distance: Distance
    size: int
    """The number of labels."""

    def statistic(self, codes: Integers) -> Statistic:
        """The coefficient of these codes. Rows with fewer than two ratings never count."""
        rows = (codes != MISSING).sum(axis=1) >= 2
        if not rows.any():
            return lambda weights: np.full(len(weights), np.nan)
        statistic = self._statistic(codes[rows])
        return statistic if rows.all() else lambda weights: statistic(weights[:, rows])

    def value(self, codes: Integers) -> float | None:
        """The coefficient with every row counted once."""
        value = float(self.statistic(codes)(np.ones((1, len(codes))))[0])
        return None if np.isnan(value) else value

    def when_shuffled(self, codes: Integers) -> Disagreement:
        """The part of the coefficient that differs between shuffles of a table.

        Shuffling leaves each rater's tally alone, and with it everything else in the formula.
        """
        return Disagreement(codes, self.size, self.distance, np.ones(len(codes)))

    def _statistic(self, codes: Integers) -> Statistic:
        observed, chance = self._disagreement(codes), self._chance(codes)
        return lambda weights: 1 - _divide(weights @ observed, weights.sum(1) * chance(weights))

    def _chance(self, codes: Integers) -> Statistic:
        return lambda weights: np.ones(len(weights))

    def _disagreement(self, codes: Integers) -> Floats:
        row, first, second = rating_pairs(codes != MISSING)
        apart = self.distance(codes[row, first], codes[row, second])
        return np.bincount(row, apart) / np.bincount(row)

    def _tally(self, codes: Integers) -> Callable[[Floats], Floats]:
        """From row weights to how often each label is given, samples × labels."""
        row, rater = np.nonzero(codes != MISSING)
        given = csr_array((np.ones(len(row)), (codes[row, rater], row)), (self.size, len(codes)))
        return lambda weights: np.ascontiguousarray((given @ weights.T).T)

    def _mean_distance(self, first: Floats, second: Floats) -> Floats:
        """Between a random label of each tally; exactly zero when there is only one label."""
        varied = np.count_nonzero(first + second, axis=1) > 1
        return _divide(self.distance.total(first, second), first.sum(1) * second.sum(1)) * varied


class Cohen(Estimator):
    """By chance, each of two raters draws from their own labels."""

    def _chance(self, codes: Integers) -> Statistic:
        first, second = self._tally(codes[:, :1]), self._tally(codes[:, 1:])
        return lambda weights: self._mean_distance(first(weights), second(weights))


class Fleiss(Estimator):
    """By chance, every rater draws from everyone's labels."""

    def _chance(self, codes: Integers) -> Statistic:
        tally = self._tally(codes)
        return lambda weights: self._mean_distance(counts := tally(weights), counts)


class Gwet(Estimator):
    """By chance, raters guess evenly, and more often the more varied the labels are."""

    def _chance(self, codes: Integers) -> Statistic:
        tally, even = self._tally(codes), np.ones((1, self.size))
        total_weight = self.size**2 - self.distance.total(even, even)
        scale = total_weight / max(self.size * (self.size - 1), 1)

        def chance(weights: Floats) -> Floats:
            counts = tally(weights)
            return 1 - scale * (1 - _divide(np.vecdot(counts, counts), counts.sum(1) ** 2))

        return chance


class Alpha(Estimator):
    """Every rating counts once, and by chance meets any other rating."""

    def when_shuffled(self, codes: Integers) -> Disagreement:
        return Disagreement(codes, self.size, self.distance, (codes != MISSING).sum(axis=1) * 1.0)

    def _statistic(self, codes: Integers) -> Statistic:
        tally = self._tally(codes)
        observed = self._disagreement(codes) * (codes != MISSING).sum(axis=1)

        def alpha(weights: Floats) -> Floats:
            counts = tally(weights)
            n = counts.sum(axis=1)
            chance = self._mean_distance(counts, counts)
            return 1 - _divide((n - 1) * (weights @ observed), n**2 * chance)

        return alpha


class OrdinalAlpha(Alpha):
    """Alpha on the ratings' ranks, which each sample works out afresh."""

    def when_shuffled(self, codes: Integers) -> Disagreement:
        ranks = _ranks(self._tally(codes)(np.ones((1, len(codes)))))[0]
        return super().when_shuffled(codes)._replace(distance=Squared(ranks))

    def _statistic(self, codes: Integers) -> Statistic:
        tally, present = self._tally(codes), codes != MISSING
        given, sizes = codes[present], present.sum(axis=1)
        starts = sizes.cumsum() - sizes

        def alpha(weights: Floats) -> Floats:
            counts = tally(weights)
            ranks, n = _ranks(counts), counts.sum(axis=1)
            rated = ranks.take(given, axis=1)
            sums, squares = (np.add.reduceat(x, starts, axis=1) for x in (rated, rated**2))
            within = np.vecdot(weights, (sizes * squares - sums**2) / (sizes - 1))
            return 1 - _divide((n - 1) * within, n * np.vecdot(counts, ranks**2))

        return alpha


class Kendall(Estimator):
    """The spread of the rows' rank sums, as a share of the most that the raters' ranks allow."""

    def when_shuffled(self, codes: Integers) -> Disagreement:
        once = np.ones((1, len(codes)))
        ranks = np.column_stack([_ranks(self._tally(c[:, None])(once))[0, c] for c in codes.T])
        values, position = np.unique(ranks, return_inverse=True)
        return Disagreement(position.reshape(codes.shape), len(values), Squared(values), once[0])

    def _statistic(self, codes: Integers) -> Statistic:
        raters = [(column, self._tally(column[:, None])) for column in codes.T]

        def concordance(weights: Floats) -> Floats:
            ranks = [_ranks(tally(weights)).take(column, axis=1) for column, tally in raters]
            most = len(ranks) * np.vecdot(weights, sum(rank**2 for rank in ranks))
            return _divide(np.vecdot(weights, sum(ranks) ** 2), most)

        return concordance


def usable(name: str, table: LabelMatrix) -> LabelMatrix:
    """The rows that the coefficient uses. One that refuses a missing rating gets to see it."""
    return table if name in NEED_EVERY_RATING else table.comparable()


def estimator(
    name: str, table: LabelMatrix, *, weights: Weights | None = None, level: Level | None = None
) -> Estimator:
    """The named coefficient on this table's labels, refusing what it cannot take."""
    _check(name, table, weights, level)
    size = len(table.labels)
    match name:
        case "percent_agreement":
            return Estimator(distances.Mismatch(), size)
        case "cohen_kappa":
            return Cohen(_weighted(weights or "identity", size), size)
        case "scott_pi" | "fleiss_kappa":
            return Fleiss(_weighted(weights or "identity", size), size)
        case "gwet_ac1":
            return Gwet(distances.Mismatch(), size)
        case "gwet_ac2":
            return Gwet(_weighted(weights or "linear", size), size)
        case "krippendorff_alpha":
            return _alpha(table, level or "nominal")
        case "kendall_w":
            _check_ordered(table, name)
            return Kendall(distances.Mismatch(), size)
    sets = [label if isinstance(label, frozenset) else frozenset([label]) for label in table.labels]
    similarity = distances.masi_similarity if name == "masi" else distances.jaccard_similarity
    return Estimator(distances.SetDistance(sets, similarity), size)


def _check(name: str, table: LabelMatrix, weights: Weights | None, level: Level | None) -> None:
    check_choice(name, "coefficient", COEFFICIENTS)
    if weights is not None and name not in _WEIGHTED:
        raise ValueError(f"{name} takes no weights; these do: {', '.join(_WEIGHTED)}.")
    if level is not None and name != "krippendorff_alpha":
        raise ValueError(f"{name} takes no level; only krippendorff_alpha does.")
    if name == "gwet_ac2" and weights == "identity":
        raise ValueError("gwet_ac2 needs linear or quadratic weights; unweighted, use gwet_ac1.")
    if name == "cohen_kappa" and (raters := table.codes.shape[1]) != 2:
        raise ValueError(f"cohen_kappa takes two raters, not {raters}. Use fleiss_kappa.")
    if name in NEED_EVERY_RATING and not table.present.all():
        raise ValueError(
            f"{name} needs every rating, and {(~table.present).sum()} are missing. "
            "Leave those items out, or use krippendorff_alpha."
        )


def _weighted(weights: Weights, size: int) -> Distance:
    check_choice(weights, "weights", get_args(Weights))
    if weights == "identity":
        return distances.Mismatch()
    steps = max(size - 1, 1)
    return distances.Steps(steps) if weights == "linear" else Squared(np.arange(size) / steps)


def _alpha(table: LabelMatrix, level: Level) -> Alpha:
    check_choice(level, "level", get_args(Level))
    size = len(table.labels)
    if level == "nominal":
        return Alpha(distances.Mismatch(), size)
    if level == "ordinal":
        _check_ordered(table, "The ordinal level")
        return OrdinalAlpha(distances.Mismatch(), size)
    if words := [label for label in table.labels if not is_number(label)]:
        raise ValueError(f"The {level} level needs numbers, not {words[0]!r}.")
    values = np.array(table.labels, dtype=np.float64)
    if level == "ratio" and (values < 0).any():
        raise ValueError(f"The ratio level needs values of zero or more, not {values.min():g}.")
    # A power of two rescales exactly, and keeps squares from overflowing.
    values = np.ldexp(values, -np.frexp(np.abs(values).max(initial=0))[1])
    return Alpha(Squared(values) if level == "interval" else distances.Ratio(values), size)


def _check_ordered(table: LabelMatrix, subject: str) -> None:
    if not (table.declared or all(map(is_number, table.labels))):
        raise ValueError(f"{subject} needs numbers, or categories that put the labels in order.")


def _ranks(counts: Floats) -> Floats:
    """Each label's rank in each sample, with ties averaged and the mean rank at zero."""
    through = counts.cumsum(axis=1)
    return through - (counts + through[:, -1:]) / 2


def _divide(top: Floats, bottom: Floats) -> Floats:
    return np.divide(top, bottom, out=np.full(len(top), np.nan), where=bottom > 0)
