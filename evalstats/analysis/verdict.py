"""From evidence to a verdict, for a row and for the whole comparison."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from evalstats.analysis.evidence import Evidence
from evalstats.model.settings import Settings
from evalstats.stats.intervals import excludes_zero
from evalstats.stats.multiplicity import adjust

Verdict = Literal[
    "better", "worse", "no_meaningful_change", "leans_better", "leans_worse", "unclear", "mixed"
]
FIRM: tuple[Verdict, ...] = ("better", "worse", "no_meaningful_change")
CHANGES: tuple[Verdict, ...] = ("better", "worse", "mixed")
Requirement = Literal["better", "no-worse"]


@dataclass(frozen=True)
class Hypothesis:
    """Did this row move by at least the margin, in the direction that `sign` calls better?"""

    evidence: Evidence
    margin: float
    sign: int

    @property
    def gain(self) -> float:
        """The change, positive when it is an improvement."""
        return self.sign * (self.evidence.difference or 0.0)

    @property
    def matters(self) -> bool:
        """Whether the change is at least the margin, rounding aside."""
        return self.gain != 0 and abs(self.gain) >= self.margin * (1 - 1e-9)

    def meets(self, requirement: Requirement) -> bool:
        """TestResult out a loss must allow for a rare collapse, as "no meaningful change" does."""
        interval, cautious = self.evidence.interval, self.evidence.cautious
        if interval is None or cautious is None:
            return False
        least, at_worst = (
            min(self.sign * own.low, self.sign * own.high) for own in (interval, cautious)
        )
        return least > self.margin or (requirement == "no-worse" and at_worst >= -self.margin)

    def as_gain(self, factor: float) -> "Hypothesis":
        """The same in units that are `factor` times as fine, and in which higher is better."""
        return Hypothesis(self.evidence.times(self.sign * factor), factor * self.margin, 1)


@dataclass(frozen=True)
class TestResult:
    """A hypothesis's verdict, after allowing for the others tested with it."""

    hypothesis: Hypothesis
    adjusted_p: float
    verdict: Verdict


def adjust_family(family: Sequence[Hypothesis], settings: Settings) -> list[TestResult]:
    """Judge a family of rows, correcting for their number."""
    pvalues = np.array([hypothesis.evidence.pvalue for hypothesis in family])
    return [
        TestResult(
            hypothesis, adjusted, _verdict(hypothesis, significant=adjusted < settings.alpha)
        )
        for hypothesis, adjusted in zip(
            family, adjust(pvalues, settings.correction).tolist(), strict=True
        )
    ]


def _verdict(hypothesis: Hypothesis, *, significant: bool) -> Verdict:
    moved, cautious = excludes_zero(hypothesis.evidence.interval), hypothesis.evidence.cautious
    if significant and moved and hypothesis.matters:
        return "better" if hypothesis.gain > 0 else "worse"
    if cautious and -hypothesis.margin <= cautious.low and cautious.high <= hypothesis.margin:
        return "no_meaningful_change"
    if moved:
        return "leans_better" if hypothesis.gain > 0 else "leans_worse"
    return "unclear"


def conclude(verdicts: Sequence[Verdict], overall: Hypothesis | None) -> Verdict:
    """The verdict of the comparison. The overall row, if there is one, is the last of the rows."""
    drift = overall.gain if overall and overall.matters else 0
    better, worse = "better" in verdicts, "worse" in verdicts
    if (better and (worse or drift < 0)) or (worse and drift > 0):
        return "mixed"
    if better or worse:
        return "worse" if worse else "better"
    if overall or len(verdicts) == 1:
        return verdicts[-1]
    return "no_meaningful_change" if set(verdicts) == {"no_meaningful_change"} else "unclear"
