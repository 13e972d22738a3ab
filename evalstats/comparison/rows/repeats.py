"""What a row's change owes to within-item variance.

A run that tried each item once can look steady by chance: at a pass rate of 90%, it passes all of
ten items one time in three. Beside a run with many repeats, that fakes a change.
"""

import numpy as np

from evalstats.comparison.rows.scores import Observed, RowScores
from evalstats.stats.within_item import share_left_in_means, within_item_squares

_UNEVEN = 1.25
"""How many times one run's repeats must be the other's for their means to differ in shape."""


def variance_floor(scores: RowScores) -> float:
    """With uneven repeats, the change's variance if both runs' attempts vary alike. Otherwise 0."""
    if not scores.repeated or scores.is_empty:
        return 0.0
    squares, freedom, shares = np.transpose([*map(_within, scores.sides, scores.compared)])
    if shares.max() < _UNEVEN * shares.min():
        return 0.0
    within, between = shares * squares.sum() / freedom.sum(), 0.0
    if scores.design == "unpaired":  # The items' own spread does not cancel.
        steadier = int(shares.argmin())
        means = np.sort(scores.sides[steadier].means[scores.compared[steadier]])
        between = max(0.0, means.var(ddof=min(1, len(means) - 1)) - within[steadier])
    return float(((between + within) / [own.sum() for own in scores.compared]).sum())


def within_item_variance(scores: RowScores) -> float | None:
    """The part of the change's variance that more repeats would remove; None without repeats."""
    total = 0.0
    for side, compared in zip(scores.sides, scores.compared, strict=True):
        squares, freedom, share = _within(side, compared)
        if not freedom:
            return None
        total += squares / freedom * share / int(compared.sum())
    return total


def _within(side: Observed, compared: np.ndarray) -> tuple[float, int, float]:
    items, repeats = side.item[side.is_scored], side.repeats[compared]
    residuals = (side.values - side.means[items])[compared[items]]
    return *within_item_squares(residuals, repeats), share_left_in_means(repeats)
