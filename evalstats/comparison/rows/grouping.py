"""Pooling rows into one, and splitting one into groups of its items."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from evalstats.comparison.rows.scores import Observed, RowScores
from evalstats.stats.checks import Integers


def pooled(rows: Sequence[RowScores]) -> RowScores:
    """One metric's rows as a single row, on the scale of the first."""
    if len(rows) == 1:
        return rows[0]
    starts = np.cumsum([0, *(len(row.items) for row in rows)])
    before, after = (
        Observed(
            int(starts[-1]),
            np.concatenate([start + own.item for start, own in zip(starts, side, strict=False)]),
            np.concatenate([own.score for own in side]),
            np.concatenate([own.position for own in side]),
        )
        for side in zip(*(row.sides for row in rows), strict=True)
    )
    clusters = [row.cluster for row in rows if row.cluster is not None]
    return replace(
        rows[0],
        task="",
        baseline=before,
        candidate=after,
        items=np.concatenate([row.items for row in rows]),
        cluster=np.concatenate(clusters) if clusters else None,
    )


def split(row: RowScores, labels: Integers, names: Sequence[str]) -> Iterator[RowScores]:
    """A row for each name that has items. `labels` gives each item's position in `names`."""
    members = _members(labels, len(names))
    number = np.empty(len(labels), dtype=np.int64)
    for own in members:
        number[own] = np.arange(len(own))
    attempts = [_members(labels[side.item], len(names)) for side in row.sides]
    for name, own, *lines in zip(names, members, *attempts, strict=True):
        before, after = (
            Observed(len(own), number[side.item[at]], side.score[at], side.position[at])
            for side, at in zip(row.sides, lines, strict=True)
        )
        if before.item.size or after.item.size:
            yield replace(
                row,
                task=name,
                baseline=before,
                candidate=after,
                items=row.items[own],
                cluster=None if row.cluster is None else row.cluster[own],
            )


def _members(labels: Integers, count: int) -> list[Integers]:
    """For each label, where it occurs."""
    ends = np.cumsum(np.bincount(labels, minlength=count))
    return np.split(np.argsort(labels, kind="stable"), ends[:-1])
