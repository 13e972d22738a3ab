"""One task and metric in many runs."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from evalstats.analysis.scale import Scale
from evalstats.stats.checks import Floats, Integers

_MOST_RUNS = 0.8
"""The share of runs that must have scored an item for its gaps to be filled in."""


@dataclass(frozen=True, eq=False, kw_only=True)
class PanelRow:
    """Matrices are runs by items. Unpaired, each run's own values fill its line from the left."""

    task: str
    metric: str
    title: str
    """The metric's name for people."""
    is_mean: bool
    """False for a corpus metric such as BLEU, whose `scores` are jackknife pseudovalues."""
    apart: bool
    """A resource, or one class's recall, is no part of the overall row."""
    scale: Scale
    margin: float
    paired: bool
    scores: Floats
    """The mean of an item's scored attempts; NaN without any."""
    scored: np.ndarray
    """The share of an item's attempts that have a score; NaN where the run lacks the item."""
    records: Integers
    """Paired, each item's first record in the anchor."""
    cluster: Integers | None

    @property
    def key(self) -> tuple[str, str]:
        return self.task, self.metric

    @property
    def in_overall(self) -> bool:
        return self.scale.bounds is not None and not self.apart

    @property
    def present(self) -> np.ndarray:
        return ~np.isnan(self.scored)

    @property
    def has_score(self) -> np.ndarray:
        return ~np.isnan(self.scores)

    def of_runs(self, runs: np.ndarray) -> Self:
        return replace(self, scores=self.scores[runs], scored=self.scored[runs])

    def of_items(self, items: np.ndarray) -> Self:
        return replace(
            self,
            scores=self.scores[:, items],
            scored=self.scored[:, items],
            records=self.records[items],
            cluster=None if self.cluster is None else self.cluster[items],
        )

    def at_worst(self, lost: np.ndarray) -> Self:
        """With unscored attempts, and the items where `lost` is true, at the worst score."""
        scored = np.where(lost, 0, self.scored)
        extremes = self.scale.bounds or self.scores[self.has_score]
        if not (scored < 1).any() or not len(extremes):
            return self
        worst = np.min(extremes) if self.scale.higher_is_better else np.max(extremes)
        scores = scored * np.nan_to_num(self.scores) + (1 - scored) * worst
        return replace(self, scores=scores, scored=np.where(np.isnan(scored), np.nan, 1))

    def shared(self) -> Self:
        """On the items that every run scored.

        Scattered gaps in many runs can leave almost none. Then the items that most runs scored are
        kept, with each gap at its item's mean plus its run's lead.
        """
        if not self.paired:
            return self
        share = self.has_score.mean(axis=0)
        if 2 * (share == 1).sum() >= (share >= _MOST_RUNS).sum():
            return self.of_items(share == 1)
        row = self.of_items(share >= _MOST_RUNS)
        usual = np.nanmean(row.scores, axis=0)
        leads = np.nansum(row.scores - usual, axis=1) / np.maximum(row.has_score.sum(axis=1), 1)
        return replace(row, scores=np.where(row.has_score, row.scores, usual + leads[:, None]))

    @property
    def filled_in(self) -> int:
        """How many scores `shared` estimated."""
        return int((self.has_score & ~(self.scored > 0)).sum())

    @property
    def items(self) -> int:
        """How many scores the run with the fewest has."""
        return int(self.has_score.sum(axis=1).min())
