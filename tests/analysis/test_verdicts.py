"""Margins, corrections, unscored items and must-pass tasks."""

import numpy as np
import pytest
from statsmodels.stats.multitest import multipletests

from evalstats import InputError
from tests.analysis.support import (
    codes,
    compared,
    flipped_tasks,
    flips,
    metrics,
    only_row,
    strangers,
    table,
)


@pytest.mark.parametrize(
    ("outcomes", "margin", "verdict"),
    [
        ({"fixed": 10, "passing": 90}, None, "better"),
        ({"broken": 10, "passing": 90}, None, "worse"),
        ({"fixed": 10, "passing": 90}, 0.1, "better"),  # Exactly the margin counts.
        ({"fixed": 10, "passing": 90}, 0.11, "leans_better"),
        ({"broken": 10, "passing": 90}, 0.11, "leans_worse"),
        ({"fixed": 10, "passing": 90}, 0.2, "no_meaningful_change"),
        ({"fixed": 5, "broken": 3, "passing": 92}, None, "unclear"),
        # With nothing moved the interval is ±1.96·√2 ÷ (n + 2), inside 1% from 276 items.
        ({"passing": 275}, None, "unclear"),
        ({"passing": 276}, None, "no_meaningful_change"),
    ],
)
def test_verdict_of_a_row(outcomes, margin, verdict):
    result = compared(*flips(**outcomes), margin=margin)
    assert result.verdict == result.rows[0].verdict == verdict


@pytest.mark.parametrize("arrange", [table, strangers])
@pytest.mark.parametrize(("items", "verdict"), [(40, "unclear"), (400, "no_meaningful_change")])
def test_steady_items_rule_out_a_rare_collapse_only_when_many(arrange, items, verdict):
    before, after = np.random.default_rng(0).normal(0.8, 0.001, (2, items))
    row = only_row(before, arrange(after))
    assert -row.margin < row.bootstrap.low < row.bootstrap.high < row.margin
    assert (row.interval.low < -row.margin) == (verdict == "unclear")
    assert row.verdict == verdict


@pytest.mark.parametrize(("scores", "margin"), [([0, 1], 0.01), ([1, 5], 0.04), ([100, 500], 3)])
def test_default_margin_is_a_hundredth_of_the_range_or_the_baseline(scores, margin):
    assert only_row(scores, [scores[1]] * 2).margin == pytest.approx(margin)


def test_a_bare_margin_is_refused_across_scales():
    tables = [metrics(accuracy=[0, 1, 1], stars=[1, 3, 5])] * 2
    with pytest.raises(InputError, match="different scales"):
        compared(*tables, margin=0.1)
    rows = compared(*tables, margin={"stars": 0.5}).rows
    assert [row.margin for row in rows] == [0.01, 0.5]


def test_a_margin_given_in_points_is_refused():
    with pytest.raises(InputError, match="whole 0–1 range"):
        compared([0, 1], [1, 1], margin=2)


@pytest.mark.parametrize("correction", ["holm", "bonferroni"])
def test_the_correction_counts_every_row_and_the_overall_row(correction):
    outcomes = {f"task {n}": {"fixed": n, "broken": 1, "passing": 30} for n in (2, 7, 9, 10, 14)}
    findings = compared(*flipped_tasks(**outcomes), correction=correction).findings
    expected = multipletests([finding.pvalue for finding in findings], method=correction)[1]
    assert len(findings) == 6
    assert [finding.adjusted_p for finding in findings] == pytest.approx(expected)


def test_a_change_that_fails_the_correction_only_leans():
    runs = flipped_tasks(a={"fixed": 6, "passing": 44}, b={"fixed": 9, "broken": 9})
    assert compared(*runs, correction="none").rows[0].verdict == "better"
    assert compared(*runs).rows[0].verdict == "leans_better"


@pytest.fixture(params=["unscored", "missing_items"])
def crashed(request):
    """The candidate fixes ten items, and has no score for ten that the baseline passed."""
    before, after = flips(fixed=10, passing=30)
    after[-10:] = np.nan
    lines = table(after)
    return before, lines if request.param == "unscored" else lines.dropna(), request.param


def test_a_win_that_rests_on_gaps_is_withheld(crashed):
    before, after, code = crashed
    row = only_row(before, after)
    assert (row.items, row.verdict, row.withheld) == (30, "unclear", "better")
    assert row.row_test.at_worst.hypothesis.evidence.difference == 0
    assert {code, "depends_on_unscored"} <= codes(row)


@pytest.mark.parametrize(
    ("policy", "items", "difference", "verdict"),
    [("exclude", 30, 1 / 3, "better"), ("worst", 40, 0, "unclear")],
)
def test_a_policy_settles_the_gaps_and_still_counts_them(
    crashed, policy, items, difference, verdict
):
    before, after, code = crashed
    row = only_row(before, after, unscored=policy)
    assert (row.items, row.difference, row.verdict) == (items, pytest.approx(difference), verdict)
    assert row.candidate.unscored + row.missing == 10
    assert code in codes(row)


def test_a_win_that_survives_the_gaps_stands():
    before, after = flips(fixed=20, passing=20)
    after[-1] = np.nan
    assert only_row(before, after).verdict == "better"


def test_gaps_that_could_hide_a_regression_are_flagged():
    row = only_row([1] * 40, [1] * 30 + [None] * 10)
    assert (row.verdict, row.withheld, row.hinges_on_gaps) == ("unclear", None, True)


def test_the_worst_of_an_unbounded_metric_is_the_worst_seen():
    before, after = metrics(loss=[2, 9, 4]), metrics(loss=[1, 3, None])
    assert only_row(before, after, unscored="worst").candidate.mean == pytest.approx(13 / 3)


def test_an_unscored_repeat_is_left_out_of_its_item():
    before, after = [[1, 1]] * 5, [[1, None]] * 5
    assert only_row(before, after).difference == 0
    assert only_row(before, after, unscored="worst").difference == -0.5


def test_one_broken_item_blocks_a_must_pass_task():
    runs = flipped_tasks(
        safety={"fixed": 3, "broken": 1, "passing": 20}, other={"broken": 2, "passing": 20}
    )
    result = compared(*runs, must_pass="safety")
    assert [row.task for row in result.rows if row.blocks] == ["safety"]
    assert result.verdict == "unclear"


@pytest.mark.parametrize(("after", "blocks"), [([1, 1, 0], True), ([1, 1, 1], False)])
def test_unpaired_a_must_pass_task_blocks_when_its_score_falls(after, blocks):
    assert only_row([1, 1, 1], strangers(after), must_pass="all").blocks is blocks
