"""Two runs as rows of corresponding scores: all that a comparison is decided from."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from evalstats.comparison.align.computed.choice import Request
from evalstats.comparison.align.computed.rows import with_computed
from evalstats.comparison.align.names import choose_metrics, lone_metrics, reconcile
from evalstats.comparison.align.notes import pairing_notes
from evalstats.comparison.align.pairing import Pairing
from evalstats.comparison.align.rows import rows_of
from evalstats.comparison.rows.grouping import pooled
from evalstats.comparison.rows.scores import RowScores
from evalstats.comparison.settings import Settings
from evalstats.errors import InputError
from evalstats.notes import Note, listed
from evalstats.run import MAX_ROWS, Run
from evalstats.stats.checks import Integers

Unmatched = tuple[tuple[str, ...], tuple[str, ...]]
"""For each run, the tasks, metrics or "task (metric)" that it has and the other lacks."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Alignment:
    """Made once by `align`, and decided any number of times."""

    pairing: Pairing
    rows: tuple[RowScores, ...]
    resources: tuple[RowScores, ...]
    """Latency, cost and tokens, each pooled over the compared tasks."""
    unmatched: Unmatched
    settings: Settings
    notes: tuple[Note, ...]

    @property
    def runs(self) -> tuple[Run, Run]:
        """The whole runs, under their common names for tasks and metrics."""
        return self.pairing.runs

    def item_maximum(self, by_record: Sequence[Integers]) -> Integers:
        """For each item, the largest of the numbers that its records have in either run."""
        largest = np.zeros(self.pairing.size, dtype=np.int64)
        for items, numbers in zip(self.pairing.items, by_record, strict=True):
            np.maximum.at(largest, items, numbers)
        return largest

    def in_tasks(self, tasks: Collection[str]) -> np.ndarray:
        """For each item, whether it belongs to one of the tasks."""
        return np.repeat(np.isin(self.pairing.tasks, [*tasks]), np.diff(self.pairing.starts))

    def keeping(self, items: np.ndarray) -> Self:
        """Only the items where the mask is true, on the scales that all the items gave."""
        if not (rows := _kept(self.rows, items)):
            raise InputError("No item is left that both runs have. Leave out fewer.")
        # Leaving items out is an edit of the design, unless the user vouched for it.
        settings = replace(self.settings, design_fixed=bool(self.settings.design_fixed))
        return replace(self, rows=rows, resources=_kept(self.resources, items), settings=settings)


def align(baseline: Run, candidate: Run, settings: Settings) -> Alignment:
    """Match the runs' tasks, metrics and items, and put each row on its scale."""
    request = Request.of((baseline, candidate), settings)
    baseline, candidate = map(request.declared_in, (baseline, candidate))
    baseline, candidate, notes = reconcile(baseline, candidate, request.settings)
    metrics = choose_metrics(baseline, candidate, request.settings)
    pairing = Pairing.of(baseline, candidate)
    every = [row for metric in metrics for row in rows_of(pairing, metric, settings)]
    pairing, every, remarks = with_computed(pairing, every, request)
    rows, (ours, theirs) = shared_rows(every, [run.tasks for run in pairing.runs])
    if not rows:
        raise InputError(f"No task has {listed([*metrics])} in both runs. Choose other metrics.")
    return Alignment(
        pairing=pairing,
        rows=rows,
        resources=_resources(pairing, {row.task for row in rows}, settings),
        unmatched=(
            (*ours, *lone_metrics(baseline, candidate, settings)),
            (*theirs, *lone_metrics(candidate, baseline, settings)),
        ),
        settings=replace(settings, by=None),
        notes=(*notes, *pairing_notes(pairing, rows), *remarks),
    )


def shared_rows(
    every: Sequence[RowScores], tasks: Sequence[Sequence[str]]
) -> tuple[tuple[RowScores, ...], Unmatched]:
    """The rows that both runs have, and the names of the others. `tasks` are each run's own."""
    every = sorted(every, key=lambda row: row.key)
    rows = tuple(row for row in every if row.is_shared)
    if len(rows) > MAX_ROWS:
        raise InputError(
            f"That makes {len(rows):,} rows, past the limit of {MAX_ROWS:,}. Group by another"
            " column."
        )

    def only_in(side: int) -> tuple[str, ...]:
        theirs = set(tasks[1 - side])
        lacking = (row for row in every if row.task in theirs and not row.sides[1 - side].item.size)
        return (
            *(task for task in tasks[side] if task not in theirs),
            *(f"{row.task} ({row.metric})" for row in lacking),
        )

    return rows, (only_in(0), only_in(1))


def _resources(
    pairing: Pairing, tasks: Collection[str], settings: Settings
) -> tuple[RowScores, ...]:
    before, after = ({m.name for m in run.metrics.values() if m.resource} for run in pairing.runs)
    by_task = (
        [row for row in rows_of(pairing, metric, settings) if row.task in tasks]
        for metric in sorted(before & after)
    )
    return tuple(replace(pooled(rows), task="") for rows in by_task if rows)


def _kept(rows: Sequence[RowScores], items: np.ndarray) -> tuple[RowScores, ...]:
    kept = (row if (own := items[row.items]).all() else row.keeping(own) for row in rows)
    return tuple(row for row in kept if row.is_shared)
