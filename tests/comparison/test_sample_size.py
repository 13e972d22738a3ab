import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.power import NormalIndPower

from evalstats.comparison.power import Plan
from evalstats.comparison.scale import UNIT, Scale
from tests.comparison.support import compared, flipped_tasks, flips, only_row, strangers, table


def test_millers_example_of_repeats():
    plan = Plan(scale=Scale(UNIT), items=198, variance=1 / 9 + 2 / 6, repeatable=2 / 6, alpha=0.05)
    assert (plan.detectable(), plan.detectable(repeats=10)) == pytest.approx(
        (0.133, 0.076), abs=5e-4
    )


def test_millers_example_is_recovered_from_runs():
    # Chances uniform on 0–1 give σ² = 1/6, and a correlation of 1/3 between runs gives ω² = 1/9.
    rng = np.random.default_rng(0)
    chance = np.where(rng.random(6000) < 1 / 3, rng.random(6000), rng.random((2, 6000)))
    before, after = (rng.random((2, 6000, 2)) < chance[..., None]).astype(int).tolist()
    plan = only_row(before, after).plan(0.05)
    found = plan.detectable(198, repeats=1 / 2), plan.detectable(198, repeats=10 / 2)
    assert found == pytest.approx((0.133, 0.076), rel=0.03)


@pytest.mark.parametrize(("alpha", "power"), [(0.05, 0.8), (0.001, 0.9)])
def test_items_needed_matches_statsmodels_and_inverts_detectable(alpha, power):
    plan = Plan.for_pass_fail(100, 0.25, alpha, power)
    items = NormalIndPower().solve_power(0.05 / 0.5, alpha=alpha, power=power, ratio=0)
    assert plan.needed(0.05) == plan.needed(-0.05) == np.ceil(items)
    assert plan.detectable(plan.needed(0.05)) <= 0.05 < plan.detectable(plan.needed(0.05) - 1)


def sign_test_power(items, *, fixed, broken, alpha):
    moved = np.arange(items + 1)
    least = stats.binom.isf(alpha / 2, moved, 0.5) + 1
    wins = stats.binom.sf(least - 1, moved, fixed / (fixed + broken))
    return stats.binom.pmf(moved, items, fixed + broken) @ wins


@pytest.mark.parametrize("alpha", [0.05, 0.05 / 58])
@pytest.mark.parametrize(("moved", "change"), [(0.3, 0.03), (0.2, 0.1), (0.02, 0.1), (0, 0.05)])
def test_a_pass_fail_plan_has_about_its_power_under_the_exact_test(moved, change, alpha):
    items = Plan.for_pass_fail(100, moved, alpha).needed(change)
    broken = max(0, moved - change) / 2
    power = sign_test_power(items, fixed=broken + change, broken=broken, alpha=alpha)
    assert 0.74 < power < 0.95


def test_a_row_in_which_nothing_moved_still_needs_six_flips():
    plan = only_row(*flips(passing=50, failing=50)).plan(0.05)
    assert sign_test_power(100, fixed=plan.detectable(), broken=0, alpha=0.05) == pytest.approx(
        0.8, abs=0.02
    )


def test_too_few_items_or_clusters_detect_nothing():
    plan = Plan(scale=Scale(None), items=100, variance=1, alpha=0.05)
    assert (plan.detectable(0), plan.detectable(5), plan.needed(1000)) == (None, None, 6)
    cluster = np.repeat(np.arange(5), 20)
    scores = np.random.default_rng(0).normal(0.5, 0.01, (2, 100))
    clustered = only_row(table(scores[0], cluster=cluster), scores[1]).plan(0.05)
    assert (clustered.detectable(), clustered.needed(0.5)) == (None, 6 * 20)


def test_unpaired_runs_of_unequal_size_share_their_noise_correctly():
    rng = np.random.default_rng(1)
    before, after = (
        (rng.normal(0.5, 0.05, (items, 1)) + rng.normal(0, 0.05, (items, 2))).tolist()
        for items in (1000, 4000)
    )
    plan = only_row(before, strangers(after)).plan(0.05)
    assert plan.items == 1000
    assert plan.variance == pytest.approx(1.5 * 0.05**2 * (1 + 1 / 4), rel=0.08)
    assert plan.repeatable == pytest.approx(0.5 * 0.05**2 * (1 + 1 / 4), rel=0.08)


def test_the_overall_plan_rests_on_the_padded_error():
    fates = {"fixed": 10, "broken": 10, "passing": 80}
    overall = compared(*flipped_tasks(a=fates, b=fates)).overall
    error = np.sqrt(2 * 0.5**2 * 20 * 100**2 / 99 / 100 + 2 * 0.5**2)
    assert overall.plan(0.05).detectable() == pytest.approx(2.8016 * error, rel=1e-4)


def test_there_is_no_plan_from_too_little():
    assert only_row([0, 1, 0], [1, 1, 0]).plan(0.05) is None
    assert only_row([[0, 1] * 9], [[1, 1] * 9]).plan(0.05) is None


def test_only_an_open_verdict_has_items_to_settle():
    assert only_row(*flips(fixed=10, passing=40)).items_to_settle is None
    assert only_row(*flips(fixed=3)).items_to_settle >= 6
    assert only_row(*flips(passing=30), margin=0).items_to_settle is None
    assert only_row(*flips(passing=30)).items_to_settle >= 276
