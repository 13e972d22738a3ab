"""Metrics that are functions of counts summed over a corpus, and so no mean of its items."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Protocol

import numpy as np
import scipy

from evalstats.stats.checks import Floats

if TYPE_CHECKING:
    from scipy.sparse import csr_array


_ZERO_COUNT = 1e-9
"""A count below this is what rounding left when averaged counts were taken from their sum."""


class CorpusStatistic(Protocol):
    """A corpus metric, in the form that the jackknife and the swap test can evaluate at once."""

    def __call__(self, total: Floats, shifts: csr_array) -> Floats:
        """The metric of the summed counts, with each row of `shifts` added to them in turn."""


def of_sums(metric: Callable[[Floats], Floats]) -> CorpusStatistic:
    """The statistic of a metric that has few counts, given as a function of rows of them."""
    return lambda total, shifts: metric(total + shifts.toarray())


def corpus_value(statistic: CorpusStatistic, counts: csr_array) -> float:
    """The metric of all the units. `counts` has a row for each."""
    return float(statistic(counts.sum(axis=0), scipy.sparse.csr_array((1, counts.shape[1])))[0])


def jackknife_deviations(statistic: CorpusStatistic, counts: csr_array) -> Floats:
    """Each unit's jackknife pseudovalue, less the mean of them all (Tukey 1958)."""
    without = statistic(counts.sum(axis=0), -counts)
    deviations = (len(without) - 1) * (without.mean() - without)
    return deviations if np.ptp(without) else np.zeros_like(without)


def swap_effects(statistic: CorpusStatistic, baseline: csr_array, candidate: csr_array) -> Floats:
    """What each unit adds to the change, measured halfway between the two runs.

    Swapping a unit's two outputs negates its effect and alters no other, so a sign-flip test of
    the effects is the randomization test of Noreen (1989), with no sampling to limit its p-value.
    Their sum is the change itself, up to terms of the third order.
    """
    midpoint, half = (baseline + candidate).sum(axis=0) / 2, (candidate - baseline) / 2
    effects = statistic(midpoint, half) - statistic(midpoint, -half)
    return np.where(np.abs(effects) < 1e-13, 0.0, effects)


def bleu(counts: Floats, *, effective_order: bool = False) -> Floats:
    """BLEU (Papineni et al. 2002) from 0 to 100, with mteval's smoothing.

    Columns: the output's length, the reference's, then matches and n-grams of orders 1 to 4.
    `effective_order` leaves out the orders that the output is too short for, as a sentence needs.
    """
    length, reference, matches, grams = counts[:, 0], counts[:, 1], counts[:, 2:6], counts[:, 6:]
    has_grams, unmatched = grams > _ZERO_COUNT, matches <= _ZERO_COUNT
    smoothed = np.where(unmatched, 0.5 ** np.cumsum(unmatched, axis=1), matches)
    logs = np.log(np.where(has_grams, _ratio(smoothed, grams), 1))
    brevity = np.minimum(0, 1 - _ratio(reference, length))
    score = 100 * np.exp(brevity + _ratio(logs.sum(axis=1), has_grams.sum(axis=1)))
    defined = ~unmatched.all(axis=1) & (effective_order | has_grams.all(axis=1))
    return np.where(defined, score, 0.0)


def chrf(counts: Floats) -> Floats:
    """chrF (Popović 2015) from 0 to 100, in which recall counts twice as much as precision.

    Columns: for each order, the output's character n-grams, the reference's, and the matches.
    """
    output, reference, matches = counts[:, 0::3], counts[:, 1::3], counts[:, 2::3]
    orders = ((output > _ZERO_COUNT) & (reference > _ZERO_COUNT)).sum(axis=1)
    precision, recall = (
        _ratio(_ratio(matches, grams).sum(axis=1), orders) for grams in (output, reference)
    )
    return 100 * _ratio(5 * precision * recall, 4 * precision + recall)


def error_rate(counts: Floats) -> Floats:
    """The word error rate. Columns: the edits, and the reference's words."""
    return _ratio(counts[:, 0], counts[:, 1])


def macro_f1(total: Floats, shifts: csr_array) -> Floats:
    """The mean F1 of the true classes, as a `CorpusStatistic`.

    Columns: each class's right predictions, then its uses as a true label, then as a predicted one.
    A shift touches few classes, and only their terms are worked out again.
    """
    hits, true, predicted = np.split(total, 3)
    size = len(hits)
    more_hits, more_true, more_predicted = (shifts[:, n * size : (n + 1) * size] for n in range(3))
    row, touched = (abs(more_hits) + abs(more_true) + abs(more_predicted)).nonzero()
    scores, occurs = _ratio(2 * hits, true + predicted), true > _ZERO_COUNT
    summed, count = np.full((2, shifts.shape[0]), [[scores.sum()], [occurs.sum()]])
    if row.size:
        new_true = true[touched] + more_true[row, touched]
        new_uses = new_true + predicted[touched] + more_predicted[row, touched]
        new_scores = _ratio(2 * (hits[touched] + more_hits[row, touched]), new_uses)
        np.add.at(summed, row, new_scores - scores[touched])
        np.add.at(count, row, 1.0 * (new_true > _ZERO_COUNT) - occurs[touched])
    return _ratio(summed, count)


def _ratio(top: Floats, bottom: Floats) -> Floats:
    """The quotients, with 0 where the divisor is zero up to rounding."""
    return np.divide(top, bottom, out=np.zeros(top.shape), where=bottom > _ZERO_COUNT)
