"""From evidence to a verdict: the margin, the test of one row, and the verdict of many."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self, TypeVar

import numpy as np

from evalstats.analysis.evidence import Evidence
from evalstats.analysis.scores import RowScores
from evalstats.errors import InputError
from evalstats.model.criteria import Requirement
from evalstats.model.notes import listed
from evalstats.model.settings import EVERY_METRIC, Settings
from evalstats.stats.intervals import excludes_zero
from evalstats.stats.multiplicity import adjust

Verdict = Literal[
    "better", "worse", "no_meaningful_change", "leans_better", "leans_worse", "unclear", "mixed"
]
FIRM: tuple[Verdict, ...] = ("better", "worse", "no_meaningful_change")
CHANGES: tuple[Verdict, ...] = ("better", "worse", "mixed")

_Row = TypeVar("_Row")

DEFAULT_SHARE = 0.01
"""The default margin, as a share of the range or, without one, of the baseline's score."""
_ROUNDING = 1 - 1e-9
"""A change that equals the margin on paper may fall short of it in its last bits."""


@dataclass(frozen=True)
class Margin:
    """The smallest change that matters, in a row's own units."""

    size: float
    perfect: float | None = None
    """The score without any failure, for passes and fails under the default margin. Near it, a
    change of less than `size` can still multiply the failures, and then it matters."""

    def is_reached(self, before: float, after: float) -> bool:
        """Whether a change between these two scores matters."""
        if before == after:
            return False
        return abs(after - before) >= self.size * _ROUNDING or self.is_multiple(before, after)

    def is_multiple(self, before: float, after: float) -> bool:
        """Whether the failures double or halve between these two scores."""
        if self.perfect is None:
            return False
        fewer, more = sorted(abs(self.perfect - score) for score in (before, after))
        return more > fewer and more >= 2 * fewer * _ROUNDING


def margin_of(row: RowScores, settings: Settings) -> Margin:
    """The margin that the user gave this row, or else the default."""
    if (key := _margin_key(row, settings)) is not None:
        return Margin(settings.margins[key])
    if row.scale.span is None:
        return Margin(0.0 if row.is_empty else DEFAULT_SHARE * abs(row.samples[0].mean))
    perfect = float(row.scale.higher_is_better) if row.pass_fail else None
    return Margin(DEFAULT_SHARE * row.scale.span, perfect)


def check_margins(rows: Sequence[RowScores], settings: Settings) -> None:
    """Refuse one margin for rows on different scales, and a margin as wide as its range."""
    ranges: dict[str, dict[str, RowScores]] = defaultdict(dict)
    for row in rows:
        if (key := _margin_key(row, settings)) is not None:
            ranges[key].setdefault(
                row.scale.range if row.scale.bounds else f"{row.metric}'s own", row
            )
    for key, examples in ranges.items():
        first, *others = examples.values()
        number = settings.margins[key]
        if others:
            one_metric = all(row.metric == first.metric for row in others)
            name = f"{first.task}/{first.metric}" if one_metric else first.metric
            raise InputError(
                f"A margin of {number:g} would apply to different scales ({listed([*examples])}). "
                f"Give each its own, as in “{name}={number:g}”."
            )
        if first.scale.span is not None and number >= first.scale.span:
            raise InputError(
                f"A margin of {number:g} covers the whole {first.scale.range} range of"
                f" “{first.metric}”. Give it in the metric's own units: {first.scale.span * 0.02:g}"
                " is 2% of the range."
            )


def has_margin(row: RowScores, settings: Settings) -> bool:
    """Whether the user gave this row its margin."""
    return _margin_key(row, settings) is not None


def has_moved(row: RowScores, settings: Settings) -> bool:
    """Whether a row changed by its margin, without which no test could call it better or worse."""
    if row.scale.span is None and not has_margin(row, settings):  # Without sorting its scores.
        return Margin(DEFAULT_SHARE * abs(row.levels[0])).is_reached(*row.levels)
    return margin_of(row, settings).is_reached(*row.levels)


def _margin_key(row: RowScores, settings: Settings) -> str | None:
    """Where the settings give this row's margin, if they do."""
    keys = (f"{row.task}/{row.asked_as}", row.asked_as, EVERY_METRIC)
    return next((key for key in keys if key in settings.margins), None)


@dataclass(frozen=True)
class Hypothesis:
    """A row's evidence, with the margin and the direction (`sign`) that it is tested against."""

    evidence: Evidence
    margin: float
    sign: int
    multiplies_failures: bool = False
    """Whether the change, once confirmed, matters however small it is. See `Margin.perfect`."""
    guards: bool = False
    """Whether other metrics are the primary ones, so that this only guards against a loss."""

    @property
    def gain(self) -> float:
        """The change, positive when it is an improvement."""
        return self.sign * (self.evidence.difference or 0.0)

    @property
    def matters(self) -> bool:
        """Whether the change is at least the margin, rounding aside."""
        return self.gain != 0 and abs(self.gain) >= self.margin * _ROUNDING

    def meets(self, requirement: Requirement) -> bool:
        """Test superiority ("better") or non-inferiority ("no-worse") against the margin.

        Non-inferiority uses the cautious interval, which allows for a rare collapse of an item.
        """
        interval, cautious = self.evidence.interval, self.evidence.cautious
        if interval is None or cautious is None:
            return False
        least, at_worst = (
            min(self.sign * ends.low, self.sign * ends.high) for ends in (interval, cautious)
        )
        return least > self.margin or (requirement == "no-worse" and at_worst >= -self.margin)

    def as_gain(self, factor: float) -> Self:
        """Rescale the change and the margin by `factor`, signed so that higher is better."""
        evidence = self.evidence.times(self.sign * factor)
        return replace(self, evidence=evidence, margin=factor * self.margin, sign=1)


@dataclass(frozen=True)
class TestResult:
    """A hypothesis's verdict, after allowing for the others tested with it."""

    hypothesis: Hypothesis
    adjusted_p: float
    verdict: Verdict


def adjust_family(family: Sequence[Hypothesis], settings: Settings) -> list[TestResult]:
    """Apply Holm's correction, or the chosen one, to the p-values; return each row's verdict.

    The rows that only guard are corrected apart from the primary ones, and so dilute none of them.
    """
    pvalues = np.array([hypothesis.evidence.pvalue for hypothesis in family])
    guards = np.array([hypothesis.guards for hypothesis in family], dtype=bool)
    for members in filter(np.any, (guards, ~guards)):
        pvalues[members] = adjust(pvalues[members], settings.correction)
    return [
        TestResult(
            hypothesis, adjusted, _verdict(hypothesis, significant=adjusted < settings.alpha)
        )
        for hypothesis, adjusted in zip(family, pvalues.tolist(), strict=True)
    ]


def _verdict(hypothesis: Hypothesis, *, significant: bool) -> Verdict:
    moved, cautious = excludes_zero(hypothesis.evidence.interval), hypothesis.evidence.cautious
    if significant and moved and (hypothesis.matters or hypothesis.multiplies_failures):
        return "better" if hypothesis.gain > 0 else "worse"
    if cautious and -hypothesis.margin <= cautious.low and cautious.high <= hypothesis.margin:
        return "no_meaningful_change"
    if moved:
        return "leans_better" if hypothesis.gain > 0 else "leans_worse"
    return "unclear"


def primary_of(overall: _Row | None, rows: Iterable[tuple[_Row, bool]]) -> _Row | None:
    """The overall row, or else the only primary one. Each row comes with whether it only guards."""
    leading = [row for row, guards in rows if not guards]
    return overall or (leading[0] if len(leading) == 1 else None)


def conclude(
    verdicts: Sequence[Verdict], family: Sequence[Hypothesis], *, has_overall: bool
) -> Verdict:
    """Combine the rows' verdicts into one. The overall row, if there is one, is the last.

    A row that only guards counts if it is worse, and is no gain.
    """
    drift = family[-1].gain if has_overall and family[-1].matters else 0
    leading = [verdict for verdict, row in zip(verdicts, family, strict=True) if not row.guards]
    better, worse = "better" in leading, "worse" in verdicts
    if (better and (worse or drift < 0)) or (worse and drift > 0):
        return "mixed"
    if better or worse:
        return "worse" if worse else "better"
    if has_overall or len(leading) == 1:
        return leading[-1]
    return "no_meaningful_change" if set(leading) == {"no_meaningful_change"} else "unclear"
