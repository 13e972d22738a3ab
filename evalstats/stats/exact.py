"""Exact tests on counts."""

import math

import numpy as np
import scipy

from evalstats.stats.checks import check_count, check_rate


def heads_at_least(heads: int, tosses: int) -> float:
    """The chance that a fair coin shows at least this many heads."""
    return float(scipy.special.betainc(heads, tosses - heads + 1, 0.5)) if heads > 0 else 1.0


def sign_test(worsened: int, improved: int) -> float | None:
    """The exact sign test (McNemar's, on passes and fails) that items move either way alike.

    Args:
        worsened, improved: How many items moved each way. Those that did not move are left out.

    Returns:
        The two-sided p-value, or None when nothing moved.

    Examples:
        >>> sign_test(worsened=0, improved=6)
        0.03125
    """
    check_count(worsened, "worsened")
    check_count(improved, "improved")
    if worsened + improved == 0:
        return None
    if abs(worsened - improved) <= 1:
        return 1.0
    return 2 * heads_at_least(max(worsened, improved), worsened + improved)


def fisher_exact_p(
    baseline_passed: int, baseline_total: int, candidate_passed: int, candidate_total: int
) -> float | None:
    """Fisher's exact test of two unpaired pass rates, summing all tables no likelier than this.

    Args:
        baseline_passed, baseline_total: The baseline's passes and items.
        candidate_passed, candidate_total: The candidate's.

    Returns:
        The two-sided p-value. None when a run is empty, or every item passed, or every one failed.

    Examples:
        >>> round(fisher_exact_p(9, 10, 2, 10), 4)
        0.0055
    """
    check_rate(baseline_passed, baseline_total, "baseline")
    check_rate(candidate_passed, candidate_total, "candidate")
    passed = baseline_passed + candidate_passed
    if 0 in (baseline_total, candidate_total, passed, baseline_total + candidate_total - passed):
        return None
    # Tables further than this from the expected one are too rare for a float (Hoeffding 1963).
    expected = passed * baseline_total // (baseline_total + candidate_total)
    max_departure = 20 * math.ceil(math.sqrt(min(baseline_total, candidate_total))) + 1
    if abs(baseline_passed - expected) > max_departure:
        return 0.0
    fewest = max(0, passed - candidate_total, expected - max_departure)
    first = np.arange(fewest, min(passed, baseline_total, expected + max_departure) + 1)
    cells = (first, baseline_total - first, passed - first, candidate_total - passed + first)
    log_chance = -sum(scipy.special.gammaln(cell + 1) for cell in cells)
    chance = np.exp(log_chance - np.max(log_chance))
    # The slack keeps a mirror-image table from being lost to rounding.
    as_rare = chance <= chance[int(baseline_passed - fewest)] * (1 + 1e-7)
    return float(chance[as_rare].sum() / chance.sum())
