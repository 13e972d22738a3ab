"""The scores of one task and metric, item by item, in each of two or more runs."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Literal, Self

import numpy as np
import scipy

from evalstats.analysis.scale import UNIT, Scale
from evalstats.errors import InputError
from evalstats.model.metric import is_binary
from evalstats.model.run import DEFAULT_TASK
from evalstats.model.vocabulary.computed import title
from evalstats.stats.checks import Floats, Integers
from evalstats.stats.clusters import Clusters
from evalstats.stats.corpus import (
    CorpusStatistic,
    corpus_value,
    jackknife_deviations,
    swap_effects,
)
from evalstats.stats.intervals import FEWEST_ITEMS, padded_variance

if TYPE_CHECKING:
    from scipy.sparse import csr_array


Design = Literal["paired", "unpaired"]
RowKey = tuple[str, str]
"""A row's task and metric."""
RowNames = Mapping[RowKey, str]


def pairs_up(shared: Integers | int, smaller: Integers | int) -> np.ndarray:
    """Whether enough items are shared to compare item by item: two, and half the smaller side."""
    return np.logical_and(shared >= 2, 2 * shared >= smaller)


@dataclass(frozen=True, eq=False)
class Observed:
    """One run's observations in a row. Arrays "for each item" span all runs' items of the task."""

    size: int
    """How many items the task has."""
    item: Integers
    score: Floats
    """NaN where unscored."""
    position: Integers
    """Where each observation is in the run's `scores`; −1 for one filled in at the worst score."""
    error: float | None = None
    """Set when the only score is a published mean: its standard error, infinite if unknown."""

    @classmethod
    def without_positions(cls, size: int, item: Integers, score: Floats) -> Self:
        """Observations that need not be traced back to their run."""
        return cls(size, item, score, np.broadcast_to(np.int64(-1), item.shape))

    @classmethod
    def one_each(cls, scores: Floats) -> Self:
        """One observation of each item."""
        return cls.without_positions(len(scores), np.arange(len(scores)), scores)

    @cached_property
    def is_scored(self) -> np.ndarray:
        return ~np.isnan(self.score)

    @cached_property
    def is_one_each(self) -> bool:
        """Whether there is just one score for each item in turn, as there usually is."""
        return np.array_equal(self.item, np.arange(self.size)) and bool(self.is_scored.all())

    @cached_property
    def present(self) -> np.ndarray:
        """For each item, whether the run attempted it."""
        return np.bincount(self.item, minlength=self.size) > 0

    @cached_property
    def repeats(self) -> Integers:
        """For each item, how many of its attempts have a score."""
        if self.is_one_each:
            return np.broadcast_to(np.int64(1), self.size)
        return np.bincount(self.item[self.is_scored], minlength=self.size)

    @cached_property
    def means(self) -> Floats:
        """For each item, the mean of its repeats; NaN without a score."""
        if self.is_one_each:
            return self.score
        totals = np.bincount(self.item[self.is_scored], self.values, minlength=self.size)
        return totals / np.where(self.repeats, self.repeats, np.nan)

    @cached_property
    def values(self) -> Floats:
        """Every score, without the unscored."""
        return self.score if self.is_one_each else self.score[self.is_scored]

    @property
    def unscored(self) -> int:
        """How many items were attempted and have no score at all."""
        return int((self.present & (self.repeats == 0)).sum())

    def subset(self, items: np.ndarray) -> Self:
        """Only the items where the mask is true, numbered afresh."""
        kept = items[self.item]
        numbers = (np.cumsum(items) - 1)[self.item[kept]]
        size = int(items.sum())
        return type(self)(size, numbers, self.score[kept], self.position[kept], self.error)

    def with_worst_scores(self, worst: float, absent: Integers) -> Self:
        """Impute the worst score for each unscored attempt and each of the absent items."""
        return replace(
            self,
            item=np.concatenate([self.item, absent]),
            score=np.nan_to_num(
                np.pad(self.score, (0, len(absent)), constant_values=np.nan), nan=worst
            ),
            position=np.pad(self.position, (0, len(absent)), constant_values=-1),
        )


@dataclass(frozen=True)
class Computed:
    """How a row was worked out from outputs or repeats."""

    name: str
    """As it is asked for: `recall` for every class's row."""
    label: str | None = None
    """The true label of the row's items, when it covers one class only."""
    source: str | None = None
    """The metric whose repeats make up each item's score."""

    def title(self, metric: str) -> str:
        """The name for people of a row with this metric: "BLEU", "Recall of “fraud”"."""
        if self.label is not None:
            return f"{title(self.name)} of “{self.label}”"
        return title(self.name) + metric.removeprefix(self.name)


@dataclass(frozen=True, eq=False)
class RowScores:
    """One task's item scores on one metric: the input of a row's statistics.

    A comparison's rows have two runs, and a panel's any number. What concerns a change is about
    the first run, the baseline, and the last, the candidate.
    """

    task: str
    metric: str
    scale: Scale
    sides: tuple[Observed, ...]
    """Each run's observations."""
    items: Integers
    """Each item's number in the `Pairing`."""
    cluster: Integers | None
    resource: bool = False
    computed: Computed | None = None
    """None for a metric that the runs hold themselves."""

    @property
    def key(self) -> RowKey:
        return self.task, self.metric

    @property
    def metric_title(self) -> str:
        """The metric's name for people."""
        return self.computed.title(self.metric) if self.computed else self.metric

    @property
    def asked_as(self) -> str:
        """The name by which settings refer to the row's metric."""
        return self.computed.name if self.computed else self.metric

    @property
    def baseline(self) -> Observed:
        return self.sides[0]

    @property
    def candidate(self) -> Observed:
        return self.sides[-1]

    @property
    def is_mean(self) -> bool:
        """Whether the row's score is the mean of its items' own scores."""
        return True

    @property
    def is_one_class(self) -> bool:
        return self.computed is not None and self.computed.label is not None

    @property
    def counts_in_overall(self) -> bool:
        """A resource stays out even when it is given bounds, and a class is only part of a task."""
        return self.scale.bounds is not None and not (self.resource or self.is_one_class)

    @cached_property
    def item_values(self) -> tuple[Floats, ...]:
        """For each run and item, a value whose mean over the compared items is the run's score."""
        return tuple(side.means for side in self.sides)

    @cached_property
    def is_summary(self) -> bool:
        """Whether some run has only a published mean here, and neither items nor a count."""
        return any(side.error is not None for side in self.sides)

    def standard_error(self, side: int) -> float:
        """The standard error of one run's score, published or estimated. Infinite if unknown."""
        if (stated := self.sides[side].error) is not None:
            return stated
        if len(units := self.samples[side].pseudovalues) < FEWEST_ITEMS:
            return math.inf
        pull = self.max_change / len(units)
        return math.sqrt(padded_variance(float(units.var(ddof=1)) / len(units), pull))

    @cached_property
    def pass_fail(self) -> bool:
        may_be = self.scale.bounds == UNIT and not self.is_summary
        return may_be and all(is_binary(side.values) for side in self.sides)

    @cached_property
    def design(self) -> Design:
        before, after = (side.repeats > 0 for side in self.sides)
        shared = int((before & after).sum())
        # One attempt each at one item is a pair. Its repeats would be two groups.
        is_one_pair = shared == 1 and all(len(side.values) == 1 for side in self.sides)
        paired = is_one_pair or pairs_up(shared, int(min(before.sum(), after.sum())))
        return "paired" if paired else "unpaired"

    @cached_property
    def compared(self) -> tuple[np.ndarray, ...]:
        """For each run and item, whether the item counts: in a paired row, only if it is shared."""
        scored = tuple(side.repeats > 0 for side in self.sides)
        return (np.all(scored, axis=0),) * len(scored) if self.design == "paired" else scored

    @property
    def is_shared(self) -> bool:
        """Whether every run attempted something here."""
        return all(side.item.size for side in self.sides)

    @cached_property
    def is_empty(self) -> bool:
        """Whether a run has no score here, so that there is no change to estimate."""
        return not all(counts.any() for counts in self.compared)

    @cached_property
    def single_item(self) -> bool:
        """Whether each run has one item, so that only its repeats can be compared."""
        return not self.is_summary and all(counts.sum() == 1 for counts in self.compared)

    @cached_property
    def repeated(self) -> bool:
        """Whether some item's score is the mean of several attempts."""
        return not self.single_item and any(
            (side.repeats[compared] > 1).any()
            for side, compared in zip(self.sides, self.compared, strict=True)
        )

    @cached_property
    def samples(self) -> tuple[Clusters, ...]:
        """Each run's independent units: items or clusters of them, or one item's repeats."""
        if self.single_item:
            return tuple(Clusters.of(side.values, None) for side in self.sides)
        return tuple(
            self.grouped(values[compared], compared)
            for values, compared in zip(self.item_values, self.compared, strict=True)
        )

    @cached_property
    def levels(self) -> tuple[float, float]:
        """The baseline's and the candidate's score, to within rounding; zeros if one has none."""
        if self.is_empty:
            return 0.0, 0.0
        before, after = (self.item_values[run].mean(where=self.compared[run]) for run in (0, -1))
        return float(before), float(after)

    @property
    def change(self) -> float:
        """The candidate's score minus the baseline's; 0 when a run has none."""
        return self.levels[1] - self.levels[0]

    @property
    def clustered(self) -> bool:
        return self.cluster is not None and any(len(each) < each.items for each in self.samples)

    @property
    def counts_are_independent(self) -> bool:
        """Whether each run is a set of independent passes and fails."""
        return self.pass_fail and not self.repeated and not self.clustered

    @cached_property
    def counts(self) -> tuple[int, ...] | None:
        """The 2 × 2 table of a pair with one pass or fail an item in each run; else None.

        These four counts determine every statistic of such a row.
        """
        if self.cluster is not None or self.computed is not None or not self.pass_fail:
            return None
        if not all(side.is_one_each for side in self.sides):
            return None
        outcomes = (2 * self.baseline.score + self.candidate.score).astype(np.int64)
        return tuple(np.bincount(outcomes, minlength=4).tolist())

    @cached_property
    def changes(self) -> Floats:
        """For each item, candidate minus baseline; NaN unless both scored it."""
        changes = self.candidate.means - self.baseline.means
        # Means of repeats that are equal on paper can differ in their last bits.
        return np.where(np.abs(changes) <= 1e-14 * np.abs(self.baseline.means), 0, changes)

    @cached_property
    def item_differences(self) -> Clusters:
        """The changes in a paired row's own scores of items, as independent units."""
        return self.grouped(self.changes[self.compared[0]], self.compared[0])

    @cached_property
    def differences(self) -> Clusters:
        """Independent units whose mean is a paired row's change."""
        return self.item_differences

    @property
    def swap_effects(self) -> Floats:
        """Each unit's term in the sign-flip test of a paired row, up to a common factor."""
        return self.differences.totals

    @property
    def moved(self) -> bool:
        """False when every item is paired and none of them changed."""
        return self.design != "paired" or bool(self.differences.totals.any())

    @cached_property
    def max_change(self) -> float:
        """How far one item could move: the whole range, or without bounds the scores' own size."""
        if self.scale.span is not None:
            return self.scale.span
        return float(np.ptp(np.concatenate([[0.0], *(side.values for side in self.sides)]))) or 1.0

    @cached_property
    def lost(self) -> np.ndarray:
        """For each item, whether the baseline has it and the candidate lacks it.

        Runs on different items altogether have lost nothing.
        """
        before, after = self.baseline.present, self.candidate.present
        same_eval = 2 * (before & after).sum() >= min(before.sum(), after.sum())
        return before & ~after & same_eval

    @cached_property
    def dropped(self) -> Integers:
        """For each item, how many of its repeats the candidate seems to have dropped.

        That is when the baseline tried every item equally often, and the candidate tried some
        items less often than others.
        """
        before, after = (np.bincount(side.item, minlength=side.size) for side in self.sides)
        planned = after.max(initial=0)
        if planned < 2 or not before.any() or np.ptp(before[before > 0]) or planned > before.max():
            return np.zeros_like(after)
        return np.where((before > 0) & (after > 0), planned - after, 0)

    @property
    def has_gaps(self) -> bool:
        """Whether any attempt is unscored or dropped, or any item lost."""
        if all(side.is_one_each for side in self.sides):
            return False
        return bool(self.lost.any() or self.dropped.any()) or not all(
            side.is_scored.all() for side in self.sides
        )

    @cached_property
    def is_complete(self) -> bool:
        """Whether both runs have the same items, and a score for every attempt."""
        return not self.has_gaps and bool((self.baseline.present == self.candidate.present).all())

    def grouped(self, values: Floats, items: np.ndarray) -> Clusters:
        """The values of the masked items, by cluster."""
        return Clusters.of(values, None if self.cluster is None else self.cluster[items])

    def subset(self, items: np.ndarray) -> Self:
        """Only the items where the mask is true."""
        if items.all():
            return self
        return replace(
            self,
            sides=tuple(side.subset(items) for side in self.sides),
            items=self.items[items],
            cluster=None if self.cluster is None else self.cluster[items],
        )

    def at_worst(self, absent: Sequence[np.ndarray] | None = None) -> Self:
        """Impute the worst score (without bounds, the worst seen) for unscored and absent tries.

        `absent` counts the attempts that each run lacks at each item. By default those are what
        the candidate has lost or dropped.
        """
        if absent is None:
            absent = [np.zeros_like(self.lost), self.lost + self.dropped]
        if not np.any(absent) and all(side.is_scored.all() for side in self.sides):
            return self
        extremes = self.scale.bounds or np.concatenate([side.values for side in self.sides])
        if not len(extremes):
            return self
        worst = float(np.min(extremes) if self.scale.higher_is_better else np.max(extremes))
        filled = (
            side.with_worst_scores(worst, np.repeat(np.arange(side.size), counts))
            for side, counts in zip(self.sides, absent, strict=True)
        )
        return replace(self, sides=tuple(filled))


def row_names(rows: Sequence[RowScores], tasks: Mapping[str, str] | None = None) -> RowNames:
    """What to call each row. The metric is named only where it must be; `tasks` renames tasks."""
    tasks = tasks or {}
    metrics = Counter(row.task for row in rows)
    names = {}
    for row in rows:
        task = tasks.get(row.task, row.task)
        if task != DEFAULT_TASK or len(metrics) > 1:
            names[row.key] = f"{task} ({row.metric_title})" if metrics[row.task] > 1 else task
        elif len(rows) == 1 and row.metric in ("score", "preferred"):
            names[row.key] = "All items"
        else:
            names[row.key] = row.metric_title
    return names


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
    """A row of a corpus metric such as BLEU. Its statistics use jackknife pseudovalues."""

    corpus: CorpusCounts

    @property
    def is_mean(self) -> bool:
        return False

    @cached_property
    def pass_fail(self) -> bool:
        return False

    @cached_property
    def single_item(self) -> bool:
        return False

    @cached_property
    def item_values(self) -> tuple[Floats, ...]:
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
        return self._sum_counts(0), self._sum_counts(1)

    def _units(self, side: int) -> Integers:
        """For each of a run's compared items, the number of its independent unit."""
        labels = self.items if self.cluster is None else self.cluster
        return np.unique(labels[self.compared[side]], return_inverse=True)[1]

    def _sum_counts(self, side: int) -> csr_array:
        observed, compared, corpus = self.sides[side], self.compared[side], self.corpus
        counted = observed.is_scored & compared[observed.item]
        item, position = observed.item[counted], observed.position[counted]
        empty = corpus.first_empty + self.items[item]
        lines = np.where(position < 0, empty, position + corpus.offsets[side])
        units = self._units(side)
        weights = scipy.sparse.csr_array(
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


def require_items(rows: Sequence[RowScores]) -> None:
    """Refuse published means, which would otherwise be taken for one item each."""
    if summary := next((row for row in rows if row.is_summary), None):
        raise InputError(
            f"{summary.task} has only a published score, and this needs items. Load the results"
            " for each item, or add how many items each benchmark has."
        )


def rows_by_metric(rows: Iterable[RowScores]) -> dict[str, list[RowScores]]:
    by_metric: dict[str, list[RowScores]] = {}
    for row in rows:
        by_metric.setdefault(row.metric, []).append(row)
    return by_metric


def pooled(rows: Sequence[RowScores]) -> RowScores:
    """Concatenate one metric's rows into a single row, on the scale of the first."""
    if len(rows) == 1:
        return rows[0]
    require_items(rows)
    starts = np.cumsum([0, *(len(row.items) for row in rows)])
    sides = tuple(
        Observed(
            int(starts[-1]),
            np.concatenate([start + part.item for start, part in zip(starts, side, strict=False)]),
            np.concatenate([part.score for part in side]),
            np.concatenate([part.position for part in side]),
        )
        for side in zip(*(row.sides for row in rows), strict=True)
    )
    clusters = [row.cluster for row in rows if row.cluster is not None]
    return replace(
        rows[0],
        task="",
        sides=sides,
        items=np.concatenate([row.items for row in rows]),
        cluster=np.concatenate(clusters) if clusters else None,
    )


def split(row: RowScores, labels: Integers, names: Sequence[str]) -> Iterator[RowScores]:
    """Split a row into one for each name. `labels` gives each item's position in `names`."""
    require_items([row])
    members = _members(labels, len(names))
    number = np.empty(len(labels), dtype=np.int64)
    for member_items in members:
        number[member_items] = np.arange(len(member_items))
    attempts = [_members(labels[side.item], len(names)) for side in row.sides]
    for name, member_items, *lines in zip(names, members, *attempts, strict=True):
        sides = tuple(
            Observed(len(member_items), number[side.item[at]], side.score[at], side.position[at])
            for side, at in zip(row.sides, lines, strict=True)
        )
        if any(side.item.size for side in sides):
            yield replace(
                row,
                task=name,
                sides=sides,
                items=row.items[member_items],
                cluster=None if row.cluster is None else row.cluster[member_items],
            )


def _members(labels: Integers, count: int) -> list[Integers]:
    """For each label, where it occurs."""
    ends = np.cumsum(np.bincount(labels, minlength=count))
    return np.split(np.argsort(labels, kind="stable"), ends[:-1])
