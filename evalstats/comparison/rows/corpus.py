"""A row whose score is a function of counts summed over its items, such as BLEU or macro-F1."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from evalstats.comparison.rows.scores import RowScores
from evalstats.stats.checks import Floats, Integers
from evalstats.stats.clusters import Clusters
from evalstats.stats.corpus import (
    CorpusStatistic,
    corpus_value,
    jackknife_deviations,
    swap_effects,
)


@dataclass(frozen=True, eq=False)
class CorpusCounts:
    """One metric's counts in two whole runs, which every row and slice of it shares."""

    statistic: CorpusStatistic
    lines: csr_array
    """The counts of each of the baseline's records, of each of the candidate's, and then of an
    empty answer to each item of the pairing."""
    offsets: tuple[int, int]
    """For each run, what to add to the position of a score to find its line."""
    first_empty: int


@dataclass(frozen=True, eq=False, kw_only=True)
class CorpusScores(RowScores):
    """Each item's own score only ranks the examples. The statistics rest on pseudovalues."""

    corpus: CorpusCounts

    @property
    def is_mean(self) -> bool:
        return False

    @cached_property
    def pass_fail(self) -> bool:
        return False

    @property
    def single_item(self) -> bool:
        return False

    @cached_property
    def item_values(self) -> tuple[Floats, Floats]:
        """Jackknife pseudovalues, centred on the corpus value."""
        return self._pseudovalues(0), self._pseudovalues(1)

    @cached_property
    def differences(self) -> Clusters:
        before, after = self.item_values
        return self.grouped((after - before)[self.compared[0]], self.compared[0])

    @property
    def swap_effects(self) -> Floats:
        return swap_effects(self.corpus.statistic, *self._unit_counts)

    @cached_property
    def _unit_counts(self) -> tuple[csr_array, csr_array]:
        """For each run, the counts of each item or cluster, with an item's repeats averaged."""
        return self._summed(0), self._summed(1)

    def _units(self, side: int) -> Integers:
        """For each of a run's compared items, the number of its independent unit."""
        labels = self.items if self.cluster is None else self.cluster
        return np.unique(labels[self.compared[side]], return_inverse=True)[1]

    def _summed(self, side: int) -> csr_array:
        observed, compared, corpus = self.sides[side], self.compared[side], self.corpus
        counted = observed.is_scored & compared[observed.item]
        item, position = observed.item[counted], observed.position[counted]
        empty = corpus.first_empty + self.items[item]
        lines = np.where(position < 0, empty, position + corpus.offsets[side])
        units = self._units(side)
        weights = csr_array(
            (
                1 / observed.repeats[item],
                (units[np.cumsum(compared)[item] - 1], np.arange(len(item))),
            ),
            shape=(units.max(initial=-1) + 1, len(item)),
        )
        return weights @ corpus.lines[lines]

    def _pseudovalues(self, side: int) -> Floats:
        values = np.full(len(self.items), np.nan)
        if (units := self._units(side)).size:
            statistic, counts = self.corpus.statistic, self._unit_counts[side]
            # Shared out so that `Clusters.units` gives each cluster its own pseudovalue back.
            sizes = np.bincount(units)
            shares = jackknife_deviations(statistic, counts) * sizes.mean() / sizes
            values[self.compared[side]] = corpus_value(statistic, counts) + shares[units]
        return values
