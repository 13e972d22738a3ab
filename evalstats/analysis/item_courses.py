"""The items that broke and stayed broken, apart from those that keep flipping."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

import numpy as np

from evalstats.analysis.panel_rows import PanelRow
from evalstats.model.run import Run
from evalstats.stats.checks import Integers

_LEAST_SWING = 0.25
"""The share of the range over which an item must move to count as having changed."""
_GOOD_BEFORE, _GOOD_SINCE = 0.8, 0.1
_FEWEST_A_SIDE = 3
"""Runs before an item broke, and since, unless it broke at a confirmed step."""
_FEWEST_FLIPS, _FLIPPING = 3, 0.25


@dataclass(frozen=True, kw_only=True)
class ItemCourse:
    """An item that broke and stayed broken, or one that keeps flipping."""

    task: str
    metric: str
    item: str
    question: str
    good: tuple[bool | None, ...]
    """For each run, whether the item was in the better half of its own range."""
    flips: int
    broke_at: int | None


def item_courses(
    row: PanelRow, positions: Integers, runs: int, anchor: Run, steps: Collection[int]
) -> Iterator[ItemCourse]:
    """`row` has a line for each of `positions` among the runs, and `steps` are its falls."""
    gains = row.scale.sign * row.scores
    low, high = gains.min(axis=0), gains.max(axis=0)
    swings = np.flatnonzero(high - low >= _LEAST_SWING * (row.scale.span or np.ptp(gains) or 1))
    good = (gains > (low + high) / 2)[:, swings]
    flips = (good[1:] != good[:-1]).sum(axis=0)
    earlier = np.arange(1, len(good))[:, None]
    so_far = np.cumsum(good, axis=0)
    before, since = so_far[:-1] / earlier, (so_far[-1] - so_far[:-1]) / earlier[::-1]
    settled = np.minimum(earlier, earlier[::-1]) >= _FEWEST_A_SIDE
    counts = np.isin(positions[1:], [*steps])[:, None] | settled
    breaks = counts & (before >= _GOOD_BEFORE) & (since <= _GOOD_SINCE) & ~good[1:] & ~good[-1]
    broke = breaks.any(axis=0)
    at = 1 + np.where(breaks, before - since, -1).argmax(axis=0)
    told = np.flatnonzero(broke | (flips >= max(_FEWEST_FLIPS, _FLIPPING * (len(good) - 1))))
    records = row.items[swings[told]]
    ids, texts = anchor.records["item"].take(records).tolist(), anchor.texts
    questions = [""] * len(ids) if texts is None else texts.take(records).fillna("").tolist()
    courses = np.full((len(told), runs), None)
    courses[:, positions] = good[:, told].T
    if row.estimated is not None:
        line, column = np.nonzero(row.estimated[:, swings[told]])
        courses[column, positions[line]] = None
    for item, name, question, course in zip(told, ids, questions, courses.tolist(), strict=True):
        yield ItemCourse(
            task=row.task,
            metric=row.metric,
            item=name,
            question=question,
            good=tuple(course),
            flips=int(flips[item]),
            broke_at=int(positions[at[item]]) if broke[item] else None,
        )
