"""A permutation test of whether groups have the same mean."""

from collections.abc import Sequence

import numpy as np

from evalstats.stats.checks import Floats

_DRAWS = 1_999
_MOST_LEVELS = 64


def heterogeneity_p(samples: Sequence[Sequence[Floats]], seed: int) -> float:
    """The p-value that groups differ in their means no more than shuffled groups would.

    The statistic is the weighted sum of squares between groups, which Welch's test also uses. Its
    null comes from permuting the groups' labels, and so holds for a group of five beside one of a
    thousand, where Welch's does not.

    Args:
        samples: For each independent sample, each group's values. A group's mean is the sum of its
            means in the samples: of paired changes alone, or of one run and the other's negative.
        seed: For the permutations.

    Examples:
        >>> heterogeneity_p([[np.zeros(50), np.ones(50)]], seed=0)
        0.0005
    """
    rng = np.random.default_rng(seed)
    means = sum(_shuffled_means(groups, rng) for groups in samples)
    weights = 1 / sum(1 / np.array([*map(len, groups)]) for groups in samples)
    centres = np.average(means, axis=1, weights=weights, keepdims=True)
    squares = (means - centres) ** 2 @ weights
    return float((squares >= squares[0] * (1 - 1e-9)).mean())


def _shuffled_means(groups: Sequence[Floats], rng: np.random.Generator) -> Floats:
    """The groups' means as they are, in the first line, and then under each permutation.

    A permutation only matters through how many of each distinct value a group gets, so those counts
    are drawn, in a time that does not depend on the number of items. Continuous values are first
    gathered into narrow bins.
    """
    values, sizes = np.concatenate(groups), np.array([*map(len, groups)])
    distinct, codes = np.unique(values, return_inverse=True)
    if len(distinct) > _MOST_LEVELS:
        bins = np.floor((values - distinct[0]) / np.ptp(distinct) * _MOST_LEVELS)
        codes = np.unique(bins, return_inverse=True)[1]
    counts = np.bincount(codes)
    levels = np.bincount(codes, values) / counts
    totals, room = np.zeros((_DRAWS, len(sizes))), np.tile(sizes, (_DRAWS, 1))
    for level, count in zip(levels, counts, strict=True):
        left, later = np.full(_DRAWS, count), room.sum(axis=1)
        for group in range(len(sizes)):
            later = later - room[:, group]
            taken = rng.hypergeometric(room[:, group], later, left)
            totals[:, group] += level * taken
            room[:, group] -= taken
            left = left - taken
    seen = np.bincount(np.repeat(np.arange(len(sizes)), sizes), levels[codes])
    return np.vstack([seen, totals]) / sizes
