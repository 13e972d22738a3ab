"""A family of rows, tested together so that their number is allowed for."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from evalstats.analysis.evidence import estimate_change
from evalstats.analysis.margin import margin_of, margins_of
from evalstats.analysis.overall import RANGE, OverallScores
from evalstats.analysis.scores import RowScores
from evalstats.analysis.verdict import FIRM, Hypothesis, TestResult, adjust_family
from evalstats.model.settings import Settings


@dataclass(frozen=True)
class RowTest:
    """A row's ruling, its ruling with every gap at the worst score, and the bar that it faced."""

    ruling: TestResult
    at_worst: TestResult
    alpha: float
    """The level that one p-value must reach for a verdict whatever the other rows show."""

    @property
    def withheld(self) -> bool:
        return self.ruling.verdict in FIRM and self.at_worst.verdict != self.ruling.verdict

    @property
    def hinges_on_gaps(self) -> bool:
        """Whether unscored or lost items hold back a verdict, or could hide a regression."""
        return self.withheld or (
            self.at_worst.verdict == "worse" and self.ruling.verdict != "worse"
        )


@dataclass(frozen=True, eq=False)
class Family:
    """Rows with their hypotheses. The overall row, if there is one, comes after them."""

    rows: Sequence[RowScores]
    hypotheses: Sequence[Hypothesis]
    settings: Settings
    given_overall: Hypothesis | None = None
    """Slices are tested beside the overall row of the tasks, and make none of their own."""
    fewest_tasks: int = 2
    """With fewer tasks than this, there is no overall row."""

    @classmethod
    def of(cls, rows: Sequence[RowScores], settings: Settings) -> Self:
        """The rows under the policy for unscored items."""
        rows = [under_policy(row, settings) for row in rows]
        unlike = {row.cache_key: row for row in rows}
        evidence = {like: estimate_change(row, settings.confidence) for like, row in unlike.items()}
        hypotheses = [
            Hypothesis(evidence[row.cache_key], margin, row.scale.sign)
            for row, margin in zip(rows, margins_of(rows, settings), strict=True)
        ]
        return cls(rows, hypotheses, settings)

    def varied(self, rows: Sequence[RowScores], settings: Settings) -> Self:
        """Other rows or margins, in which the scores that this family has are not weighed again."""
        pairs = zip(self.rows, self.hypotheses, strict=True)
        known = {_scores_of(row): own.evidence for row, own in pairs}
        rows = [under_policy(row, settings) for row in rows]
        hypotheses = [
            Hypothesis(
                known.get(_scores_of(row)) or estimate_change(row, settings.confidence),
                margin_of(row, settings),
                row.scale.sign,
            )
            for row in rows
        ]
        return replace(self, rows=rows, hypotheses=hypotheses, settings=settings)

    @cached_property
    def suite(self) -> OverallScores | None:
        return OverallScores.of(self.rows, self.settings, fewest=self.fewest_tasks)

    @cached_property
    def overall(self) -> Hypothesis | None:
        if self.given_overall or (suite := self.suite) is None:
            return self.given_overall
        pairs = zip(self.rows, self.hypotheses, strict=True)
        shares = {row: own.margin / row.max_change for row, own in pairs}
        margins = {
            task: RANGE * float(np.mean([shares[row] for row in own.rows]))
            for task, own in suite.tasks.items()
        }
        evidence = suite.estimate_change(self.settings.confidence)
        return Hypothesis(evidence, round(suite.weighted(margins), 12), 1)

    @cached_property
    def rulings(self) -> list[TestResult]:
        return adjust_family([*self.hypotheses, *filter(None, [self.overall])], self.settings)

    @cached_property
    def outcomes(self) -> list[RowTest]:
        """Each ruling, beside the one that it would be with every gap at the worst score."""
        at_worst = self.rulings
        if self.settings.unscored is None and any(gaps := [row.has_gaps for row in self.rows]):
            filled = [row.at_worst() for row in self.rows]
            hypotheses = [
                hypothesis_of(row, own.margin, self.settings) if gap else own
                for row, own, gap in zip(filled, self.hypotheses, gaps, strict=True)
            ]
            stressed = replace(self, rows=filled, hypotheses=hypotheses).rulings
            # A complete row keeps its verdict, whatever other rows' gaps do to the correction.
            at_worst = [
                new if gap else old
                for old, new, gap in zip(self.rulings, stressed, [*gaps, True], strict=False)
            ]
        alpha = self.settings.alpha_among(len(self.rulings))
        return [RowTest(*pair, alpha) for pair in zip(self.rulings, at_worst, strict=True)]


def _scores_of(row: RowScores) -> Hashable:
    """All that a row's evidence depends on. Observations are told apart by identity."""
    return row.key, row.sides, row.scale, row.cluster is None


def under_policy(row: RowScores, settings: Settings) -> RowScores:
    return row.at_worst() if settings.unscored == "worst" else row


def hypothesis_of(row: RowScores, margin: float, settings: Settings) -> Hypothesis:
    return Hypothesis(estimate_change(row, settings.confidence), margin, row.scale.sign)
