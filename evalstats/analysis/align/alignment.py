"""Two runs as rows of corresponding scores: all that a comparison is decided from."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any, Self

import numpy as np

from evalstats.analysis.align.clusters import with_clusters
from evalstats.analysis.align.computed.choice import Request
from evalstats.analysis.align.computed.rows import with_computed
from evalstats.analysis.align.failures import cache_notes, failures_in, unmatched_notes
from evalstats.analysis.align.names import (
    check_names,
    choose_metrics,
    has_quality,
    reconcile,
    unmatched_metrics,
)
from evalstats.analysis.align.pairing import Pairing, observed_by_task
from evalstats.analysis.align.roles import Asides, find_asides, pair_runs, with_asides
from evalstats.analysis.align.scales import require_one_scale, scales_of
from evalstats.analysis.scores import Observed, RowScores, pooled
from evalstats.errors import InputError
from evalstats.model.notes import Note, counted, listed, such_as
from evalstats.model.run import MAX_ROWS, Run
from evalstats.model.settings import Settings
from evalstats.stats.checks import Integers

Unmatched = tuple[tuple[str, ...], tuple[str, ...]]
"""For each run, the tasks, metrics or "task (metric)" that it has and the other lacks."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Alignment:
    """Two runs' scores, matched item by item into rows: the input of `decide`."""

    pairing: Pairing
    rows: tuple[RowScores, ...]
    resources: tuple[RowScores, ...]
    """Latency, cost and tokens, each pooled over the compared tasks."""
    unmatched: Unmatched
    settings: Settings
    notes: tuple[Note, ...]
    kept: np.ndarray | None = None
    """For each item, whether the rows have it. None when they have all."""
    _spare: dict[str, tuple[RowScores, ...]] = field(init=False, default_factory=dict, repr=False)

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

    def subset(self, items: np.ndarray) -> Self:
        """Only the items where the mask is true, on the scales that all the items gave."""
        if not (rows := _subset(self.rows, items)):
            raise InputError("No item is left that both runs have. Leave out fewer.")
        # Leaving items out is an edit of the design, unless the user vouched for it.
        settings = replace(self.settings, design_fixed=bool(self.settings.design_fixed))
        return replace(
            self,
            rows=rows,
            resources=_subset(self.resources, items),
            settings=settings,
            kept=items if self.kept is None else items & self.kept,
        )

    def rows_for(self, metric: str) -> tuple[RowScores, ...]:
        """The rows that any metric of both runs would have, whether or not it decides."""
        if metric not in self._spare:
            rows = [row for row in rows_of(self.pairing, metric, self.settings) if row.is_shared]
            self._spare[metric] = tuple(rows) if self.kept is None else _subset(rows, self.kept)
        return self._spare[metric]

    def under(self, choices: Mapping[str, Any], metrics: Collection[str]) -> Self:
        """Realign these metrics' rows with an answer's choices added to the settings."""
        chosen = replace(self, settings=self.settings.with_choices(choices))
        others = (row for row in self.rows if row.metric not in metrics)
        return replace(chosen, rows=(*others, *chain(*map(chosen.rows_for, metrics))))


def align(
    baseline: Run,
    candidate: Run,
    settings: Settings,
    asides: Asides | None = None,
    *,
    scores_only: bool = False,
) -> Alignment:
    """Match the runs' tasks, metrics and items, and put each row on its scale.

    Among more than two runs, `asides` are the metrics that all of them show to be no scores.
    With `scores_only`, resources are not gathered.
    """
    request = Request.of((baseline, candidate), settings)
    baseline, candidate = map(request.declared_in, (baseline, candidate))
    baseline, candidate, notes = reconcile(baseline, candidate, request.settings)
    pairing, matched = pair_runs(baseline, candidate)
    if asides is None:
        asides = find_asides(pairing.runs, settings, [pairing])
    baseline, candidate = (with_asides(run, asides) for run in pairing.runs)
    pairing = replace(pairing, runs=(baseline, candidate)) if asides else pairing
    metrics = choose_metrics(baseline, candidate, request.settings)
    pairing, clustered = with_clusters(pairing, settings)
    metrics = [name for name in metrics if name != pairing.cluster_column] or metrics
    every = [row for metric in metrics for row in rows_of(pairing, metric, settings)]
    pairing, every, remarks = with_computed(pairing, every, request)
    kept, tasks = None, [run.tasks for run in pairing.runs]
    if settings.where:
        kept = pairing.items_where(settings.where)
        every = [row.subset(kept[row.items]) for row in every if kept[row.items].any()]
        tasks = [tuple(sorted({*run} & {row.task for row in every})) for run in tasks]
        if not any(row.is_shared for row in every):
            raise InputError(f"The runs share no item where {settings.scope}. Filter by less.")
        text = f"Exploration: only the items where {settings.scope}."
        notes = [Note("filtered", text), *notes]
    rows, (ours, theirs) = shared_rows(every, tasks)
    resources = () if scores_only else _resource_rows(pairing, {row.task for row in rows}, settings)
    if not rows:
        raise InputError(f"No task has {listed([*metrics])} in both runs. Choose other metrics.")
    return Alignment(
        pairing=pairing,
        rows=rows,
        resources=resources if kept is None else _subset(resources, kept),
        kept=kept,
        unmatched=(
            (*ours, *unmatched_metrics(baseline, candidate, settings)),
            (*theirs, *unmatched_metrics(candidate, baseline, settings)),
        ),
        settings=replace(settings, by=None),
        notes=(
            *notes,
            *matched,
            *clustered,
            *cache_notes(pairing.runs, settings),
            *pairing_notes(pairing, rows),
            *remarks,
            *unmatched_notes(pairing.runs, settings),
        ),
    )


def align_alone(run: Run, settings: Settings) -> Alignment:
    """Pair a run with itself, to get the rows that a comparison of it would have."""
    request = Request.of([run], settings)
    run = request.declared_in(run)
    pairing, clustered = with_clusters(Pairing.alone(run), settings)
    check_names([run], settings)
    metrics = choose_metrics(run, run, request.settings) if has_quality(run) else []
    scored = [row for metric in metrics for row in rows_of(pairing, metric, settings)]
    pairing, rows, notes = with_computed(pairing, scored, request)
    return Alignment(
        pairing=pairing,
        rows=tuple(rows),
        resources=(),
        unmatched=((), ()),
        settings=request.settings,
        notes=(*run.notes, *clustered, *notes),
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


def _resource_rows(
    pairing: Pairing, tasks: Collection[str], settings: Settings
) -> tuple[RowScores, ...]:
    before, after = ({m.name for m in run.metrics.values() if m.resource} for run in pairing.runs)
    by_task = (
        [row for row in rows_of(pairing, metric, settings) if row.task in tasks]
        for metric in sorted(before & after)
    )
    return tuple(replace(pooled(rows), task="") for rows in by_task if rows)


def _subset(rows: Sequence[RowScores], items: np.ndarray) -> tuple[RowScores, ...]:
    kept = (row.subset(items[row.items]) for row in rows)
    return tuple(row for row in kept if row.is_shared)


def rows_of(pairing: Pairing, metric: str, settings: Settings) -> list[RowScores]:
    """A metric's row in each task where either run measured it."""
    sides = zip(*(_observations(pairing, side, metric, settings) for side in (0, 1)), strict=True)
    tasks = {
        task: (np.arange(start, start + before.size), before, after)
        for task, start, (before, after) in zip(pairing.tasks, pairing.starts, sides, strict=False)
        if before.item.size or after.item.size
    }
    scores = {task: (before.values, after.values) for task, (_, before, after) in tasks.items()}
    described = [run.metrics[metric] for run in pairing.runs]
    require_one_scale(
        described, [[pair[side] for pair in scores.values()] for side in (0, 1)], settings
    )
    scales = scales_of(
        described, {task: np.append(*pair) for task, pair in scores.items()}, settings
    )
    clusters, resource = pairing.clusters, any(of_run.resource for of_run in described)
    return [
        RowScores(
            task,
            metric,
            scales[task],
            (before, after),
            items,
            None if clusters is None else clusters[items],
            resource,
        )
        for task, (items, before, after) in tasks.items()
    ]


def _observations(pairing: Pairing, side: int, metric: str, settings: Settings) -> list[Observed]:
    """One run's observations in each task, less what the settings call failures to score."""
    side = min(side, pairing.sides[-1])
    if (side, metric) not in pairing.observed:
        pairing.observed[side, metric] = [*observed_by_task(pairing, side, metric)]
    observed = pairing.observed[side, metric]
    if (failed := failures_in(pairing.runs[side], metric, settings)) is None:
        return observed
    return [
        replace(task, score=np.where(failed[task.position], np.nan, task.score))
        for task in observed
    ]


def pairing_notes(pairing: Pairing, rows: Sequence[RowScores]) -> Iterator[Note]:
    """Yield each run's notes from reading, and notes on how the items were matched."""
    before, after = pairing.runs
    for run, other, name in ((before, after, "Baseline"), (after, before, "Candidate")):
        yield from (
            Note(note.code, f"{name}: {note.text}") for note in run.notes if note not in other.notes
        )
    yield from (note for note in before.notes if note in after.notes)
    if moved := pairing.overruled:
        yield Note(
            "text_mismatch",
            f"{counted(len(moved), 'id belongs', 'ids belong')} to different questions in the two"
            f" runs{such_as(moved)}, so items were matched by their questions.",
        )
    elif pairing.by_text.any():
        yield Note(
            "paired_by_text", "Items have no ids in common, so they were matched by their text."
        )
    if pairing.mismatched.any():
        ids = pairing.ids(pairing.mismatched)
        yield Note(
            "text_mismatch",
            f"{counted(len(ids), 'item has', 'items have')} the same id but a different text in the"
            f" two runs{such_as(ids)}. Unless only the prompt's wording changed, these"
            " are not the same questions.",
        )
    if all(row.resource for row in rows) and not any(map(has_quality, pairing.runs)):
        text = "The runs measure only time or cost, so the verdict says nothing of their quality."
        yield Note("resources_only", text)
    ranges: dict[str, set[str]] = {}
    for row in rows:
        ranges.setdefault(row.metric, set()).add(row.scale.range)
    for metric, scales in ranges.items():
        if len(scales) > 1:
            yield Note(
                "mixed_scales",
                f"“{metric}” is read on different scales in different tasks:"
                f" {listed(sorted(scales))}.",
            )
