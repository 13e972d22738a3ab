"""The comparison with readers' corrections of grades, beside the one as scored."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import pandas as pd

from evalstats.analysis import tracing
from evalstats.analysis.align.alignment import align
from evalstats.analysis.comparison import Comparison
from evalstats.analysis.decide import decide
from evalstats.analysis.findings import Row
from evalstats.model.run import Run
from evalstats.model.settings import Settings
from evalstats.review.annotations import (
    Grade,
    ItemKey,
    KeyedGrades,
    key_of,
    located,
    records_of,
)

_LOPSIDED, _LEAD = 2, 5
"""Re-reading is uneven when it covers twice the share of one run's failures, and five more."""


@dataclass(frozen=True)
class Gradable:
    """One score that a reader could correct."""

    key: ItemKey
    repeat: str | None
    metric: str
    attempt: int
    given: float | None


@dataclass(frozen=True, eq=False)
class Regrading:
    """Both decisions, on the same items and under the same settings."""

    as_scored: Comparison
    corrected: Comparison
    runs: tuple[Run, Run]
    """As they were read."""
    grades: tuple[KeyedGrades, KeyedGrades]

    @property
    def count(self) -> int:
        """How many grades were corrected."""
        return sum(grade.is_correction for own in self._located for _, grade in own.values())

    @cached_property
    def counts(self) -> Counter[tuple[str, str]]:
        """The same, for each row's task and metric."""
        return Counter(
            (row.task, row.metric) for _, row, _, grade in self._in_rows if grade.is_correction
        )

    @cached_property
    def failures_reread(self) -> tuple[int, int]:
        """For each run, how many of its failures had a grade corrected or confirmed."""
        failures = {
            (tracing.whose_failure(row, number, side), id(row), number)
            for side, row, number, _ in self._in_rows
        }
        losers = Counter(loser for loser, _, _ in failures)
        return losers[0], losers[1]

    @property
    def favoured(self) -> int | None:
        """The run whose failures were re-read far more, if either's were.

        Wherever one run is behind, a wrong grade can only have been against it. So re-reading those
        items alone moves the result its way, even under a grader that errs at random.
        """
        reread, rows = self.failures_reread, self.as_scored.rows
        behind = [sum(row.improved or 0 for row in rows), sum(row.worsened or 0 for row in rows)]
        shares = [count / max(1, among) for count, among in zip(reread, behind, strict=True)]
        for side, other in ((1, 0), (0, 1)):
            alone = reread[side] > 0 and reread[other] == 0
            leads = reread[side] >= reread[other] + _LEAD
            if alone or (leads and shares[side] >= _LOPSIDED * shares[other]):
                return side
        return None

    @cached_property
    def _located(self) -> list[dict[int, tuple[ItemKey, Grade]]]:
        return [*map(located, self.runs, self.grades)]

    @cached_property
    def _in_rows(self) -> list[tuple[int, Row, int, Grade]]:
        """Each grade of a compared row: its side, the row, and its item's number."""
        return [
            (side, *place, grade)
            for side, run in enumerate(self.runs)
            for position, (_, grade) in self._located[side].items()
            if (place := tracing.place_of(self.as_scored, run, side, position))
        ]


def decide_corrected(
    baseline: Run, candidate: Run, settings: Settings, *corrections: KeyedGrades
) -> Comparison:
    """The comparison with each run's corrections. They edit the design, unless vouched for."""
    before, after = map(with_corrections, (baseline, candidate), corrections)
    return decide(align(before, after, replace(settings, design_fixed=bool(settings.design_fixed))))


def gradable(
    run: Run, side: int, comparison: Comparison, row: Row, number: int
) -> Iterator[Gradable]:
    """The scores behind an item of a row. A preference is no grade of one run."""
    scores = tracing.scores_behind(comparison, run, side, row, number)
    if run.layout != "items" or scores.empty:
        return
    key = key_of(run, scores["record"].iloc[0])
    attempts = records_of(run, [key])[key]
    for record, metric, score in scores[["record", "metric", "score"]].itertuples(index=False):
        repeat = run.records["repeat"].iloc[record]
        yield Gradable(
            key,
            None if pd.isna(repeat) else repeat,
            metric,
            attempts.index(record),
            None if pd.isna(score) else score,
        )


def with_corrections(run: Run, grades: KeyedGrades) -> Run:
    """The run with the right score in place of each of these that a reader corrected."""
    score = run.scores["score"].to_numpy(copy=True)
    for position, (_, grade) in located(run, grades).items():
        score[position] = grade.right
    return replace(run, scores=run.scores.assign(score=score))
