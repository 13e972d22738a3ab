"""Synthetic scores of known truth. An item's hidden quality is its ease plus each run's luck."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
from scipy.special import expit

POPULATION = 1_000_000
CLUSTER_SIZES = (2, 3, 5, 10)


@dataclass(frozen=True)
class Shape:
    """How hidden quality, which is standard normal, becomes a score."""

    score: Callable
    bounds: tuple[float, float] | None = (0, 1)
    luck: float = 0.3
    """The share of quality's variance that is drawn anew at each attempt."""
    repeats: tuple[int, int] = (1, 1)
    clustered: bool = False
    collapses: float = 0
    """The share of attempts that score 0. A true change spares the baseline from them."""

    def draw(self, rng, samples, items, *, shift=0.0, paired=True):
        """Each run's scores, as sample × item × repeat.

        `shift` is added to the candidate's quality. Unpaired, the candidate has twice the items.
        """
        ease = self._normal(rng, samples, items)
        others = ease if paired else self._normal(rng, samples, 2 * items)
        sides = []
        for side, side_ease in enumerate((ease, others)):
            luck = self._normal(rng, samples, side_ease.shape[1], self.repeats[side])
            quality = np.sqrt(1 - self.luck) * side_ease + np.sqrt(self.luck) * luck + side * shift
            scores = self.score(quality).astype(float)
            if self.collapses and (side or not shift):
                scores[rng.random(scores.shape) < self.collapses] = 0
            sides.append(scores)
        return sides

    def _normal(self, rng, samples, items, repeats=1):
        values = rng.normal(size=(samples, items, repeats))
        if not self.clustered:
            return values
        return (values + rng.normal(size=values.shape)[:, clusters(items)]) / np.sqrt(2)

    def shift_for(self, items, *, paired=True, errors=2.5):
        """A shift that moves the mean by about so many standard errors, up to a shift of 1.5."""
        if self.collapses:
            return -0.01  # The collapses are the change.
        rng, shift = np.random.default_rng(0), min(1.5, errors / np.sqrt(items))
        for _ in range(3):
            before, after = self.draw(rng, 300, items, shift=shift, paired=paired)
            changes = after.mean(axis=(1, 2)) - before.mean(axis=(1, 2))
            shift = min(1.5, shift * errors * changes.std() / changes.mean())
        return shift


def clusters(items):
    return np.repeat(np.arange(items), np.resize(CLUSTER_SIZES, items))[:items]


SHAPES = {
    "Pass/fail": Shape(lambda quality: quality > -0.25),
    "Pass/fail, 90% pass": Shape(lambda quality: quality > -1.28, luck=0.1),
    "Likert": Shape(lambda quality: (3.6 + quality).round().clip(1, 5), bounds=(1, 5)),
    "Continuous": Shape(lambda quality: expit(0.5 + quality)),
    "Skewed": Shape(lambda quality: np.exp(1.2 * quality), bounds=None),
    "Rare drops": Shape(lambda quality: expit(2 + 0.2 * quality), collapses=0.03),
    "Repeated": Shape(lambda quality: quality > -0.25, repeats=(4, 4)),
    "Unequal repeats": Shape(lambda quality: quality > -1.28, luck=0.9, repeats=(1, 8)),
    "Clustered": Shape(lambda quality: expit(0.5 + quality), clustered=True),
}


@cache
def true_change(shape, shift):
    """The mean change over a very large number of items."""
    if not shift:
        return 0.0
    items = POPULATION // max(shape.repeats)
    before, after = shape.draw(np.random.default_rng(0), 1, items, shift=shift)
    return after.mean() - before.mean()


def lines(shape, scores, *, tasks, first_item=0):
    """One run's scores as a table, with a task for each sample."""
    sample, item, _ = np.indices(scores.shape).reshape(3, -1)
    # Each text is made once and then copied, which is several times quicker.
    task = pd.Series(pd.array(tasks, dtype="str").take(sample))
    ids = pd.array(first_item + np.arange(scores.shape[1]), dtype="str")
    columns = {"task": task, "item": ids.take(item), "score": scores.ravel()}
    if shape.clustered:
        columns["cluster"] = task + ids.take(clusters(len(ids))[item])
    return pd.DataFrame(columns)
