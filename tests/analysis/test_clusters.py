import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats

from tests.analysis.support import codes, compared, ends, flips, only_row, strangers, table


def robust_error(values, clusters):
    fit = sm.OLS(values, np.ones(len(values))).fit(
        cov_type="cluster", cov_kwds={"groups": clusters}
    )
    return fit.bse[0]


@pytest.fixture
def passages():
    """Twelve passages of unequal size, whose questions tend to move together."""
    rng = np.random.default_rng(0)
    cluster = np.repeat(np.arange(12), rng.integers(2, 9, 12))
    before = rng.uniform(0.3, 0.6, len(cluster))
    changes = rng.normal(0.03, 0.06, 12)[cluster] + rng.normal(0, 0.03, len(cluster))
    return cluster, before, before + changes


def test_copies_within_a_cluster_add_no_evidence():
    before, after = flips(fixed=7, broken=1, passing=8, failing=4)
    once = only_row(before, after)
    cluster = np.repeat(np.arange(20), 5)
    row = only_row(*(table(np.repeat(side, 5), cluster=cluster) for side in (before, after)))
    assert (row.items, row.effective_items, row.fisher_p) == (100, pytest.approx(20), None)
    assert row.interval.low == pytest.approx(once.interval.low)
    graded = only_row(1 + 4 * before, 1 + 4 * after)  # A cluster's mean is a graded score.
    assert row.interval.high == pytest.approx(graded.interval.high / 4)
    assert ends(row.bootstrap) == pytest.approx(ends(once.bootstrap))
    assert ends(row.baseline.wilson) == pytest.approx(ends(once.baseline.wilson))
    assert (row.pvalue, row.sign_p) == pytest.approx((once.pvalue, once.sign_p))
    assert {"clusters", "few_items"} <= codes(row)


def test_whole_clusters_are_flipped_and_the_error_is_cluster_robust(passages):
    cluster, before, after = passages
    row = only_row(table(before, cluster=cluster), after)  # One run's column is enough.
    totals = np.bincount(cluster, after - before)
    flipped = stats.permutation_test((totals,), np.sum, permutation_type="samples")
    assert row.difference == pytest.approx(np.mean(after - before))
    assert row.pvalue == pytest.approx(flipped.pvalue)
    assert stats.sem(row.aligned.differences.units) == pytest.approx(
        robust_error(after - before, cluster)
    )


def jackknife_error(values, clusters):
    without = [values[clusters != left_out].mean() for left_out in np.unique(clusters)]
    return np.sqrt((len(without) - 1) * np.var(without))


def test_unpaired_clusters_get_welch_on_jackknife_errors(passages):
    cluster, before, after = passages
    row = only_row(table(before, cluster=cluster), strangers(table(after, cluster=cluster + 50)))
    sides = [
        (side.mean(), jackknife_error(side, cluster) * 12**0.5, 12) for side in (before, after)
    ]
    welch = stats.ttest_ind_from_stats(*sides[0], *sides[1], equal_var=False)
    assert row.pvalue == pytest.approx(welch.pvalue)


def test_items_without_a_cluster_stand_alone():
    before, after = flips(fixed=8, passing=4)
    row = only_row(table(before, cluster=["a"] * 3 + [None] * 9), after)
    assert row.pvalue == 2 / 2**6


def test_a_cluster_whose_changes_cancel_is_a_tie():
    cluster = np.repeat(np.arange(10), 2)
    row = only_row(table([0.1, 0.7] * 10, cluster=cluster), [0.3, 0.5] * 10)
    assert (row.difference, row.sign_p, row.pvalue) == (0, None, 1)


def test_clusters_that_span_tasks_count_once_in_the_overall_row(passages):
    cluster, *sides = passages
    before, after = (
        pd.concat(table(side, cluster=cluster, task=task) for task in ("en", "fr", "de"))
        for side in sides
    )
    result = compared(before, after)
    assert result.overall.standard_error == pytest.approx(
        100 * robust_error(sides[1] - sides[0], cluster)
    )
    assert result.overall.pvalue == pytest.approx(result.rows[0].pvalue)
    assert result.overall.bootstrap is None
    apart = compared(before.assign(cluster=before["task"] + before["cluster"].astype(str)), after)
    assert apart.overall.standard_error == pytest.approx(result.overall.standard_error / 3**0.5)
