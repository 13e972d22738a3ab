"""One attempt by each run at each item of a row, so that their texts can be set side by side."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from evalstats.analysis.scores import Observed, RowScores, pooled
from evalstats.model.run import Run, column_of
from evalstats.stats.checks import Floats, Integers

PairedTexts = tuple[pd.Series, pd.Series]
"""The baseline's and the candidate's text for each item. A blank is the empty text."""


@dataclass(frozen=True, eq=False)
class AttemptPairs:
    """A baseline and a candidate attempt for each shared item: of repeats, the worst.

    Both runs choose among equally many repeats, so equal runs give exchangeable texts.
    """

    runs: tuple[Run, Run]
    numbers: Integers
    """Each item's number in the `Pairing`."""
    positions: tuple[Integers, Integers]
    """Where each attempt is in its run's `scores`."""
    merits: tuple[Floats, Floats]
    """Each attempt's score, signed so that higher is better."""
    gains: Floats
    """Each item's change over all its repeats, positive when it is an improvement."""
    could_break: np.ndarray
    """Whether the baseline's score left room to fall."""
    floors: Floats
    """The lowest merit that each item's scale allows; −inf without bounds."""
    cluster: Integers | None

    @classmethod
    def of(cls, runs: tuple[Run, Run], rows: Sequence[RowScores]) -> Self:
        """The items of one metric's rows, whose scales may differ."""
        row = pooled(rows)
        sign = row.scale.sign
        floors = np.repeat(
            [min(sign * end for end in row.scale.bounds or [-sign * np.inf]) for row in rows],
            [len(row.items) for row in rows],
        )
        repeats = np.minimum(*(side.repeats for side in row.sides))
        before, after = (worst_attempts(side, sign, repeats) for side in row.sides)
        kept = np.flatnonzero((before >= 0) & (after >= 0))
        before, after = before[kept], after[kept]
        return cls(
            runs,
            row.items[kept],
            (row.baseline.position[before], row.candidate.position[after]),
            (sign * row.baseline.score[before], sign * row.candidate.score[after]),
            sign * row.changes[kept],
            sign * row.baseline.means[kept] > floors[kept],
            floors[kept],
            None if row.cluster is None else row.cluster[kept],
        )

    def __len__(self) -> int:
        return len(self.numbers)

    @cached_property
    def broken(self) -> np.ndarray:
        return self.gains < 0

    @cached_property
    def fixed(self) -> np.ndarray:
        return self.gains > 0

    @cached_property
    def as_bad(self) -> np.ndarray:
        """Where the baseline scored no better than the candidate did on a typical broken item."""
        return self.merits[0] <= np.median(self.merits[1][self.broken])

    @cached_property
    def outputs(self) -> PairedTexts | None:
        """Both runs' outputs, or None unless both record them."""
        return self.texts("output") if have_outputs(self.runs) else None

    def texts(self, column: str) -> PairedTexts:
        """A column of the records, or the judge's `reason`."""
        before, after = (
            text_at(run, at, column).fillna("")
            for run, at in zip(self.runs, self.positions, strict=True)
        )
        return before, after

    def shared(self, column: str) -> pd.Series:
        """The baseline's text, or else the candidate's."""
        before, after = self.texts(column)
        return before.where(before != "", after)


def have_outputs(runs: Sequence[Run]) -> bool:
    """Whether every run records outputs, if only as a column of blanks."""
    headers = {header for run in runs for header, role in run.reading.columns if role == "output"}
    return all("output" in run.records or headers & {*run.reading.headers} for run in runs)


def worst_attempts(side: Observed, sign: float, repeats: Integers | None = None) -> Integers:
    """For each item, the worst of its observations, or of its first `repeats`; −1 without one."""
    known = np.flatnonzero((side.position >= 0) & (repeats is None or side.is_scored))
    known = known[np.lexsort((side.position[known], side.item[known]))]
    items = side.item[known]
    if repeats is not None:
        known = known[np.arange(len(known)) - np.searchsorted(items, items) < repeats[items]]
    best_first = known[np.argsort(sign * side.score[known], kind="stable")[::-1]]
    worst = np.full(side.size, -1)
    worst[side.item[best_first]] = best_first
    return worst


def text_at(run: Run, positions: Integers, column: str) -> pd.Series:
    """A column's text for some of a run's scores; missing where a position is −1."""
    if column == "reason" and column in run.scores:
        return pd.Series(run.scores[column].array.take(positions, allow_fill=True))
    if column not in (*run.records, *run.metrics):
        return pd.Series(index=range(len(positions)), dtype="str")
    records = np.where(positions < 0, -1, run.scores["record"].to_numpy()[positions])
    return pd.Series(column_of(run, column).array.take(records, allow_fill=True))
