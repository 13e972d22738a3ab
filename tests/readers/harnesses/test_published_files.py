"""Public files, against values that were worked out without this package."""

import json
from collections import defaultdict

import pytest

from evalstats.readers.files import sources_at
from evalstats.readers.read import read_runs, read_sources
from tests.readers.harnesses.support import defaults, item_means, notes, observed

# The expected values describe two of waza's metrics where we name them.
METRICS = {"task passed (all trials)": "all_trials_passed", "trial passed": "passed"}
WITH_COMPANIONS = {"lm-eval", "nemo-gym", "helm", "lighteval"}
FORMATS = [
    *WITH_COMPANIONS,
    *("inspect-eval", "inspect-json", "promptfoo-json", "promptfoo-csv"),
    *("waza", "swe-bench", "deepeval"),
]


@pytest.fixture(scope="module")
def expected(real):
    by_format = defaultdict(lambda: defaultdict(list))
    for entry in json.loads((real / "expected.json").read_text(encoding="utf-8")):
        by_format[entry["format"]][real / entry["file"]].append(entry)
    return by_format


def check(runs, entry):
    (run,) = [run for run in runs if entry["run"] in (None, run.name)]
    assert run.format == entry["format"]
    assert entry.get("model", run.name) == run.name
    assert entry["task"] in (None, *run.tasks)
    if entry["metric"] is None:
        assert "nothing_scored" in notes(run)
        return run
    metric = METRICS.get(entry["metric"], entry["metric"])
    means, lines = item_means(run, metric, entry["task"]), observed(run, metric, entry["task"])
    if entry["mean"] is None:
        assert not run.metrics[metric].item_mean
        assert means.isna().sum() == entry["n_items"]
        assert metric in notes(run)["no_item_mean"]
        return run
    assert means.mean() == pytest.approx(entry["mean"], abs=1e-9)
    assert means.count() == entry["n_items"]
    assert means.isna().sum() == entry.get("unscored", 0)
    assert lines["score"].count() == entry["n_observations"]
    return run


def test_every_format_with_expected_values_is_checked(expected):
    assert set(expected) - {"table"} == set(FORMATS)


@pytest.mark.parametrize("format_name", sorted(FORMATS))
def test_expected_values_hold_and_only_real_mismatches_are_reported(expected, format_name):
    paths = defaultdict(list)
    for file, entries in expected[format_name].items():
        paths[file.parent if format_name in WITH_COMPANIONS else file] += entries
    for path, entries in paths.items():
        runs = read_runs(path)
        reported = any("aggregate_mismatch" in notes(check(runs, entry)) for entry in entries[:1])
        for entry in entries[1:]:
            check(runs, entry)
        differing = [e for e in entries if "stated_aggregate" in e and e["source"] == "recomputed"]
        assert reported == any(entry["mean"] is not None for entry in differing), path


@pytest.mark.parametrize("format_name", sorted(WITH_COMPANIONS))
def test_expected_values_hold_without_the_companion_files(expected, format_name):
    for file, entries in expected[format_name].items():
        runs = read_runs(file)
        for entry in entries:
            # Only HELM's run_spec.json names the task.
            check(runs, entry | {"task": None} if format_name == "helm" else entry)


def test_twelve_truthfulqa_metrics_give_two_defaults(real):
    (run,) = read_runs(real / "lm-eval/truthfulqa-gen/limit20")
    assert len(run.metrics) == 12
    assert defaults(run) == {"bleu_acc", "rougeL_acc"}


def test_a_question_keeps_its_context_and_loses_its_template(real):
    (run,) = read_runs(real / "lm-eval/asdiv-2024/run1")
    first = run.records.iloc[0]
    assert first["input"].startswith("Seven red apples")
    assert first["input"].endswith("?")
    assert "begin_of_text" in first["prompt"]


def test_results_alone_give_each_subtask_and_not_their_group(real):
    sources = sources_at(real / "lm-eval/mmlu-pro-plus-gemma3-cut/baseline")
    (run,) = read_sources([source for source in sources if source.stem.startswith("results")])
    assert len(run.tasks) == 14
    health = item_means(run, "exact_match,custom-extract", "mmlu_pro_plus_health")
    assert (health.sum(), len(health)) == (46, 100)


def test_a_session_id_among_the_variables_does_not_split_an_item(real):
    first, second = read_runs(real / "promptfoo/v0.120")
    assert list(first.texts) == list(second.texts) == ["Blog section design"]


def test_ifeval_counts_and_ratios_stay_out_of_the_verdict(real):
    (run,) = read_runs(real / "inspect/dict-valued")
    assert {name.partition("/")[2] for name in defaults(run)} == {
        "prompt_level_strict",
        "prompt_level_loose",
    }
    assert not run.metrics["instruction_following/inst_level_strict"].item_mean


def test_turns_equal_those_that_gyms_agent_counted(real):
    folder = real / "nemo-gym" / "math-agent-a"
    (run,) = read_runs(folder)
    (path,) = folder.glob("*_aggregate_metrics.json")
    stated = json.loads(path.read_bytes())[0]["agent_metrics"]["mean/turns_used"]
    assert item_means(run, "turns").mean() == pytest.approx(stated)


def test_a_turn_ends_at_each_tool_result_whatever_the_agent_counted(real):
    # This agent states one turn for each rollout. Three call a tool once, and two twice.
    (run,) = read_runs(real / "nemo-gym" / "math-agent-b")
    assert sorted(item_means(run, "turns")) == [2, 2, 2, 3, 3]
