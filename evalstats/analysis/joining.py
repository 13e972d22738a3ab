"""From the rows of many pairs, each with the anchor as its baseline, to one table a row."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from evalstats.analysis.align.alignment import Alignment, align
from evalstats.analysis.align.units import per_second
from evalstats.analysis.margin import margins_of
from evalstats.analysis.panel_rows import PanelRow
from evalstats.analysis.scale import Scale, holds
from evalstats.analysis.scores import RowScores
from evalstats.model.run import Run
from evalstats.model.settings import Settings
from evalstats.stats.checks import Floats, Integers

RowKey = tuple[str, str]


def aligned(baseline: Run, candidate: Run, settings: Settings) -> Alignment:
    """`align`, without the choices that are about other runs' tasks and metrics."""

    def between(
        names: Mapping[str, str], ours: Sequence[str], theirs: Sequence[str]
    ) -> dict[str, str]:
        both_ways = {**{new: old for old, new in names.items()}, **names}
        return {
            old: new
            for old, new in both_ways.items()
            if old in theirs and new in ours and new not in theirs
        }

    fitted = replace(
        settings.fitted_to(baseline, candidate),
        metrics=settings.metrics,
        task_names=between(settings.task_names, baseline.tasks, candidate.tasks),
        metric_names=between(settings.metric_names, [*baseline.metrics], [*candidate.metrics]),
    )
    return align(baseline, candidate, fitted)


def keys_in(pair: Alignment, baseline: Run) -> dict[RowKey, RowKey]:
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
    """What one run has of a row, for each of its own items."""

    records: Integers
    """The item's first record in the anchor, or −1."""
    scores: Floats
    scored: np.ndarray
    units: Floats | None
    """Where items are not its independent units: its clusters' pseudovalues, or a lone item's
    attempts."""
    scale: Scale

    @classmethod
    def of(cls, row: RowScores, side: int, records: Integers, factor: float) -> "_RunScores":
        observed, values = row.sides[side], factor * row.item_values[side]
        own, has_score = observed.present, ~np.isnan(values)
        units = None
        if has_score.sum() == 1:
            units = factor * observed.values
        elif row.cluster is not None and has_score.any():
            units = row.grouped(values[has_score], has_score).pseudovalues
        attempts = np.bincount(observed.item, minlength=observed.size)[own]
        scored = ((has_score * observed.repeats)[own] / attempts).astype(np.float32)
        return cls(records[row.items[own]], values[own], scored, units, row.scale)

    def unpaired(self) -> "_RunScores":
        """Its independent units, numbered from 0."""
        own = self
        if self.units is not None:
            own = self._replace(scores=self.units, scored=np.ones(len(self.units)))
        return own._replace(records=np.arange(len(own.scores)))


@dataclass(eq=False)
class _GrowingRow:
    """One row: as the first pair that had it gave it, and what each run has of it."""

    first: RowScores
    anchors: _RunScores
    others: dict[str, _RunScores] = field(default_factory=dict)


@dataclass(eq=False)
class Joiner:
    """Takes pairs one at a time, and keeps only their items' scores."""

    anchor: Run
    _rows: dict[RowKey, _GrowingRow] = field(default_factory=dict)

    def add(self, name: str, pair: Alignment) -> None:
        records, keys = pair.pairing.first_records(0), keys_in(pair, self.anchor)
        for row in (*pair.rows, *pair.resources):
            key = task, metric = keys[row.key]
            # A pair is put in its finer unit of time, and the panel stays in the anchor's.
            ours, theirs = self.anchor.metrics.get(metric), pair.runs[0].metrics.get(row.metric)
            factor, scale = 1.0, row.scale
            if ours and theirs and per_second(ours):
                factor, scale = (
                    per_second(ours) / per_second(theirs),
                    replace(scale, unit=ours.unit),
                )
            if key not in self._rows:
                first = replace(row, task=task, metric=metric, scale=scale)
                self._rows[key] = _GrowingRow(first, _RunScores.of(row, 0, records, factor))
            self._rows[key].others[name] = _RunScores.of(row, 1, records, factor)

    def rows(self, names: Sequence[str], settings: Settings) -> list[PanelRow]:
        """The rows by task, with a line for each of these runs."""
        gathered = [own for (task, _), own in sorted(self._rows.items()) if task]
        rows = [*self._joined(gathered, names)]
        scaled = [
            replace(own.first, scale=row.scale) for own, row in zip(gathered, rows, strict=True)
        ]
        margins = zip(rows, margins_of(scaled, settings), strict=True)
        return [replace(row, margin=margin) for row, margin in margins]

    def resources(self, names: Sequence[str]) -> list[PanelRow]:
        return [*self._joined([own for (task, _), own in self._rows.items() if not task], names)]

    def _joined(self, gathered: Sequence[_GrowingRow], names: Sequence[str]) -> Iterator[PanelRow]:
        for own in gathered:
            entries = {**own.others, self.anchor.name: own.anchors}
            yield _row(own.first, own.anchors, [entries.get(name) for name in names])


def _row(first: RowScores, anchors: _RunScores, entries: Sequence[_RunScores | None]) -> PanelRow:
    """Paired if the anchor and the runs that share items with it are half of those here."""
    here = [entry for entry in entries if entry is not None]
    sharing = sum((entry.records >= 0).sum() > 1 for entry in here)
    paired = bool(sharing > 1 and 2 * sharing >= len(here))
    order = np.argsort(anchors.records)
    records = anchors.records[order]
    cluster = None if first.cluster is None else first.cluster[first.baseline.present][order]
    if not paired:
        entries = [entry and entry.unpaired() for entry in entries]
        records, cluster = np.arange(max(len(entry.scores) for entry in entries if entry)), None
    scores = np.full((len(entries), len(records)), np.nan)
    scored = np.full(scores.shape, np.nan, dtype=np.float32)
    for index, entry in enumerate(entries):
        if entry is not None:
            at = np.minimum(np.searchsorted(records, entry.records), len(records) - 1)
            found = records[at] == entry.records
            scores[index, at[found]] = entry.scores[found]
            scored[index, at[found]] = entry.scored[found]
    return PanelRow(
        task=first.task,
        metric=first.metric,
        title=first.computed.title(first.metric) if first.computed else first.metric,
        is_mean=first.is_mean,
        apart=first.resource or first.is_one_class,
        scale=first.scale if first.computed else _common_scale(here, first.scale.unit),
        margin=0.0,
        paired=paired,
        scores=scores,
        scored=scored,
        records=records,
        cluster=cluster,
    )


def _common_scale(entries: Sequence[_RunScores], unit: str) -> Scale:
    """The narrowest of the pairs' ranges that holds every run's scores."""
    scores = np.concatenate([entry.scores[~np.isnan(entry.scores)] for entry in entries])
    ranges = {entry.scale.bounds for entry in entries}
    fitting = sorted((own for own in ranges if own and holds(own, scores)), key=np.ptp)
    return Scale(
        fitting[0] if fitting and None not in ranges else None,
        all(entry.scale.higher_is_better for entry in entries),
        unit,
    )
