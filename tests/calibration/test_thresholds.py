"""A quick subset of the simulations. With so few samples, each threshold allows for their error."""

import pytest

from evalstats import history, rank
from tests.analysis.many_runs import nightly, passes
from tests.calibration import (
    computed,
    criteria,
    families,
    gates,
    halves,
    judges,
    many_runs,
    planning,
    rows,
)
from tests.calibration.__main__ import PAGE, TABLES, with_table
from tests.calibration.rows import LEAST_COVERAGE
from tests.calibration.simulate import ALPHA, alarms_are_rare, seeded, slack

SAMPLES = 150
MOST_MISSES = 1 - LEAST_COVERAGE


@pytest.mark.parametrize(
    ("name", "paired"),
    [("Pass/fail, 90% pass", True), ("Likert", True), ("Continuous", True), ("Pass/fail", False)],
)
def test_everyday_scores_are_covered_from_50_items(name, paired):
    rates = rows.with_change(name, 50, SAMPLES, paired=paired)
    assert rates.coverage >= LEAST_COVERAGE - slack(MOST_MISSES, SAMPLES) / 2


@pytest.mark.parametrize(
    ("name", "items"), [("Rare drops", 10), ("Rare drops", 30), ("Clustered", 30)]
)
def test_bounded_scores_are_covered_where_the_t_interval_fails(name, items):
    result = rows.with_change(name, items, SAMPLES)
    assert result.t_coverage < 0.8 < LEAST_COVERAGE <= result.coverage


@pytest.mark.parametrize(
    ("name", "items"),
    [
        ("Pass/fail, 5% pass", 30),
        ("Rare drops", 100),
        ("Latency", 10),
        ("Latency, 4 attempts", 100),
    ],
)
def test_a_candidate_on_a_threshold_is_seldom_called_met(name, items):
    assert criteria.met_rates(name, items, 300).max() <= ALPHA


def test_skewed_scores_without_bounds_are_covered_or_warn():
    result = rows.with_change("Skewed", 30, SAMPLES)
    assert result.missed_unwarned <= MOST_MISSES < 1 - result.t_coverage


@pytest.mark.parametrize("name", ["Likert", "Continuous", "Repeated"])
def test_ten_graded_items_have_the_power_of_the_exact_test(name):
    result = rows.with_change(name, 10, SAMPLES)
    assert result.power == result.exact_power > 0.2
    assert result.coverage >= LEAST_COVERAGE


def test_the_overall_row_covers_rare_drops_and_has_the_power_of_the_exact_test():
    assert families.overall_row("Rare drops", 6, 20)[0] >= 0.9
    _, power, exact = families.overall_row("Continuous", 6, 20)
    assert power == exact > 0.3


def test_rare_drops_do_not_set_unpaired_runs_of_one_model_apart():
    alarms, welch = rows.unpaired_rare_drops((30, 300), SAMPLES)
    assert alarms <= ALPHA < 0.2 < welch


def test_the_cautious_interval_covers_drops_that_a_steady_gain_hides():
    _, coverage, cautious, _, unwarned = rows.gain_with_drops(1, 50, SAMPLES)
    assert coverage < LEAST_COVERAGE <= cautious
    assert unwarned <= MOST_MISSES


@pytest.mark.parametrize(
    ("name", "items", "paired"),
    [("Unequal repeats", 10, True), ("Unequal repeats", 10, False), ("Clustered", 200, True)],
)
def test_identical_models_rarely_differ(name, items, paired):
    assert alarms_are_rare(rows.false_alarms(name, items, SAMPLES, paired=paired), SAMPLES)


def test_macro_f1_with_rare_classes_is_covered_from_100_items():
    coverage, alarms = computed.measured("Macro-F1, classes of 5% and 3%", 100, SAMPLES)
    assert coverage >= LEAST_COVERAGE - slack(MOST_MISSES, SAMPLES) / 2
    assert alarms_are_rare(alarms, SAMPLES)


def test_identical_models_rarely_differ_over_several_rows():
    alarms, coverage = families.identical(3, 30, 50)
    assert alarms_are_rare(alarms, 50)
    assert coverage >= LEAST_COVERAGE - slack(MOST_MISSES, 50) / 2


@pytest.mark.parametrize("name", ["Pass/fail", "Continuous"])
def test_power_over_57_rows_is_that_of_the_reference_test(name):
    power, reference = families.power(name, 57, 100, 3)
    assert reference > 0.3
    assert rows.power_holds(name, power, reference)


@pytest.mark.parametrize("name", ["Pass/fail", "Continuous"])
def test_items_needed_gives_about_its_power(name):
    assert planning.planned(name, SAMPLES)[1] == pytest.approx(0.8, abs=0.1)


@pytest.mark.parametrize("allocated", [False, True])
def test_the_overall_rows_plan_gives_about_its_power(allocated):
    assert planning.overall(5, SAMPLES, allocated=allocated)[1] == pytest.approx(0.8, abs=0.1)


@pytest.mark.parametrize(("errors", "margin"), [(1.3, 0.01), (0, 0.05)])
def test_items_to_settle_gives_about_its_power(errors, margin):
    assert planning.settled("Pass/fail", errors, SAMPLES, margin=margin)[1] == pytest.approx(
        0.8, abs=0.12
    )


@pytest.mark.usefixtures("real")
def test_halves_of_real_runs_are_covered():
    coverage, *_ = halves.measure(halves.load(), halves.traded, 8)
    assert coverage >= LEAST_COVERAGE


def test_the_judge_correction_covers_what_the_judge_gets_wrong():
    cell, (judged_wins, _) = judges.correction("Biased judge, no real change", 100, 200)
    assert cell.rate >= LEAST_COVERAGE
    assert judged_wins > 0.9


def test_the_simulations_of_many_runs_conclude_as_the_public_functions_do():
    scores = passes(seeded("same"), [0.6] * 4 + [0.45] * 4, 300)
    (ours,), (public,) = many_runs.tracks([many_runs.row_of(scores)]), history(nightly(scores)).rows
    assert ours.steps == public.steps != ()
    ranked = sorted(rank(nightly(scores)).runs, key=lambda run: run.name)
    assert [run.rank_high for run in ranked] == many_runs.ranks_of(scores).high.tolist()


def test_equal_slices_of_very_unequal_size_rarely_differ():
    assert alarms_are_rare(families.slices_differ("Pass/fail, 90% pass", (5, 30), 300), 300)


def test_equal_runs_all_stay_among_the_best():
    assert 0.9 <= min(many_runs.equal_runs("Pass/fail", 6, 50, 25)) < 1


def test_wobble_is_rarely_a_step_and_a_step_is_placed():
    assert alarms_are_rare(many_runs.false_alarms(8, 200, wobble=many_runs.WOBBLE)[0], 200)
    assert many_runs.step_placed(5, 50)[0] >= many_runs.LEAST_PLACED


def test_a_short_steady_series_rarely_fails_and_a_fall_at_the_newest_run_does():
    assert many_runs.false_alarms(4, 200, wobble=many_runs.WOBBLE)[1] <= many_runs.MOST_ALARMS
    fails, _ = many_runs.newest_fall([0.6] * 9, 0.12, 100, wobble=many_runs.WOBBLE)
    assert fails >= many_runs.LEAST_CAUGHT


@pytest.mark.parametrize("name", ["30 tasks of 10", "20 conversations of 15, so named"])
def test_identical_models_pass_a_plain_gate(name):
    passed, _, _ = gates.statuses(name, 30)
    assert passed >= gates.LEAST_PASSED - slack(1 - gates.LEAST_PASSED, 30) / 2


def test_the_judge_correction_covers_when_items_come_in_clusters():
    assert judges.clustered_correction(20, 100, 100, whole_clusters=False).rate >= LEAST_COVERAGE


@pytest.mark.parametrize("name", TABLES)
def test_each_table_has_its_own_place_in_the_docs(name):
    page = with_table(PAGE.read_text("utf-8"), name, r"| \1 |")
    assert f"<!-- {name} -->\n| \\1 |\n<!-- /{name} -->" in page
    assert all(f"<!-- {other} -->" in page for other in TABLES)
