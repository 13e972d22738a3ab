"""One task and metric in many runs: joined from pairs, and scored on the items that they share."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress
from typing import NamedTuple, Self

import numpy as np

from evalstats.analysis.align.alignment import Alignment
from evalstats.analysis.align.names import per_second
from evalstats.analysis.overall import OverallScores
from evalstats.analysis.scale import OVERALL, UNIT, Scale, holds
from evalstats.analysis.scores import Design, Observed, RowKey, RowScores
from evalstats.model.metric import is_binary
from evalstats.model.run import Run
from evalstats.model.settings import Settings
from evalstats.stats.checks import Floats, Integers
from evalstats.stats.intervals import FEWEST_ITEMS, Interval, wilson_ci, z_value
from evalstats.stats.joint_means import JointMeans, Stratum
from evalstats.stats.ranks import Ranks, partial_rank_sets

_MOST_RUNS = 0.8
"""The share of runs that must have scored an item for its gaps to be filled in."""


@dataclass(frozen=True, eq=False, kw_only=True)
class PanelRow(RowScores):
    """A row of any number of runs. Its matrices are runs by items.

    Paired, `items` are first records in the anchor. Unpaired, each run's independent units are
    numbered from 0, and a column is no one item.
    """

    paired: bool
    of_corpus: bool = False
    """Whether it is a corpus metric such as BLEU, whose scores are jackknife pseudovalues."""
    estimated: np.ndarray | None = None
    """The scores that `shared` filled in, if it had to."""

    @cached_property
    def design(self) -> Design:
        return "paired" if self.paired else "unpaired"

    @property
    def is_mean(self) -> bool:
        return not self.of_corpus

    @property
    def single_item(self) -> bool:
        return False

    @property
    def scores(self) -> Floats:
        """The mean of each item's scored attempts; NaN without any."""
        return np.stack(self.item_values)

    @property
    def present(self) -> np.ndarray:
        return np.stack([side.present for side in self.sides])

    @property
    def has_score(self) -> np.ndarray:
        return np.stack([side.repeats > 0 for side in self.sides])

    @property
    def fewest_scores(self) -> int:
        """How many scores the run with the fewest has."""
        return int(self.has_score.sum(axis=1).min())

    def of_runs(self, runs: np.ndarray) -> Self:
        """Only the runs where the mask is true."""
        if runs.all():
            return self
        estimated = None if self.estimated is None else self.estimated[runs]
        return replace(self, sides=tuple(compress(self.sides, runs)), estimated=estimated)

    def shared(self) -> Self:
        """Restrict the row to the items that every run scored (complete cases).

        Scattered gaps in many runs can leave almost none. Then the items that most runs scored are
        kept, with each gap at its item's mean plus its run's lead.
        """
        if not self.paired:
            return self
        share = self.has_score.mean(axis=0)
        if 2 * (share == 1).sum() >= (share >= _MOST_RUNS).sum():
            return self.subset(share == 1)
        row = self.subset(share >= _MOST_RUNS)
        scores, known = row.scores, row.has_score
        usual = np.nanmean(scores, axis=0)
        leads = np.nansum(scores - usual, axis=1) / np.maximum(known.sum(axis=1), 1)
        filled = np.where(known, scores, usual + leads[:, None])
        return replace(row, sides=tuple(map(Observed.one_each, filled)), estimated=~known)


@dataclass(frozen=True, eq=False)
class RunMeans:
    """The runs' mean scores in one row, or in the overall row, on the items that they share."""

    strata: Sequence[Stratum]
    scale: Scale

    @classmethod
    def of_row(cls, row: PanelRow) -> Self:
        stated = np.array([side.error or 0.0 for side in row.sides])
        return cls([Stratum(1.0, row.scores, row.cluster, row.paired, stated)], row.scale)

    @classmethod
    def of_overall(cls, overall: OverallScores, runs: Sequence[int] | None = None) -> Self:
        """Of every run, or of those at these positions."""
        strata = []
        for name, task in overall.tasks.items():
            terms = [task.side(run) for run in runs or range(len(task.rows[0].sides))]
            values = np.full((len(terms), max(len(term.values) for term in terms)), np.nan)
            for line, term in zip(values, terms, strict=True):
                line[: len(term.values)] = term.values
            paired = task.paired or len(terms) == 1
            stated = np.array([term.error or 0.0 for term in terms])
            strata.append(Stratum(overall.weights[name], values, terms[0].cluster, paired, stated))
        return cls(strata, OVERALL)

    @cached_property
    def joint(self) -> JointMeans:
        return JointMeans.of(self.strata, self.scale.span)

    @property
    def gains(self) -> JointMeans:
        """The joint means, signed so that higher is better."""
        return self.joint.times(self.scale.sign)

    @property
    def items(self) -> int:
        """The fewest that a run has; 0 if one has a published mean, whose count is not known."""
        if self._stated.any():
            return 0
        return sum(int(stratum.counts.min()) for stratum in self.strata)

    @cached_property
    def _stated(self) -> Floats:
        return np.max([stratum.errors for stratum in self.strata], axis=0)

    @property
    def known(self) -> np.ndarray:
        """For each run, whether its score's standard error is known."""
        return np.isfinite(self._stated)

    def ranks(self, settings: Settings) -> Ranks:
        """Each run's rank, with its confidence set."""
        return partial_rank_sets(self.gains, self.known, settings.confidence, settings.seed)

    def intervals(self, confidence: float) -> list[Interval | None]:
        """Each run's confidence interval: Wilson's for independent pass/fail, else normal."""
        first, measured = self.strata[0], self._stated == 0
        values = first.values[measured]
        is_rate = self.scale.bounds == UNIT and first.cluster is None
        is_rate = is_rate and is_binary(values[~np.isnan(values)])
        items = sum(stratum.counts[measured].min(initial=FEWEST_ITEMS) for stratum in self.strata)
        low, high = self.scale.bounds or (-np.inf, np.inf)

        def interval(run: int) -> Interval | None:
            mean, count = float(self.joint.means[run]), int(first.counts[run])
            if measured[run] and is_rate:
                return wilson_ci(round(mean * count), count, confidence)
            if not self.known[run] or (measured[run] and items < FEWEST_ITEMS):
                return None
            error = self.joint.errors[run]
            if not measured[run] and len(self.strata) == 1:
                error = first.errors[run]  # Without the padding for the other runs' items.
            half = z_value(confidence) * float(error)
            method = "padded" if measured[run] else "normal"
            return Interval(mean, max(low, mean - half), min(high, mean + half), confidence, method)

        return [*map(interval, range(len(measured)))]


def baseline_keys(pair: Alignment, baseline: Run) -> dict[RowKey, RowKey]:
    """Each row's task and metric under the baseline's own names, by their names in the pair."""
    renamed = pair.runs[0]
    tasks = {task: task for task in baseline.tasks}
    if renamed.tasks != baseline.tasks:
        new, old = (run.records["task"].unique() for run in (renamed, baseline))
        tasks = dict(zip(new, old, strict=True))
    names = zip(renamed.metrics, baseline.metrics, strict=False)  # Computed ones come last.
    metrics = {new: old for new, old in names if old not in renamed.metrics}
    rows = (*pair.rows, *pair.resources)
    return {row.key: (tasks.get(row.task, ""), metrics.get(row.metric, row.metric)) for row in rows}


class _RunScores(NamedTuple):
    """What one run has of a row, for each of its attempts."""

    records: Integers
    """The item's first record in the anchor, or −1."""
    items: Integers
    """The item's number in its pair's row, in rising order."""
    scores: Floats
    units: Floats | None
    """Where items are not its independent units: its clusters' pseudovalues, or a lone item's
    attempts."""
    scale: Scale
    error: float | None

    @classmethod
    def of(cls, row: RowScores, side: int, records: Integers, factor: float) -> Self:
        """One side of a pair's row, in units that are `factor` times the pair's."""
        observed, values = row.sides[side], factor * row.item_values[side]
        has_score, units = ~np.isnan(values), None
        if has_score.sum() == 1:
            units = factor * observed.values
        elif row.cluster is not None and has_score.any():
            units = row.grouped(values[has_score], has_score).pseudovalues
        items = observed.item if row.is_mean else np.flatnonzero(observed.present)
        scores = factor * observed.score if row.is_mean else values[items]
        return cls(records[row.items[items]], items, scores, units, row.scale, observed.error)

    @property
    def shares_items(self) -> bool:
        """Whether at least two of its items are the anchor's."""
        known = self.records[self.records >= 0]
        return bool(len(known) and np.ptp(known))

    def on_records(self, records: Integers) -> Observed:
        """Its attempts at the anchor's items, which these sorted records begin."""
        at = np.minimum(np.searchsorted(records, self.records), len(records) - 1)
        shared = records[at] == self.records
        return Observed.without_positions(len(records), at[shared], self.scores[shared])

    def on_its_own(self) -> Observed:
        """Its independent units, numbered from 0."""
        if self.units is not None:
            return replace(Observed.one_each(self.units), error=self.error)
        distinct, numbers = np.unique(self.items, return_inverse=True)
        return Observed.without_positions(len(distinct), numbers, self.scores)


@dataclass(eq=False)
class _GrowingRow:
    """One row: as the first pair that had it gave it, and what each run has of it, by name."""

    first: RowScores
    anchors: _RunScores
    others: dict[str, _RunScores] = field(default_factory=dict)
    has_totals: bool = False
    """Whether some run has no items of its own here, and so can stand only beside unpaired ones."""

    def to_panel_row(self, entries: Sequence[_RunScores | None]) -> PanelRow:
        """Paired if the anchor and the runs that share items with it are half of those here."""
        first, here = self.first, [entry for entry in entries if entry is not None]
        sharing = sum(entry.shares_items for entry in here)
        paired = bool(sharing > 1 and 2 * sharing >= len(here) and not self.has_totals)
        items, attempts = np.unique(self.anchors.records, return_index=True)
        cluster = None if first.cluster is None else first.cluster[self.anchors.items[attempts]]
        sides = [
            (entry.on_records(items) if paired else entry.on_its_own()) if entry else _ABSENT
            for entry in entries
        ]
        if not paired:
            items, cluster = np.arange(max(side.size for side in sides)), None
        return PanelRow(
            first.task,
            first.metric,
            first.scale if first.computed else _common_scale(here, first.scale.unit),
            tuple(replace(side, size=len(items)) for side in sides),
            items,
            cluster,
            first.resource,
            first.computed,
            paired=paired,
            of_corpus=not first.is_mean,
        )


_ABSENT = Observed.one_each(np.empty(0))


@dataclass(eq=False)
class Joiner:
    """Builds `PanelRow`s from one (anchor, run) pair at a time, keeping only the scores."""

    anchor: Run
    _rows: dict[RowKey, _GrowingRow] = field(default_factory=dict)

    def add(self, name: str, pair: Alignment) -> None:
        records, keys = pair.pairing.first_records(0), baseline_keys(pair, self.anchor)
        for row in (*pair.rows, *pair.resources):
            key = task, metric = keys[row.key]
            # A pair is put in its finer unit of time, and the panel stays in the anchor's.
            ours, theirs = self.anchor.metrics.get(metric), pair.runs[0].metrics.get(row.metric)
            factor, scale = 1.0, row.scale
            if ours and theirs and per_second(ours):
                factor = per_second(ours) / per_second(theirs)
                scale = replace(scale, unit=ours.unit)
            if key not in self._rows:
                first = replace(row, task=task, metric=metric, scale=scale)
                self._rows[key] = _GrowingRow(first, _RunScores.of(row, 0, records, factor))
            self._rows[key].others[name] = _RunScores.of(row, 1, records, factor)
            self._rows[key].has_totals |= pair.runs[1].layout == "totals"

    def rows(self, names: Sequence[str]) -> list[PanelRow]:
        """Every row, with a side for each of these runs. A pooled resource has no task."""
        joined = []
        for _, row in sorted(self._rows.items()):
            entries = {**row.others, self.anchor.name: row.anchors}
            joined.append(row.to_panel_row([entries.get(name) for name in names]))
        return joined


def _common_scale(entries: Sequence[_RunScores], unit: str) -> Scale:
    """The narrowest of the pairs' ranges that holds every run's scores."""
    scores = np.concatenate([entry.scores[~np.isnan(entry.scores)] for entry in entries])
    ranges = {entry.scale.bounds for entry in entries}
    fitting = sorted((bounds for bounds in ranges if bounds and holds(bounds, scores)), key=np.ptp)
    return Scale(
        fitting[0] if fitting and None not in ranges else None,
        all(entry.scale.higher_is_better for entry in entries),
        unit,
    )
