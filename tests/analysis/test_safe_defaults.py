"""What a plain gate makes of a loss that a guess, an average or a small row could hide."""

import numpy as np
import pandas as pd
import pytest

from evalstats import Run, Settings, compare, history, rank, read_runs
from evalstats.analysis.gate import FAILED, PASSED, UNDECIDED, comparison_gate
from evalstats.model.criteria import Policy
from evalstats.review import Review
from evalstats.review.advice import next_step
from tests.analysis.many_runs import frame_of, nightly, passes
from tests.analysis.support import codes, compared, flipped_tasks, flips, metrics, table
from tests.conftest import ROOT

TRAPS = ROOT / "tests" / "data" / "traps"


def status(comparison, require=None):
    return comparison_gate(comparison, Policy(require)).status


def trap(name):
    return [read_runs(TRAPS / name / f"{side}.csv")[0] for side in ("baseline", "candidate")]


def questions(result):
    return [(asked.code, asked.subject) for asked in result.assumptions if asked.matters]


@pytest.mark.parametrize(("moved", "verb"), [({"fixed": 35}, "rose"), ({"broken": 35}, "fell")])
def test_a_guessed_direction_neither_passes_nor_fails(moved, verb):
    tables = [metrics(zorp=scores) for scores in flips(**moved, failing=65)]
    result = compared(*tables)
    assert (result.verdict, status(result)) == ("unclear", UNDECIDED)
    assert f"“zorp” {verb} 35.0 points" in result.headline
    answers = [
        compared(*tables, **{way: ["zorp"]}) for way in ("higher_is_better", "lower_is_better")
    ]
    assert {status(answer) for answer in answers} == {PASSED, FAILED}


def test_two_guessed_directions_that_both_moved_fail_nothing():
    before, after = flips(broken=35, failing=65)
    result = compared(*(metrics(zorp=scores, blip=scores[::-1]) for scores in (before, after)))
    assert (status(result), len(questions(result))) == (UNDECIDED, 2)


def test_a_loss_that_rests_on_no_guess_fails_beside_one_that_does():
    before, after = flips(broken=35, failing=65)
    result = compared(*(metrics(zorp=scores[::-1], accuracy=scores) for scores in (before, after)))
    assert [reason.text for reason in comparison_gate(result).reasons] == [
        "accuracy is worse by 35.0 points."
    ]


@pytest.mark.parametrize(("broken", "expected"), [(10, UNDECIDED), (8, UNDECIDED), (5, PASSED)])
def test_a_small_task_that_collapses_among_many_does_not_pass(broken, expected):
    steady = {f"task {n}": {"passing": 7, "failing": 3} for n in range(30)}
    lost = {"broken": broken, "passing": 10 - broken}
    gained = {"fixed": 4, "passing": 6}  # So that the overall row does not tell of it.
    assert status(compared(*flipped_tasks(**steady, a=gained, b=gained, lost=lost))) == expected


@pytest.mark.parametrize(
    ("failing", "settings", "verdict"),
    [
        (2, {}, "worse"),
        (34, {}, "worse"),
        (35, {}, "leans_worse"),
        (2, {"margin": 0.01}, "leans_worse"),
    ],
)
def test_failures_that_double_matter_under_the_default_margin(failing, settings, verdict):
    scores = flips(broken=34, failing=failing, passing=3966 - failing)
    assert compared(*scores, **settings).verdict == verdict


def conversations(column, count=20):
    """Identical models but for luck: 3 whole conversations went wrong, and none was mended."""
    groups = np.repeat([f"c{n}" for n in range(count)], 15)
    before, after = flips(broken=45, passing=15 * count - 45)
    return table(before, **{column: groups}), table(after, **{column: groups})


@pytest.mark.parametrize("column", ["conversation_id", "Session ID", "dialogue"])
def test_a_column_named_for_related_items_is_the_clusters(column):
    result = compared(*conversations(column))
    assert (result.rows[0].units, result.rows[0].pvalue) == (20, 2 / 2**3)
    assert (status(result), "clusters" in codes(result)) == (PASSED, True)


def test_items_that_changed_in_groups_raise_a_question():
    tables = conversations("batch")
    result = compared(*tables)
    assert (result.verdict, result.withheld) == ("unclear", "worse")
    assert (status(result), questions(result)) == (UNDECIDED, [("related", "batch")])
    assert status(compared(*tables, cluster="batch")) == PASSED
    assert status(compared(*tables, ignored=["batch"])) == FAILED
    assert status(compared(*tables, by="batch")) == FAILED


def test_a_column_of_few_groups_is_a_category_and_its_loss_fails():
    result = compared(*conversations("batch", count=6))
    assert (status(result), questions(result)) == (FAILED, [])


def test_a_column_by_which_the_runs_group_items_differently_is_no_cluster():
    before, after = conversations("batch")
    result = compared(before, after.assign(batch=np.roll(after["batch"], 7)))
    assert (status(result), questions(result)) == (FAILED, [])


def test_cache_hits_do_not_count_as_speed():
    runs = trap("gates/cache-hides-a-slowdown")
    (latency,) = compare(*runs).resources
    assert (latency.verdict, latency.relative) == ("worse", pytest.approx(0.6, abs=0.05))
    assert "saving" not in next_step(Review(baseline=runs[0], candidate=runs[1]))


def test_days_are_averaged_for_a_gate_only_when_asked(command):
    folder = TRAPS / "gates" / "dated-runs-pooled"
    arguments = ("compare", folder / "baseline.csv", folder / "results", "--gate")
    outcome = command(*arguments)
    assert (outcome.status, "--pool" in outcome.out) == (UNDECIDED, True)
    assert command(*arguments, "--pool").status != UNDECIDED


def test_a_candidate_that_was_always_shown_first_is_not_advised():
    candidate, baseline = read_runs(ROOT / "tests" / "data" / "judgements" / "one_order.csv")
    review = Review(baseline=baseline, candidate=candidate)
    assert next_step(review).startswith("Judge the pairs in both orders")
    assert status(review.comparison, "better") != PASSED


def test_a_ranking_withholds_a_verdict_that_is_doubted():
    baseline, candidate = trap("tables/failure-flag")
    (against,) = filter(
        None, (run["against_baseline"] for run in rank([candidate], baseline).to_dict()["runs"])
    )
    assert (against["verdict"], against["withheld"]) == ("unclear", "better")


def test_a_fall_in_an_eval_that_repeats_exactly_fails_as_its_comparison_does():
    before, after = flips(fixed=3, broken=12, passing=85)
    assert compared(before, after).verdict == "worse"
    result = history(nightly(np.array([before] * 6 + [after] * 2)))
    assert result.gate().status == FAILED
    assert result.headline == "The score fell 9.0 points on 16 December and has not recovered"


def dated(days, rates):
    scores = passes(np.random.default_rng(0), rates, 300)
    frames = [frame_of(run, date=day) for day, run in zip(days, scores, strict=True)]
    return [Run.from_frame(pd.concat(frames), "bot")]


def test_dates_that_read_two_ways_are_a_question_only_if_the_answer_hangs_on_it():
    days = ["01/06/2026", "02/05/2026", "03/04/2026", "04/03/2026", "05/02/2026", "06/01/2026"]
    runs = dated(days, [0.8, 0.8, 0.8, 0.5, 0.5, 0.5])
    result = history(runs)
    assert (result.gate().status, questions(result)) == (UNDECIDED, [("order", "date")])
    assert result.headline == "No answer yet: it depends on the order of the runs"
    assert history(runs, order="(month first)").gate().status == FAILED
    assert history(runs, order="(day first)").gate().status == PASSED
    steady = history(dated(days, [0.8] * 6))
    assert (steady.gate().status, questions(steady)) == (PASSED, [])


def test_a_metric_that_applies_to_few_items_sets_no_run_aside():
    def run(name, safe):
        return Run.from_frame(metrics(accuracy=[1, 0] * 50, safety=[safe] * 10 + [None] * 90), name)

    ranking = rank([run("old", 1), run("new", 0)], "old", Settings())
    assert (ranking.set_aside, ranking.runs[1].against_baseline.verdict) == ({}, "worse")
