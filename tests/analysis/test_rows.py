"""Each design's interval and test, against scipy, statsmodels or arithmetic."""

import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint

from evalstats import excludes_zero, paired_difference_ci
from evalstats.analysis.scores import RowScores
from tests.analysis.support import (
    codes,
    compared,
    ends,
    flips,
    metrics,
    only_row,
    strangers,
    table,
    tasks,
)

Z = stats.norm.ppf(0.975)


def test_paired_pass_fail_uses_bonett_price_and_the_sign_test():
    row = only_row(*flips(fixed=14, broken=4, passing=50, failing=32))
    up, down = (14 + 1) / 102, (4 + 1) / 102
    half = Z * np.sqrt((up + down - (up - down) ** 2) / 102)
    assert (row.design, row.kind, row.test) == ("paired", "pass_fail", "sign")
    assert (row.items, row.improved, row.worsened, row.difference) == (
        100,
        14,
        4,
        pytest.approx(0.1),
    )
    assert ends(row.interval) == pytest.approx((up - down - half, up - down + half))
    assert row.pvalue == row.sign_p == pytest.approx(stats.binomtest(14, 18).pvalue)
    assert row.fisher_p == pytest.approx(stats.fisher_exact([[54, 46], [64, 36]]).pvalue)
    assert ends(row.baseline.wilson) == pytest.approx(proportion_confint(54, 100, method="wilson"))
    assert row.normalized_gain == pytest.approx(10 / 46)


def normal_interval(*values, confidence=0.95):
    return stats.norm.interval(confidence, np.mean(values), stats.sem(values, ddof=0))


def changed_by(changes, start=0.5, **settings):
    return only_row([start] * len(changes), start + np.array(changes), **settings)


def test_a_graded_change_that_the_test_rejects_has_the_padded_interval():
    changes = np.random.default_rng(0).normal(0.06, 0.08, 12)
    row, largest = changed_by(changes, confidence=0.9), abs(changes).max()
    flipped = stats.permutation_test((changes,), np.mean, permutation_type="samples")
    low, high = normal_interval(*changes, largest, -largest, confidence=0.9)
    _, one_sided = normal_interval(*changes, largest, confidence=0.9)
    assert 0 < low < high < one_sided
    assert ends(row.interval) == pytest.approx((low, one_sided))
    assert (row.test, row.pvalue) == ("sign_flip", pytest.approx(flipped.pvalue))
    assert (row.fisher_p, row.baseline.wilson) == (None, None)


@pytest.mark.parametrize(("side", "verdict"), [(1, "better"), (-1, "worse")])
def test_the_test_decides_and_the_interval_stops_just_short_of_zero(side, verdict):
    changes = side * np.array([0.01] * 7 + [0.4])
    row, padded = changed_by(changes), paired_difference_ci(changes)
    assert padded.low < 0 < padded.high
    assert (row.pvalue, row.verdict) == (2 / 2**8, verdict)
    assert excludes_zero(row.interval)
    assert min(ends(row.interval), key=abs) == pytest.approx(0)


def test_an_end_that_was_cut_at_zero_is_written_as_zero():
    before, after = (
        metrics(score=[1] * 8, latency_ms=latencies) for latencies in ([90] * 8, [91] * 7 + [490])
    )
    (latency,) = compared(before, after).resources
    assert (latency.verdict, latency.scale.change(latency.interval.low)) == ("worse", "0 ms")


@pytest.mark.parametrize(
    ("start", "settings", "collapse"),
    [(0.5, {}, 1), (0.002, {}, 0.003), (0.002, {"lower_is_better": "score"}, 1)],
    ids=["the range", "all that a tiny score can lose", "a tiny harm can still soar"],
)
def test_a_graded_change_that_the_test_does_not_reject_allows_for_a_collapse(
    start, settings, collapse
):
    changes = np.linspace(-0.001, 0.001, 12) * ([1, 0.5, 0.2, 1] * 3)
    row = changed_by(changes, start, **settings)
    assert row.pvalue > 0.05
    assert ends(row.interval) == pytest.approx(normal_interval(*changes, collapse, -collapse))


@pytest.mark.parametrize("paired", [True, False])
def test_every_graded_verdict_agrees_with_its_test_and_its_interval(paired):
    rng = np.random.default_rng(0)
    scores = rng.beta(6, 6, (40, 9))
    changes = rng.normal(0, 0.2, (40, 1)) * (rng.exponential(1, (40, 9)) ** 2 - 0.2)
    before, after = (
        tasks(**{f"t{task}": values for task, values in enumerate(run)})
        for run in (scores, (scores + changes).clip(0, 1))
    )
    result = compared(before, after if paired else strangers(after), correction="none", margin=0)
    assert {"better", "worse", "unclear"} <= {row.verdict for row in result.rows}
    for row in result.findings:
        assert (row.verdict == "better") == (row.pvalue < 0.05 and row.interval.low > 0)
        assert (row.verdict in ("better", "worse")) == (row.pvalue < 0.05)
        assert row.interval.low <= row.difference <= row.interval.high


def test_unpaired_pass_fail_uses_newcombe_and_fisher():
    row = only_row([1] * 20 + [0] * 30, strangers([1] * 45 + [0] * 25))
    assert (row.design, row.test, row.sign_p, row.improved) == ("unpaired", "fisher", None, None)
    assert ends(row.interval) == pytest.approx(
        confint_proportions_2indep(45, 70, 20, 50, method="newcomb")
    )
    assert row.pvalue == pytest.approx(stats.fisher_exact([[20, 30], [45, 25]]).pvalue)
    assert "unpaired" in codes(row)


def test_unpaired_graded_uses_welch():
    rng = np.random.default_rng(1)
    before, after = rng.beta(2, 2, 25), rng.beta(9, 4, 60)
    row = only_row(before, strangers(after))
    welch = stats.ttest_ind(after, before, equal_var=False)
    assert ends(row.interval) == pytest.approx(tuple(welch.confidence_interval()))
    assert row.pvalue == pytest.approx(welch.pvalue)
    assert row.verdict == "better"


def test_a_small_run_without_rare_drops_does_not_beat_a_large_one_with_a_few():
    before, after = np.split(np.random.default_rng(0).normal(0.88, 0.02, 250), [40])
    after[:7] = 0
    row = only_row(before, strangers(after))
    student = stats.ttest_ind(after, before).statistic
    assert stats.ttest_ind(after, before, equal_var=False).pvalue < 0.05
    assert (row.pvalue, row.verdict) == (pytest.approx(2 * stats.norm.sf(-student)), "unclear")
    assert row.interval.low < 0 < row.interval.high


@pytest.mark.parametrize("paired", [True, False])
def test_the_bootstrap_of_the_change_matches_scipy(paired):
    rng = np.random.default_rng(2)
    before = rng.beta(2, 5, 80)
    after = (before + rng.normal(0.02, 0.1, 80)).clip(0, 1)
    row = only_row(before, after if paired else strangers(after))
    theirs = stats.bootstrap(
        (before, after),
        lambda old, new, axis: new.mean(axis) - old.mean(axis),
        paired=paired,
        method="percentile",
        rng=0,
    )
    assert ends(row.bootstrap) == pytest.approx(
        tuple(theirs.confidence_interval), abs=theirs.standard_error / 8
    )
    assert row.prob_positive == pytest.approx(np.mean(theirs.bootstrap_distribution > 0), abs=0.02)


def test_repeats_are_averaged_first_and_are_not_items():
    before = [[1, 1, 1, 0], [0], [0, 0], [1, 0], [1, 1], [0, 0, 1]]
    after = [[1], [1, 0], [1, 1], [1, 0], [0, 1], [1, 1, 1]]
    row = only_row(before, after)
    means = only_row(
        [np.mean(repeats) for repeats in before], [np.mean(repeats) for repeats in after]
    )
    assert (row.items, row.fisher_p) == (6, None)
    assert (row.interval, row.pvalue) == (means.interval, means.pvalue)
    assert ends(row.baseline.wilson) == pytest.approx(
        proportion_confint(6 * row.baseline.mean, 6, method="wilson")
    )
    assert {"repeats", "unequal_repeats"} <= codes(row)


@pytest.mark.parametrize("arrange", [table, strangers])
def test_one_lucky_attempt_an_item_does_not_beat_many(arrange):
    """Nine attempts in ten pass, so twenty single attempts all do one time in eight."""
    after = [[1] * 9 + [0]] * 18 + [[1] * 8 + [0] * 2, [1] * 10]
    row = only_row([1] * 20, arrange(after))
    error = np.sqrt(np.var(after, axis=1, ddof=1).mean() * (1 + 1 / 10) / 20)
    assert ends(row.interval) == pytest.approx(stats.norm.interval(0.95, -0.1, error))
    assert (row.pvalue, row.verdict) == (pytest.approx(2 * stats.norm.sf(0.1 / error)), "unclear")


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        (np.linspace(-0.3, 0.3, 60), set()),
        (np.linspace(-0.3, 0.3, 29), {"few_items"}),
        (np.linspace(-0.02, 0.02, 60), set()),
        (np.linspace(-0.01, 0.03, 60), {"rare_changes"}),
        (np.linspace(-0.01, 0.03, 20_000), set()),
        (np.append(np.linspace(-0.02, 0.02, 58), [-0.5, -0.4]), set()),
        (np.append(np.linspace(-0.02, 0.02, 58), [-50, -40]), {"skewed"}),
    ],
)
def test_a_doubtful_interval_says_why(changes, expected):
    assert codes(changed_by(changes)) == expected


def test_a_significant_test_without_an_interval_is_borderline():
    row = changed_by([0.1, 0.2, 0.3, 0.4], confidence=0.8)
    assert (row.pvalue, row.verdict) == (2 / 2**4, "unclear")
    assert "borderline" in codes(row)


def test_repeats_that_are_equal_on_paper_are_no_change():
    row = only_row([[0.1, 0.2, 0.3]] * 9, [[0.2, 0.2]] * 9)
    assert (row.improved, row.worsened, row.pvalue) == (0, 0, 1)


def test_rounding_is_not_variation_for_welch():
    row = only_row([[0.1, 0.2, 0.3], [0.2, 0.2]] * 3, strangers([0.5] * 6))
    assert (row.interval, row.pvalue) == (None, 1)


def test_one_item_is_compared_over_its_repeats():
    row = only_row([[1] * 9 + [0]], [[1] * 2 + [0] * 8])
    assert (row.design, row.items) == ("unpaired", 1)
    assert row.pvalue == pytest.approx(stats.fisher_exact([[9, 1], [2, 8]]).pvalue)


def test_four_graded_items_get_no_interval_and_say_why():
    row = only_row([0.1, 0.2, 0.3, 0.4], [0.6, 0.8, 0.7, 0.9])
    assert (row.interval, row.bootstrap, row.verdict) == (None, None, "unclear")
    assert {"few_items", "too_small"} <= codes(row)


def test_constant_scores_are_never_shown_as_certain():
    row = only_row([1] * 40, [1] * 40)
    assert (row.bootstrap, row.baseline.bootstrap, row.sign_p, row.pvalue) == (None, None, None, 1)
    assert row.interval.high == pytest.approx(Z * np.sqrt(2) / 42)


def test_lower_is_better_turns_the_verdict_but_not_the_difference():
    before, after = (
        table(side, metric="refused") for side in flips(broken=10, passing=10, failing=30)
    )
    row = only_row(before, after, lower_is_better="refused")
    assert (row.difference, row.gain) == pytest.approx((-0.2, 0.2))
    assert (row.verdict, row.improved, row.normalized_gain) == ("better", 10, pytest.approx(0.5))


def test_a_gain_near_the_ceiling_is_flagged():
    assert "near_ceiling" in codes(only_row(*flips(broken=10, passing=39, failing=1)))
    assert "near_ceiling" not in codes(only_row(*flips(broken=10, passing=20, failing=20)))


@pytest.mark.parametrize(
    ("scores", "bounds"),
    [([0.2, 1], (0, 1)), ([1, 4], (1, 5)), ([0, 4], (0, 10)), ([3, 40], (0, 100)), ([-1, 1], None)],
)
def test_bounds_are_the_first_usual_range_that_holds_the_scores(scores, bounds):
    assert only_row(scores, scores).scale.bounds == bounds


def test_bonett_price_matches_the_example_of_statpsych():
    # R's statpsych documents this result for ci.prop.ps(.05, 12, 4, 26, 6).
    row = only_row(*flips(failing=12, broken=4, fixed=26, passing=6))
    assert ends(row.interval) == pytest.approx((0.2548067, 0.6251933))


def test_rows_with_the_same_counts_are_reported_as_each_would_be_alone(monkeypatch):
    outcomes = {"fixed": 2, "broken": 9, "passing": 6, "failing": 3}
    before, after = flips(**outcomes)
    runs = (
        tasks(a=before, b=before[::-1], swapped=after, gap=[*before[:-1], np.nan]),
        tasks(a=after, b=after[::-1], swapped=before, gap=after),
    )
    settings = {"must_pass": ("b",), "margin": {"a/score": 0.5}}
    shared = compared(*runs, **settings)
    assert len({row.aligned.counts for row in shared.rows}) == 3
    monkeypatch.setattr(RowScores, "counts", None)
    assert shared.to_dict() == compared(*runs, **settings).to_dict()
