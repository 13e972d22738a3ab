"""Within-item variance: how much attempts at one item differ, which repeats reveal."""

import numpy as np

from evalstats.stats.checks import Floats, Integers


def within_item_squares(residuals: Floats, repeats: Integers) -> tuple[float, int]:
    """The sum of squares of attempts about their items' means, and its degrees of freedom."""
    return float(np.sort(residuals**2).sum()), int((repeats - 1).sum())


def share_left_in_means(repeats: Integers) -> float:
    """The share of one attempt's variance that is left in an item's mean, on average."""
    return float(np.sort(1 / repeats).mean())
