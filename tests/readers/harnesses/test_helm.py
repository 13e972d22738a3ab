import pytest

from evalstats.errors import InputError
from tests.readers.harnesses.support import defaults, notes, read_one, scores
from tests.readers.harnesses.synthetic import helm, helm_entry, helm_request


def test_only_unperturbed_test_instances_are_read():
    entries = [
        helm_entry("id1", 1),
        helm_entry("id2", 0),
        helm_entry("id3", 1, "valid"),
        helm_entry("id1", 0, perturbation={"name": "typos"}),
    ]
    run = read_one(helm(entries))
    assert (run.name, run.tasks, scores(run, "exact_match")) == ("small", ("quiz art",), [1, 0])
    assert list(notes(run)) == ["other_splits"]
    assert [tally.places for tally in run.reading.account] == [(), ("record 3",), ("record 4",)]


def test_a_scenario_without_a_test_split_reads_the_one_it_has():
    assert scores(read_one(helm([helm_entry("id1", 1, "valid")])), "exact_match") == [1]


def test_bookkeeping_is_no_metric_and_variants_are_no_defaults():
    run = read_one(helm([helm_entry("id1", 1)]))
    assert set(run.metrics) == {"exact_match", "exact_match@5", "latency"}
    assert defaults(run) == {"exact_match"}
    assert "0.5 stated, 1 found" in notes(run)["aggregate_mismatch"]


def test_texts_and_failures_come_from_the_scenario_state():
    requests = [helm_request("id1"), helm_request("id2", success=False)]
    run = read_one(helm([helm_entry("id1", 0), helm_entry("id2", 0)], requests, mean=0))
    first = run.records.iloc[0]
    assert list(first[["input", "expected", "output"]]) == ["Which is red?", "a rose", "B. the sky"]
    assert scores(run, "exact_match") == [0, None]


def test_the_files_for_helms_web_pages_are_not_further_runs():
    shown = {"instance_id": "id1", "train_trial_index": 0, "predicted_text": "B", "stats": {"a": 1}}
    run = read_one(helm([helm_entry("id1", 1)]) | {"display_predictions.json": [shown]})
    assert scores(run, "exact_match") == [1]


def test_the_aggregates_alone_ask_for_the_instances():
    with pytest.raises(InputError, match=r"Load per_instance_stats\.json"):
        read_one({"stats.json": helm([])["stats.json"]})


def test_the_entries_of_several_metric_classes_are_one_attempt():
    def second(item, split):
        means = {"f1_score": 0.4, "predicted_index": 3, "safety_gpt_annotator_success": 1}
        stats = [{"name": {"name": n, "split": split}, "mean": mean} for n, mean in means.items()]
        return {"instance_id": item, "train_trial_index": 0, "stats": stats}

    instances = [("id1", "test"), ("id2", "valid")]
    entries = [helm_entry(i, 1, split) for i, split in instances] + [second(*i) for i in instances]
    run = read_one(helm(entries, mean=1))
    assert (len(run.records), scores(run, "exact_match"), scores(run, "f1_score")) == (
        1,
        [1],
        [0.4],
    )
    assert set(run.metrics) == {"exact_match", "exact_match@5", "f1_score", "latency"}
    assert "1 'valid' instance." in notes(run)["other_splits"]


def test_a_chat_scenarios_question_is_in_its_messages():
    request, messages = helm_request("id1"), [{"role": "user", "content": "Which is blue?"}]
    request["instance"]["input"] = {"text": "", "messages": messages}
    request["request"] = {"prompt": "", "messages": messages}
    first = read_one(helm([helm_entry("id1", 1)], [request])).records.iloc[0]
    assert (first["input"], first["prompt"]) == ("Which is blue?", "Which is blue?")
