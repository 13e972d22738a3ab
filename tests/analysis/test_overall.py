import numpy as np
import pandas as pd
import pytest
from scipy import stats

from evalstats import InputError
from tests.analysis.support import compared, ends, flipped_tasks, metrics, strangers, tasks

Z = stats.norm.ppf(0.975)

BEFORE = {"exact": [0, 0, 1, 1, 0], "stars": [1, 2, 3, 3, 4, 5, 2, 3]}
AFTER = {"exact": [1, 1, 1, 0, 1], "stars": [3, 3, 3, 2, 5, 5, 4, 4]}
CHANGES = {
    "exact": 100 * np.subtract(AFTER["exact"], BEFORE["exact"]),
    "stars": 25 * np.subtract(AFTER["stars"], BEFORE["stars"]),
}


@pytest.mark.parametrize(
    ("weights", "first"), [("tasks", 1 / 2), ("items", 5 / 13), ({"exact": 3}, 3 / 4)]
)
def test_estimate_interval_and_test_follow_the_weights(weights, first):
    overall = compared(tasks(**BEFORE), tasks(**AFTER), weights=weights).overall
    shares = {"exact": first, "stars": 1 - first}
    moves = np.concatenate(
        [shares[task] * changes / len(changes) for task, changes in CHANGES.items()]
    )
    error = np.hypot(*(shares[task] * stats.sem(changes) for task, changes in CHANGES.items()))
    half = Z * np.sqrt(error**2 + 2 * (100 * max(first / 5, (1 - first) / 8)) ** 2)
    flipped = stats.permutation_test((moves,), np.sum, permutation_type="samples")
    assert overall.weights == pytest.approx(shares)
    assert overall.baseline.mean == pytest.approx(first * 40 + (1 - first) * 46.875)
    assert (overall.difference, overall.standard_error) == pytest.approx((moves.sum(), error))
    assert ends(overall.interval) == pytest.approx((moves.sum() - half, moves.sum() + half))
    assert overall.pvalue == pytest.approx(flipped.pvalue)


def test_an_unpaired_task_brings_the_normal_test():
    after = pd.concat([tasks(exact=AFTER["exact"]), strangers(tasks(stars=AFTER["stars"]))])
    overall = compared(tasks(**BEFORE), after).overall
    errors = [stats.sem(CHANGES["exact"]), *(25 * stats.sem(s["stars"]) for s in (BEFORE, AFTER))]
    error = np.linalg.norm(errors) / 2
    assert (overall.test, overall.standard_error) == ("normal", pytest.approx(error))
    assert overall.pvalue == pytest.approx(
        2 * stats.norm.sf(29.375 / np.sqrt(error**2 + 2 * 10**2))
    )


def test_metrics_are_averaged_for_each_item_so_a_copy_adds_no_evidence():
    once = [tasks(**side) for side in (BEFORE, AFTER)]
    twice = [pd.concat([frame.assign(metric="a"), frame.assign(metric="b")]) for frame in once]
    assert compared(*twice).overall.interval == compared(*once).overall.interval


def test_direction_is_respected_and_unbounded_metrics_stay_out():
    before, after = (
        pd.concat(metrics(toxicity=[toxic] * 5, loss=[loss] * 5).assign(task=task) for task in "ab")
        for toxic, loss in ((0.3, 2), (0.1, 900))
    )
    assert compared(before, after).overall.difference == pytest.approx(20)


def test_the_margin_is_the_weighted_mean_of_the_rows():
    margin = {"exact/score": 0.02, "stars/score": 0.4}
    assert compared(tasks(**BEFORE), tasks(**AFTER), margin=margin).overall.margin == (2 + 10) / 2


def test_a_weight_of_zero_drops_a_task_but_not_its_row():
    result = compared(tasks(**BEFORE), tasks(**AFTER), weights={"stars": 0})
    assert (result.overall.weights, len(result.rows)) == ({"exact": 1}, 2)
    with pytest.raises(InputError, match="weight of 0"):
        compared(tasks(**BEFORE), tasks(**AFTER), weights={"stars": 0, "exact": 0})


def test_one_task_has_no_overall_row():
    lines = metrics(a=[0, 1], b=[1, 1])
    assert compared(lines, lines).overall is None


def test_small_gains_add_up_to_a_win_that_no_task_has():
    result = compared(*flipped_tasks(**{task: {"fixed": 3, "passing": 20} for task in "abcdef"}))
    assert {row.verdict for row in result.rows} == {"unclear"}
    assert result.verdict == result.overall.verdict == "better"


def test_uneven_repeats_do_not_fake_an_overall_change():
    after = [[1] * 9 + [0]] * 10
    overall = compared(tasks(a=[1] * 10, b=[1] * 10), tasks(a=after, b=after)).overall
    error = 100 * np.sqrt(0.1 * (1 + 1 / 10) / 20)
    assert ends(overall.interval) == pytest.approx(stats.norm.interval(0.95, -10, error))
    assert overall.pvalue == pytest.approx(2 * stats.norm.sf(10 / error))


def test_a_task_that_crashed_entirely_withholds_the_overall_win():
    outcomes = {task: {"fixed": 6, "passing": 14} for task in "abcd"}
    before, after = flipped_tasks(**outcomes, e={"passing": 20})
    after.loc[after["task"] == "e", "score"] = None
    overall = compared(before, after).overall
    assert (overall.difference, overall.verdict, overall.withheld) == (30, "unclear", "better")
