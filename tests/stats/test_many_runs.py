import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given, strategies as st
from scipy import stats

from evalstats import paired_difference_ci
from evalstats.stats.intervals import z_value
from evalstats.stats.joint_means import JointMeans, Stratum
from evalstats.stats.ranks import pareto_front, rank_sets
from evalstats.stats.scan_statistic import ScanNull, best_window


def joint(values, cluster=None):
    return JointMeans.of([Stratum(1.0, values, cluster, paired=True)], 1.0)


def test_two_runs_differ_as_in_the_padded_interval():
    values = (np.random.default_rng(0).random((2, 200)) < [[0.5], [0.7]]) * 1.0
    interval = paired_difference_ci(values[1] - values[0])
    error = joint(values).difference_errors[0, 1]
    assert z_value(0.95) * error == pytest.approx(interval.half_width, rel=0.015)


def test_clustered_errors_match_statsmodels():
    rng = np.random.default_rng(1)
    cluster = rng.integers(400, size=3000)
    values = rng.random((2, 400))[:, cluster] * 0.8 + 0.2 * rng.random((2, 3000))
    fit = sm.OLS(values[1] - values[0], np.ones(3000)).fit(
        cov_type="cluster", cov_kwds={"groups": cluster}
    )
    assert 1 <= joint(values, cluster).difference_errors[0, 1] / fit.bse[0] < 1.1  # The padding.


def test_the_residual_error_is_that_of_a_two_way_layout():
    values = np.random.default_rng(2).random((4, 30))
    design = np.hstack([np.kron(np.eye(4), np.ones((30, 1))), np.tile(np.eye(30), (4, 1))[:, 1:]])
    mean_square = sm.OLS(values.ravel(), design).fit().mse_resid
    unpadded = JointMeans(values.mean(axis=1), np.cov(values) / 30)
    assert unpadded.residual_error == pytest.approx(np.sqrt(mean_square / 30))


@pytest.mark.parametrize(
    ("lead", "kept", "low"), [(2.19, True, 1), (2.28, False, 1), (2.55, False, 2)]
)
def test_independent_runs_face_dunnetts_critical_values(lead, kept, low):
    # Five others and infinite degrees of freedom: 2.23 one-sided, and 2.51 two-sided.
    means = np.array([0, lead * np.sqrt(2), 0, 0, 0, 0])
    ranks = rank_sets(JointMeans(means, np.eye(6)), 0.95, seed=0)
    assert (ranks.may_be_best[0], ranks.low[0]) == (kept, low)


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), min_size=1, max_size=8))
def test_the_front_is_what_nothing_dominates(points):
    expected = [
        not any(g >= gain and c <= cost and (g, c) != (gain, cost) for g, c in points)
        for gain, cost in points
    ]
    assert pareto_front(*np.array(points, dtype=float).T).tolist() == expected


@pytest.mark.parametrize("seed", range(5))
def test_the_best_window_has_the_largest_t_statistic(seed):
    means = np.random.default_rng(seed).standard_normal(9)

    def t(start, stop):
        inside = np.isin(np.arange(9), range(start, stop))
        return abs(sm.OLS(means, sm.add_constant(inside * 1.0)).fit().tvalues[1])

    best = max(t(a, b) for a in range(9) for b in range(a + 1, 10) if b - a < 9)
    window = best_window(means)
    assert t(window.start, window.stop) == pytest.approx(best)
    assert window.size / np.sqrt((9 * means.var() - window.size**2) / 7) == pytest.approx(best)


def test_two_runs_have_one_window_and_so_a_normal_tail():
    assert ScanNull.of(2, 0).known_p(1.5) == pytest.approx(2 * stats.norm.sf(1.5), abs=0.005)


def test_the_simulated_maximum_is_that_of_the_search():
    rng = np.random.default_rng(3)
    sizes = [best_window(rng.standard_normal(8)).size for _ in range(1500)]
    assert stats.ks_2samp(sizes, ScanNull.of(8, 0).over_known).pvalue > 0.01
