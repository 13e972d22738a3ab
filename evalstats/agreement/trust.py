"""Whether a judge can be trusted, going by its chance-corrected agreement with people."""

import math
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from evalstats.agreement.coefficients.matrix import LabelMatrix
from evalstats.agreement.estimation import Estimate
from evalstats.stats.intervals import Interval, wilson_ci

TrustVerdict = Literal[
    "trusted", "mostly", "unclear", "other_labels", "people_disagree", "weak", "chance"
]

CLOSE = 0.1
"""The least difference in a coefficient that matters, and so how far an interval may overreach."""
STRONG, FAIR, MODERATE, SLIGHT = 0.8, 0.6, 0.4, 0.2
"""The lower edges of Landis and Koch's (1977) bands."""

_LEAST_GROWTH = 2


@dataclass(frozen=True)
class Trust:
    """A judge's coefficient, and people's among themselves if that is the benchmark."""

    own: Interval | None
    people: Interval | None = None
    gap: Interval | None = None
    """`own` minus `people`, item by item."""
    other_labels: bool = False
    """Whether the judge mostly uses labels that people do not, so that nothing can be concluded."""

    @property
    def verdict(self) -> TrustVerdict:
        """A band is named only if the interval reaches less than `CLOSE` beyond it."""
        own, people, gap = self.own, self.people, self.gap
        if own is None:
            return "unclear"
        if self.other_labels:
            return "other_labels"
        like_people, behind = bool(gap and gap.low > -CLOSE), bool(gap and gap.high < 0)
        if _above(own, STRONG) or (like_people and _above(own, MODERATE)):
            return "trusted"
        if people and _below(people, MODERATE) and not behind:
            return "people_disagree"
        if _above(own, FAIR):
            return "mostly"
        if people and people.estimate < FAIR and not behind:
            return "unclear"  # It may yet be as good as anyone is on these items.
        if _below(own, SLIGHT):
            return "chance"
        return "weak" if _below(own, FAIR) else "unclear"

    def items_to_settle(self, items: int) -> int:
        """Roughly how many items in all would narrow the interval to `CLOSE` on each side."""
        widest = max(own.half_width for own in (self.own, self.gap) if own) if self.own else 0
        rough = max(100, items * max(_LEAST_GROWTH, (min(widest, 1) / CLOSE) ** 2))
        return 50 * math.ceil(rough / 50)

    def moved_to(self, other: Self) -> Self:
        """With these intervals around the other's estimates."""
        return replace(
            other,
            own=_moved(self.own, other.own),
            people=_moved(self.people, other.people),
            gap=_moved(self.gap, other.gap),
        )


def guarded_interval(own: Estimate, reference: LabelMatrix, confidence: float) -> Interval | None:
    """The estimate's interval, no narrower than a mistake that these items missed would make it.

    A bootstrap has no width when a judge always agrees, or always gives one label. Wilson's bound
    on the unseen share of disagreements is set against the share that chance gives the reference.
    """
    counts = np.bincount(reference.codes[reference.present])
    unseen = wilson_ci(0, own.items, confidence)
    if own.value is None or unseen is None or np.count_nonzero(counts) < 2:
        return None
    half = unseen.high / (1 - float(((counts / counts.sum()) ** 2).sum()))
    low, high = (own.interval.low, own.interval.high) if own.interval else (own.value, own.value)
    low, high = min(low, own.value - half), max(high, own.value + half)
    return Interval(own.value, low, high, confidence, "guarded")


def uses_other_labels(judge: LabelMatrix, reference: LabelMatrix, *, ordered: bool) -> bool:
    """Whether most of a judge's labels are none of the reference's, or lie beyond its scale.

    Both are columns of one table, so that a code means the same label in each.
    """
    given, known = judge.codes[judge.present], reference.codes[reference.present]
    if not (given.size and known.size):
        return False
    usual = (known.min() <= given) & (given <= known.max()) if ordered else np.isin(given, known)
    return bool(usual.mean() < 0.5)


def _above(interval: Interval, edge: float) -> bool:
    return interval.estimate >= edge and interval.low > edge - CLOSE


def _below(interval: Interval, edge: float) -> bool:
    return interval.estimate < edge and interval.high < edge + CLOSE


def _moved(interval: Interval | None, other: Interval | None) -> Interval | None:
    if interval is None or other is None:
        return interval and other
    shift = other.estimate - interval.estimate
    return replace(other, low=interval.low + shift, high=interval.high + shift)
