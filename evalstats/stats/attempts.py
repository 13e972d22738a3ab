"""Unbiased estimates of what k attempts at an item would do, from its n attempts."""

import numpy as np

from evalstats.stats.checks import Floats, Integers


def pass_at_k(passes: Integers, attempts: Integers, k: int) -> Floats:
    """The chance that some of k attempts pass (Chen et al. 2021). NaN with fewer than k."""
    return 1 - pass_hat_k(attempts - passes, attempts, k)


def pass_hat_k(passes: Integers, attempts: Integers, k: int) -> Floats:
    """The chance that all of k attempts pass (Yao et al. 2024): C(passes, k) ÷ C(attempts, k)."""
    chance = np.where(attempts >= k, 1.0, np.nan)
    for drawn in range(min(k, attempts.max(initial=0))):
        chance *= np.maximum(passes - drawn, 0) / np.maximum(attempts - drawn, 1)
    return chance
