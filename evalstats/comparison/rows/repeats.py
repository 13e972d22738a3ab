"""What a mean owes to luck within items, which repeats reveal.

A run that tried each item once can look steady by chance: at a pass rate of 90%, it passes all of
ten items one time in three. Beside a run with many repeats, that fakes a change.
"""

import numpy as np

from evalstats.comparison.rows.scores import Observed, RowScores

_UNEVEN = 1.25
"""How many times one run's repeats must be the other's for their means to differ in shape."""


def within_items(side: Observed, compared: np.ndarray) -> tuple[float, int]:
    """The sum of squares of attempts about their items' means, and its degrees of freedom."""
    items = side.item[side.is_scored]
    squares = np.sort((side.values - side.means[items])[compared[items]] ** 2).sum()
    return float(squares), int((side.repeats[compared] - 1).sum())


def exposure(side: Observed, compared: np.ndarray) -> float:
    """The share of one attempt's variance that is left in an item's mean, on average."""
    return float(np.sort(1 / side.repeats[compared]).mean())


def variance_floor(scores: RowScores) -> float:
    """With uneven repeats, the change's variance if both runs' attempts vary alike. Otherwise 0."""
    if not scores.repeated or scores.is_empty:
        return 0.0
    shares = np.array([*map(exposure, scores.sides, scores.compared)])
    if shares.max() < _UNEVEN * shares.min():
        return 0.0
    squares, freedom = np.sum([*map(within_items, scores.sides, scores.compared)], axis=0)
    luck, between = shares * squares / freedom, 0.0
    if scores.design == "unpaired":  # The items' own spread does not cancel.
        steadier = int(shares.argmin())
        means = np.sort(scores.sides[steadier].means[scores.compared[steadier]])
        between = max(0.0, means.var(ddof=min(1, len(means) - 1)) - luck[steadier])
    return float(((between + luck) / [own.sum() for own in scores.compared]).sum())
