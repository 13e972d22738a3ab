"""Each agreement coefficient as a function of row weights, so that one call serves many resamples.

Most are 1 − observed ÷ chance disagreement, under some `Distance` between labels. No distance
stores a labels × labels matrix that could be large.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple, get_args

import numpy as np
from scipy.sparse import csr_array

from evalstats.agreement.label_matrix import MISSING, LabelMatrix, rating_pairs
from evalstats.model.labels import Label, is_number
from evalstats.model.ratings import Level
from evalstats.stats.checks import Floats, Integers, check_choice
from evalstats.stats.weighted_bootstrap import Statistic

LabelSet = frozenset[Label]

_MOST_PAIRED = 500
"""Up to this many labels, every two can be compared at once."""
_LOG_STEP = 0.35
"""Keeps the quadrature of the ratio distance within about 1e-9."""


class Distance(ABC):
    """A distance between the labels of one table, which are known by their codes."""

    @abstractmethod
    def __call__(self, first: Integers, second: Integers) -> Floats:
        """The distance between each two codes."""

    def total(self, first: Floats, second: Floats) -> Floats:
        """The distance summed over all pairs from two tallies, each samples × labels."""
        codes = np.arange(first.shape[1])
        total = np.zeros(len(first))
        for start in range(0, len(codes), _MOST_PAIRED):
            block = slice(start, start + _MOST_PAIRED)
            total += np.vecdot(first @ self(codes[:, None], codes[None, block]), second[:, block])
        return total


class Mismatch(Distance):
    """1 between any two different labels."""

    def __call__(self, first: Integers, second: Integers) -> Floats:
        return (first != second).astype(np.float64)

    def total(self, first: Floats, second: Floats) -> Floats:
        return first.sum(axis=1) * second.sum(axis=1) - np.vecdot(first, second)


@dataclass(frozen=True)
class Steps(Distance):
    """The number of steps between two labels, as a share of the whole scale."""

    scale: int

    def __call__(self, first: Integers, second: Integers) -> Floats:
        return np.abs(first - second) / self.scale

    def total(self, first: Floats, second: Floats) -> Floats:
        # A step counts once for each pair that has one label on either side of it.
        a, b = first.cumsum(axis=1), second.cumsum(axis=1)
        return (np.vecdot(a, b[:, -1:] - b) + np.vecdot(b, a[:, -1:] - a)) / self.scale


@dataclass(frozen=True, eq=False)
class Squared(Distance):
    """The squared difference of the labels' values."""

    values: Floats

    def __call__(self, first: Integers, second: Integers) -> Floats:
        return (self.values[first] - self.values[second]) ** 2

    def total(self, first: Floats, second: Floats) -> Floats:
        a, b = first @ self._powers, second @ self._powers
        return a[:, 2] * b[:, 0] - 2 * a[:, 1] * b[:, 1] + a[:, 0] * b[:, 2]

    @cached_property
    def _powers(self) -> Floats:
        return np.vander(self.values - np.median(self.values), 3, increasing=True)


@dataclass(frozen=True, eq=False)
class Ratio(Distance):
    """((v − w) ÷ (v + w))², for values of zero or more."""

    values: Floats

    def __call__(self, first: Integers, second: Integers) -> Floats:
        v, w = self.values[first], self.values[second]
        return ((v - w) / np.where(v + w > 0, v + w, 1)) ** 2

    def total(self, first: Floats, second: Floats) -> Floats:
        if len(self.values) <= _MOST_PAIRED:
            return super().total(first, second)
        a = first @ self._factors
        b = a if second is first else second @ self._factors
        return first.sum(axis=1) * second.sum(axis=1) - np.vecdot(a, b)

    @cached_property
    def _factors(self) -> Floats:
        """Vectors whose dot products are 1 − distance, which makes the total linear in the labels.

        1 − distance = 4vw ÷ (v + w)² = 4 ∫ f(tv) f(tw) d(log t), where f(x) = x·exp(−x), and the
        trapezoid rule converges geometrically on that integral.
        """
        positive = self.values[self.values > 0]
        logs = np.arange(-12 - np.log(positive.max()), 3 - np.log(positive.min()), _LOG_STEP)
        factors = np.empty((len(logs) + 1, len(self.values)))
        for row, t in enumerate(np.exp(logs)):
            factors[row] = 2 * np.sqrt(_LOG_STEP) * t * self.values * np.exp(-t * self.values)
        factors[-1] = self.values == 0  # Two zeros agree, which the integral misses.
        return factors.T


@dataclass(frozen=True, eq=False)
class SetDistance(Distance):
    """1 − the similarity of two sets of labels."""

    sets: Sequence[LabelSet]
    similarity: Callable[[LabelSet, LabelSet], float]

    def __call__(self, first: Integers, second: Integers) -> Floats:
        size = len(self.sets)
        pairs, position = np.unique(first * size + second, return_inverse=True)
        alike = [self.similarity(self.sets[p // size], self.sets[p % size]) for p in pairs.tolist()]
        return 1 - np.array(alike)[position].reshape(np.broadcast(first, second).shape)


def jaccard_similarity(first: LabelSet, second: LabelSet) -> float:
    """The share of their labels that two sets have in common."""
    return 1.0 if first == second else len(first & second) / len(first | second)


def masi_similarity(first: LabelSet, second: LabelSet) -> float:
    """Jaccard's share, discounted less when one set holds the other (Passonneau 2006)."""
    nested = first < second or second < first
    return jaccard_similarity(first, second) * (1 if first == second else (1 + nested) / 3)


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
        """The coefficient as a function of row weights, for rows with two ratings or more."""
        observed, chance = self._disagreement(codes), self._chance(codes)
        return lambda weights: 1 - _divide(weights @ observed, weights.sum(1) * chance(weights))

    def _chance(self, codes: Integers) -> Statistic:
        """The disagreement expected by chance, as a function of row weights."""
        return lambda weights: np.ones(len(weights))

    def _disagreement(self, codes: Integers) -> Floats:
        """For each row, the mean distance between its pairs of ratings."""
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
    """Cohen's kappa. By chance, each of two raters draws from their own labels."""

    def _chance(self, codes: Integers) -> Statistic:
        first, second = self._tally(codes[:, :1]), self._tally(codes[:, 1:])
        return lambda weights: self._mean_distance(first(weights), second(weights))


class Fleiss(Estimator):
    """Fleiss's kappa and Scott's pi. By chance, every rater draws from everyone's labels."""

    def _chance(self, codes: Integers) -> Statistic:
        tally = self._tally(codes)
        return lambda weights: self._mean_distance(counts := tally(weights), counts)


class Gwet(Estimator):
    """Gwet's AC1 and AC2. By chance, raters guess evenly, more often the more labels vary."""

    def _chance(self, codes: Integers) -> Statistic:
        tally, even = self._tally(codes), np.ones((1, self.size))
        total_weight = self.size**2 - self.distance.total(even, even)
        scale = total_weight / max(self.size * (self.size - 1), 1)

        def chance(weights: Floats) -> Floats:
            counts = tally(weights)
            return 1 - scale * (1 - _divide(np.vecdot(counts, counts), counts.sum(1) ** 2))

        return chance


class Alpha(Estimator):
    """Krippendorff's alpha. Every rating counts once, and by chance meets any other."""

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
    """Kendall's W: the spread of the rows' rank sums, as a share of the most possible."""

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


def usable_rows(name: str, table: LabelMatrix) -> LabelMatrix:
    """The rows that the coefficient uses. One that refuses a missing rating gets to see it."""
    return table if name in NEED_EVERY_RATING else table.comparable()


def estimator(
    name: str, table: LabelMatrix, *, weights: Weights | None = None, level: Level | None = None
) -> Estimator:
    """The named coefficient on this table's labels, refusing what it cannot take."""
    _check_options(name, table, weights, level)
    size = len(table.labels)
    match name:
        case "percent_agreement":
            return Estimator(Mismatch(), size)
        case "cohen_kappa":
            return Cohen(_weights_distance(weights or "identity", size), size)
        case "scott_pi" | "fleiss_kappa":
            return Fleiss(_weights_distance(weights or "identity", size), size)
        case "gwet_ac1":
            return Gwet(Mismatch(), size)
        case "gwet_ac2":
            return Gwet(_weights_distance(weights or "linear", size), size)
        case "krippendorff_alpha":
            return _alpha_estimator(table, level or "nominal")
        case "kendall_w":
            _check_ordered(table, name)
            return Kendall(Mismatch(), size)
    sets = [label if isinstance(label, frozenset) else frozenset([label]) for label in table.labels]
    similarity = masi_similarity if name == "masi" else jaccard_similarity
    return Estimator(SetDistance(sets, similarity), size)


def _check_options(
    name: str, table: LabelMatrix, weights: Weights | None, level: Level | None
) -> None:
    """Raise a ValueError for an option, or a table, that the named coefficient cannot take."""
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


def _weights_distance(weights: Weights, size: int) -> Distance:
    """The distance that a weighting scheme puts between `size` ordered labels."""
    check_choice(weights, "weights", get_args(Weights))
    if weights == "identity":
        return Mismatch()
    steps = max(size - 1, 1)
    return Steps(steps) if weights == "linear" else Squared(np.arange(size) / steps)


def _alpha_estimator(table: LabelMatrix, level: Level) -> Alpha:
    """Krippendorff's alpha with the distance of this level of measurement."""
    check_choice(level, "level", get_args(Level))
    size = len(table.labels)
    if level == "nominal":
        return Alpha(Mismatch(), size)
    if level == "ordinal":
        _check_ordered(table, "The ordinal level")
        return OrdinalAlpha(Mismatch(), size)
    if words := [label for label in table.labels if not is_number(label)]:
        raise ValueError(f"The {level} level needs numbers, not {words[0]!r}.")
    values = np.array(table.labels, dtype=np.float64)
    if level == "ratio" and (values < 0).any():
        raise ValueError(f"The ratio level needs values of zero or more, not {values.min():g}.")
    # A power of two rescales exactly, and keeps squares from overflowing.
    values = np.ldexp(values, -np.frexp(np.abs(values).max(initial=0))[1])
    return Alpha(Squared(values) if level == "interval" else Ratio(values), size)


def _check_ordered(table: LabelMatrix, subject: str) -> None:
    """Raise a ValueError unless the labels have an order, which `subject` needs."""
    if not (table.declared or all(map(is_number, table.labels))):
        raise ValueError(f"{subject} needs numbers, or categories that put the labels in order.")


def _ranks(counts: Floats) -> Floats:
    """Each label's rank in each sample, with ties averaged and the mean rank at zero."""
    through = counts.cumsum(axis=1)
    return through - (counts + through[:, -1:]) / 2


def _divide(top: Floats, bottom: Floats) -> Floats:
    """The quotients, with NaN where the divisor is not positive."""
    return np.divide(top, bottom, out=np.full(len(top), np.nan), where=bottom > 0)
