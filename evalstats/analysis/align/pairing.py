"""Matching of the candidate's items to the baseline's, by id or by text."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from evalstats.analysis.columns import item_attributes, labels_of
from evalstats.analysis.scores import Observed, pairs_up
from evalstats.errors import InputError
from evalstats.model.notes import listed
from evalstats.model.run import Run
from evalstats.model.vocabulary.known import require_known
from evalstats.stats.checks import Floats, Integers

_MOSTLY_DISTINCT = 0.9
"""Questions that many items share cannot tell them apart."""

BLANK = "(blank)"
"""What the value of an item without one is called."""


@dataclass(frozen=True, eq=False)
class Pairing:
    """One numbering of the items of both runs, in which a shared item has one number.

    Items are numbered task by task, so that each task is a slice.
    """

    runs: tuple[Run, Run]
    tasks: tuple[str, ...]
    starts: Integers
    """The first item of each task, and one past the last item."""
    items: tuple[Integers, Integers]
    """For each run, the item that each of its records is an attempt at."""
    by_text: np.ndarray
    """For each task, whether its items were matched by their text."""
    overruled: tuple[str, ...] = ()
    """Ids that the two runs give to different questions, where the questions were paired."""
    cluster_column: str | None = None
    """The column whose equal values mark related items."""
    observed: dict[tuple[int, str], list[Observed]] = field(default_factory=dict, repr=False)
    """The scores that have been sorted into tasks so far, by run and metric."""

    @classmethod
    def of(cls, baseline: Run, candidate: Run) -> "Pairing":
        """Match items by task and id, and never by position in separate files.

        Texts pair the items of a task where the ids do not, or where they followed a shuffle.
        """
        runs = (baseline, candidate)
        tasks = tuple(sorted({*baseline.tasks, *candidate.tasks}))
        task = np.concatenate([_positions(run.records["task"], tasks) for run in runs])
        split = len(baseline.records)
        same_table = baseline.shared_lines and baseline.shared_lines == candidate.shared_lines
        key = _joint_codes(*(run.records["item"] for run in runs))
        if not (same_table or (baseline.has_ids and candidate.has_ids)):
            key = 2 * key + (np.arange(len(key)) >= split)

        def paired(item: Integers, item_task: Integers, by_text: np.ndarray) -> "Pairing":
            starts = np.searchsorted(item_task, np.arange(len(tasks) + 1))
            return cls(runs, tasks, starts, (item[:split], item[split:]), by_text)

        item, item_task = _number_items(task, key)
        by_id = paired(item, item_task, np.zeros(len(tasks), dtype=bool))
        shared, smaller = _overlap(item, item_task, split)
        unmatched = ~pairs_up(shared, smaller)
        moved = np.bincount(item_task[by_id.mismatched], minlength=len(tasks))
        if not ((unmatched.any() or moved.any()) and (texts := _comparable_texts(runs))):
            return by_id
        text = _joint_codes(*(column.str.strip() for column in texts))
        text = np.where(text < 0, key + text.max() + 1, text)  # Without a text, keep the id.
        same_text, questions = _overlap(*_number_items(task, text), split)
        shuffled = (moved > 0) & (questions >= _MOSTLY_DISTINCT * smaller)
        agreeing = np.where(unmatched, shared, shared - moved)
        by_text = (unmatched | shuffled) & (same_text > agreeing) & (2 * same_text >= questions)
        if not by_text.any():
            return by_id
        return replace(
            paired(*_number_items(task, np.where(by_text[task], text, key)), by_text),
            overruled=by_id.ids(by_id.mismatched & by_text[item_task]),
        )

    @classmethod
    def alone(cls, run: Run) -> Self:
        """A run paired with itself, which numbers its own items."""
        task = _positions(run.records["task"], run.tasks)
        item, item_task = _number_items(task, pd.factorize(run.records["item"])[0])
        starts = np.searchsorted(item_task, np.arange(len(run.tasks) + 1))
        return cls(
            (run, run), run.tasks, starts, (item, item), np.zeros(len(run.tasks), dtype=bool)
        )

    @property
    def size(self) -> int:
        """How many distinct items the two runs have between them."""
        return int(self.starts[-1])

    @property
    def item_tasks(self) -> Integers:
        """For each item, its task's position in `tasks`."""
        return np.repeat(np.arange(len(self.tasks)), np.diff(self.starts))

    @property
    def task_items(self) -> dict[str, Integers]:
        """For each task, the numbers of its items."""
        return dict(zip(self.tasks, np.split(np.arange(self.size), self.starts[1:-1]), strict=True))

    def first_records(self, side: int) -> Integers:
        """For each item, its first record in the baseline (0) or candidate (1); −1 when absent."""
        first = np.full(self.size, -1)
        first[self.items[side][::-1]] = np.arange(len(self.items[side]))[::-1]
        return first

    @property
    def sides(self) -> tuple[int, ...]:
        """The distinct runs: only the first, of a run paired with itself."""
        return (0,) if self.items[0] is self.items[1] else (0, 1)

    @property
    def pairs_any(self) -> bool:
        """Whether enough items are shared, in the runs as a whole, to compare item by item."""
        before, after = (_occurs(items, self.size) for items in self.items)
        return bool(pairs_up(int((before & after).sum()), int(min(before.sum(), after.sum()))))

    def ids(self, items: np.ndarray) -> tuple[str, ...]:
        """The baseline's ids of the items where the mask is true, sorted."""
        ids = self.runs[0].records["item"].take(self.first_records(0)[items])
        return tuple(ids.sort_values().tolist())

    def labels(self, column: str, sides: Sequence[int] = (0, 1)) -> tuple[Integers, list[str]]:
        """Each item's value in a column, as a position among the sorted values; −1 when blank.

        The baseline's value wins over the candidate's.
        """
        cells = {
            side: labels_of(self.runs[side], column)
            for side in reversed(sides)
            if column in self.runs[side].records or column in self.runs[side].metrics
        }
        distinct = [texts.dropna().drop_duplicates() for texts in cells.values()]
        values = pd.concat(distinct).drop_duplicates().sort_values().tolist() if cells else []
        labels = np.full(self.size, -1)
        for side, texts in cells.items():
            codes = _positions(texts, values)
            of_side = np.full(self.size, -1)
            np.maximum.at(of_side, self.items[side], codes)
            labels = np.where(of_side >= 0, of_side, labels)
        return labels, values

    def items_where(self, where: Mapping[str, Sequence[str]]) -> np.ndarray:
        """For each item, whether each of these columns has one of its values, in any letter case.

        Raises `InputError`, with the choices, for a column or a value that no item has.
        """
        known = {column for run in self.runs for column in run.records} - {"repeat"}
        if not where.keys() <= known:
            require_known(where, {*known, *item_attributes(*self.runs, any_metric=True)}, "column")
        matches = np.ones(self.size, dtype=bool)
        for column, wanted in where.items():
            labels, values = self.labels(column)
            values = [*values, BLANK] if (labels < 0).any() else values
            folded = [value.casefold() for value in values]
            if unknown := [value for value in wanted if value.casefold() not in folded]:
                raise InputError(
                    f"There is no value “{unknown[0]}” in “{column}”. Choose from"
                    f" {listed(values, most=20)}."
                )
            matches &= np.isin(folded, [value.casefold() for value in wanted])[labels]
        return matches

    @cached_property
    def clusters(self) -> Integers | None:
        """Each item's cluster; an item without one stands alone. None without such a column."""
        if self.cluster_column is None:
            return None
        labels, values = self.labels(self.cluster_column)
        return np.where(labels >= 0, labels, len(values) + np.arange(self.size))

    @cached_property
    def mismatched(self) -> np.ndarray:
        """For each item, whether its id is shared although its question differs."""
        for column in ("input", "fingerprint", "prompt"):
            if all(column in run.records for run in self.runs):
                break
        else:
            return np.zeros(self.size, dtype=bool)
        texts = [run.records[column] for run in self.runs]
        first = [self.first_records(side) for side in (0, 1)]
        suspect = (first[0] >= 0) & (first[1] >= 0)
        # Texts are slow to move, so the baseline's stay in place.
        twins = texts[1].array.take(np.maximum(first[1], 0)[self.items[0]])
        suspect &= np.asarray(texts[0].array != twins)[first[0]]
        if not suspect.any():
            return suspect
        # An item's attempts may differ in wording, so one text in common is enough.
        asked = [
            pd.DataFrame({"item": items, "text": column})[suspect[items]].dropna()
            for items, column in zip(self.items, texts, strict=True)
        ]
        asked = [lines.assign(text=lines["text"].str.strip()).drop_duplicates() for lines in asked]
        in_both, in_baseline, in_candidate = (
            _occurs(lines["item"], self.size) for lines in (asked[0].merge(asked[1]), *asked)
        )
        return in_baseline & in_candidate & ~in_both


def observed_by_task(pairing: Pairing, side: int, metric: str) -> Iterator[Observed]:
    """One run's observations of a metric, for each task in turn."""
    scores = pairing.runs[side].scores
    position = np.flatnonzero(scores["metric"] == metric)
    item = pairing.items[side][scores["record"].to_numpy()[position]]
    score = scores["score"].to_numpy()
    slots = np.full(pairing.size, -1)
    slots[item] = position
    if len(distinct := np.flatnonzero(slots >= 0)) == len(item):
        item, position = distinct, slots[distinct]
    else:  # Sums of repeats must not depend on the order of lines.
        order = np.lexsort((score[position], item))
        item, position = item[order], position[order]
    score = score[position]
    cuts = np.searchsorted(item, pairing.starts)
    for task, start in enumerate(pairing.starts[:-1]):
        span, size = slice(cuts[task], cuts[task + 1]), int(pairing.starts[task + 1] - start)
        error = pairing.runs[side].stated_errors.get((pairing.tasks[task], metric))
        yield Observed(size, item[span] - start, score[span], position[span], error)


def item_means(pairing: Pairing, side: int, metric: str) -> Floats:
    """For each item, one run's mean score; NaN without one."""
    return np.concatenate([task.means for task in observed_by_task(pairing, side, metric)])


def _positions(column: pd.Series, values: Sequence[str]) -> Integers:
    """Where each of the column's texts is among the values; −1 when it is blank."""
    codes, distinct = column.array.factorize()
    positions = {value: position for position, value in enumerate(values)}
    return np.array([*(positions.get(text, -1) for text in distinct.tolist()), -1])[codes]


def _joint_codes(before: pd.Series, after: pd.Series) -> Integers:
    """A number for each text of one run and then of the other, equal where the texts are."""
    if before.equals(after):  # As it usually is, which halves the hashing.
        return np.tile(pd.factorize(before)[0], 2)
    return pd.factorize(pd.concat([before, after], ignore_index=True))[0]


def _comparable_texts(runs: tuple[Run, Run]) -> list[pd.Series]:
    """The texts to match items by: inputs, or prompts if only one run has inputs."""
    if not all("input" in run.records for run in runs) and all(
        "prompt" in run.records for run in runs
    ):
        return [run.records["prompt"] for run in runs]
    texts = [run.texts for run in runs]
    return texts if all(text is not None for text in texts) else []


def _number_items(task: Integers, key: Integers) -> tuple[Integers, Integers]:
    """Number the distinct (task, key) pairs. Return each record's item and each item's task."""
    keys = int(key.max()) + 1
    owner = np.full(keys, -1, dtype=np.int16)
    owner[key] = task
    if (owner[key] == task).all():  # No key serves two tasks, so a radix sort of keys will do.
        order = np.argsort(owner, kind="stable")[(owner < 0).sum() :]
        rank = np.empty(keys, dtype=np.int64)
        rank[order] = np.arange(len(order))
        return rank[key], owner[order].astype(np.int64)
    slot = task * keys + key
    if slot.max() > 4 * len(slot):  # Too sparse for a table of every slot.
        distinct, item = np.unique(slot, return_inverse=True)
        return item, distinct // keys
    taken = np.bincount(slot) > 0
    return (np.cumsum(taken) - 1)[slot], np.flatnonzero(taken) // keys


def _overlap(item: Integers, item_task: Integers, split: int) -> tuple[Integers, Integers]:
    """For each task, how many items both runs have, and how many the smaller run has.

    The candidate's records begin at `split`.
    """
    before, after = (_occurs(side, len(item_task)) for side in (item[:split], item[split:]))
    sizes = np.bincount(item_task)
    shared, *counts = (
        sizes - np.bincount(item_task[~has], minlength=len(sizes))
        for has in (before & after, before, after)
    )
    return shared, np.minimum(*counts)


def _occurs(items: Integers | pd.Series, size: int) -> np.ndarray:
    """For each item, whether it is among these."""
    occurs = np.zeros(size, dtype=bool)
    occurs[items] = True
    return occurs
