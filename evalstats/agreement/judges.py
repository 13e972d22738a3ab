"""Judges beside people: how close they come, which is better, their bias, whom to trust."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations
from typing import Literal, Self

import numpy as np

from evalstats.agreement.choices import LabelledRatings
from evalstats.agreement.estimation import (
    Estimate,
    Estimation,
    holds_sets,
    pool_rater_pairs,
    statistic_difference,
)
from evalstats.agreement.label_matrix import MISSING, LabelMatrix
from evalstats.agreement.permutation import swap_test
from evalstats.model.labels import is_number
from evalstats.model.notes import Note, counted
from evalstats.stats.checks import Floats
from evalstats.stats.clusters import Clusters
from evalstats.stats.intervals import Interval, excludes_zero, paired_difference_ci, wilson_ci
from evalstats.stats.multiplicity import adjust

TrustVerdict = Literal[
    "trusted", "mostly", "unclear", "other_labels", "people_disagree", "weak", "chance"
]

CLOSE = 0.1
"""The least difference in a coefficient that matters, and so how far an interval may overreach."""
STRONG, FAIR, MODERATE, SLIGHT = 0.8, 0.6, 0.4, 0.2
"""The lower edges of Landis and Koch's (1977) bands."""

_LEAST_GROWTH = 2
"""Advice to add fewer ratings than there are would hardly narrow an interval."""


@dataclass(frozen=True)
class Trust:
    """A judge's coefficient, and people's among themselves if that is the benchmark."""

    judge: Interval | None
    people: Interval | None = None
    gap: Interval | None = None
    """`judge` minus `people`, item by item."""
    other_labels: bool = False
    """Whether the judge mostly uses labels that people do not, so that nothing can be concluded."""

    @property
    def verdict(self) -> TrustVerdict:
        """The band of Landis and Koch that the judge's coefficient is in, or why none is named.

        A band is named only if the interval reaches less than `CLOSE` beyond it.
        """
        judge, people, gap = self.judge, self.people, self.gap
        if judge is None:
            return "unclear"
        if self.other_labels:
            return "other_labels"
        like_people, behind = bool(gap and gap.low > -CLOSE), bool(gap and gap.high < 0)
        if _above(judge, STRONG) or (like_people and _above(judge, MODERATE)):
            return "trusted"
        if people and _below(people, MODERATE) and not behind:
            return "people_disagree"
        if _above(judge, FAIR):
            return "mostly"
        if people and people.estimate < FAIR and not behind:
            return "unclear"  # It may yet be as good as anyone is on these items.
        if _below(judge, SLIGHT):
            return "chance"
        return "weak" if _below(judge, FAIR) else "unclear"

    def items_to_settle(self, items: int) -> int:
        """Roughly how many items in all would narrow the interval to `CLOSE` on each side."""
        widest = (
            max(interval.half_width for interval in (self.judge, self.gap) if interval)
            if self.judge
            else 0
        )
        rough = max(100, items * max(_LEAST_GROWTH, (min(widest, 1) / CLOSE) ** 2))
        return 50 * math.ceil(rough / 50)

    def recentre_on(self, other: Self) -> Self:
        """With these intervals around the other's estimates."""
        return replace(
            other,
            judge=_recentre(self.judge, other.judge),
            people=_recentre(self.people, other.people),
            gap=_recentre(self.gap, other.gap),
        )


def guarded_interval(
    estimate: Estimate, reference: LabelMatrix, confidence: float
) -> Interval | None:
    """The estimate's interval, no narrower than a mistake that these items missed would make it.

    A bootstrap has no width when a judge always agrees, or always gives one label. Wilson's bound
    on the unseen share of disagreements is set against the share that chance gives the reference.
    """
    counts = np.bincount(reference.codes[reference.present])
    unseen = wilson_ci(0, estimate.items, confidence)
    if estimate.value is None or unseen is None or np.count_nonzero(counts) < 2:
        return None
    half = unseen.high / (1 - float(((counts / counts.sum()) ** 2).sum()))
    low, high = (
        (estimate.interval.low, estimate.interval.high)
        if estimate.interval
        else (estimate.value, estimate.value)
    )
    low, high = min(low, estimate.value - half), max(high, estimate.value + half)
    return Interval(estimate.value, low, high, confidence, "guarded")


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
    """Whether the estimate reaches the edge, and the interval falls under `CLOSE` short of it."""
    return interval.estimate >= edge and interval.low > edge - CLOSE


def _below(interval: Interval, edge: float) -> bool:
    """Whether the estimate is under the edge, and the interval passes it by under `CLOSE`."""
    return interval.estimate < edge and interval.high < edge + CLOSE


def _recentre(interval: Interval | None, other: Interval | None) -> Interval | None:
    """The interval, shifted to lie around the other's estimate. None if either is."""
    if interval is None or other is None:
        return interval and other
    shift = other.estimate - interval.estimate
    return replace(other, low=interval.low + shift, high=interval.high + shift)


StandingVerdict = Literal["closer", "further", "as_close", "unclear"]

CONSENSUS = "people's consensus"

_MOST_ALL_AGAINST_ALL = 4
"""With more judges, the pairs are too many to read or to resample."""


@dataclass(frozen=True)
class Standing:
    """A judge's agreement with people beside theirs with each other, on the same items."""

    with_people: Estimate
    among_people: Estimate
    gap: Estimate
    verdict: StandingVerdict
    matches: tuple[float | None, float | None]
    """The raw agreement of the judge and a person, and of two people."""


@dataclass(frozen=True)
class Lean:
    """The judge's mean rating minus that of people, or of the truth.

    For unordered labels it is the share of ratings that are `label`, the one that differs most.
    """

    difference: Interval
    label: str | None
    direction: Literal["lenient", "harsh", "more_often", "less_often"] | None
    """None when the interval includes zero."""


@dataclass(frozen=True)
class Judge:
    """One rater who is neither a person nor the truth."""

    name: str
    agreement: Estimate
    """With the reference."""
    raw: Estimate
    standing: Standing | None
    """None with fewer than two people."""
    lean: Lean | None
    """None with too few items."""
    trust: Trust

    @property
    def benchmark(self) -> Standing | None:
        """The standing, if that is what `trust` rests on and not the reference."""
        return self.standing if self.trust.people else None


@dataclass(frozen=True)
class JudgeComparison:
    """Two judges against the reference, on the items that both rated."""

    first: str
    second: str
    difference: Estimate
    """The second's agreement minus the first's, with the p-value of swapping them."""
    adjusted_p: float | None
    better: str | None


def with_reference(labelled: LabelledRatings) -> tuple[LabelledRatings, str | None]:
    """Name the column to measure judges against, adding people's consensus if need be."""
    if len(labelled.trusted) < 2:
        return labelled, next(iter(labelled.trusted), None)
    given = labelled.of(*labelled.people).codes
    agreed = _plurality(given) if labelled.level == "nominal" else _median(given)
    table = replace(labelled.table, codes=np.column_stack([labelled.table.codes, agreed]))
    return replace(labelled, raters=(*labelled.raters, CONSENSUS), table=table), CONSENSUS


def consensus_notes(labelled: LabelledRatings) -> Iterator[Note]:
    """Say how many ratings have no consensus: they tend to be the hard ones."""
    if CONSENSUS in labelled.raters:
        rated = labelled.of(*labelled.people).present.any(axis=1)
        if split := int((rated & ~labelled.of(CONSENSUS).present[:, 0]).sum()):
            yield Note(
                "no_consensus",
                f"People are evenly split on {counted(split, 'row')}, which a judge's agreement "
                "with their consensus leaves out.",
            )


def measure_judge(
    name: str,
    reference: str,
    labelled: LabelledRatings,
    estimation: Estimation,
    *,
    higher_is_better: bool,
) -> Judge:
    """Set one judge against the reference column: agreement, bias and a verdict on trust."""
    table = labelled.of(name, reference)
    agreement = estimation.estimate(estimation.main_coefficient(table), table)
    standing = (
        _standing_among_people(name, labelled, estimation) if len(labelled.people) > 1 else None
    )
    return Judge(
        name,
        agreement,
        estimation.estimate("percent_agreement", table),
        standing,
        _estimate_lean(name, labelled, estimation.confidence, higher_is_better),
        _assess_trust(name, agreement, standing, labelled, estimation.confidence),
    )


def standing_verdict(gap: Interval | None) -> StandingVerdict:
    """What the interval of a judge's agreement with people, minus their own, shows."""
    if gap is not None and gap.high < 0:
        return "further"
    if gap is not None and gap.low > -CLOSE:
        return "closer" if gap.low > 0 else "as_close"
    return "unclear"


def compare_judges(
    judges: list[Judge], reference: str, labelled: LabelledRatings, estimation: Estimation
) -> list[JudgeComparison]:
    """Every two judges, or with many, the best against each other one. Holm allows for them all."""
    pairs = list(combinations([judge.name for judge in judges], 2))
    family = len(pairs)
    if len(judges) > _MOST_ALL_AGAINST_ALL:
        best = max(
            judges, key=lambda j: -np.inf if j.agreement.value is None else j.agreement.value
        )
        pairs = [pair for pair in pairs if best.name in pair]
    gaps = [_judge_gap(first, second, reference, labelled, estimation) for first, second in pairs]
    # The best was picked by looking, so the pairs left out still count in the family.
    pvalues = [gap.pvalue or 1.0 for gap in gaps] + [1.0] * (family - len(gaps))
    comparisons = []
    for pair, gap, p in zip(pairs, gaps, adjust(np.array(pvalues), "holm").tolist(), strict=False):
        better = pair[gap.value > 0] if gap.value and p < 1 - estimation.confidence else None
        comparisons.append(JudgeComparison(*pair, gap, None if gap.pvalue is None else p, better))
    return comparisons


def _judge_gap(
    first: str, second: str, reference: str, labelled: LabelledRatings, estimation: Estimation
) -> Estimate:
    """The second judge's agreement with the reference minus the first's, with a swap test."""
    table = labelled.of(second, reference, first, reference).complete()
    name = estimation.main_coefficient(two := table.raters([0, 1]))
    chosen = estimation.estimator(name, two)
    gap = estimation.bootstrap(
        name,
        statistic_difference(
            pool_rater_pairs(chosen, [(0, 1)]), pool_rater_pairs(chosen, [(2, 3)])
        ),
        table,
    )
    if gap.value is None or not estimation.resamples:
        return gap
    # The test has two sides, and its draws should not depend on which file was read first.
    by_name = table if first < second else table.raters([2, 3, 0, 1])
    plan = estimation.permutation_plan(table.codes.size)
    return replace(gap, pvalue=swap_test(chosen, by_name, plan).pvalue)


def _assess_trust(
    judge: str,
    agreement: Estimate,
    standing: Standing | None,
    labelled: LabelledRatings,
    confidence: float,
) -> Trust:
    """Gather the intervals that a verdict on trust rests on.

    People are the benchmark, unless there are right answers or most items had one person.
    """
    judge_labels, trusted = labelled.of(judge), labelled.of(*labelled.trusted)
    reference = trusted.where(judge_labels.present[:, 0])
    guarded = partial(guarded_interval, reference=reference, confidence=confidence)
    differ = not holds_sets(reference) and uses_other_labels(
        judge_labels, trusted, ordered=labelled.level != "nominal"
    )
    if standing and not labelled.truth and 2 * standing.gap.items >= agreement.items:
        with_people, people = guarded(standing.with_people), guarded(standing.among_people)
        if with_people and people:
            return Trust(with_people, people, guarded(standing.gap), other_labels=differ)
    return Trust(guarded(agreement), other_labels=differ)


def _standing_among_people(
    judge: str, labelled: LabelledRatings, estimation: Estimation
) -> Standing:
    """Compare judge–person pairs with person–person pairs, on items that two people rated."""
    table = labelled.of(judge, *labelled.people)
    table = table.where(table.present[:, 0] & (table.present[:, 1:].sum(axis=1) >= 2))
    name = estimation.main_coefficient(two := table.raters([0, 1]))
    chosen, people = estimation.estimator(name, two), range(1, len(labelled.people) + 1)
    pairings = [(0, person) for person in people], list(combinations(people, 2))
    with_people, among_people = (pool_rater_pairs(chosen, pairs) for pairs in pairings)
    raw, bare = estimation.estimator("percent_agreement", two), replace(estimation, resamples=0)
    judged, among = (
        bare.bootstrap("percent_agreement", pool_rater_pairs(raw, pairs), table)
        for pairs in pairings
    )
    gap = estimation.bootstrap(name, statistic_difference(with_people, among_people), table)
    verdict = standing_verdict(gap.interval)
    return Standing(
        estimation.bootstrap(name, with_people, table),
        estimation.bootstrap(name, among_people, table),
        gap,
        verdict,
        (judged.value, among.value),
    )


def _estimate_lean(
    judge: str, labelled: LabelledRatings, confidence: float, higher_is_better: bool
) -> Lean | None:
    """The judge's bias: its mean rating, or share of one label, minus the trusted raters'."""
    table = labelled.of(judge, *labelled.trusted)
    table = table.where(table.present[:, 0] & table.present[:, 1:].any(axis=1))
    if not table.items:
        return None
    label, numeric = None, all(map(is_number, table.labels))
    if labelled.level != "nominal" or (numeric and set(labelled.table.labels) <= {0, 1}):
        values = np.array(table.labels if numeric else range(len(table.labels)), dtype=np.float64)
    else:
        shares = table.present[:, 1:] / table.present[:, 1:].sum(axis=1, keepdims=True)
        size = len(table.labels)
        theirs = np.bincount(table.codes[:, 1:].clip(min=0).ravel(), shares.ravel(), size)
        code = int(
            np.abs(np.bincount(table.codes[:, 0], minlength=size) - theirs).round(9).argmax()
        )
        values, label = (np.arange(size) == code) * 1.0, labelled.spelling[table.labels[code]]
        # The label was picked by looking, so the interval allows for all that could have been.
        confidence = 1 - (1 - confidence) / (size if size > 2 else 1)
    gaps = Clusters.of(_excess(table, values), table.clusters).units
    interval = paired_difference_ci(gaps, confidence, metric_range=float(np.ptp(values)) or 1.0)
    if interval is None:
        return None
    if not excludes_zero(interval):
        return Lean(interval, label, None)
    if label is not None:
        return Lean(interval, label, "more_often" if interval.estimate > 0 else "less_often")
    return Lean(
        interval, None, "lenient" if (interval.estimate > 0) == higher_is_better else "harsh"
    )


def _excess(table: LabelMatrix, values: Floats) -> Floats:
    """The first rater's value minus the mean of the others', row by row."""
    rated = values[table.codes]
    return rated[:, 0] - rated[:, 1:].mean(axis=1, where=table.present[:, 1:])


def _plurality(codes: np.ndarray) -> np.ndarray:
    """Each row's commonest code, or missing where two are as common."""
    votes = np.column_stack([(codes == column[:, None]).sum(axis=1) for column in codes.T])
    votes[codes == MISSING] = 0
    most = votes.max(axis=1, keepdims=True)
    alone = (votes == most).sum(axis=1) == most[:, 0]
    return np.where(alone, codes[np.arange(len(codes)), votes.argmax(axis=1)], MISSING)


def _median(codes: np.ndarray) -> np.ndarray:
    """Each row's middle code. Between two, the label halfway, or the even one of two as near."""
    ordered, count = -np.sort(-codes, axis=1), (codes != MISSING).sum(axis=1)
    rows = np.arange(len(codes))
    middle = (ordered[rows, (count - 1) // 2] + ordered[rows, count // 2]) / 2
    return np.rint(middle).astype(np.int64)
