"""Carry a contamination scan's flags over to the items of two runs, or of many."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from evalstats import contamination
from evalstats.analysis.comparison import Comparison
from evalstats.analysis.decide import decide
from evalstats.analysis.examples import count_among
from evalstats.analysis.findings import Row
from evalstats.errors import InputError
from evalstats.model.notes import Note, counted
from evalstats.model.run import Run
from evalstats.stats.checks import Integers

if TYPE_CHECKING:
    from evalstats.contamination import Scan


_SEVERITY = {"unscreened": 0, "clean": 1, "template": 1, "partial": 2, "leaked": 3}
_CERTAINTY = {False: 0, None: 1, True: 2}


@dataclass(frozen=True, eq=False)
class Leaks:
    """Which compared items a scan flagged, and the comparison without them."""

    everything: Comparison
    screened: np.ndarray
    leaked: np.ndarray
    flagged: np.ndarray
    """For each item of the alignment, whether it is leaked, partly leaked or confirmed reworded."""
    suspected: np.ndarray
    """The others that have a reworded match, which the user has not yet confirmed or dismissed."""
    adjective: str
    """What the flagged items are."""
    removed: np.ndarray
    """Those of the flagged that `remaining` is without: a must-pass item counts, leaked or not."""
    remaining: Comparison | None
    """None when nothing is flagged, or nothing is left to compare."""

    def count(self, row: Row) -> int:
        """How many of a row's compared items are flagged, and can be left out."""
        return count_among(row, self.removed)

    def count_in(self, tasks: Collection[str], items: np.ndarray) -> int:
        """Count the masked items among those that these tasks are compared on."""
        counts = dict.fromkeys(tasks, 0)
        for row in self.everything.rows:
            if row.task in counts:
                counts[row.task] = max(counts[row.task], count_among(row, items))
        return sum(counts.values())

    def without_flagged(self, row: Row) -> Row | None:
        """The same row among the remaining items, if any remain."""
        return self._remaining_rows.get((row.task, row.metric))

    @cached_property
    def _remaining_rows(self) -> dict[tuple[str, str], Row]:
        rows = self.remaining.rows if self.remaining else ()
        return {(row.task, row.metric): row for row in rows}

    def changes_verdict(self, row: Row) -> bool:
        """Whether a row of `everything` loses its verdict without its flagged items."""
        if not self.count(row):
            return False
        rest = self.without_flagged(row)
        return rest is None or rest.verdict != row.verdict


def find_leaks(everything: Comparison, scan: Scan, columns: Sequence[str]) -> Leaks:
    """Find a scan's flagged items by their text, and compare again without them."""
    alignment = everything.alignment
    by_run = [_record_flags(run, scan, columns) for run in alignment.runs]
    severity, certainty = (alignment.item_maximum(levels) for levels in zip(*by_run, strict=True))
    if alignment.kept is not None:  # Items outside a filter are no part of the comparison.
        severity, certainty = severity * alignment.kept, certainty * alignment.kept
    leaked, copied = severity == _SEVERITY["leaked"], severity >= _SEVERITY["partial"]
    flagged = _is_flagged(severity, certainty)
    removed = flagged & ~alignment.in_tasks(everything.settings.must_pass)
    remaining = None
    if removed.any():
        with suppress(InputError):  # What remains has no items, or no weight.
            remaining = decide(alignment, keep=~removed)
    return Leaks(
        everything,
        screened=(severity > 0) | flagged,
        leaked=leaked,
        flagged=flagged,
        suspected=(certainty == _CERTAINTY[None]) & ~flagged,
        adjective=_adjective(leaked, copied, flagged),
        removed=removed,
        remaining=remaining,
    )


def screen_runs(
    runs: Sequence[Run],
    scan: Scan,
    columns: Sequence[str],
    must_pass: Collection[str],
    *,
    exclude: bool,
) -> tuple[list[Run], list[Note]]:
    """Apply a scan to many runs: note the flagged items and, with `exclude`, drop them.

    An item that is flagged in one run is so in all, also in those that do not record its text.
    Must-pass items stay, as in a review.
    """
    keys = [pd.MultiIndex.from_frame(run.records[["task", "item"]]) for run in runs]
    masks = [_is_flagged(*_record_flags(run, scan, columns)) for run in runs]
    ids = {
        key
        for run, named, mask in zip(runs, keys, masks, strict=True)
        for key in (named[mask] if run.has_ids else ())
    }
    masks = [
        (mask | (run.has_ids & named.isin(ids))) & ~run.records["task"].isin(must_pass).to_numpy()
        for run, named, mask in zip(runs, keys, masks, strict=True)
    ]
    count = max(len(named[mask].unique()) for named, mask in zip(keys, masks, strict=True))
    if not count:
        return [*runs], []
    items = f"{counted(count, 'item')} found in the training text"
    if not exclude or any(mask.all() for mask in masks):
        return [*runs], [
            Note("leaked_items", f"The eval has {items}, which may flatter these scores.")
        ]
    rest = [run.subset(~mask) for run, mask in zip(runs, masks, strict=True)]
    return rest, [Note("leaked_items", f"These scores leave out the eval’s {items}.")]


def _record_flags(run: Run, scan: Scan, columns: Sequence[str]) -> tuple[Integers, Integers]:
    """For each record, the severity of its question's flag, and how sure any rewording is."""
    codes, texts = pd.factorize(contamination.question_texts(run, columns))
    hashes = [*map(contamination.text_hash, texts)]

    def highest(levels: Iterable[tuple[int, str]]) -> Integers:
        by_hash = {digest: level for level, digest in sorted(levels)}
        return np.array([by_hash.get(digest, 0) for digest in hashes])[codes]

    return (
        highest((_SEVERITY[item.flag], item.text_hash) for item in scan.items),
        highest((_CERTAINTY[item.confirmed], item.text_hash) for item in scan.rewordings),
    )


def _is_flagged(severity: Integers, certainty: Integers) -> np.ndarray:
    return (severity >= _SEVERITY["partial"]) | (certainty == _CERTAINTY[True])


def _adjective(leaked: np.ndarray, copied: np.ndarray, flagged: np.ndarray) -> str:
    partly = (copied != leaked).any()
    if (flagged == copied).all():
        return "leaked or partly leaked" if partly else "leaked"
    if partly:
        return "leaked, partly leaked or reworded"
    return "leaked or reworded" if leaked.any() else "reworded"


def without_flagged(comparison: Comparison, leaks: Leaks) -> Comparison:
    """Redo another comparison of the same items, without `leaks.removed`."""
    return decide(comparison.alignment, keep=~leaks.removed)
