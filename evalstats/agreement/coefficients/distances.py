"""How far apart two labels are. No distance stores a labels × labels matrix that could be large."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evalstats.model.labels import Label
from evalstats.stats.checks import Floats, Integers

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
