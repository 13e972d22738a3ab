"""The sign-flip permutation test on the mean of paired differences."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Literal, get_args

import numpy as np
import scipy

from evalstats.stats.checks import Floats, check_choice, check_count, finite
from evalstats.stats.constants import RESAMPLES, SEED
from evalstats.stats.exact import heads_at_least
from evalstats.stats.lattice import lattice_step

Alternative = Literal["two-sided", "greater", "less"]
PermutationMethod = Literal["auto", "exact", "monte_carlo"]

_TIE = 1e-12
_MOST_ENUMERATED = 24
"""Items. Their 2²⁴ sums take 128 MB."""
_GRID = 1 << 15
"""The steps into which sizes are rounded where they share no step of their own."""
_CONVOLUTION_BUDGET = 4_000_000
"""Items × steps, beyond which the saddlepoint is far quicker and as good."""
_FEWEST_EFFECTIVE = 20
"""With fewer items of like size, counted as (Σd²)² ÷ Σd⁴, the sum is too lumpy to smooth."""

# Given the moved items' differences, the chance that random signs give a sum at least as high.
_UpperTail = Callable[[Floats], float]


@dataclass(frozen=True)
class SignFlipResult:
    """The mean difference, its p-value, and how that was found."""

    observed: float
    pvalue: float
    method: Literal["exact", "monte_carlo", "grid", "saddlepoint"]


def sign_flip_test(
    differences: Iterable[float],
    *,
    alternative: Alternative = "two-sided",
    method: PermutationMethod = "auto",
    max_exact_permutations: int = 10_000,
    resamples: int = RESAMPLES,
    seed: int = SEED,
) -> SignFlipResult | None:
    """The sign-flip permutation test: was each difference as likely to have had the other sign?

    On pass/fail data this is the sign test.

    Args:
        differences: Candidate minus baseline, for each item.
        alternative: "two-sided", "greater" or "less".
        method: "exact", "monte_carlo" or "auto". That is exact for few items or a lattice, and
            otherwise approximates the tail, because sampling cannot reach the small p-values that a
            large family of rows needs.
        max_exact_permutations: The most sign patterns that "auto" enumerates.
        resamples, seed: Of the Monte Carlo method.

    Returns:
        The `observed` mean difference, its `pvalue`, and the `method`. None for no differences.

    Examples:
        >>> sign_flip_test([0.5, 0.25, 1.0, 0.25, 0.75, 0.25])
        SignFlipResult(observed=0.5, pvalue=0.03125, method='exact')
    """
    values = finite(differences, "differences")
    check_choice(alternative, "alternative", get_args(Alternative))
    check_choice(method, "method", get_args(PermutationMethod))
    check_count(max_exact_permutations, "max_exact_permutations")
    check_count(resamples, "resamples", least=1)
    if not values.size:
        return None
    observed = float(values.mean())
    moved = np.sort(values[values != 0])
    if not moved.size:
        return SignFlipResult(observed, 1.0, "exact")
    moved /= np.abs(moved).max()
    if alternative == "less" or (alternative == "two-sided" and moved.sum() < 0):
        moved = -moved[::-1]
    two_sided = alternative == "two-sided"
    if method == "monte_carlo":
        return SignFlipResult(
            observed, _monte_carlo_pvalue(moved, two_sided, resamples, seed), method
        )
    most = _MOST_ENUMERATED if method == "exact" else math.log2(max(max_exact_permutations, 1))
    route, tail = _choose_route(moved, min(most, _MOST_ENUMERATED))
    if method == "exact" and route != "exact":
        raise ValueError(f"{len(moved)} moved items are too many to enumerate; use method='auto'.")
    return SignFlipResult(observed, min(1.0, tail(moved) * (2 if two_sided else 1)), route)


def _choose_route(
    moved: Floats, most_enumerated: float
) -> tuple[Literal["exact", "grid", "saddlepoint"], _UpperTail]:
    """The quickest accurate way to the upper tail for these nonzero differences, and its name."""
    sizes = np.abs(moved)
    step = lattice_step(sizes, most_steps=1000)
    if step == 1:
        return "exact", _binomial_tail
    if len(moved) <= most_enumerated:
        return "exact", _enumeration_tail
    if step and len(moved) * sizes.sum() / step <= _CONVOLUTION_BUDGET:
        return "exact", partial(_convolution_tail, step=step)
    # The saddlepoint wants many items of like size, not a few that outweigh the rest.
    dominated = (sizes**2).sum() ** 2 / (sizes**4).sum() < _FEWEST_EFFECTIVE
    if len(moved) <= (2000 if dominated else 100):
        # Rounding sizes without regard to sign leaves a valid test, of almost the same statistic.
        return "grid", partial(_convolution_tail, step=sizes.sum() / _GRID)
    return "saddlepoint", partial(_saddlepoint_tail, step=step or 0.0)


def _binomial_tail(moved: Floats) -> float:
    """The tail where all moves have one size. Any others are rounding, and count as ties."""
    heads, tails = int((moved > 0.5).sum()), int((moved < -0.5).sum())
    return heads_at_least(heads, heads + tails)


def _enumeration_tail(moved: Floats) -> float:
    """The tail over every pattern of signs."""
    sums = np.zeros(1)
    for size in moved:
        sums = np.concatenate([sums + size, sums - size])
    return float(np.mean(sums >= moved.sum() - _TIE))


def _convolution_tail(moved: Floats, *, step: float) -> float:
    """The tail by convolution, with sizes rounded to whole steps.

    The sum is as high as now when the items that fall weigh no more than now.
    """
    sizes = np.rint(np.abs(moved) / step).astype(np.int64)
    chances = np.zeros(sizes[moved < 0].sum() + 1)
    chances[0] = 1
    sizes = np.sort(sizes[sizes > 0])
    for size, most in zip(sizes.tolist(), np.cumsum(sizes).tolist(), strict=True):
        reached = chances[: most + 1]
        reached[size:] += reached[:-size]  # NumPy copies what overlaps.
        reached /= 2
    return float(chances.sum())


def _saddlepoint_tail(moved: Floats, *, step: float) -> float:
    """The tail formula of Lugannani and Rice (1980), corrected for continuity on a lattice."""
    sizes, counts = np.unique(np.abs(moved), return_counts=True)
    target = moved.sum() - step
    deviation = math.sqrt(counts @ sizes**2)
    if abs(target) < 0.01 * deviation:
        return float(scipy.special.ndtr(-target / deviation))
    if abs(target) >= counts @ sizes * (1 - 1e-9):
        return 0.5 ** len(moved) if target > 0 else 1.0
    tilt = 0.0
    for _ in range(200):  # Newton's method; the slope is concave, so it rises to the root
        leaning = np.tanh(tilt * sizes)
        variance = counts @ (sizes**2 * (1 - leaning**2))
        shortfall = abs(target) - counts @ (sizes * leaning)
        if shortfall < 1e-9 * deviation:
            break
        tilt += shortfall / variance
    cumulant = counts @ (np.logaddexp(tilt * sizes, -tilt * sizes) - math.log(2))
    w = math.sqrt(2 * (tilt * abs(target) - cumulant))
    u = (math.sinh(tilt * step) / step if step else tilt) * math.sqrt(variance)
    # Barndorff-Nielsen's form of the formula, which cannot leave the range of a probability.
    tail = max(float(scipy.special.ndtr(-w - math.log(u / w) / w)), 0.5 ** len(moved))
    return tail if target > 0 else 1 - tail


def _monte_carlo_pvalue(moved: Floats, two_sided: bool, resamples: int, seed: int) -> float:
    """The share of random sign patterns that are as extreme, counting the one observed."""
    rng = np.random.default_rng(seed)
    batch = max(1, 2_000_000 // len(moved))
    extreme = 0
    for done in range(0, resamples, batch):
        sums = rng.choice([-1.0, 1.0], (min(batch, resamples - done), len(moved))) @ moved
        extreme += int(((np.abs(sums) if two_sided else sums) >= moved.sum() - _TIE).sum())
    return (extreme + 1) / (resamples + 1)
