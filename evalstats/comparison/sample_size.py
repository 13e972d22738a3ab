"""What a row can detect, and what more items or more repeats would add."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from evalstats.comparison.align.scale import UNIT, Scale
from evalstats.comparison.power import Size
from evalstats.comparison.results import Finding, Overall, Row
from evalstats.comparison.rows.repeats import exposure, variance_floor, within_items
from evalstats.comparison.rows.scores import Observed, RowScores
from evalstats.stats.intervals import FEWEST_ITEMS, largest_change, padded_item_variance, z_value
from evalstats.stats.lattice import lattice_step
from evalstats.stats.power import POWER, detectable_change, fewest_pairs, items_needed


@dataclass(frozen=True, kw_only=True)
class Plan:
    """The noise in one item's change, and the bar that a p-value must clear. In `scale`'s units."""

    scale: Scale
    items: int
    variance: float
    repeatable: float | None = None
    """The part of `variance` that comes from luck within an item. None without repeats to tell."""
    step: float = 0.0
    """The least that an item can move by, where scores come in steps: 1 for pass/fail.
    However quiet the row is today, a change δ brings a mean square of at least step · δ."""
    cluster_size: float = 1.0
    alpha: float
    power: float = POWER

    @classmethod
    def of(cls, found: Finding, alpha: float, power: float = POWER) -> Self | None:
        """Estimate it from a row. None when the row is too small to show its own noise."""
        if isinstance(found, Overall) and (interval := found.interval):
            size = Size.of_suite(found.scores)
            variance = size.items * (interval.half_width / z_value(interval.confidence)) ** 2
            repeatable = None
            rows = [row for task in found.scores.tasks.values() for row in task.rows]
            step = min(_step(row) / row.reach for row in rows) * size.reach
        elif isinstance(found, Row) and _shows_its_noise(found.scores):
            size = Size.of_row(found.scores)
            variance = size.items * max(
                _variance_of_change(found.scores), variance_floor(found.scores)
            )
            repeatable, step = _repeatable(found.scores, size.items), _step(found.scores)
        else:
            return None
        if not variance:
            return None
        return cls(
            scale=found.scale,
            items=size.items,
            variance=variance,
            repeatable=None if repeatable is None else min(repeatable, variance),
            step=step,
            cluster_size=size.cluster_size,
            alpha=alpha,
            power=power,
        )

    @classmethod
    def for_pass_fail(cls, items: int, flips: float, alpha: float, power: float = POWER) -> Self:
        """Without data: `flips` is the share of items expected to pass in one run only."""
        return cls(scale=Scale(UNIT), items=items, variance=flips, step=1, alpha=alpha, power=power)

    @property
    def fewest(self) -> int:
        """Below this many items, not even a change in every one of them is significant."""
        return math.ceil(fewest_pairs(self.alpha) * self.cluster_size)

    def detectable(self, items: float | None = None, *, repeats: float = 1) -> float | None:
        """The smallest change that these items detect, at `repeats` times today's repeats.

        None when no possible change would do.
        """
        items = self.items if items is None else items
        if items < self.fewest:
            return None
        variance = self.variance - (self.repeatable or 0) * (1 - 1 / repeats)
        change = max(
            detectable_change(variance, items, self.alpha, self.power),
            detectable_change(self.step / repeats, items, self.alpha, self.power) ** 2,
        )
        return None if change > (self.scale.span or math.inf) else change

    def needed(self, change: float) -> int:
        """The items in all that detect a true change of this size."""
        variance = max(self.variance, self.step * abs(change))
        return max(self.fewest, items_needed(variance, change, self.alpha, self.power))


def _shows_its_noise(scores: RowScores) -> bool:
    return not scores.single_item and min(map(len, scores.samples)) >= FEWEST_ITEMS


def _variance_of_change(scores: RowScores) -> float:
    """Padded as the intervals are, so that a row in which nothing moved is not taken as exact."""
    if scores.design == "paired":
        changes = scores.differences.units
        return padded_item_variance(changes, largest_change(changes, scores.reach)) / len(changes)
    if scores.pass_fail:  # One pseudo-item passes and the other fails.
        return sum(padded_item_variance(own.units - 0.5, 0.5) / len(own) for own in scores.samples)
    return sum(float(own.units.var(ddof=1)) / len(own) for own in scores.samples)


def _step(scores: RowScores) -> float:
    """The step between the scores that items have, or 0 when they are all but continuous."""
    if scores.pass_fail and not scores.repeated:
        return 1.0
    pairs = zip(scores.sides, scores.compared, strict=True)
    levels = np.unique(np.concatenate([side.means[own] for side, own in pairs]))
    if len(levels) < 3:  # Any two numbers are one step apart.
        return 0.0
    return lattice_step(levels - levels[0], most_steps=100) or 0.0


def _repeatable(scores: RowScores, items: int) -> float | None:
    before, after = map(_luck, scores.sides, scores.compared)
    return None if before is None or after is None else items * (before + after)


def _luck(side: Observed, compared: np.ndarray) -> float | None:
    """The variance that a run's mean owes to its items' having only so many repeats."""
    squares, freedom = within_items(side, compared)
    return squares / freedom * exposure(side, compared) / int(compared.sum()) if freedom else None
