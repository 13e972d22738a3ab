"""Standard errors and BCa intervals, from resampling whole items."""

from collections.abc import Hashable, Iterable

from evalstats.agreement.coefficients.estimators import Level, Weights, estimator, usable
from evalstats.agreement.coefficients.functions import Categories, Coefficient, name_of
from evalstats.agreement.coefficients.matrix import RatingRows, as_rows, tabulate
from evalstats.stats.bootstrap import BootstrapEstimate
from evalstats.stats.constants import SEED
from evalstats.stats.weighted_bootstrap import WEIGHTED_RESAMPLES, weighted_bootstrap


def agreement_ci(
    coefficient: Coefficient,
    ratings: RatingRows,
    confidence: float = 0.95,
    resamples: int = WEIGHTED_RESAMPLES,
    clusters: Iterable[Hashable] | None = None,
    seed: int = SEED,
    *,
    weights: Weights | None = None,
    level: Level | None = None,
    categories: Categories = None,
) -> BootstrapEstimate | None:
    """A coefficient with its bootstrap standard error and BCa interval; None if it is undefined.

    Whole items are resampled, with every field of a structured output, or whole clusters when each
    item names one. Resamples keep the full table's categories.
    """
    name = name_of(coefficient)
    table = usable(name, tabulate(as_rows(ratings), categories, clusters))
    chosen = estimator(name, table, weights=weights, level=level)
    return weighted_bootstrap(
        chosen.statistic, table.codes, table.clusters, confidence, resamples, seed
    )
