"""From evidence to a verdict, for a row and for the whole comparison."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from evalstats.comparison.rows.evidence import Evidence
from evalstats.comparison.settings import Settings
from evalstats.stats.intervals import excludes_zero
from evalstats.stats.multiplicity import adjust

Verdict = Literal[
    "better", "worse", "no_meaningful_change", "leans_better", "leans_worse", "unclear", "mixed"
]
FIRM: tuple[Verdict, ...] = ("better", "worse", "no_meaningful_change")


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


@dataclass(frozen=True)
class Ruling:
    """A question's verdict, after allowing for the others asked with it."""

    question: Hypothesis
    adjusted_p: float
    verdict: Verdict


def answer(family: Sequence[Hypothesis], settings: Settings) -> list[Ruling]:
    """Judge a family of rows, correcting for their number."""
    pvalues = np.array([question.evidence.pvalue for question in family])
    return [
        Ruling(question, adjusted, _verdict(question, significant=adjusted < settings.alpha))
        for question, adjusted in zip(
            family, adjust(pvalues, settings.correction).tolist(), strict=True
        )
    ]


def _verdict(question: Hypothesis, *, significant: bool) -> Verdict:
    moved, cautious = excludes_zero(question.evidence.interval), question.evidence.cautious
    if significant and moved and question.matters:
        return "better" if question.gain > 0 else "worse"
    if cautious and -question.margin <= cautious.low and cautious.high <= question.margin:
        return "no_meaningful_change"
    if moved:
        return "leans_better" if question.gain > 0 else "leans_worse"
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
