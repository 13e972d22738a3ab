import pytest

from tests.readers.harnesses.support import (
    defaults,
    mean,
    notes,
    observed,
    read_all,
    read_one,
    scores,
)
from tests.readers.harnesses.synthetic import trial, waza


def test_a_task_passes_only_when_every_trial_does():
    steady = [trial("passed", 1, tone=1, facts=0.5)]
    flaky = [trial("passed", 1, tone=1), trial("failed", 2, tone=0)]
    run = read_one({"r.json": waza(steady, flaky, success_rate=0.5, aggregate_score=0.625)})
    assert (run.name, run.tasks, defaults(run)) == ("small", ("deploy",), {"passed"})
    assert (mean(run, "passed"), mean(run, "all_trials_passed")) == (0.75, 0.5)
    assert mean(run, "score") == pytest.approx((0.75 + 0.5) / 2)
    assert (scores(run, "facts"), scores(run, "latency")[0], scores(run, "tokens")[0]) == (
        [0.5],
        1.5,
        42,
    )
    assert list(observed(run, "all_trials_passed")["repeat"]) == ["1", "2"]
    assert not run.notes


def test_what_waza_scores_zero_for_want_of_a_result_is_unscored():
    tasks = [trial("passed", 1, tone=1), trial("error", 2)], [trial("passed")], []
    run = read_one({"r.json": waza(*tasks, success_rate=1 / 3, aggregate_score=0.5 / 3)})
    assert scores(run, "passed") == [1, None, 1, None]
    assert scores(run, "score") == [1, None, None, None]
    assert scores(run, "all_trials_passed") == [None, 1, None]
    assert set(notes(run)) == {"errors"}


def test_a_failed_trial_fails_the_task_despite_an_error_in_another():
    run = read_one({"r.json": waza([trial("error", 1), trial("failed", 2, tone=0)])})
    assert scores(run, "all_trials_passed") == [0]


def test_a_nested_baseline_is_a_run_of_its_own():
    document = waza([trial("passed")]) | {"baseline_outcome": waza([trial("failed")])}
    runs = [(run.name, mean(run, "passed")) for run in read_all({"r.json": document})]
    assert runs == [("small (without the skill)", 0), ("small", 1)]


def test_trigger_tests_are_a_task_in_which_an_error_is_unscored():
    cases = [(True, True, ""), (True, False, ""), (False, False, ""), (False, True, "Timed out.")]
    triggers = [
        {"prompt": f"Ask {n}", "should_trigger": should, "did_trigger": did, "error_msg": error}
        for n, (should, did, error) in enumerate(cases)
    ]
    document = waza([trial("failed")], total_tests=1) | {"trigger_results": triggers}
    run = read_one({"r.json": document})
    assert run.tasks == ("deploy", "deploy (triggers)")
    assert scores(run, "passed") == [0, 1, 0, 1, None]
    assert set(notes(run)) == {"errors"}


def test_a_trials_prompt_turns_and_tool_calls_come_from_its_session():
    session = {
        "transcript": [{"type": "session.start"}, {"type": "user.message", "content": "Deploy."}],
        "session_digest": {"tool_call_count": 3, "usage": {"turns": 2}},
    }
    run = read_one({"r.json": waza([trial("passed") | session])})
    assert list(run.texts) == ["Deploy."]
    assert (scores(run, "turns"), scores(run, "tool_calls")) == ([2], [3])
