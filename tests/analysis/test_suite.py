import numpy as np
import pandas as pd
import pytest
from scipy import stats

from tests.analysis.support import compared, ends, metrics, strangers, table, tasks

# Each run's scores: task × item × repeat.
BEFORE, AFTER = np.random.default_rng(0).random((2, 2, 10, 4))
LINES = [tasks(a=side[0].tolist(), b=side[1].tolist()) for side in (BEFORE, AFTER)]


def test_parts_add_up_to_the_overall_row():
    result = compared(*LINES, weights={"a": 3})
    suite, overall = result.suite, result.overall
    assert [part.contribution for part in suite.parts] == pytest.approx(
        [75, 25] * (AFTER - BEFORE).mean(axis=(1, 2))
    )
    assert suite.difference == pytest.approx(suite.candidate - suite.baseline)
    assert sum(part.variance for part in suite.parts) == pytest.approx(overall.standard_error**2)
    assert suite.new_items == overall.interval


def test_one_row_is_put_on_the_suite_scale():
    result = compared([5, 4, 4, 3, 5, 2], [3, 4, 2, 1, 4, 2], lower_is_better="score")
    low, high = ends(result.rows[0].interval)
    assert ends(result.suite.new_items) == pytest.approx((-25 * high, -25 * low))
    assert result.suite.difference == pytest.approx(25 * 7 / 6)


def test_one_task_needs_no_weight():
    assert compared([0, 1], [1, 1], weights={"all": 0}).suite.difference == 50


def test_there_is_no_suite_without_a_bounded_quality_metric():
    lines = metrics(loss=[1, 2], cost=[3, 4])
    assert compared(lines, lines, metrics=["loss", "cost"], bounds={"cost": (0, 9)}).suite is None


def test_a_rerun_of_one_task_is_welch_on_its_passes():
    rerun = compared(BEFORE[0].tolist(), AFTER[0, :, :3].tolist()).suite.rerun
    welch = stats.ttest_ind(100 * AFTER[0, :, :3].mean(0), 100 * BEFORE[0].mean(0), equal_var=False)
    assert ends(rerun.interval) == pytest.approx(tuple(welch.confidence_interval()))
    assert rerun.degrees_of_freedom == pytest.approx(welch.df)


def test_a_rerun_weights_each_tasks_variance():
    rerun = compared(*LINES, weights={"a": 3}, confidence=0.9).suite.rerun
    passes, weights = 100 * np.array([BEFORE, AFTER]).mean(axis=2), np.array([0.75, 0.25])
    parts = weights**2 * passes.var(axis=2, ddof=1) / 4
    freedom = parts.sum() ** 2 / (parts**2 / 3).sum()
    change = weights @ (passes[1] - passes[0]).mean(axis=1)
    assert ends(rerun.interval) == pytest.approx(
        stats.t.interval(0.9, freedom, change, parts.sum() ** 0.5)
    )
    assert rerun.contributions["b"].candidate == pytest.approx(parts[1, 1])


def test_metrics_that_cancel_in_every_pass_leave_no_variation():
    lines = metrics(precision=BEFORE[0].tolist(), recall=(1 - BEFORE[0]).tolist())
    assert compared(lines, lines).suite.rerun.withheld.code == "no_variation"


def test_a_task_without_repeats_is_listed_and_the_rest_share_its_weight():
    rerun = compared(*(pd.concat([frame, tasks(c=[0, 1])]) for frame in LINES)).suite.rerun
    assert rerun.left_out == {"c": "a run tried each item once"}
    assert ends(rerun.interval) == pytest.approx(ends(compared(*LINES).suite.rerun.interval))


def blanked(lines, where):
    return lines.assign(score=lines["score"].mask(where))


GAPS = {
    "an unscored attempt": lambda lines: blanked(lines, np.arange(len(lines)) == 3),
    "a missing item": lambda lines: lines[4:],
    "an extra item": lambda lines: pd.concat([lines, strangers(lines[:4])]),
    "an unscored task": lambda lines: blanked(lines, lines["task"] == "b"),
    "a missing task": lambda lines: lines[lines["task"] == "a"],
}


@pytest.mark.parametrize("gap", GAPS)
def test_a_gap_withholds_both_fixed_suite_intervals(gap):
    suite = compared(LINES[0], GAPS[gap](LINES[1])).suite
    for result in (suite.rerun, suite.guarantee):
        assert (result.interval, result.withheld.code) == (None, "incomplete")


@pytest.mark.parametrize(
    ("edit", "code"),
    [
        (lambda lines: lines[lines["repeat"] == 0], "no_repeats"),
        (lambda lines: lines.drop(columns="repeat"), "no_repeats"),
        (lambda lines: lines.assign(repeat=range(len(lines))), "no_repeats"),
        (lambda lines: lines[1:], "incomplete"),
        (lambda lines: lines.assign(input="Another question"), "incomplete"),
    ],
)
def test_a_rerun_needs_whole_numbered_passes_over_the_same_questions(edit, code):
    rerun = compared(LINES[0].assign(input="A question"), edit(LINES[1])).suite.rerun
    assert (rerun.interval, rerun.withheld.code) == (None, code)


@pytest.mark.parametrize(
    ("columns", "clusters"),
    [
        ({}, 1 / (10 / 20**2 + 30 / 60**2)),
        ({"cluster": np.arange(40) // 5}, 1 / (2 / 4**2 + 6 / 12**2)),
        ({"cluster": np.arange(40) % 5}, 5),
    ],
)
def test_the_guarantee_counts_weighted_clusters_and_not_repeats(columns, clusters):
    before, after = (
        table([[score, 0]] * 40, task=["a"] * 10 + ["b"] * 30, **columns) for score in (0, 1)
    )
    guarantee = compared(before, after).suite.guarantee
    half = 100 * np.sqrt(2 * np.log(2 / 0.05) / clusters)
    assert guarantee.effective_clusters == pytest.approx(clusters)
    assert ends(guarantee.interval) == pytest.approx((50 - half, 50 + half))


def test_the_guarantee_needs_pairs():
    assert compared(LINES[0], strangers(LINES[1])).suite.guarantee.withheld.code == "unpaired"


@pytest.mark.parametrize(
    "edit", [{"weights": "items"}, {"metrics": "score"}, {"unscored": "worst"}]
)
def test_an_edited_design_withholds_the_guarantee_until_confirmed(edit):
    assert compared(*LINES, **edit).suite.guarantee.withheld.code == "design_edited"
    assert compared(*LINES, **edit, design_fixed=True).suite.guarantee.withheld is None


def test_gaps_counted_at_the_worst_score_by_design_allow_the_guarantee():
    after = GAPS["an unscored task"](LINES[1])
    guarantee = compared(LINES[0], after, unscored="worst", design_fixed=True).suite.guarantee
    assert guarantee.interval.estimate == pytest.approx(50 * AFTER[0].mean() - 100 * BEFORE.mean())
