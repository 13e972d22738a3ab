"""What a comparison found in each row. A figure is computed when it is first asked for.

`aligned` and `row_test` hold working arrays and results, which only this package reads.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, partial, wraps
from typing import Any, Literal, TypeVar

import numpy as np

from evalstats.analysis.caveats import NEAR_CEILING, design_notes, gap_notes, interval_notes
from evalstats.analysis.evidence import Evidence, Test, pass_counts
from evalstats.analysis.family import RowTest
from evalstats.analysis.overall import OverallScores
from evalstats.analysis.power import Plan, has_enough_units
from evalstats.analysis.scale import OVERALL, UNIT, Scale
from evalstats.analysis.scores import Computed, Design, RowKey, RowScores
from evalstats.analysis.verdict import FIRM, Hypothesis, Verdict
from evalstats.model.criteria import Requirement
from evalstats.model.metric import Kind, is_binary
from evalstats.model.notes import Note
from evalstats.model.settings import Settings
from evalstats.stats.bootstrap import ENOUGH_ITEMS, BootstrapInterval, bootstrap_sum
from evalstats.stats.clusters import Clusters
from evalstats.stats.exact import fisher_exact_p, sign_test
from evalstats.stats.intervals import Interval, normal_ci, wilson_ci
from evalstats.stats.power import POWER
from evalstats.stats.summary import normalized_gain

Loss = Literal["regression", "must_pass", "steep_fall", "few_clusters", "unconfirmed", "hidden"]
"""A way in which a row stops the gate. An `unconfirmed` one is a fall in a short history, and a
`hidden` one is shown by no row."""

_STEEP_FALL = 0.5
"""A share of the range. No gate passes a fall this large merely because the row is small."""
_STEEP_FALL_ALPHA = 0.2
"""The share of α that such a fall's own p-value must reach, so that few come by chance."""
_LARGE_FALL = 0.1
"""A share of the range. No gate passes a fall this large merely because the clusters are few."""

_Figure = TypeVar("_Figure")


def _figure(compute: Callable[[Any], _Figure]) -> cached_property[_Figure]:
    """A cached property of a finding, which rows with the same counts compute only once."""

    @wraps(compute)
    def shared(finding: "Finding") -> _Figure:
        if (name := compute.__name__) not in finding.figures:
            finding.figures[name] = compute(finding)
        return finding.figures[name]

    return cached_property(shared)


@dataclass(frozen=True)
class Side:
    """One run's score in a row, over the compared items."""

    mean: float | None
    items: int
    """0 for a published mean without a count."""
    unscored: int = 0
    units: int = 0
    """How many independent items, clusters or repeats of a lone item the mean rests on."""
    wilson: Interval | None = None
    _resample: Callable[[], Interval | None] | None = field(default=None, repr=False, compare=False)
    normal: Interval | None = None
    """From a published standard error."""

    @cached_property
    def bootstrap(self) -> Interval | None:
        return self._resample() if self._resample else None

    @property
    def interval(self) -> Interval | None:
        """The confidence interval to show: Wilson's, else the normal, else the bootstrap's."""
        return self.wilson or self.normal or self.bootstrap


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Finding:
    """The base of `Row` and `Overall`: a change, in `scale`'s units, and its test."""

    aligned: RowScores | OverallScores
    row_test: RowTest
    settings: Settings
    guessed_losses: frozenset[Loss] = frozenset()
    """The ways of stopping the gate that come or go with the answer to a decisive assumption."""
    figures: dict[str, Any] = field(default_factory=dict)
    """What has been computed so far, by name."""

    def __repr__(self) -> str:
        return f"<{self.verdict}: {self.scale.change(self.difference or 0)} on {self.items} items>"

    @property
    def scale(self) -> Scale:
        return self.aligned.scale if isinstance(self.aligned, RowScores) else OVERALL

    @property
    def sides(self) -> tuple[Side, Side]:
        raise NotImplementedError

    @property
    def baseline(self) -> Side:
        return self.sides[0]

    @property
    def candidate(self) -> Side:
        return self.sides[1]

    @property
    def items(self) -> int:
        return min(side.items for side in self.sides)

    @property
    def is_summary(self) -> bool:
        """Whether it rests on a published mean, whose number of items is not known."""
        return self.aligned.is_summary

    @property
    def units(self) -> int:
        """How many independent items or clusters the smallest of its samples has."""
        return min(side.units for side in self.sides)

    @property
    def hypothesis(self) -> Hypothesis:
        return self.row_test.result.hypothesis

    @property
    def evidence(self) -> Evidence:
        return self.hypothesis.evidence

    @property
    def difference(self) -> float | None:
        """Candidate minus baseline; None when a run has no score."""
        return self.evidence.difference

    @property
    def gain(self) -> float:
        """The change, positive when it is an improvement."""
        return self.hypothesis.gain

    @property
    def interval(self) -> Interval | None:
        return self.evidence.interval

    @property
    def bootstrap(self) -> Interval | None:
        """The bootstrap interval of the difference, which is shown and decides nothing."""
        return _with_width(self._resampled)

    @property
    def _resampled(self) -> BootstrapInterval | None:
        raise NotImplementedError

    @property
    def margin(self) -> float:
        return self.hypothesis.margin

    @property
    def test(self) -> Test | None:
        return self.evidence.test

    @property
    def pvalue(self) -> float:
        return self.evidence.pvalue

    @property
    def adjusted_p(self) -> float:
        return self.row_test.result.adjusted_p

    @property
    def doubted(self) -> bool:
        """Whether an assumption is all that holds back a firm verdict."""
        return self.row_test.doubted

    @property
    def verdict(self) -> Verdict:
        return self.row_test.verdict

    @property
    def withheld(self) -> Verdict | None:
        """The verdict that is held back, since it rests on an assumption or on leaving out gaps."""
        return self.row_test.withheld

    @property
    def as_given(self) -> Verdict:
        """The verdict that the gate goes by: on the scores as read, even if those are doubted."""
        return "unclear" if "regression" in self.guessed_losses else self.row_test.as_read

    @property
    def hinges_on_gaps(self) -> bool:
        """Whether unscored or lost items hold back a verdict, or could hide a regression."""
        return self.row_test.hinges_on_gaps

    @property
    def losses(self) -> set[Loss]:
        """The ways in which it stops the gate, bar those that rest on a decisive assumption."""
        return {*self._losses()} - self.guessed_losses

    def _losses(self) -> Iterator[Loss]:
        if self.row_test.as_read == "worse":
            yield "regression"

    @property
    def score_range(self) -> float:
        """The denominator that makes changes comparable: the range, else the baseline's score."""
        return self.scale.span or abs(self.baseline.mean or 0) or 1.0

    @_figure
    def items_to_settle(self) -> int | None:
        """For an open verdict, roughly how many items in all would close it."""
        if self.row_test.result.verdict in FIRM or self.is_summary:
            return None
        plan = Plan.of(self.aligned, self.row_test.alpha, self.settings.confidence)
        return plan.to_settle(self.hypothesis)

    @_figure
    def notes(self) -> tuple[Note, ...]:
        return tuple(self._notes())

    def _notes(self) -> Iterator[Note]:
        result, at_worst = self.row_test.result, self.row_test.at_worst
        if self.hinges_on_gaps:
            first, second = (tested.verdict.replace("_", " ") for tested in (result, at_worst))
            change = self.scale.change(at_worst.hypothesis.evidence.difference or 0)
            yield Note(
                "depends_on_unscored",
                f"The verdict is “{first}” with unscored and missing items left out, but"
                f" “{second}” (a change of {change}) with them at the worst score.",
            )
        if result.verdict == "unclear" and result.adjusted_p < self.settings.alpha:
            yield Note(
                "borderline",
                "The test alone would confirm a change, but the more cautious interval does not"
                " rule out zero. More items would tell.",
            )

    def meets(self, requirement: Requirement, *, at_worst: bool = False) -> bool:
        """Test superiority or non-inferiority; if `at_worst`, with gaps at the worst score."""
        result = self.row_test.at_worst if at_worst else self.row_test.result
        return result.hypothesis.meets(requirement)

    def plan(self, alpha: float, power: float = POWER) -> Plan | None:
        """A power analysis for items like these. None when they do not show their own noise."""
        lone = isinstance(self.aligned, RowScores) and self.aligned.single_item
        if lone or self.is_summary or self.interval is None or not has_enough_units(self.aligned):
            return None
        plan = Plan.of(self.aligned, alpha, self.interval.confidence, power)
        return plan if plan.variance or plan.step else None


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Row(Finding):
    """The comparison of one metric in one task."""

    aligned: RowScores
    """The scores under the settings' policy for unscored items."""
    as_read: RowScores
    preferences: bool = False
    """Whether the scores are side-by-side judgements."""

    def __repr__(self) -> str:
        return f"<Row {self.task}, {self.metric}, {super().__repr__()[1:]}"

    @property
    def key(self) -> RowKey:
        return self.aligned.key

    @property
    def task(self) -> str:
        return self.aligned.task

    @property
    def metric(self) -> str:
        return self.aligned.metric

    @property
    def counts_in_overall(self) -> bool:
        """Whether the overall row averages it."""
        return self.aligned.counts_in_overall and not self.hypothesis.guards

    @property
    def metric_title(self) -> str:
        """The metric's name for people."""
        return self.aligned.metric_title

    @property
    def computed(self) -> Computed | None:
        """None for a metric that the runs hold themselves."""
        return self.aligned.computed

    @property
    def asked_as(self) -> str:
        """The name by which settings refer to the row's metric."""
        return self.aligned.asked_as

    @property
    def kind(self) -> Kind:
        return "pass_fail" if self.aligned.pass_fail else "graded"

    @property
    def design(self) -> Design:
        return self.aligned.design

    @property
    def higher_is_better(self) -> bool:
        return self.scale.higher_is_better

    @property
    def is_mean(self) -> bool:
        """Whether the score is the mean of the items' own, as BLEU and macro-F1 are not."""
        return self.aligned.is_mean

    @_figure
    def clustered(self) -> bool:
        return self.aligned.clustered

    @_figure
    def repeated(self) -> bool:
        """Whether some item's score is the mean of several attempts."""
        return self.aligned.repeated

    @_figure
    def single_item(self) -> bool:
        """Whether each run has one item, so that its repeats are compared."""
        return self.aligned.single_item

    @_figure
    def counts_are_independent(self) -> bool:
        """Whether each run is a set of independent passes and fails."""
        return self.aligned.counts_are_independent

    @property
    def max_change(self) -> float:
        return self.aligned.max_change

    @property
    def relative_gain(self) -> float:
        """The gain as a share of how far an item could move, which orders rows of any scale."""
        return self.gain / self.max_change

    @_figure
    def sides(self) -> tuple[Side, Side]:
        before, after = (
            describe_side(self.aligned, side, self.settings, unscored=observed.unscored)
            for side, observed in enumerate(self.as_read.sides)
        )
        return before, after

    @_figure
    def missing(self) -> int:
        """How many of the baseline's items the candidate lacks."""
        return int(self.as_read.lost.sum())

    @_figure
    def improved(self) -> int | None:
        """How many items got better; None unless they are paired."""
        return self._count_moves(1)

    @_figure
    def worsened(self) -> int | None:
        return self._count_moves(-1)

    def _count_moves(self, direction: int) -> int | None:
        if self.design != "paired":
            return None
        return int((direction * self.scale.sign * self.aligned.changes > 0).sum())

    @_figure
    def _resampled(self) -> BootstrapInterval | None:
        if self.design == "paired":
            return _resample([(1.0, self.aligned.differences)], self.settings)
        before, after = self.aligned.samples
        return _resample([(-1.0, before), (1.0, after)], self.settings)

    @property
    def prob_positive(self) -> float | None:
        """The share of the bootstrap's resamples in which the candidate scores higher."""
        return self._resampled.prob_positive if self._resampled else None

    @_figure
    def sign_p(self) -> float | None:
        if self.design != "paired":
            return None
        changes = self.aligned.item_differences.totals
        return sign_test(int((changes < 0).sum()), int((changes > 0).sum()))

    @_figure
    def fisher_p(self) -> float | None:
        applies = self.counts_are_independent and not self.preferences
        return fisher_exact_p(*pass_counts(self.aligned)) if applies else None

    @property
    def normalized_gain(self) -> float | None:
        """The share of the gap to a perfect score that the candidate closed."""
        return normalized_gain(*self._shares) if self._shares else None

    @_figure
    def _shares(self) -> list[float] | None:
        """Both scores from 0 (worst) to 1 (best), where they have a perfect score to near."""
        means = [side.mean for side in self.sides]
        if self.preferences or self.scale.bounds is None or None in means:
            return None
        return self.scale.share(np.array(means)).tolist()

    @_figure
    def win_rate(self) -> Interval | None:
        """For side-by-side judgements, the candidate's share of those that were not ties."""
        if not self.preferences or self.design != "paired":
            return None
        changes = self.aligned.changes
        decided = np.abs(changes) > 0
        wins = self.aligned.grouped((changes[decided] > 0).astype(float), decided)
        return pass_rate_ci(wins, self.settings.confidence) if wins else None

    @_figure
    def effective_items(self) -> float | None:
        """With clusters, how many independent items the row is worth."""
        scores = self.aligned
        if scores.is_empty or not scores.clustered:
            return None
        alone = replace(scores, cluster=None)
        if scores.design == "paired":
            return scores.differences.effective_items(float(alone.differences.totals.var()))
        return min(
            sample.effective_items(float(items.totals.var()))
            for sample, items in zip(scores.samples, alone.samples, strict=True)
        )

    @_figure
    def too_small(self) -> bool:
        """Whether it has too few items or clusters for any change to be confirmed."""
        is_open = self.row_test.as_read not in FIRM
        return is_open and self.units > 0 and _smallest_p(self.aligned) >= self.row_test.alpha

    @property
    def must_pass(self) -> bool:
        return self.task in self.settings.must_pass

    @property
    def blocks(self) -> bool:
        """Whether this is a must-pass task in which an item, or unpaired the score, got worse."""
        return self.must_pass and "must_pass" in self.losses

    @property
    def may_hide_a_loss(self) -> bool:
        """Whether an item could have got worse unseen, for want of a score in one run."""
        before, after = self.aligned.sides
        # Without the baseline's score, only the best possible one shows that nothing was lost.
        new = after.means[(after.repeats > 0) & (before.repeats == 0)]
        short = len(new) and (self.scale.bounds is None or (self.scale.share(new) < 1).any())
        absent = (before.present & ~after.present).any() or self.aligned.dropped.any()
        return bool(short or absent or not after.is_scored.all())

    def _losses(self) -> Iterator[Loss]:
        yield from super()._losses()
        if self.must_pass and (self.gain < 0 if self.worsened is None else self.worsened > 0):
            yield "must_pass"
        is_unlikely = self.pvalue < _STEEP_FALL_ALPHA * self.settings.alpha
        is_open = self.row_test.result.verdict not in FIRM
        if is_unlikely and is_open and self.gain <= -_STEEP_FALL * self.score_range:
            yield "steep_fall"
        is_large = self.gain <= -_LARGE_FALL * self.score_range and self.items >= ENOUGH_ITEMS
        if is_large and self.clustered and (self.too_small or self.interval is None):
            yield "few_clusters"

    def _notes(self) -> Iterator[Note]:
        yield from super()._notes()
        yield from gap_notes([self.as_read], self.settings)
        yield from design_notes(self.aligned)
        yield from interval_notes(self.aligned, self.evidence)
        if self.too_small:
            yield Note("too_small", "Too few items to confirm a change of any size.")
        if (worth := self.effective_items) is not None:
            sample = min(self.aligned.samples, key=len)
            yield Note(
                "clusters",
                f"The {sample.items:,} items come in {len(sample):,} related groups (clusters),"
                f" and are worth about {worth:,.0f} independent items.",
            )
        if (shares := self._shares) and shares[0] >= NEAR_CEILING and not math.isclose(*shares):
            yield Note(
                "near_ceiling",
                "The baseline was near the best score, so the share of the gap closed exaggerates"
                " or hides the change.",
            )


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Overall(Finding):
    """All bounded quality metrics together, from 0 (worst) to 100 (best)."""

    aligned: OverallScores

    @_figure
    def sides(self) -> tuple[Side, Side]:
        before, after = (Side(level, self.aligned.items) for level in self.aligned.levels)
        return before, after

    @property
    def units(self) -> int:
        return min(len(term.sample) for _, term in self.aligned.terms)

    @property
    def standard_error(self) -> float:
        return self.aligned.standard_error

    @property
    def weights(self) -> dict[str, float]:
        return dict(self.aligned.weights)

    @property
    def clusters_span_tasks(self) -> bool:
        return self.aligned.clusters_span_tasks

    @_figure
    def _resampled(self) -> BootstrapInterval | None:
        if self.is_summary or self.clusters_span_tasks:  # Resampling by task would split them.
            return None
        terms = [(weight, term.sample) for weight, term in self.aligned.terms]
        return _resample(terms, self.settings)


def describe_side(scores: RowScores, side: int, settings: Settings, *, unscored: int) -> Side:
    """One run's mean in a row, with its Wilson and bootstrap intervals."""
    if not (sample := scores.samples[side]):
        return Side(None, 0, unscored)
    if (error := scores.sides[side].error) is not None:
        return Side(sample.mean, 0, normal=normal_ci(sample.mean, error, settings.confidence))
    pass_fail = scores.pass_fail or (
        scores.is_summary and scores.scale.bounds == UNIT and is_binary(scores.sides[side].values)
    )
    # A corpus metric's pseudovalues are not bound to the range.
    limits = (-math.inf, math.inf) if scores.is_mean else scores.scale.bounds or (0, math.inf)
    return Side(
        mean=min(max(sample.mean, limits[0]), limits[1]),
        items=1 if scores.single_item else sample.items,
        unscored=unscored,
        units=len(sample),
        wilson=pass_rate_ci(sample, settings.confidence) if pass_fail else None,
        _resample=partial(_resample_mean, sample, settings, *limits),
    )


def pass_rate_ci(passes: Clusters, confidence: float) -> Interval | None:
    """Wilson's interval of a pass rate, on as many trials as its clusters are worth."""
    trials = passes.effective_items(passes.mean * (1 - passes.mean))
    return wilson_ci(min(1, passes.mean) * trials, trials, confidence)


def _resample_mean(
    sample: Clusters, settings: Settings, least: float, most: float
) -> Interval | None:
    interval = _with_width(_resample([(1.0, sample)], settings))
    return interval and replace(
        interval, low=max(interval.low, least), high=min(interval.high, most)
    )


def _resample(terms: list[tuple[float, Clusters]], settings: Settings) -> BootstrapInterval | None:
    return bootstrap_sum(
        terms, settings.confidence, settings.resamples, settings.bootstrap, settings.seed
    )


def _with_width(interval: Interval | None) -> Interval | None:
    """Drop an interval of no width, which would read as certainty."""
    return interval if interval and interval.low < interval.high else None


def _smallest_p(scores: RowScores) -> float:
    """The p-value of the most one-sided result that the row could have had."""
    before, after = (len(sample) for sample in scores.samples)
    if scores.design == "paired":
        return 2 * 0.5 ** len(scores.differences)
    if not scores.counts_are_independent:
        return float(min(before, after) < 2)
    return 0.0 if min(before, after) > 30 else fisher_exact_p(0, before, after, after) or 0.0
