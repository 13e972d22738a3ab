import numpy as np
import pytest
from scipy import stats
from statsmodels.stats.power import NormalIndPower, TTestPower

from evalstats import sign_flip_test
from evalstats.analysis.allocation import allocate
from evalstats.analysis.power import Plan
from evalstats.analysis.scale import UNIT, Scale
from tests.analysis.support import compared, flipped_tasks, flips, only_row, strangers, table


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
    detectable = plan.detectable(198, repeats=1 / 2), plan.detectable(198, repeats=10 / 2)
    assert detectable == pytest.approx((0.133, 0.076), rel=0.03)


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


def test_padding_is_not_scaled_up_as_variance():
    overall = compared(
        *flipped_tasks(
            small={"fixed": 3, "broken": 2, "passing": 7},
            large={"fixed": 40, "broken": 40, "passing": 320},
        )
    ).overall
    unpadded = 412 * overall.standard_error**2 * 2.8016**2 / 2**2
    assert overall.plan(0.05).needed(2) == pytest.approx(unpadded, rel=0.01)
    assert (overall.interval.half_width / 1.96) ** 2 > 1.3 * overall.standard_error**2


def test_a_continuous_row_needs_what_a_t_test_does():
    changes = 0.01 * np.resize([-1, 1], 400)
    plan = only_row(np.full(400, 0.5), 0.5 + changes).plan(0.001)
    items = TTestPower().solve_power(0.004 / changes.std(ddof=1), alpha=0.001, power=0.8)
    assert plan.needed(0.004) == pytest.approx(items, abs=1)


def test_a_plan_for_rare_drops_has_about_its_power_under_the_exact_test():
    # One item in twenty falls far. The others gain enough for a change of 5 points.
    gain, drop = 0.0775, -0.4725
    plan = only_row(np.full(200, 0.6), 0.6 + np.resize([drop] + [gain] * 19, 200)).plan(0.05)
    items = plan.needed(0.05)
    power = sum(
        stats.binom.pmf(drops, items, 0.05)
        for drops in range(6)
        if sign_flip_test([drop] * drops + [gain] * (items - drops)).pvalue < 0.05
    )
    assert power == pytest.approx(0.8, abs=0.05)


def test_a_margin_is_a_bar_for_the_estimate_too():
    plan = Plan(scale=Scale(None), items=100, variance=1, alpha=0.05, margin=0.1)
    assert plan.needed(0.11) == np.ceil((stats.norm.ppf(0.8) / 0.01) ** 2)
    with pytest.raises(ValueError, match=r"larger than 0\.1"):
        plan.needed(0.1)


def test_a_change_must_fit_the_room_that_the_baseline_leaves():
    plan = only_row(*flips(fixed=10, broken=10, passing=60, failing=20)).plan(0.05)
    assert (plan.is_possible(0.7), plan.is_possible(0.71)) == (True, False)
    assert not Plan.for_pass_fail(100, 0.2, 0.05).is_possible(0.21)


def quotas(change, **settings):
    noisy = {"fixed": 25, "broken": 25, "passing": 50}
    quiet = {"fixed": 3, "broken": 3, "passing": 94}
    comparison = compared(*flipped_tasks(noisy=noisy, quiet=quiet), **settings)
    return allocate(comparison, comparison.overall.plan(0.05), change)


def test_allocation_reaches_neymans_least_total():
    noisy, quiet = quotas(1)
    totals = [quota.items + quota.more for quota in (noisy, quiet)]
    spreads = np.sqrt(np.array([0.5, 0.06]) * 100 / 99)
    assert sum(totals) == pytest.approx((2.8016 * spreads.mean() / 0.01) ** 2, rel=0.01)
    assert (noisy.task, noisy.noise) == ("noisy", pytest.approx(0.5 / 0.56))


def test_no_items_are_allocated_where_that_would_change_the_weights_or_help_nothing():
    assert quotas(1, weights="items") == quotas(100) == []
    assert [quota.more for quota in quotas(40)] == [0, 0]


def test_there_is_no_plan_from_too_little():
    assert only_row([0, 1, 0], [1, 1, 0]).plan(0.05) is None
    assert only_row([[0, 1] * 9], [[1, 1] * 9]).plan(0.05) is None


def test_only_an_open_verdict_has_items_to_settle():
    assert only_row(*flips(fixed=10, passing=40)).items_to_settle is None
    assert only_row(*flips(fixed=3)).items_to_settle >= 6
    assert only_row(*flips(passing=30), margin=0).items_to_settle is None
    assert only_row(*flips(passing=30)).items_to_settle >= 276
