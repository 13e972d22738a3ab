import numpy as np
import pytest
from hypothesis import given, strategies as st
from scipy import stats

from evalstats import sign_flip_test, sign_test

ALTERNATIVES = ["two-sided", "greater", "less"]


@pytest.mark.parametrize("alternative", ALTERNATIVES)
@pytest.mark.parametrize("decimals", [1, 8])
def test_exact_matches_scipy(alternative, decimals):
    differences = np.random.default_rng(1).normal(0.4, 1, 15).round(decimals)
    expected = stats.permutation_test(
        (differences,),
        np.mean,
        permutation_type="samples",
        n_resamples=np.inf,
        alternative=alternative,
    )
    result = sign_flip_test(differences, alternative=alternative, method="exact")
    assert result.pvalue == pytest.approx(expected.pvalue)
    assert sign_flip_test(differences, alternative=alternative).pvalue == pytest.approx(
        expected.pvalue, rel=0.02
    )


@pytest.mark.parametrize("alternative", ALTERNATIVES)
@pytest.mark.parametrize(
    ("method", "draw"),
    [
        ("grid", lambda rng: rng.normal(0.3, 1, 60)),
        ("grid", lambda rng: rng.standard_cauchy(40) + 1),
        ("exact", lambda rng: rng.integers(-2, 4, 60) / 3),
        ("saddlepoint", lambda rng: rng.normal(0.15, 1, 150)),
        ("grid", lambda rng: rng.lognormal(0, 2, 150) * rng.choice([-1, 1, 1], 150)),
        ("saddlepoint", lambda rng: rng.choice([-2, -1, 1, 2], 2000, p=[0.24, 0.24, 0.26, 0.26])),
    ],
)
def test_each_route_agrees_with_sampling(method, draw, alternative):
    differences = draw(np.random.default_rng(5))
    result = sign_flip_test(differences, alternative=alternative)
    sampled = sign_flip_test(differences, alternative=alternative, method="monte_carlo").pvalue
    assert result.method == method
    assert result.pvalue == pytest.approx(
        sampled, abs=4 * np.sqrt(sampled * (1 - sampled) / 1e4) + 3e-4
    )


def test_saddlepoint_is_right_far_into_the_tail():
    differences = np.repeat([-2, -1, 1, 2], [420, 450, 550, 580])
    ones = np.arange(1001)
    twos_needed = np.ceil((550 + 2 * 580 - ones) / 2)
    exact = 2 * stats.binom.pmf(ones, 1000, 0.5) @ stats.binom.sf(twos_needed - 1, 1000, 0.5)
    result = sign_flip_test(differences)
    assert (result.method, result.pvalue) == ("saddlepoint", pytest.approx(exact, rel=0.01, abs=0))


@pytest.mark.parametrize("items", [10, 40, 300])
def test_unanimous_items_have_one_arrangement_each_way(items):
    differences = np.random.default_rng(0).uniform(0.1, 1, items)
    assert sign_flip_test(differences).pvalue == pytest.approx(2 / 2**items, abs=0)


@given(st.integers(0, 400), st.integers(1, 400))
def test_is_the_sign_test_on_pass_fail(worsened, improved):
    differences = [-1] * worsened + [1] * improved + [0] * 3
    assert sign_flip_test(differences).pvalue == pytest.approx(sign_test(worsened, improved))


@given(st.lists(st.floats(-1e6, 1e6), min_size=1, max_size=130))
def test_negating_leaves_a_valid_p_unchanged(differences):
    pvalue = sign_flip_test(differences).pvalue
    assert 0 < pvalue <= 1
    assert sign_flip_test([-value for value in differences]).pvalue == pytest.approx(pvalue)


def test_rounding_residue_is_not_a_coin_toss():
    assert sign_flip_test([1, 1, 1] + [0.1 + 0.2 - 0.3] * 20).pvalue == 2 / 2**3


def test_exact_refuses_what_it_cannot_enumerate():
    with pytest.raises(ValueError, match="too many"):
        sign_flip_test(np.random.default_rng(0).normal(size=60), method="exact")
