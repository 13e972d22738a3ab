"""Allow for having tested many rows at once."""

import numpy as np

from evalstats.stats.checks import Floats, Integers
from evalstats.stats.constants import Multiplicity


def adjust(pvalues: Floats, method: Multiplicity) -> Floats:
    """Adjust p-values by Holm's or Bonferroni's method, to hold the familywise error rate at α."""
    if method == "none":
        return pvalues
    if method == "bonferroni":
        return np.minimum(1, pvalues * len(pvalues))
    order = np.argsort(pvalues)
    adjusted = np.empty_like(pvalues)
    adjusted[order] = np.maximum.accumulate(pvalues[order] * np.arange(len(pvalues), 0, -1))
    return np.minimum(1, adjusted)


def tarone_count(tosses: Integers, alpha: float) -> int:
    """How many of these one-sided sign tests a Bonferroni correction must count (Tarone 1990).

    A test of m tosses gives no p-value below 2⁻ᵐ, so one that cannot reach α ÷ K need not be
    among the K. This is the least K for which at most K can.
    """
    least = np.sort(0.5 ** np.minimum(tosses, 1_000))
    counts = np.arange(1, len(least) + 2)
    able = np.searchsorted(least, alpha / counts, side="right")
    return int(counts[np.argmax(able <= counts)])
