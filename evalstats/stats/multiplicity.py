"""Allow for having tested many rows at once."""

from typing import Literal

import numpy as np

from evalstats.stats.checks import Floats

Multiplicity = Literal["holm", "bonferroni", "none"]


def adjust(pvalues: Floats, method: Multiplicity) -> Floats:
    """Adjust p-values so that the chance of any false alarm among them stays below α."""
    if method == "none":
        return pvalues
    if method == "bonferroni":
        return np.minimum(1, pvalues * len(pvalues))
    order = np.argsort(pvalues)
    adjusted = np.empty_like(pvalues)
    adjusted[order] = np.maximum.accumulate(pvalues[order] * np.arange(len(pvalues), 0, -1))
    return np.minimum(1, adjusted)
