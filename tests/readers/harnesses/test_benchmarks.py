"""Benchmarks of agents, tool calls and chat. Files that no tool wrote follow the source."""

import json

import pytest
from hypothesis import given, settings, strategies as st

from evalstats import read_runs
from evalstats.errors import InputError
from tests.readers.harnesses.support import DATA, defaults, mean, notes, read_all, read_one, scores
from tests.readers.harnesses.test_malformed import ABSENT, JUNK, check, damaged, paths

TOOLS = DATA.parent / "tools"
HARBOR = {
    path.relative_to(TOOLS / "harbor").as_posix(): json.loads(path.read_bytes())
    for path in sorted(TOOLS.glob("harbor/job/**/*.json"))
}
TAU2 = {
    path.relative_to(TOOLS / "tau2").as_posix(): json.loads(path.read_bytes())
    for path in sorted(TOOLS.glob("tau2/run/**/*.json"))
}
UNIT_TESTS = {"results": {"tests": [{"id": "test_sorts", "passed": True, "duration": 1}]}}
TALK = [
    {"role": "user", "content": "Cancel it."},
    {"role": "assistant", "content": None, "tool_calls": [{"id": "1"}, {"id": "2"}]},
    {"role": "tool", "content": "ok"},
    {"role": "assistant", "content": "Done."},
]


def terminal_bench(*outcomes):
    trials = [
        {
            "trial_name": f"sort.{n}-of-{len(outcomes)}.run",
            "task_id": "sort",
            "instruction": "Sort.",
        }
        | {"is_resolved": outcome, "failure_mode": "parse_error" if outcome is None else "unset"}
        for n, outcome in enumerate(outcomes, start=1)
    ]
    solved = outcomes.count(True)
    totals = {"n_resolved": solved, "resolved_ids": ["sort"] * solved}
    metadata = {"agent_name": "stub", "model_name": "small", "n_concurrent_trials": 4}
    return {
        "run/results.json": {"results": trials, **totals, "accuracy": solved / len(outcomes)},
        "run/run_metadata.json": metadata,
        "run/sort/sort.1-of-3.run/results.json": trials[0],
        "run/sort/sort.1-of-3.run/agent-logs/checks.json": UNIT_TESTS,
    }


def tau_bench():
    info = {"task": {"instruction": "Cancel.", "actions": []}, "user_cost": 0.5}
    crash = {"error": "Rate limit", "traceback": ""}
    return {
        "r.json": [
            {"task_id": 0, "reward": 1.0, "info": info, "traj": TALK, "trial": 0},
            {"task_id": 0, "reward": 0.0, "info": crash, "traj": [], "trial": 1},
        ]
    }


def bfcl(category, answers, failed, root="run"):
    header = {"accuracy": 1 - len(failed) / len(answers)}
    header |= {"correct_count": len(answers) - len(failed), "total_count": len(answers)}
    failures = [
        {"id": f"{category}_{n}", "model_name": "small", "test_category": category, "valid": False}
        | {"error": ["Wrong name."], "model_result_raw": answers[n]}
        | {"prompt": {"question": [[{"role": "user", "content": "Add."}]]}}
        for n in failed
    ]
    results = [
        {"id": f"{category}_{n}", "result": answer, "latency": [[1, 2], [3]]}
        for n, answer in enumerate(answers)
    ]
    return {
        f"{root}/score/small/non_live/BFCL_v4_{category}_score.jsonl": [header, *failures],
        f"{root}/result/small/non_live/BFCL_v4_{category}_result.jsonl": results,
    }


def annotations(*preferences):
    sides = {"output_1": "x", "generator_1": "ref", "output_2": "y", "generator_2": "small"}
    return [
        {"instruction": f"Task {n}", **sides, "dataset": f"set {n % 2}", "preference": preference}
        | {"price_per_example": 0.1, "time_per_example": 2.0}
        for n, preference in enumerate(preferences)
    ]


def answered(letter, answer):
    name = f"Assistant {letter}".strip()
    return f"[The Start of {name}'s Answer]\n{answer}\n[The End of {name}'s Answer]"


def grade(question, turn, score, model="small"):
    prompt = f"Rate it.\n\n[Question]\nWho?\n\n{answered('', 'Ann')}"
    if turn == 2:
        prompt = (
            "<|The Start of Assistant A's Conversation with User|>\n\n### User:\nWho?\n\n"
            "### Assistant A:\nAnn\n\n### User:\nWhy?\n\n### Assistant A:\nLuck\n\n"
            "<|The End of Assistant A's Conversation with User|>"
        )
    line = {"question_id": question, "model": model, "judge": ["large", "single-v1"]}
    return line | {"user_prompt": prompt, "judgment": "Fine.", "score": score, "turn": turn}


def pair(question, first, second, models=("old", "new")):
    prompt = f"[User Question]\nWho?\n\n{answered('A', models[0])}\n\n{answered('B', models[1])}"
    line = {"question_id": question, "model_1": models[0], "model_2": models[1], "turn": 1}
    return line | {"g1_winner": first, "g2_winner": second, "g1_user_prompt": prompt}


def test_a_harbor_job_reads_the_same_from_its_trials_and_from_its_summary():
    logs = {"job/sort__aaaaaaa/verifier/ctrf.json": UNIT_TESTS}
    logs |= {"job/sort__aaaaaaa/agent/trajectory.json": '{"steps": [cut short'}
    complete = read_one(HARBOR | logs)
    for run in (complete, read_one({"result.json": HARBOR["job/result.json"]})):
        assert (run.format, run.name, run.tasks) == ("harbor", "stub with small", ("chores",))
        assert run.records["item"].tolist() == ["merge", "merge", "sort", "sort"]
        assert run.records["repeat"].tolist() == ["1", "2", "1", "2"]
        # The verifier's timeout voids a grade. The agent's does not.
        assert scores(run, "reward") == [1, None, 1, 0]
        assert set(notes(run)) == {"errors"}
    assert [mean(complete, name) for name in ("latency", "cost", "tokens")] == [30, 0.5, 100]


def test_a_harbor_job_that_lacks_a_trial_says_so():
    files = {name: result for name, result in HARBOR.items() if "sort__b" not in name}
    note = notes(read_one(files))["aggregate_mismatch"]
    assert "reward in chores (0.5 stated" in note
    assert "attempts (4 stated, 3 found)" in note


def test_harbors_agents_are_runs_and_its_main_reward_decides():
    trial = HARBOR["job/sort__aaaaaaa/result.json"]
    other = trial | {"agent_info": {"name": "oracle"}}
    other |= {"verifier_result": {"rewards": {"reward": 1, "style": 0.5}}}
    runs = read_all({"job/a/result.json": trial, "job/b/result.json": other})
    assert [run.name for run in runs] == ["stub with small", "oracle"]
    assert (defaults(runs[1]), mean(runs[1], "style")) == ({"reward"}, 0.5)


def test_a_harbor_trial_sums_what_is_known_of_its_steps():
    trial = HARBOR["job/sort__aaaaaaa/result.json"]
    usages = [{"cost_usd": 0.5, "n_input_tokens": 70, "n_output_tokens": 30}, None]
    usages += [{"cost_usd": None, "n_input_tokens": 5}, {"cost_usd": 0.25}]
    steps = [{"agent_result": usage} for usage in usages]
    steps[0]["agent_execution"] = trial["agent_execution"]
    run = read_one({"job/a/result.json": trial | {"agent_result": None, "step_results": steps}})
    assert [mean(run, name) for name in ("latency", "cost", "tokens")] == [30, 0.75, 105]


def test_terminal_bench_says_where_its_accuracy_differs():
    run = read_one(terminal_bench(True, False, None))
    assert (run.format, run.name) == ("terminal-bench", "stub with small")
    assert run.records["repeat"].tolist() == ["1", "2", "3"]
    assert scores(run, "resolved") == [1, 0, None]
    assert "33.3%" in notes(run)["aggregate_mismatch"]
    assert notes(read_one(terminal_bench(True, False, False))) == {}


def test_tau_bench_as_published(real):
    (run,) = read_runs(real / "tau-bench" / "gpt-4o-airline.json")
    repeats = run.records.groupby("item")["repeat"].agg(sorted)
    assert repeats.tolist() == [["0", "1", "2", "3"]] * 50
    assert mean(run, "reward") == pytest.approx(0.420)
    assert set(run.metrics) == {"reward", "turns", "tool_calls"}


def test_tau_bench_counts_only_the_agents_work_and_a_crash_is_unscored():
    run = read_one(tau_bench())
    assert scores(run, "reward") == [1, None]
    assert [scores(run, name) for name in ("turns", "tool_calls", "cost")] == [[2], [2], []]
    assert run.records.loc[0, ["input", "output"]].tolist() == ["Cancel.", "Done."]
    assert json.loads(run.records.loc[0, "transcript"]) == TALK


@pytest.mark.parametrize("name", ["run.json", "run"])
def test_tau2_bench_in_both_layouts(name):
    (run,) = read_runs(TOOLS / "tau2" / name)
    assert (run.name, run.tasks, scores(run, "reward")) == ("small", ("shop",), [1, 0, None])
    assert [mean(run, name) for name in ("turns", "tool_calls", "cost")] == [3, 1, 0.25]
    assert run.records.loc[0, "input"] == "Cancel order 7.\n\nBe brief."
    assert run.records.loc[0, "expected"] == 'cancel {"order":7}'
    assert run.records.loc[2, "error"] == "Rate limit"


def test_tau2_benchs_index_has_the_scores_and_its_simulations_need_it():
    run = read_one({"results.json": TAU2["run/results.json"]})
    assert (scores(run, "reward"), "transcript" in run.records) == ([1, 0, None], False)
    with pytest.raises(InputError, match=r"trial-0\.json: no results\.json lists"):
        read_all({name: file for name, file in TAU2.items() if "simulations" in name})


def test_terminal_bench_as_it_writes():
    (run,) = read_runs(TOOLS / "terminal-bench/results.json")
    assert scores(run, "resolved") == [1, 0, 1, None]
    assert (mean(run, "latency"), mean(run, "tokens")) == (30, 100)
    assert "states an accuracy of 50.0%" in notes(run)["aggregate_mismatch"]


def test_bfcl_as_it_writes():
    (run,) = read_runs(TOOLS / "bfcl")
    assert (run.name, run.tasks, run.layout) == ("small", ("simple_python",), "items")
    assert scores(run, "accuracy") == [1, 0, 1, None]
    assert run.scores["reason"].dropna().item().endswith("Asked: Double 1.")


def test_bfcl_pairs_by_id_only_with_its_answers():
    answers = ["add()", "sub()", "Error during inference: timeout"]
    files = bfcl("simple", answers, [1, 2]) | bfcl("parallel", ["add()"], [])
    run = read_one(files)
    assert (run.name, run.tasks, run.layout) == ("small", ("parallel", "simple"), "items")
    assert scores(run, "accuracy") == [1, 1, 0, None]
    assert run.scores["reason"].dropna().tolist() == ["Wrong name.\n\nAsked: Add."]
    assert mean(run, "latency") == 6
    alone = read_one({name: lines for name, lines in files.items() if "/score/" in name})
    assert (alone.layout, scores(alone, "accuracy")) == ("totals", [1, 1, 0, None])
    assert "totals_only" in notes(alone)


def test_bfcl_counts_a_models_invalid_json_as_wrong():
    crash = "Error during inference: Expecting ',' delimiter: line 1 column 9 (char 8)"
    files = bfcl("simple", ["add()", crash, "Error during inference: timeout"], [1, 2])
    totals, answers = files
    assert scores(read_one(files), "accuracy") == [1, 0, None]
    assert scores(read_one({totals: files[totals]}), "accuracy") == [1, 0, None]
    files[answers][1]["traceback"] = 'File "site-packages/httpx/_models.py", line 832, in json'
    assert scores(read_one(files), "accuracy") == [1, None, None]


def test_bfcl_matches_each_score_file_with_its_own_answers():
    files = bfcl("simple", ["a", "b"], [0], "old") | bfcl("multiple", ["c"], [], "old")
    run = read_one(files | bfcl("simple", ["d", "e"], [1], "new"))
    failed = run.observations.query("metric == 'accuracy' and score == 0")
    assert sorted(failed["output"]) == ["a", "e"]


def test_failures_cut_from_a_bfcl_file_do_not_become_passes():
    files = bfcl("simple", ["a", "b", "c"], [0, 1])
    next(iter(files.values())).pop()
    run = read_one(files)
    assert mean(run, "accuracy") == pytest.approx(1 / 3)
    assert "states 2 failures and lists 1" in notes(run)["aggregate_mismatch"]


def test_alpaca_eval_gives_one_win_rate_and_none_of_the_judges_costs():
    files = {"m/annotations.json": annotations(1.25, 2, 0, None, -1)}
    board = ",win_rate,standard_error\nsmall,{},1\nother,10,1\n"
    run = read_one(files | {"m/leaderboard.csv": board.format(175 / 3)})
    assert (run.name, run.tasks, list(run.metrics)) == ("small", ("against ref",), ["win_rate"])
    assert (scores(run, "win_rate"), notes(run)) == ([0.25, 1, 0.5, None, None], {})
    assert "aggregate_mismatch" in notes(read_one(files | {"m/leaderboard.csv": board.format(50)}))


@pytest.mark.parametrize("names", [("ref", "small"), ("A", "B")])
def test_alpaca_evals_reference_is_a_run_when_asked_for(names):
    runs = read_all({"annotations.json": annotations(1.25)}, runs=names)
    assert [(mean(run, "win_rate"), run.records.loc[0, "output"]) for run in runs] == [
        (0.75, "x"),
        (0.25, "y"),
    ]


def test_mt_bench_grades():
    lines = [grade(81, 1, 9), grade(81, 2, 4), grade(82, 1, -1), grade(81, 1, 2, "other")]
    run, other = read_all({"single.jsonl": lines})
    assert (scores(run, "score"), scores(other, "score")) == ([9, 4, None], [2])
    assert run.records["cluster"].tolist() == ["81", "81", "82"]
    assert run.records["input"].tolist() == ["Who?", "Who?\n\nWhy?", "Who?"]
    assert run.records["output"].tolist() == ["Ann", "Luck", "Ann"]


def test_an_mt_bench_win_must_hold_in_both_orders():
    lines = [
        pair(1, "model_1", "model_1"),
        pair(2, "model_1", "model_2"),
        pair(3, "model_2", "tie"),
        pair(4, "model_2", "error"),
        pair(5, "model_1", "model_1", ("new", "old")),
    ]
    old, new = read_all({"pair.jsonl": lines})
    assert scores(old, "preferred") == [1, 0, 0, None, 0]
    assert scores(new, "preferred") == [0, 0, 0, None, 1]
    assert (old.layout, set(old.records["output"])) == ("preferences", {"old"})


def test_mt_bench_pairs_of_several_models_need_two_named():
    files = {"pair.jsonl": [pair(1, "tie", "tie"), pair(1, "model_2", "model_2", ("old", "big"))]}
    runs = read_all(files, runs=["big", "old"])
    assert [scores(run, "preferred") for run in runs] == [[1], [0]]
    for names in ([], ["new", "big"]):
        with pytest.raises(InputError, match="new against old and big against old"):
            read_all(files, runs=names)


@pytest.mark.parametrize(
    ("name", "rows"),
    [
        ("a_result.jsonl", [{"id": "a", "result": "pass"}]),
        ("results.json", {"results": [{"task_id": "a", "is_resolved": True}]}),
        ("r.jsonl", [{"question_id": 1, "model": "m", "score": 1, "turn": 1, "judge": "large"}]),
        ("r.json", [{"task_id": 1, "reward": 1, "trial": 0}]),
        (
            "a_score.json",
            {"accuracy": 1, "correct_count": 1, "total_count": 1}
            | {"results": [{"id": "a", "score": 1}]},
        ),
    ],
)
def test_a_teams_own_file_is_not_claimed(name, rows):
    assert read_one({name: rows}).format == "table"


EXAMPLES = {
    "harbor": HARBOR,
    "harbor summary": {"result.json": HARBOR["job/result.json"]},
    "terminal-bench": terminal_bench(True, None),
    "tau-bench": tau_bench(),
    "tau2-bench": {"run.json": json.loads((TOOLS / "tau2/run.json").read_bytes())},
    "tau2-bench folder": TAU2,
    "bfcl": bfcl("simple", ["a", "b"], [1]),
    "alpaca-eval": {"r.json": annotations(1, 2)},
    "grades": {"r.jsonl": [grade(1, 1, 9), grade(1, 2, 4)]},
    "pairs": {"r.jsonl": [pair(1, "tie", "tie"), pair(2, "model_1", "model_1")]},
}
SCORES = next(iter(EXAMPLES["bfcl"]))


@pytest.mark.parametrize("name", EXAMPLES)
@settings(max_examples=12)
@given(data=st.data())
def test_any_field_may_be_damaged(name, data):
    path = data.draw(st.sampled_from(list(paths(EXAMPLES[name]))))
    check(damaged(EXAMPLES[name], path, data.draw(st.sampled_from(JUNK))))


@pytest.mark.parametrize(
    ("name", "path", "junk", "message"),
    [
        (
            "harbor",
            ("job/sort__aaaaaaa/result.json", "verifier_result", "rewards", "reward"),
            "high",
            "sort__aaaaaaa/result.json: 'high' stands",
        ),
        ("terminal-bench", ("run/results.json", "results", 1, "is_resolved"), 7, "result 2: 7"),
        ("tau-bench", ("r.json", 1, "task_id"), ABSENT, "record 2: the field 'task_id'"),
        ("bfcl", (SCORES, 0, "correct_count"), 3, "line 1: 3 of 2 items"),
        ("alpaca-eval", ("r.json", 1, "preference"), "best", "record 2: 'best' stands"),
        ("grades", ("r.jsonl", 1, "score"), "good", "line 2: 'good' stands"),
        ("pairs", ("r.jsonl", 1, "g2_winner"), "both", "line 2: the winner 'both'"),
    ],
)
def test_the_message_names_the_place_and_the_fault(name, path, junk, message):
    with pytest.raises(InputError, match=message):
        read_all(damaged(EXAMPLES[name], path, junk))
