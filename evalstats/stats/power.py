"""How many items it takes to detect a change (Miller 2024, arXiv:2411.00640)."""

import math
from collections.abc import Callable

import scipy

from evalstats.stats.checks import check_level
from evalstats.stats.intervals import padded_variance, z_value

POWER = 0.8


def items_needed(
    variance: float, difference: float, alpha: float = 0.05, power: float = POWER
) -> int:
    """The sample size at which a normal test detects a true change with the given power.

    Args:
        variance: Of one item's difference. On pass/fail scores, about the share of items that flip.
        difference: The true change, in the metric's units.
        alpha: The two-sided level of the test.
        power: The chance of detecting the change.

    Returns:
        The number of paired items.

    Examples:
        >>> items_needed(variance=1 / 9, difference=0.03)
        969
    """
    if difference == 0 or not math.isfinite(difference):
        raise ValueError(f"difference must be finite and not zero, not {difference}.")
    return math.ceil((detectable_change(variance, 1, alpha, power) / difference) ** 2)


def detectable_change(
    variance: float, items: float, alpha: float = 0.05, power: float = POWER
) -> float:
    """The minimum detectable effect of a normal test: the inverse of `items_needed`.

    Args:
        variance: Of one item's difference.
        items: The number of paired items.
        alpha: The two-sided level of the test.
        power: The chance of detecting the change.

    Returns:
        The smallest true change that is detected with that power, in the metric's units.

    Examples:
        >>> round(detectable_change(variance=1 / 9, items=969), 3)
        0.03
    """
    check_level(alpha, "alpha")
    check_level(power, "power")
    if not 0 <= variance < math.inf:
        raise ValueError(f"variance must be finite and not negative, not {variance}.")
    if not 0 < items < math.inf:
        raise ValueError(f"items must be positive and finite, not {items}.")
    errors = float(scipy.special.ndtri(power) - scipy.special.ndtri(alpha / 2))
    return errors * math.sqrt(variance / items)


def fewest_pairs(alpha: float) -> int:
    """Below this many independent pairs, not even a change in every one of them is significant."""
    check_level(alpha, "alpha")
    return math.floor(2 - math.log2(alpha))


def change_beyond(bar: float, variance: float, items: float, power: float) -> float:
    """The true change whose estimate passes `bar` with this chance."""
    return bar + float(scipy.special.ndtri(power)) * math.sqrt(variance / items)


def padded_detectable_change(
    variance: float, padding: float, items: float, confidence: float, power: float
) -> float:
    """The true change whose padded interval excludes zero with this chance.

    Padding widens the interval but adds no noise to the estimate, and it fades as 1/n².
    """
    error = math.sqrt(padded_variance(variance / items, padding / items))
    return change_beyond(z_value(confidence) * error, variance, items, power)


def exact_test_allowance(alpha: float, power: float, *, pass_fail: bool) -> float:
    """The units that a test needs beyond `items_needed`, for not knowing the variance.

    For a t-test that is z²/2. The sign test goes by the mean square, the variance plus δ².
    """
    if pass_fail:
        return detectable_change(1, 1, alpha, power) ** 2
    return float(scipy.special.ndtri(alpha / 2)) ** 2 / 2


def rounded_count(needed: float, present: int) -> int:
    """A total to advise: to two digits, and at least a fifth more, as less is within its error."""
    rough = max(needed, 1.2 * present)
    step = 10 ** max(0, math.floor(math.log10(rough)) - 1)
    return int(math.ceil(rough / step) * step)


def least_count(is_enough: Callable[[int], bool]) -> int:
    """The smallest positive count that is enough, given that every larger one is too."""
    short, enough = 0, 16
    while not is_enough(enough):
        short, enough = enough, 8 * enough
    while enough - short > 1:
        middle = (short + enough) // 2
        short, enough = (short, middle) if is_enough(middle) else (middle, enough)
    return enough
