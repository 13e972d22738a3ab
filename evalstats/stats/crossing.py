"""Whether a factor is crossed with the items, as a setting that was tried on each of them is."""

import numpy as np

from evalstats.stats.checks import Integers

MOST_LEVELS = 50
_MOSTLY = 0.8
"""Some attempts go missing in any real run, so a design need not be complete."""


def is_crossed(items: Integers, levels: Integers) -> bool:
    """Whether most items were tried at every one of several levels, about equally often.

    Both are numbered from 0. An outcome, which varies by chance, does not fill a design evenly.
    """
    count, size = int(levels.max()) + 1, int(items.max()) + 1
    if not 2 <= count <= MOST_LEVELS or size < 2 or _MOSTLY * size * count > len(items):
        return False
    table = np.bincount(items * count + levels, minlength=size * count).reshape(size, count)
    return bool(((table.min(axis=1) > 0) & (np.ptp(table, axis=1) == 0)).mean() >= _MOSTLY)
