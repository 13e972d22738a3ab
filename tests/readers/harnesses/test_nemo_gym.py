import json

import pytest

from evalstats.errors import InputError
from tests.readers.harnesses.support import (
    account,
    defaults,
    item_means,
    mean,
    notes,
    read_one,
    scores,
)
from tests.readers.harnesses.synthetic import gym_aggregate, gym_profile, rollout


def test_rows_out_of_order_are_grouped_by_index_and_rewards_have_no_bounds():
    rows = [rollout("B", 3, 1, 1), rollout("A", -1, 0), rollout("B", 2, 1, 0)]
    run = read_one({"r.jsonl": rows, "r_aggregate_metrics.json": gym_aggregate(4 / 3)})
    assert item_means(run, "reward")["all"].to_dict() == {"0": -1, "1": 2.5}
    assert (run.has_ids, run.metrics["reward"].bounds, run.notes) == (True, None, ())
    first = run.records.iloc[0]
    assert (first["input"], first["output"]) == ("B", "Seven.")
    assert first["prompt"] == "system: Be brief.\n\nuser: B"


def test_a_placeholder_does_not_name_the_run():
    assert read_one({"tuned.jsonl": [rollout("A", 1, 0)]}).name == "tuned"


def test_without_an_index_rollouts_of_one_prompt_are_repeats():
    run = read_one({"r.jsonl": [rollout("A", 1), rollout("B", 0), rollout("A", 0)]})
    assert not run.has_ids
    assert list(item_means(run, "reward")) == [0.5, 0]


def test_failed_and_vanished_rollouts_are_unscored_unless_a_retry_succeeded():
    failures = [rollout(q, 0, n, _ng_failure_class="judge_failed") for n, q in enumerate("AB")]
    inputs = [rollout(q, 0, n) for n, q in enumerate("ABC")]
    run = read_one(
        {
            "r.jsonl": [rollout("A", 1, 0)],
            "r_failures.jsonl": failures,
            "r_materialized_inputs.jsonl": [
                {k: v for k, v in row.items() if k not in ("response", "reward")} for row in inputs
            ],
        }
    )
    assert scores(run, "reward") == [1, None, None]
    assert list(run.records["error"][1:]) == ["judge_failed", "The rollout has no result."]
    assert sum(tally.count for tally in run.reading.account) == 6


def test_the_aggregate_is_checked_and_its_missing_rollouts_counted():
    aggregate = gym_aggregate(0.5, missing_num_rollouts=2)
    run = read_one({"r.jsonl": [rollout("A", 1, 0)], "r_aggregate_metrics.json": aggregate})
    assert set(notes(run)) == {"aggregate_mismatch", "missing_items"}


def test_the_aggregate_alone_asks_for_the_rollouts():
    with pytest.raises(InputError, match="with the rollouts file"):
        read_one({"r_aggregate_metrics.json": gym_aggregate(0.5)})


def of_agent(agent, *arguments):
    return rollout(*arguments, agent_ref={"name": agent})


def test_each_agent_is_a_task_with_its_own_aggregate():
    rows = [of_agent("math", "A", 1, 0), of_agent("safety", "B", 0, 1)]
    aggregates = [*gym_aggregate(1, "math"), *gym_aggregate(0.5, "safety")]
    run = read_one({"r.jsonl": rows, "r_aggregate_metrics.json": aggregates})
    assert (run.tasks, mean(run, "reward", "math")) == (("math", "safety"), 1)
    assert "for reward in safety (0.5 stated, 0 found)." in notes(run)["aggregate_mismatch"]


def test_a_failure_has_the_message_of_its_last_attempt_and_the_prompt_of_its_input():
    key = {"_ng_task_index": 1, "_ng_rollout_index": 0}
    failures = [
        key | {"_ng_failure_class": "agent_run_error", "_ng_failure_message": message}
        for message in ("HTTP 500", "Out of memory")
    ]
    run = read_one(
        {
            "r.jsonl": [of_agent("math", "A", 1, 0)],
            "r_failures.jsonl": failures,
            "r_materialized_inputs.jsonl": [key | {"responses_create_params": {"input": "B"}}],
        }
    )
    failed = run.records.iloc[1]
    assert (failed["input"], failed["error"]) == ("B", "agent_run_error: Out of memory")
    assert (run.tasks, scores(run, "reward")) == (("all",), [1, None])
    assert sum(tally.count for tally in run.reading.account) == 4


@pytest.mark.parametrize(
    ("fields", "error"),
    [
        ({"sandbox_failed": True}, "sandbox_failed"),
        ({"error_kind": "sandbox"}, "sandbox_failed"),
        ({"failure_kind": "session_lost", "failure_reason": "Gone"}, "session_lost: Gone"),
    ],
)
def test_a_rollout_masked_for_its_environments_fault_is_unscored(fields, error):
    run = read_one({"r.jsonl": [rollout("A", 0, 0, mask_sample=True, **fields)]})
    assert (scores(run, "reward"), run.records["error"][0]) == ([None], error)


@pytest.mark.parametrize("fields", [{"agent_timed_out": True}, {"failure_kind": "agent_timeout"}])
def test_an_agent_that_ran_out_of_time_keeps_its_zero(fields):
    run = read_one({"r.jsonl": [rollout("A", 0, 0, mask_sample=True, **fields)]})
    assert (scores(run, "reward"), list(notes(run))) == ([0], ["masked"])


def test_the_profilers_and_the_health_checks_files_are_not_further_runs():
    verdict = {"_ng_task_index": 0, "_ng_rollout_index": 0, "verdict": "healthy", "findings": []}
    run = read_one(
        {
            "r.jsonl": [rollout("A", 1, 0)],
            "r_reward_profiling.jsonl": [gym_profile("A", 0, 1)],
            "r_agent_metrics.json": [{"agent_ref": {"name": "math"}, "mean/reward": 1}],
            "r_repeat_level_metrics.json": [],
            "rollout_verdicts.jsonl": [verdict],
            "quality_summary.json": {"run": {"verdicts": {"healthy": 1}}, "tasks": {"0": {}}},
        }
    )
    assert (scores(run, "reward"), run.notes) == ([1], ())
    assert account(run) == {None: 1, "it only sums up the rollouts": 1}


def test_a_reward_profile_alone_gives_each_rollouts_reward():
    run = read_one(
        {"r_reward_profiling.jsonl": [gym_profile("A", 0, 1, 0), gym_profile("B", 1, 1)]}
    )
    assert (scores(run, "reward"), scores(run, "tokens")) == ([1, 0, 1], [20] * 3)
    assert list(run.texts) == ["A", "A", "B"]


def test_a_profile_without_its_rollouts_numbers_asks_for_the_rollouts():
    profile = {
        key: value for key, value in gym_profile("A", 0, 1).items() if key != "rollout_infos"
    }
    with pytest.raises(InputError, match="with the rollouts file"):
        read_one({"r_reward_profiling.jsonl": [profile]})


def test_an_environment_servers_result_needs_neither_a_prompt_nor_a_reward():
    stamps = {"_ng_task_id": {"task_id": "a"}, "_ng_environment_server": "maze"}
    graded = {
        "reward": 2,
        "reward_components": {"speed": 0.5},
        "ng_perf": {"total_latency_ms": 250},
    }
    run = read_one(
        {"r.jsonl": [stamps | {"_ng_task_index": 0} | graded, stamps | {"_ng_task_index": 1}]}
    )
    assert (scores(run, "reward"), scores(run, "reward/speed")) == ([2, None], [0.5])
    assert (defaults(run), scores(run, "latency")) == ({"reward"}, [0.25])


def test_tool_use_is_kept_as_a_transcript_and_counted():
    plain, agentic = rollout("A", 1, 0), rollout("B", 1, 1)
    steps = [
        {"type": "reasoning", "summary": []},
        *({"type": "function_call", "name": name, "arguments": "{}"} for name in "fg"),
        *({"type": "function_call_output", "output": "1"} for _ in "fg"),
    ]
    (reply,) = plain["response"]["output"]
    agentic["response"]["output"] = [*steps, reply | {"prompt_token_ids": [1, 2]}]
    run = read_one({"r.jsonl": [plain, agentic]})
    sent = agentic["responses_create_params"]["input"]
    assert list(run.records["transcript"].dropna().map(json.loads)) == [[*sent, *steps, reply]]
    assert (scores(run, "turns"), scores(run, "tool_calls")) == ([1, 2], [0, 2])
    assert run.records["output"][1] == "f({})\n\ng({})\n\nSeven."


def test_prompts_that_differ_only_in_a_tools_result_are_different_items():
    rows = [rollout("A", 1), rollout("A", 0)]
    for row, result in zip(rows, "12", strict=True):
        row["responses_create_params"]["input"] += [
            {"type": "function_call_output", "output": result}
        ]
    assert read_one({"r.jsonl": rows}).texts.is_unique
