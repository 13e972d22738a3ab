"""Many runs as one table of item scores for each task and metric.

Every run is aligned with one of them, the anchor, by the rules for a pair.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import compress
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from evalstats.comparison.align.alignment import Alignment, align
from evalstats.comparison.align.computed.choice import Request
from evalstats.comparison.align.names import check_names
from evalstats.comparison.align.units import per_second
from evalstats.comparison.rows.margin import margins_of
from evalstats.comparison.rows.scores import RowScores
from evalstats.comparison.scale import Scale, holds
from evalstats.comparison.settings import Settings
from evalstats.errors import InputError
from evalstats.notes import Note, listed
from evalstats.run import Run
from evalstats.stamp import named_apart
from evalstats.stats.checks import Floats, Integers
from evalstats.study.notes import gathered, require_two
from evalstats.study.rows import PanelRow

MAX_RUNS = 500
MAX_SCORES = 50_000_000

RowKey = tuple[str, str]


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
    pairs: bool


@dataclass(frozen=True, eq=False, kw_only=True)
class Panel:
    runs: tuple[Run, ...]
    anchor: Run
    rows: tuple[PanelRow, ...]
    resources: tuple[PanelRow, ...]
    """Latency, cost and tokens, each pooled over the tasks."""
    other_items: tuple[np.ndarray, ...]
    """For each run, codes for the items that it has and the anchor lacks."""
    left_out: Mapping[str, str]
    """Why each of the runs that are not here could not be aligned."""
    notes: tuple[Note, ...]

    @classmethod
    def of(cls, runs: Sequence[Run], settings: Settings) -> Self:
        """Raises `InputError` unless at least two of the runs go together."""
        request = Request.of(runs, settings)
        check_names([*map(request.declared_in, runs)], settings)
        items = _item_codes(runs)
        first, second, *_ = _by_typicality(runs, items, settings)
        panel = cls._around(first, runs, items, settings)
        if 2 * len(panel.runs) < len(runs) and second.name in panel.left_out:
            with suppress(InputError):  # The anchor may itself be the odd one out.
                other = cls._around(second, runs, items, settings)
                panel = max(panel, other, key=lambda own: len(own.runs))
        require_two(len(panel.runs), panel.left_out)
        return panel

    @classmethod
    def _around(
        cls, anchor: Run, runs: Sequence[Run], items: Sequence[Integers], settings: Settings
    ) -> Self:
        own = aligned(anchor, anchor, settings)
        kept, entries, other_items, left_out, notes = [], [], [], {}, {}
        for run, codes in zip(runs, items, strict=True):
            try:
                pair = own if run is anchor else aligned(anchor, run, settings)
            except InputError as error:
                left_out[run.name] = f"it cannot be compared with {anchor.name}. {error}"[:-1]
                continue
            kept.append(run)
            entries.append(dict(_entries(pair, anchor, is_anchor=run is anchor)))
            unmatched = pair.pairing.first_records(0)[pair.pairing.items[1]] < 0
            other_items.append(np.unique(codes[unmatched & (run is not anchor)]))
            notes[run.name] = [*run.notes, *_pair_notes(pair, anchor, run)]

        def joined(rows: Sequence[RowScores]) -> list[PanelRow]:
            return [_joined(own, row, [e.pop(row.key, None) for e in entries]) for row in rows]

        rows = joined(own.rows)
        scaled = [replace(old, scale=row.scale) for old, row in zip(own.rows, rows, strict=True)]
        margins = zip(rows, margins_of(scaled, own.settings), strict=True)
        return cls(
            runs=tuple(kept),
            anchor=anchor,
            rows=tuple(replace(row, margin=margin) for row, margin in margins),
            resources=tuple(joined(own.resources)),
            other_items=tuple(other_items),
            left_out=left_out,
            notes=tuple(gathered(notes)),
        )

    def keeping(self, runs: np.ndarray, reason: str) -> Self:
        """Only the runs where the mask is true. The others are left out for this reason."""
        if runs.all():
            return self
        return replace(
            self,
            runs=tuple(compress(self.runs, runs)),
            rows=tuple(row.of_runs(runs) for row in self.rows),
            resources=tuple(row.of_runs(runs) for row in self.resources),
            other_items=tuple(compress(self.other_items, runs)),
            left_out={**self.left_out, **{run.name: reason for run in compress(self.runs, ~runs)}},
        )


def checked_runs(runs: Sequence[Run]) -> list[Run]:
    """The runs under names that tell them apart, if they are runs, and not too few or many."""
    if isinstance(runs, Run | str) or not all(isinstance(run, Run) for run in runs):
        raise InputError("Give a list of runs, such as read_runs(path) returns.")
    if len(runs) < 2:
        found = f"There is only one run, {runs[0].name}" if runs else "There is no run"
        raise InputError(f"{found}. Load at least two, or say which column names the runs.")
    scores = sum(len(run.scores) for run in runs)
    for count, most, noun in ((len(runs), MAX_RUNS, "runs"), (scores, MAX_SCORES, "scores")):
        if count > most:
            raise InputError(f"{count:,} {noun} is past the limit of {most:,}. Load fewer runs.")
    return named_apart(runs)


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
        tasks = dict(
            zip(renamed.records["task"].unique(), baseline.records["task"].unique(), strict=True)
        )
    names = zip(renamed.metrics, baseline.metrics, strict=False)  # Computed ones come last.
    metrics = {new: old for new, old in names if old not in renamed.metrics}
    rows = (*pair.rows, *pair.resources)
    return {row.key: (tasks.get(row.task, ""), metrics.get(row.metric, row.metric)) for row in rows}


def _item_codes(runs: Sequence[Run]) -> list[Integers]:
    """For each record of each run, a number that its item has in any run."""
    keys = [run.records["item"] if run.has_ids or run.texts is None else run.texts for run in runs]
    item = pd.factorize(pd.concat(keys, ignore_index=True))[0]
    task, tasks = pd.factorize(pd.concat([run.records["task"] for run in runs], ignore_index=True))
    return np.split(item * len(tasks) + task, np.cumsum([*map(len, keys)])[:-1])


def _by_typicality(runs: Sequence[Run], items: Sequence[Integers], settings: Settings) -> list[Run]:
    """First the run with the most of what half the runs have, the most tasks, and then the last."""
    distinct = [pd.unique(own) for own in items]
    codes = pd.factorize(np.concatenate(distinct))[0]
    holders = np.bincount(codes)[codes]
    is_usual = np.split(2 * holders >= len(runs), np.cumsum([*map(len, distinct)])[:-1])
    metrics = Counter(name for run in runs for name in run.metrics)
    layouts = Counter(run.layout for run in runs)

    def merit(index: int) -> tuple[int, ...]:
        run = runs[index]
        return (
            bool(run.scores["score"].notna().any()),
            set(settings.metrics) <= run.metrics.keys(),
            layouts[run.layout],
            sum(2 * metrics[name] >= len(runs) for name in run.metrics),
            int(is_usual[index].sum()),
            len(run.tasks),
            index,
        )

    return [runs[index] for index in sorted(range(len(runs)), key=merit, reverse=True)]


def _entries(
    pair: Alignment, anchor: Run, *, is_anchor: bool
) -> Iterator[tuple[RowKey, _RunScores]]:
    first, keys = pair.pairing.first_records(0), keys_in(pair, anchor)
    for row in (*pair.rows, *pair.resources):
        side, key = row.baseline if is_anchor else row.candidate, keys[row.key]
        # A pair is put in its finer unit of time, and the panel stays in the anchor's.
        ours, theirs = anchor.metrics.get(key[1]), pair.runs[0].metrics.get(row.metric)
        factor = (
            per_second(ours) / per_second(theirs) if ours and theirs and per_second(ours) else 1
        )
        values = factor * row.item_values[0 if is_anchor else 1]
        own, has_score = side.present, ~np.isnan(values)
        attempts = np.bincount(side.item, minlength=side.size)
        units = None
        if has_score.sum() == 1:
            units = factor * side.values
        elif row.cluster is not None and has_score.any():
            units = row.grouped(values[has_score], has_score).pseudovalues
        shared = int((own & row.baseline.present).sum())
        yield (
            key,
            _RunScores(
                first[row.items[own]],
                values[own],
                (has_score[own] * side.repeats[own] / attempts[own]).astype(np.float32),
                units,
                row.scale,
                pairs=not is_anchor and shared >= 2,
            ),
        )


def _joined(own: Alignment, row: RowScores, entries: Sequence[_RunScores | None]) -> PanelRow:
    """Paired if the runs that share items with the anchor make, with it, half of those here."""
    here = [entry for entry in entries if entry is not None]
    pairing = sum(entry.pairs for entry in here)
    paired = pairing > 0 and 2 * (pairing + 1) >= len(here)
    records = own.pairing.first_records(0)[row.items[row.baseline.present]]
    order = np.argsort(records)
    records = records[order]
    cluster = None if row.cluster is None else row.cluster[row.baseline.present][order]
    if not paired:
        entries = [entry and _as_units(entry) for entry in entries]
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
        task=row.task,
        metric=row.metric,
        title=row.computed.title(row.metric) if row.computed else row.metric,
        is_mean=row.is_mean,
        apart=row.resource or row.is_one_class,
        scale=row.scale if row.computed else _common_scale(row.scale, here),
        margin=0.0,
        paired=paired,
        scores=scores,
        scored=scored,
        records=records,
        cluster=cluster,
    )


def _as_units(entry: _RunScores) -> _RunScores:
    if entry.units is not None:
        entry = entry._replace(scores=entry.units, scored=np.ones(len(entry.units)))
    return entry._replace(records=np.arange(len(entry.scores)))


def _common_scale(anchors: Scale, entries: Sequence[_RunScores]) -> Scale:
    """The narrowest of the pairs' ranges that holds every run's scores."""
    scores = np.concatenate([entry.scores[~np.isnan(entry.scores)] for entry in entries])
    ranges = {entry.scale.bounds for entry in entries}
    fitting = sorted((own for own in ranges if own and holds(own, scores)), key=np.ptp)
    return Scale(
        fitting[0] if fitting and None not in ranges else None,
        all(entry.scale.higher_is_better for entry in entries),
        anchors.unit,
    )


def _pair_notes(pair: Alignment, anchor: Run, run: Run) -> Iterator[Note]:
    """What aligning brought to light, without what the readers said of either run."""
    if run is anchor:
        return
    of_readers = {note.code for note in (*anchor.notes, *run.notes)}
    for note in pair.notes:
        if note.code not in of_readers:
            yield Note(note.code, f"Beside {anchor.name} as the baseline: {note.text}")
    if extra := pair.unmatched[1]:
        yield Note("missing_tasks", f"Not compared, since other runs lack it: {listed([*extra])}.")
