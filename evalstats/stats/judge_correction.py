"""Correct a judge's verdict with people's labels on a random part of the items."""

import math
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from evalstats.stats.bootstrap import ENOUGH_ITEMS
from evalstats.stats.checks import Floats, finite
from evalstats.stats.clusters import Clusters
from evalstats.stats.intervals import (
    FEWEST_ITEMS,
    Interval,
    excludes_zero,
    largest_change,
    padded_item_variance,
    paired_difference_ci,
    t_value,
)

CorrectedOutcome = Literal["holds", "unconfirmed", "reversed", "revealed", "no_change_found"]


@dataclass(frozen=True)
class CorrectedChange:
    """The change as the judge saw it, and as people would have. All in the metric's own units."""

    judged: Interval
    """The judge's change, on all items."""
    corrected: Interval
    bias: Interval
    """The judge's change minus people's, on the labelled items: what the correction takes off."""
    items: int
    labelled: int
    caveat: str | None

    @property
    def outcome(self) -> CorrectedOutcome:
        """What becomes of the judge's finding, going by which intervals exclude zero."""
        if not excludes_zero(self.judged):
            return "revealed" if excludes_zero(self.corrected) else "no_change_found"
        if not excludes_zero(self.corrected):
            return "unconfirmed"
        return "holds" if self.judged.estimate * self.corrected.estimate > 0 else "reversed"


def corrected_change(
    judged: Mapping[Any, float],
    labelled: Mapping[Any, float],
    confidence: float = 0.95,
    *,
    metric_range: float = 1.0,
    clusters: Mapping[Any, Hashable] | None = None,
) -> CorrectedChange | None:
    """Prediction-powered inference (Angelopoulos et al. 2023): a judge's change, less its bias.

    The n labelled items are among the N judged, so the two means are correlated, and the variance
    is Var(people) ÷ N + Var(judge − people) · (1/n − 1/N). Each variance is padded, so that seeing
    no mistake in a few labels is not taken for a perfect judge.

    Args:
        judged: Each item's candidate minus baseline, by the judge.
        labelled: The same by people, for some of those items chosen at random.
        confidence: The interval's level.
        metric_range: The width of the scale, which is the padding when nothing moved.
        clusters: Each item's cluster; one that it lacks stands alone. The variance is then the
            cluster-robust one if that is larger.

    Returns:
        The `judged` and `corrected` changes, the `bias`, and the `outcome` for the judge's finding.
        None below five labelled items or clusters.

    Examples:
        The judge sees a gain on every fifth item, and people see none.

        >>> judged = {item: float(item % 5 == 0) for item in range(500)}
        >>> change = corrected_change(judged, labelled=dict.fromkeys(range(100), 0.0))
        >>> change.judged.estimate, change.corrected.estimate, change.outcome
        (0.2, 0.0, 'unconfirmed')
    """
    if strays := [item for item in labelled if item not in judged]:
        raise ValueError(f"The labelled item {strays[0]!r} is not among the judged items.")
    everything, people = finite(judged.values(), "judged"), finite(labelled.values(), "labelled")
    mistakes = finite([judged[item] for item in labelled], "judged") - people
    groups = clusters or {}
    of_judged, of_labelled = (
        [(item in groups, groups.get(item, item)) for item in changes]
        for changes in (judged, labelled)
    )
    samples = Clusters.of(everything, of_judged), Clusters.of(mistakes, of_labelled)
    judge, bias = (
        paired_difference_ci(sample.units, confidence, metric_range=metric_range)
        for sample in samples
    )
    n, total, units = len(people), len(everything), len(samples[1])
    if units < FEWEST_ITEMS or judge is None or bias is None:
        return None
    of_people, of_mistakes = (
        padded_item_variance(np.sort(values), largest_change(values, metric_range))
        for values in (people, mistakes)
    )
    variance = of_people / total + of_mistakes * (1 / n - 1 / total)
    if clustered := len(samples[0]) < total:
        pulls = np.concatenate([_pulls(everything), -_pulls(mistakes)])
        by_cluster = Clusters.of(pulls, [*of_judged, *of_labelled]).totals
        variance = max(variance, float(by_cluster @ by_cluster) * units / (units - 1))
    estimate = judge.estimate - bias.estimate
    half = t_value(confidence, units - 1) * math.sqrt(variance)
    corrected = Interval(estimate, estimate - half, estimate + half, confidence, "ppi")
    what = "clusters" if clustered else "items"
    caveat = f"Only {units} {what} have people's labels, so the correction is rough."
    return CorrectedChange(
        judge, corrected, bias, total, n, caveat if units < ENOUGH_ITEMS else None
    )


def _pulls(values: Floats) -> Floats:
    """How far each value moves their mean."""
    return (values - values.mean()) / len(values)
