"""Roughly how many items would close an open verdict."""

import math
from dataclasses import dataclass
from typing import Self

from evalstats.comparison.rows.scores import RowScores
from evalstats.comparison.settings import Settings
from evalstats.comparison.suite.scores import RANGE, SuiteScores
from evalstats.comparison.verdict import Hypothesis
from evalstats.stats.intervals import excludes_zero, padded_variance, z_value
from evalstats.stats.power import POWER, fewest_pairs, items_needed


@dataclass(frozen=True)
class Size:
    """How much data a row has."""

    items: int
    cluster_size: float
    """Items for each independent unit: 1 without clusters."""
    reach: float
    """How far one item could move."""
    moved: bool
    """False when every item is paired and none of them changed."""

    @classmethod
    def of_row(cls, scores: RowScores) -> Self:
        smaller = min(scores.samples, key=lambda sample: (sample.items, len(sample)))
        return cls(
            smaller.items, smaller.items / max(len(smaller), 1), scores.reach, _moved(scores)
        )

    @classmethod
    def of_suite(cls, suite: SuiteScores) -> Self:
        moved = any(_moved(row) for task in suite.tasks.values() for row in task.rows)
        return cls(suite.items, max(1, suite.items / len(suite.cluster_weights)), RANGE, moved)


def _moved(scores: RowScores) -> bool:
    return scores.design != "paired" or bool(scores.differences.totals.any())


def items_to_settle(
    question: Hypothesis, alpha: float, size: Size, settings: Settings
) -> int | None:
    """Enough to confirm a change of the size seen, or to place a smaller one inside the margin.

    `alpha` is the corrected level. The count is of all items, rounded up to two digits.
    """
    if not size.items or not (question.matters or question.margin):
        return None
    interval, z = question.evidence.interval, z_value(settings.confidence)
    # Without an interval, assume the widest spread that two runs' scores could have.
    variance = size.reach**2 / 2 * size.cluster_size
    if interval:
        variance = size.items * (interval.half_width / z) ** 2
    if not size.moved:
        variance = 0.0  # Only the allowance for an unseen change is left to shrink.
    needed: float
    if question.matters:
        needed = max(
            items_needed(variance, question.gain, alpha), fewest_pairs(alpha) * size.cluster_size
        )
    else:
        needed = _to_fit_in_margin(question, variance, size, settings)
    rough = max(needed, 1.2 * size.items)
    step = 10 ** max(0, math.floor(math.log10(rough)) - 1)
    return int(math.ceil(rough / step) * step)


def _to_fit_in_margin(
    question: Hypothesis, variance: float, size: Size, settings: Settings
) -> float:
    """The true change is taken to be nothing, unless the interval rules that out."""
    room, power = question.margin, (1 + POWER) / 2  # Either end of the interval can stick out.
    if excludes_zero(question.evidence.interval):
        room, power = question.margin - abs(question.gain), POWER
    for_noise = items_needed(variance, room, settings.alpha, power)
    of_padding = padded_variance(0, size.reach * size.cluster_size)
    for_padding = z_value(settings.confidence) * math.sqrt(of_padding) / room
    # The root of for_noise/n + (for_padding/n)² = 1: the two add as variances do.
    return for_noise / 2 + math.hypot(for_noise / 2, for_padding)
