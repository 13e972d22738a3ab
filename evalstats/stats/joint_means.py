"""Several runs' mean scores, with the covariance that scoring the same items gives them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from evalstats.stats.checks import Floats, Integers


@dataclass(frozen=True, eq=False)
class Stratum:
    """Scores, runs by items, whose mean enters each run's own with a weight."""

    weight: float
    values: Floats
    """Unpaired, a column is no one item, and runs with fewer items end in NaN."""
    cluster: Integers | None
    paired: bool
    stated: Floats | None = None
    """Unpaired, the standard error of each run whose only value is a published mean; else 0."""

    @property
    def errors(self) -> Floats:
        """`stated`, for any stratum. An infinite one is not known."""
        return np.zeros(len(self.values)) if self.stated is None else self.stated

    @cached_property
    def counts(self) -> Integers:
        """How many items each run has."""
        return (~np.isnan(self.values)).sum(axis=1)

    @cached_property
    def means(self) -> Floats:
        """Each run's mean score."""
        return np.nansum(self.values, axis=1) / self.counts

    @property
    def influence(self) -> Floats:
        """Each score's pull on its run's mean, scaled so that the squares are unbiased."""
        units = self.counts if self.cluster is None else len(np.unique(self.cluster))
        scale = self.weight / self.counts * np.sqrt(units / np.maximum(units - 1, 1))
        return np.nan_to_num(self.values - self.means[:, None]) * scale[:, None]

    @property
    def largest_move(self) -> float:
        """The most that an item differs between two runs, or unpaired could have."""
        if self.paired:
            return float(np.ptp(self.values, axis=0).max())
        return float(np.nanmax(self.values) - np.nanmin(self.values))


@dataclass(frozen=True, eq=False)
class JointMeans:
    """`means` has shape (runs,), and `covariance` (runs, runs)."""

    means: Floats
    covariance: Floats

    @classmethod
    def of(cls, strata: Sequence[Stratum], span: float | None) -> Self:
        """Each run's weighted mean over the strata, with a padded cluster-robust covariance.

        Clusters may span strata. `span` is the scores' range, which pads them if nothing moved.
        An unknown standard error adds nothing, so such a run's variance must not be used.
        """
        means = np.sum([stratum.weight * stratum.means for stratum in strata], axis=0)
        covariance, weights = np.zeros((len(means), len(means))), [0.0]
        for stratum in strata:
            if stratum.cluster is None:
                pulls = stratum.influence
                covariance += pulls @ pulls.T if stratum.paired else np.diag((pulls**2).sum(axis=1))
                covariance += np.diag(
                    (stratum.weight * np.nan_to_num(stratum.errors, posinf=0)) ** 2
                )
                weights += [*(stratum.weight / stratum.counts[stratum.errors == 0])]
        if clustered := [stratum for stratum in strata if stratum.cluster is not None]:
            labels = np.concatenate(
                [stratum.cluster for stratum in strata if stratum.cluster is not None]
            )
            codes = np.unique(labels, return_inverse=True)[1]
            lines = np.hstack([stratum.influence for stratum in clustered])
            pulls = np.array([np.bincount(codes, line) for line in lines])
            covariance += pulls @ pulls.T
            shares = [
                np.full(stratum.counts[0], stratum.weight / stratum.counts[0])
                for stratum in clustered
            ]
            weights.append(np.bincount(codes, np.concatenate(shares)).max())
        move = (
            max(stratum.largest_move for stratum in strata)
            or span
            or float(np.abs(means).max())
            or 1.0
        )
        return cls.with_padding(means, covariance, weight=float(max(weights)), move=move)

    @classmethod
    def with_padding(cls, means: Floats, covariance: Floats, *, weight: float, move: float) -> Self:
        """With the padded interval's two pseudo-items in every difference between two runs.

        `weight` is the heaviest unit's share of a mean, and `move` the most that a unit moved. The
        pseudo-items lie `move` either side of zero, and so also at a distance from the difference.
        """
        centred = means - means.mean()
        padding = move**2 * np.eye(len(means)) + 2 * np.outer(centred, centred)
        return cls(means, covariance + weight**2 * padding)

    @property
    def errors(self) -> Floats:
        """The standard error of each mean."""
        return np.sqrt(np.diag(self.covariance))

    @property
    def difference_errors(self) -> Floats:
        """The standard error of the difference between each two runs; 0 on the diagonal."""
        variances = np.diag(self.covariance)
        return np.sqrt(np.maximum(variances[:, None] + variances - 2 * self.covariance, 0))

    @property
    def residual_error(self) -> float:
        """A mean's standard error from the items-by-runs residuals, free of items' difficulty."""
        runs = len(self.means)
        variance = (np.trace(self.covariance) - self.covariance.sum() / runs) / (runs - 1)
        return math.sqrt(max(variance, 0))

    def error_of(self, contrast: Floats) -> float:
        """The standard error of a weighted sum of the means."""
        return math.sqrt(max(float(contrast @ self.covariance @ contrast), 0))

    def times(self, factor: float) -> Self:
        """The same, in units that are `factor` times as fine."""
        return type(self)(factor * self.means, factor**2 * self.covariance)
