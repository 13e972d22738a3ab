import numpy as np
import pytest
from hypothesis import given, strategies as st
from scipy import stats

from evalstats import bootstrap_ci, paired_bootstrap_ci

SHAPES = {
    "pass/fail": lambda rng, n: (rng.random(n) < 0.7).astype(float),
    "likert": lambda rng, n: rng.integers(1, 6, n).astype(float),
    "skewed": lambda rng, n: rng.lognormal(0, 1.5, n),
    "one outlier": lambda rng, n: np.append(rng.random(n - 1), 300),
    "far from zero": lambda rng, n: 1e9 + rng.random(n),
}


@pytest.mark.parametrize("method", ["percentile", "bca"])
@pytest.mark.parametrize("shape", SHAPES)
def test_matches_scipy(shape, method):
    values = SHAPES[shape](np.random.default_rng(2), 200)
    ours = bootstrap_ci(values, method=method, resamples=100_000)
    theirs = stats.bootstrap((values,), np.mean, method=method, n_resamples=30_000, rng=0)
    error = theirs.standard_error
    assert ours.standard_error == pytest.approx(error, rel=0.02)
    assert (ours.low, ours.high) == pytest.approx(tuple(theirs.confidence_interval), abs=error / 5)


@pytest.mark.parametrize("clusters", [12, 400])
def test_unequal_clusters_match_resampling_them_by_hand(clusters):
    rng = np.random.default_rng(3)
    sizes = rng.integers(1, 9, clusters)
    labels = np.repeat(np.arange(clusters), sizes)
    values = rng.normal(size=clusters)[labels] + rng.normal(size=len(labels)) / 3
    picks = rng.integers(clusters, size=(20_000, clusters))
    means = np.bincount(labels, values)[picks].sum(axis=1) / sizes[picks].sum(axis=1)
    ours = bootstrap_ci(values, clusters=[f"passage {label}" for label in labels])
    assert ours.n == clusters
    assert (ours.low, ours.high) == pytest.approx(
        np.quantile(means, [0.025, 0.975]), abs=means.std() / 8
    )


def test_copies_within_a_cluster_add_nothing():
    values = [0.1, 0.5, 0.25, 0.75, 1.0, 0.5]
    assert bootstrap_ci(values * 4, clusters=list(range(6)) * 4).low == pytest.approx(
        bootstrap_ci(values).low
    )
    assert bootstrap_ci(values * 4, clusters=list(range(4)) * 6) is None


def test_unmoved_items_count_as_not_positive():
    baseline = dict.fromkeys(range(20), 0.5)
    result = paired_bootstrap_ci(baseline, baseline | {0: 0.5 + np.pi / 10, 1: 0.5 + np.e / 10})
    assert result.prob_positive == pytest.approx(1 - 0.9**20, abs=0.01)


def test_few_values_carry_a_caveat():
    assert "29" in bootstrap_ci(range(29)).caveat
    assert bootstrap_ci(range(30)).caveat is None


@given(st.lists(st.floats(-100, 100).map(lambda value: round(value, 6)), min_size=5, max_size=40))
def test_order_is_irrelevant_and_negation_mirrors(values):
    interval = bootstrap_ci(values)
    mirrored = bootstrap_ci([-value for value in values])
    assert bootstrap_ci(values[::-1]) == interval
    assert min(values) <= interval.low <= interval.high <= max(values)
    assert (mirrored.low, mirrored.high) == pytest.approx((-interval.high, -interval.low), abs=1e-9)
