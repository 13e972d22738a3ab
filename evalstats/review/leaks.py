"""Carry a contamination scan's flags over to the items of two runs."""

from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from evalstats.analysis.comparison import Comparison
from evalstats.analysis.decide import decide
from evalstats.analysis.examples import count_among
from evalstats.analysis.findings import Row
from evalstats.contamination import Scan, text_hash
from evalstats.contamination.eval_items import question_texts
from evalstats.errors import InputError
from evalstats.stats.checks import Integers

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
        """How many of the masked items these tasks are compared on."""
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
    """Match by text, not id, so that a scan made elsewhere applies to these runs too."""
    alignment = everything.alignment
    questions = [pd.factorize(question_texts(run, columns)) for run in alignment.runs]
    hashed = [(codes, [*map(text_hash, texts)]) for codes, texts in questions]

    def highest(levels: Iterable[tuple[int, str]]) -> Integers:
        found = {own: level for level, own in sorted(levels)}
        return alignment.item_maximum(
            [np.array([found.get(own, 0) for own in hashes])[codes] for codes, hashes in hashed]
        )

    worst = highest((_SEVERITY[item.flag], item.text_hash) for item in scan.items)
    certainty = highest((_CERTAINTY[item.confirmed], item.text_hash) for item in scan.rewordings)
    leaked, copied = worst == _SEVERITY["leaked"], worst >= _SEVERITY["partial"]
    flagged = copied | (certainty == _CERTAINTY[True])
    removed = flagged & ~alignment.in_tasks(everything.settings.must_pass)
    remaining = None
    if removed.any():
        with suppress(InputError):  # What remains has no items, or no weight.
            remaining = decide(alignment, keep=~removed)
    return Leaks(
        everything,
        screened=(worst > 0) | flagged,
        leaked=leaked,
        flagged=flagged,
        suspected=(certainty == _CERTAINTY[None]) & ~flagged,
        adjective=_adjective(leaked, copied, flagged),
        removed=removed,
        remaining=remaining,
    )


def _adjective(leaked: np.ndarray, copied: np.ndarray, flagged: np.ndarray) -> str:
    partly = (copied != leaked).any()
    if (flagged == copied).all():
        return "leaked or partly leaked" if partly else "leaked"
    if partly:
        return "leaked, partly leaked or reworded"
    return "leaked or reworded" if leaked.any() else "reworded"


def without_flagged(comparison: Comparison, leaks: Leaks) -> Comparison:
    """Another comparison of the same items, without those that `leaks.remaining` is without."""
    return decide(comparison.alignment, keep=~leaks.removed)
