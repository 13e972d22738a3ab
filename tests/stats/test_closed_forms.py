import numpy as np
import pytest
from hypothesis import given, strategies as st
from scipy import stats
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import confint_proportions_2indep

import evalstats
from evalstats.stats.intervals import welch
from evalstats.stats.multiplicity import adjust

rates = st.integers(2, 3000).flatmap(lambda n: st.tuples(st.integers(1, n - 1), st.just(n)))


@given(rates, rates)
def test_fisher_matches_scipy(before, after):
    table = [[passed, total - passed] for passed, total in (before, after)]
    expected = stats.fisher_exact(table).pvalue
    assert evalstats.fisher_exact_p(*before, *after) == pytest.approx(
        expected, rel=1e-7, abs=1e-300
    )


@pytest.mark.parametrize("passed", [500_300, 503_000, 512_000, 600_000])
def test_fisher_is_right_at_a_million_items(passed):
    expected = 2 * stats.hypergeom.sf(passed - 1, 2 * 10**6, 500_000 + passed, 10**6)
    pvalue = evalstats.fisher_exact_p(500_000, 10**6, passed, 10**6)
    assert pvalue == pytest.approx(expected, rel=1e-6, abs=0)


@given(rates, rates)
def test_newcombe_matches_statsmodels(before, after):
    interval = evalstats.newcombe_ci(*before, *after)
    expected = confint_proportions_2indep(*after, *before, method="newcomb")
    assert (interval.low, interval.high) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("worsened", "improved"), [(499_000, 501_000), (490_000, 510_000), (0, 900)]
)
def test_sign_test_is_right_at_a_million_pairs_and_far_in_the_tail(worsened, improved):
    expected = stats.binomtest(worsened, worsened + improved).pvalue
    assert evalstats.sign_test(worsened, improved) == pytest.approx(expected, rel=1e-8, abs=0)


def test_welch_matches_scipy():
    rng = np.random.default_rng(0)
    before, after = rng.normal(0, 1, 9), rng.normal(1, 3, 14)
    interval, pvalue = welch(before, after, 0.9)
    expected = stats.ttest_ind(after, before, equal_var=False)
    assert pvalue == pytest.approx(expected.pvalue)
    assert (interval.low, interval.high) == pytest.approx(tuple(expected.confidence_interval(0.9)))


@pytest.mark.parametrize("correction", ["holm", "bonferroni"])
def test_corrections_match_statsmodels(correction):
    pvalues = np.array([0.04, 0.001, 0.04, 0.9, 0.012, 0.011])
    assert adjust(pvalues, correction) == pytest.approx(
        multipletests(pvalues, method=correction)[1]
    )


def test_padded_interval_is_the_plain_interval_of_the_padded_sample():
    differences = [0.3, -0.1, 0.25, 0.0, 0.45, 0.2]
    padded = np.array([*differences, 0.45, -0.45])
    interval = evalstats.paired_difference_ci(differences)
    assert interval.estimate == pytest.approx(np.mean(differences))
    expected = stats.norm.interval(0.95, padded.mean(), padded.std() / np.sqrt(8))
    assert (interval.low, interval.high) == pytest.approx(expected)
    assert evalstats.paired_difference_ci(differences[:4]) is None


def test_significance_reads_an_interval_only_at_its_own_level():
    loss = evalstats.Interval(-0.2, -0.3, -0.1, 0.95, "padded")
    gain = evalstats.Interval(0.2, 0.1, 0.3, 0.95, "padded")
    assert evalstats.is_significant(gain, alpha=0.05)
    assert not evalstats.is_significant(gain, min_effect=0.1)
    assert not evalstats.is_significant(loss)
    assert evalstats.excludes_zero(loss)
    assert not evalstats.excludes_zero(evalstats.paired_bootstrap_ci({"a": 0}, {"a": 1}))
    with pytest.raises(ValueError, match="alpha"):
        evalstats.is_significant(gain, alpha=0.01)


def test_repeats_shrink_the_detectable_change_as_in_miller_2024():
    changes = [evalstats.detectable_change(1 / 9 + 2 / 6 / repeats, 198) for repeats in (1, 10)]
    assert changes == pytest.approx([0.133, 0.076], abs=5e-4)
