"""Everything that is reported about a row beyond its verdict."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from evalstats.analysis.caveats import NEAR_CEILING, design_notes, gap_notes, interval_notes
from evalstats.analysis.evidence import pass_counts
from evalstats.analysis.family import RowTest
from evalstats.analysis.findings import Overall, Row, Side
from evalstats.analysis.overall import OverallScores
from evalstats.analysis.power import Plan
from evalstats.analysis.scale import OVERALL, Scale
from evalstats.analysis.scores import RowScores
from evalstats.analysis.verdict import FIRM, TestResult
from evalstats.model.notes import Note
from evalstats.model.settings import Settings
from evalstats.stats.bootstrap import BootstrapInterval, bootstrap_sum
from evalstats.stats.clusters import Clusters
from evalstats.stats.exact import fisher_exact_p, sign_test
from evalstats.stats.intervals import Interval, wilson_ci
from evalstats.stats.summary import normalized_gain


def describe_row(
    original: RowScores,
    scores: RowScores,
    outcome: RowTest,
    settings: Settings,
    *,
    preferences: bool,
) -> Row:
    """`original` is the row as read, and `scores` the row under the policy for unscored items."""
    paired = scores.design == "paired"
    gains = scores.scale.sign * scores.changes
    improved, worsened = int((gains > 0).sum()), int((gains < 0).sum())
    before, after = (
        describe_side(
            scores,
            sample,
            settings,
            unscored=side.unscored,
        )
        for sample, side in zip(scores.samples, original.sides, strict=True)
    )
    terms = (
        [(1.0, scores.differences)]
        if paired
        else [(-1.0, scores.samples[0]), (1.0, scores.samples[1])]
    )
    bootstrap = resample(terms, settings)
    units = min(len(sample) for sample in scores.samples)
    has_fisher = scores.counts_are_independent and not preferences
    shared = _finding(outcome, scores, settings)
    notes = [*shared.pop("notes"), *gap_notes([original], settings), *design_notes(scores)]
    notes += interval_notes(scores, outcome.ruling.hypothesis.evidence)
    too_small = shared["verdict"] not in FIRM and units > 0 and _smallest_p(scores) >= outcome.alpha
    if too_small:
        notes.append(Note("too_small", "Too few items to confirm a change of any size."))
    worth = _effective_items(scores)
    gain, gain_notes = (None, []) if preferences else _gain(scores.scale, before, after)
    return Row(
        **shared,
        task=scores.task,
        metric=scores.metric,
        kind="pass_fail" if scores.pass_fail else "graded",
        design=scores.design,
        items=min(before.items, after.items),
        baseline=before,
        candidate=after,
        bootstrap=with_width(bootstrap),
        prob_positive=bootstrap.prob_positive if bootstrap else None,
        improved=improved if paired else None,
        worsened=worsened if paired else None,
        sign_p=_sign_p(scores.item_differences) if paired else None,
        fisher_p=fisher_exact_p(*pass_counts(scores)) if has_fisher else None,
        normalized_gain=gain,
        missing=int(original.lost.sum()),
        effective_items=worth,
        win_rate=_win_rate(scores, settings) if preferences and paired else None,
        must_pass=scores.task in settings.must_pass,
        notes=(*notes, *_cluster_notes(scores, worth), *gain_notes),
        units=units,
        clustered=scores.clustered,
        repeated=scores.repeated,
        too_small=too_small,
        single_item=scores.single_item,
        computed=scores.computed,
    )


def described_as(like: Row, scores: RowScores, settings: Settings) -> Row:
    """The row of these scores, given that of others with the same `cache_key` and outcome."""
    must_pass = scores.task in settings.must_pass
    return replace(
        like, task=scores.task, metric=scores.metric, aligned=scores, must_pass=must_pass
    )


def describe_overall(suite: OverallScores, outcome: RowTest, settings: Settings) -> Overall:
    items = suite.items
    shared = _finding(outcome, suite, settings)
    # Resampling task by task would split any cluster that spans tasks.
    terms = [(weight, term.sample) for weight, term in suite.terms]
    return Overall(
        **shared,
        items=items,
        baseline=Side(
            suite.weighted({task: own.baseline for task, own in suite.tasks.items()}), items
        ),
        candidate=Side(
            suite.weighted({task: own.candidate for task, own in suite.tasks.items()}), items
        ),
        bootstrap=None if suite.clusters_span_tasks else with_width(resample(terms, settings)),
        standard_error=suite.standard_error,
        weights=dict(suite.weights),
        units=min(len(sample) for _, sample in terms),
        clusters_span_tasks=suite.clusters_span_tasks,
    )


def describe_side(
    scores: RowScores, sample: Clusters, settings: Settings, *, unscored: int
) -> Side:
    """One run's mean, with its own intervals."""
    if not sample:
        return Side(None, 0, unscored)
    wilson = None
    if scores.pass_fail:
        trials = sample.effective_items(sample.mean * (1 - sample.mean))
        wilson = wilson_ci(min(1, sample.mean) * trials, trials, settings.confidence)
    bootstrap = with_width(resample([(1.0, sample)], settings))
    mean = sample.mean
    if not scores.is_mean:  # Pseudovalues are not bound to the range.
        least, most = scores.scale.bounds or (0, math.inf)
        mean = min(max(mean, least), most)
        if bootstrap:
            bootstrap = replace(
                bootstrap, low=max(bootstrap.low, least), high=min(bootstrap.high, most)
            )
    items = 1 if scores.single_item else sample.items
    return Side(mean, items, unscored, len(sample), wilson, bootstrap)


def resample(terms: list[tuple[float, Clusters]], settings: Settings) -> BootstrapInterval | None:
    return bootstrap_sum(
        terms, settings.confidence, settings.resamples, settings.bootstrap, settings.seed
    )


def with_width(interval: Interval | None) -> Interval | None:
    """Drop an interval of no width, which would read as certainty."""
    return interval if interval and interval.low < interval.high else None


def _finding(
    outcome: RowTest, scores: RowScores | OverallScores, settings: Settings
) -> dict[str, Any]:
    """The fields of a `Finding` that follow from its outcome."""
    ruling, evidence = outcome.ruling, outcome.ruling.hypothesis.evidence
    scale = OVERALL if isinstance(scores, OverallScores) else scores.scale
    return {
        "scale": scale,
        "difference": evidence.difference,
        "interval": evidence.interval,
        "margin": ruling.hypothesis.margin,
        "test": evidence.test,
        "pvalue": evidence.pvalue,
        "adjusted_p": ruling.adjusted_p,
        "verdict": "unclear" if outcome.withheld else ruling.verdict,
        "withheld": ruling.verdict if outcome.withheld else None,
        "items_to_settle": _items_to_settle(outcome, scores, settings),
        "hinges_on_gaps": outcome.hinges_on_gaps,
        "aligned": scores,
        "notes": (*_sensitivity_notes(outcome, scale), *_borderline_notes(ruling, settings)),
        "ruling": ruling,
        "ruling_at_worst": outcome.at_worst,
    }


def _items_to_settle(
    outcome: RowTest, scores: RowScores | OverallScores, settings: Settings
) -> int | None:
    if outcome.ruling.verdict in FIRM:
        return None
    return Plan.of(scores, outcome.alpha, settings.confidence).to_settle(outcome.ruling.hypothesis)


def _sensitivity_notes(outcome: RowTest, scale: Scale) -> Iterator[Note]:
    if outcome.hinges_on_gaps:
        first, second = (
            own.verdict.replace("_", " ") for own in (outcome.ruling, outcome.at_worst)
        )
        change = scale.change(outcome.at_worst.hypothesis.evidence.difference or 0)
        yield Note(
            "depends_on_unscored",
            f"The verdict is “{first}” with unscored and missing items left out, but “{second}” "
            f"(a change of {change}) with them at the worst score.",
        )


def _borderline_notes(ruling: TestResult, settings: Settings) -> Iterator[Note]:
    if ruling.verdict == "unclear" and ruling.adjusted_p < settings.alpha:
        yield Note(
            "borderline",
            "The test alone would confirm a change, but the more cautious interval does not rule"
            " out zero. More items would tell.",
        )


def _smallest_p(scores: RowScores) -> float:
    """The p-value of the most one-sided result that the row could have had."""
    before, after = (len(sample) for sample in scores.samples)
    if scores.design == "paired":
        return 2 * 0.5 ** len(scores.differences)
    if not scores.counts_are_independent:
        return float(min(before, after) < 2)
    return 0.0 if min(before, after) > 30 else fisher_exact_p(0, before, after, after) or 0.0


def _sign_p(differences: Clusters) -> float | None:
    return sign_test(int((differences.totals < 0).sum()), int((differences.totals > 0).sum()))


def _win_rate(scores: RowScores, settings: Settings) -> Interval | None:
    decided = np.abs(scores.changes) > 0
    if not (wins := scores.grouped((scores.changes[decided] > 0).astype(float), decided)):
        return None
    trials = wins.effective_items(wins.mean * (1 - wins.mean))
    return wilson_ci(wins.mean * trials, trials, settings.confidence)


def _effective_items(scores: RowScores) -> float | None:
    if scores.is_empty or not scores.clustered:
        return None
    alone = replace(scores, cluster=None)
    if scores.design == "paired":
        return scores.differences.effective_items(float(alone.differences.totals.var()))
    return min(
        sample.effective_items(float(items.totals.var()))
        for sample, items in zip(scores.samples, alone.samples, strict=True)
    )


def _cluster_notes(scores: RowScores, worth: float | None) -> Iterator[Note]:
    if worth is not None:
        sample = min(scores.samples, key=len)
        yield Note(
            "clusters",
            f"The {sample.items:,} items come in {len(sample):,} related groups (clusters), and are"
            f" worth about {worth:,.0f} independent items.",
        )


def _gain(scale: Scale, before: Side, after: Side) -> tuple[float | None, list[Note]]:
    if scale.bounds is None or before.mean is None or after.mean is None:
        return None, []
    start, end = scale.share(np.array([before.mean, after.mean])).tolist()
    text = (
        "The baseline was near the best score, so the share of the gap closed exaggerates or hides"
        " the change."
    )
    misleads = start >= NEAR_CEILING and not math.isclose(start, end)
    return normalized_gain(start, end), [Note("near_ceiling", text)] if misleads else []
