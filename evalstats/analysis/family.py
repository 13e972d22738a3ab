"""Multiple testing: a family of rows, whose p-values are corrected together."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from evalstats.analysis.evidence import Evidence, estimate_change
from evalstats.analysis.overall import OverallScores
from evalstats.analysis.scores import RowScores
from evalstats.analysis.verdict import (
    FIRM,
    Hypothesis,
    TestResult,
    Verdict,
    adjust_family,
    check_margins,
    margin_of,
)
from evalstats.model.settings import Settings


@dataclass(frozen=True)
class RowTest:
    """A row's result, and its result with every unscored or lost item at the worst score."""

    result: TestResult
    at_worst: TestResult
    alpha: float
    """The level that one p-value must reach for a verdict whatever the other rows show."""
    in_doubt: bool = False
    """Whether its verdict rests on an assumption that no verdict may rest on."""

    @property
    def as_read(self) -> Verdict:
        """The verdict before assumptions count: "unclear" if gaps could overturn a firm one."""
        overturned = self.result.verdict in FIRM and self.at_worst.verdict != self.result.verdict
        return "unclear" if overturned else self.result.verdict

    @property
    def doubted(self) -> bool:
        """Whether an assumption is all that holds back a firm verdict."""
        return self.in_doubt and self.as_read in FIRM

    @property
    def verdict(self) -> Verdict:
        """The verdict that is reported, after the gaps and the assumptions."""
        return "unclear" if self.doubted else self.as_read

    @property
    def withheld(self) -> Verdict | None:
        """The result's verdict, where it is held back."""
        return self.result.verdict if self.result.verdict != self.verdict else None

    @property
    def hinges_on_gaps(self) -> bool:
        """Whether unscored or lost items hold back a verdict, or could hide a regression."""
        hides_a_loss = self.at_worst.verdict == "worse" and self.result.verdict != "worse"
        return hides_a_loss or self.as_read != self.result.verdict


def tests_of(
    hypotheses: Sequence[Hypothesis], at_worst: Sequence[Hypothesis], settings: Settings
) -> list[RowTest]:
    """Test one family twice: as it was scored, and with its gaps at the worst score.

    A row without gaps has the same hypothesis in both, and keeps its result whatever the other
    rows' gaps do to the correction.
    """
    results = stressed = adjust_family(hypotheses, settings)
    has_gaps = [worst is not scored for scored, worst in zip(hypotheses, at_worst, strict=True)]
    if any(has_gaps):
        stressed = adjust_family(at_worst, settings)
    sizes = Counter(hypothesis.guards for hypothesis in hypotheses)
    alphas = {guards: settings.alpha_among(size) for guards, size in sizes.items()}
    return [
        RowTest(result, worst if gaps else result, alphas[result.hypothesis.guards])
        for result, worst, gaps in zip(results, stressed, has_gaps, strict=True)
    ]


def retest_together(tests: Sequence[RowTest], settings: Settings) -> list[RowTest]:
    """Test rows from several families again, as one family."""
    scored = [test.result.hypothesis for test in tests]
    together = tests_of(scored, [test.at_worst.hypothesis for test in tests], settings)
    return [replace(new, in_doubt=old.in_doubt) for old, new in zip(tests, together, strict=True)]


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
        """Estimate each row's change, under the settings' policy for unscored items."""
        check_margins(rows, settings)
        return cls([], [], settings).with_rows(rows, settings)

    def with_rows(self, rows: Sequence[RowScores], settings: Settings) -> Self:
        """Replace the rows and the settings, reusing the estimates of unchanged rows."""
        known = {
            _evidence_key(row): hypothesis.evidence
            for row, hypothesis in zip(self.rows, self.hypotheses, strict=True)
        }
        rows = [row.at_worst() if settings.unscored == "worst" else row for row in rows]
        keys = [*map(_evidence_key, rows)]
        for key, row in zip(keys, rows, strict=True):
            if key not in known:
                known[key] = estimate_change(row, settings.confidence)
        hypotheses = [
            hypothesis_of(row, settings, known[key]) for key, row in zip(keys, rows, strict=True)
        ]
        return replace(self, rows=rows, hypotheses=hypotheses, settings=settings)

    @cached_property
    def overall_scores(self) -> OverallScores | None:
        """The tasks of this family's own overall row, if it has one."""
        if self.given_overall:
            return None
        return OverallScores.of(self.rows, self.settings, fewest=self.fewest_tasks)

    @cached_property
    def overall(self) -> Hypothesis | None:
        if (scores := self.overall_scores) is None:
            return self.given_overall
        margin = scores.margin(self.settings)
        evidence = scores.estimate_change(self.settings.confidence)
        return Hypothesis(evidence, margin.size, 1, margin.is_multiple(*scores.levels))

    @cached_property
    def tests(self) -> list[RowTest]:
        """The test of each row, and then of the overall row."""
        stressed = self._at_worst()
        scored, at_worst = (
            [*family.hypotheses, *filter(None, [family.overall])] for family in (self, stressed)
        )
        return tests_of(scored, at_worst[: len(scored)], self.settings)

    def _at_worst(self) -> Self:
        """With every gap at the worst score, unless the settings say what to do with gaps."""
        if self.settings.unscored is not None or not any(row.has_gaps for row in self.rows):
            return self
        filled = [row.at_worst() for row in self.rows]
        hypotheses = [
            scored
            if worst is row
            else replace(hypothesis_of(worst, self.settings), margin=scored.margin)
            for row, worst, scored in zip(self.rows, filled, self.hypotheses, strict=True)
        ]
        return replace(self, rows=filled, hypotheses=hypotheses)


def hypothesis_of(
    row: RowScores, settings: Settings, evidence: Evidence | None = None
) -> Hypothesis:
    """A row's change against its margin. The change is estimated here unless it is given."""
    margin = margin_of(row, settings)
    evidence = evidence or estimate_change(row, settings.confidence)
    guards = not settings.is_primary(row.asked_as)
    return Hypothesis(
        evidence, margin.size, row.scale.sign, margin.is_multiple(*row.levels), guards
    )


def _evidence_key(row: RowScores) -> Hashable:
    """All that a row's evidence depends on. Observations are told apart by identity."""
    return row.counts or (row.key, row.sides, row.cluster is None), row.scale
