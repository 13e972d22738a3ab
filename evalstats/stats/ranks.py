"""Confidence sets for ranks (Mogstad, Romano, Shaikh and Wilhelm, 2024), and the Pareto front."""

from dataclasses import dataclass

import numpy as np

from evalstats.stats.checks import Floats, Integers
from evalstats.stats.joint_means import JointMeans

_MOST_DRAWS, _FEWEST_DRAWS = 50_000, 2_000
_BUDGET = 20_000_000
"""Simulated differences in all. A maximum over many runs varies little, and needs fewer draws."""
_TIE = 1e-12


@dataclass(frozen=True, eq=False)
class Ranks:
    """For each run, where 1 is the highest mean. Equal means share the better rank."""

    rank: Integers
    low: Integers
    high: Integers
    may_be_best: np.ndarray

    def widened(self, other: "Ranks") -> "Ranks":
        """The same ranks, with sets that hold the other's too."""
        low, high = np.minimum(self.low, other.low), np.maximum(self.high, other.high)
        return Ranks(self.rank, low, high, self.may_be_best | other.may_be_best)


def rank_sets(joint: JointMeans, confidence: float, seed: int) -> Ranks:
    """Confidence sets for ranks (Mogstad, Romano, Shaikh and Wilhelm, 2024), by simulation.

    Each run's range holds its true rank, and the best is kept, with the given confidence.
    """
    errors = joint.difference_errors
    errors[errors == 0] = np.inf
    lead = joint.means - joint.means[:, None]  # Of the column's run over the row's.
    one_sided, two_sided = _critical_values(joint.covariance, errors, confidence, seed)
    t = lead / errors
    return Ranks(
        rank=1 + (lead > _TIE * np.abs(joint.means).max()).sum(axis=1),
        low=1 + (t > two_sided[:, None]).sum(axis=1),
        high=len(lead) - (t < -two_sided[:, None]).sum(axis=1),
        may_be_best=t.max(axis=1) <= one_sided,
    )


def partial_rank_sets(joint: JointMeans, known: np.ndarray, confidence: float, seed: int) -> Ranks:
    """`rank_sets` where only the `known` runs have variances. The others could hold any rank."""
    if known.all() and len(known) > 1:
        return rank_sets(joint, confidence, seed)
    lead, runs = joint.means - joint.means[:, None], len(known)
    low, high, may_be_best = np.full(runs, 1), np.full(runs, runs), np.full(runs, True)
    if known.sum() > 1:
        part = JointMeans(joint.means[known], joint.covariance[np.ix_(known, known)])
        ranks = rank_sets(part, confidence, seed)
        low[known], may_be_best[known] = ranks.low, ranks.may_be_best
        high[known] = ranks.high + runs - known.sum()
    return Ranks(1 + (lead > _TIE * np.abs(joint.means).max()).sum(axis=1), low, high, may_be_best)


def _critical_values(
    covariance: Floats, errors: Floats, confidence: float, seed: int
) -> tuple[Floats, Floats]:
    """For each run, the quantiles of the largest lead over it, and of the largest either way."""
    runs = len(covariance)
    draws = int(np.clip(_BUDGET // runs**2, _FEWEST_DRAWS, _MOST_DRAWS))
    values, vectors = np.linalg.eigh(covariance)
    # The symmetric root does not depend on the signs that the eigenvectors happen to have.
    root = (vectors * np.sqrt(np.maximum(values, 0))) @ vectors.T
    noise = root @ np.random.default_rng(seed).standard_normal((runs, draws))
    # Single precision halves the time, and in these units cannot overflow.
    unit = np.abs(noise).max()
    noise, errors = (noise / unit).astype(np.float32), (errors / unit).astype(np.float32)
    quantiles = np.empty((2, runs))
    for run in range(runs):
        t = (noise - noise[run]) / errors[run, :, None]
        ahead, behind = t.max(axis=0), -t.min(axis=0)
        quantiles[0, run] = np.quantile([ahead, behind], confidence)  # Alike, by symmetry.
        quantiles[1, run] = np.quantile(np.maximum(ahead, behind), confidence)
    return quantiles[0], quantiles[1]


def pareto_front(gains: Floats, costs: Floats) -> np.ndarray:
    """Whether no other has at least this gain for at most this cost, and is better in one."""
    as_good = (gains >= gains[:, None]) & (costs <= costs[:, None])
    return (as_good & ~as_good.T).sum(axis=1) == 0
