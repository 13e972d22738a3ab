import io
import json
import math
import warnings
import zipfile

import pytest

from evalstats.errors import InputError
from evalstats.readers.io.source import Source
from evalstats.readers.read import read_runs
from tests.readers.harnesses.support import (
    DATA,
    account,
    defaults,
    item_means,
    mean,
    notes,
    observed,
    read_one,
    scores,
)

ARCHIVE, DOCUMENT = DATA / "inspect" / "sums.eval", DATA / "inspect" / "sums-max.json"
AGENT, CHUNKED = DATA / "inspect" / "lookups.eval", DATA / "inspect" / "lookups-chunked.eval"
METRICS = ("match", "brevity", "shape/digits_only", "shape/num_words")


@pytest.fixture(scope="module")
def run():
    (run,) = read_runs(ARCHIVE)
    return run


def members(path=ARCHIVE):
    members = Source.from_path(path).members()
    return {member.name.partition("/")[2]: member.json() for member in members}


def deflated(pairs):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in pairs:
            archive.writestr(name, json.dumps(content))
    return read_one({"log.eval": data.getvalue()})


def log(*values, scorer="grade", config=None, **fields):
    """A log of one item, with an epoch for each value."""
    samples = [
        {
            "id": 7,
            "epoch": epoch,
            "input": "Q",
            "scores": {scorer: {"value": value}},
            "metadata": [],
        }
        for epoch, value in enumerate(values, start=1)
    ]
    spec = {"task": "t", "model": "m", "config": config}
    return {"status": "success", "eval": spec, "samples": samples} | fields


def read(document):
    return read_one({"log.json": document})


@pytest.mark.parametrize(
    ("path", "printed"), [(ARCHIVE, [0.625, 0.729, 0.667, 1.667]), (DOCUMENT, [1, 0.875, 1, 2.25])]
)
def test_means_equal_those_that_the_harness_printed(path, printed):
    (run,) = read_runs(path)
    assert [mean(run, metric) for metric in METRICS] == pytest.approx(printed, abs=5e-4)
    assert "aggregate_mismatch" not in notes(run)


def test_epochs_are_repeats_and_errors_are_unscored(run):
    assert (run.name, run.format, account(run)) == ("mockllm/model", "inspect-eval", {None: 15})
    means = item_means(run, "match")["sums"]
    assert (len(means), means["4+4"]) == (5, 0.5)
    assert math.isnan(means["6+7"])
    assert run.records["error"].str.contains("timed out").sum() == 4
    assert notes(run)["errors"].startswith("4 attempts")


def test_no_answer_is_a_zero_and_nan_is_unscored(run):
    lines = observed(run, "brevity").set_index("output")["score"]
    assert (lines["No idea"], lines["I would say 18"]) == (0, 0.5)
    assert math.isnan(lines["17"])


def test_texts_resources_and_metadata_are_kept(run):
    first = observed(run, "brevity").set_index(["item", "repeat"]).loc["2+3", "2"]
    assert first["input"] == "What is 2 plus 3?"
    assert first["prompt"] == "Answer briefly. What is 2 plus 3?"
    assert (first["expected"], first["output"], first["difficulty"]) == ("5", "It is 6", "easy")
    assert first["reason"] == "The reply has 7 characters."
    assert scores(run, "tokens") == [12] * 11
    assert (run.metrics["latency"].unit, run.metrics["latency"].resource) == ("s", True)


def test_counts_are_not_compared_by_default(run):
    assert defaults(run) == {"match", "brevity", "shape/digits_only"}


def test_deflate_reads_like_zstandard(run):
    assert deflated(members().items()).observations.equals(run.observations)


def test_the_last_of_two_members_with_one_name_wins():
    files = members()
    rescored = files[name := "samples/1+1_epoch_1.json"] | {"scores": {"match": {"value": "I"}}}
    with warnings.catch_warnings(action="ignore"):
        run = deflated([*files.items(), (name, rescored)])
    assert item_means(run, "match")["sums", "1+1"] == pytest.approx(2 / 3)
    assert "match (0.625 stated, 0.54167 found)" in notes(run)["aggregate_mismatch"]


def test_the_chunked_layout_reads_like_the_plain_one(run):
    chunked = []
    for name, content in members().items():
        if name.startswith("samples/"):
            name = name.removesuffix(".json")
            chunked.append((f"{name}/metadata.json", content.pop("metadata")))
            chunked.append((f"{name}/messages/0.json", content.pop("messages")))
            name += "/sample.json"
        chunked.append((name, content))
    assert deflated(chunked).observations.equals(run.observations)


def test_a_log_that_inspect_chunked_reads_like_the_original():
    (plain,), (chunked,) = read_runs(AGENT), read_runs(CHUNKED)
    assert chunked.observations.equals(plain.observations)
    assert mean(chunked, "includes") == pytest.approx(0.667, abs=5e-4)


def test_chunks_are_joined_and_only_the_samples_own_messages_taken():
    files, prefix = members(CHUNKED), "samples/tea_epoch_1"
    first_messages = files[f"{prefix}/messages/0.json"]
    files[f"{prefix}/messages/0.json"] = [
        first_messages[0],
        {"role": "user", "content": "Grade this."},
    ]
    files[f"{prefix}/messages/2.json"] = first_messages[1:]
    files[f"{prefix}/sample.json"]["message_refs"] = [[0, 1], [2, 5]]
    assert deflated(files.items()).observations.equals(read_runs(AGENT)[0].observations)


def test_an_agents_messages_are_kept_as_written_and_counted():
    (run,) = read_runs(AGENT)
    transcripts = run.records.set_index("item")["transcript"].dropna().map(json.loads)
    written = members(AGENT)
    assert transcripts.to_dict() == {
        item: written[f"samples/{item}_epoch_1.json"]["messages"] for item in ("tea", "tea and jam")
    }
    turns = {sample["id"]: sample["turn_count"] for sample in written.values() if "epoch" in sample}
    assert item_means(run, "turns")["lookups"].to_dict() == turns
    assert item_means(run, "tool_calls")["lookups"].to_dict() == {
        "nothing": 0,
        "tea": 1,
        "tea and jam": 2,
    }


def test_a_run_of_single_replies_has_no_transcripts_and_no_turns(run):
    assert "transcript" not in run.records
    assert not {"turns", "tool_calls"} & set(run.metrics)


def test_an_interrupted_log_is_read_from_its_journal(run):
    cut = deflated(pair for pair in members().items() if pair[0] != "header.json")
    assert mean(cut, "match") == mean(run, "match")
    assert "unfinished" in notes(cut)


def test_missing_samples_are_noticed_even_when_the_mean_holds():
    run = deflated(pair for pair in members().items() if pair[0] != "samples/1+1_epoch_1.json")
    assert "attempts (15 stated, 14 found)" in notes(run)["aggregate_mismatch"]


def test_words_and_numbers_convert_as_in_inspect():
    run = read(log("C", "P", "I", "N", "Yes", "no", True, "false", "0.25", 7))
    assert scores(run, "grade") == [1, 0.5, 0, 0, 1, 0, 1, 0, 0.25, 7]
    assert run.metrics["grade"].bounds is None


def test_a_value_that_is_no_grade_is_unscored_with_a_note():
    run = read(log("C", "unsure"))
    assert scores(run, "grade") == [1, None]
    assert "neither a number nor a grade" in notes(run)["errors"]


def test_a_scorer_of_labels_is_set_aside():
    assert not read(log("polite", "rude")).metrics["grade"].item_mean


def test_a_nan_in_place_of_several_values_leaves_each_unscored():
    run = read(log({"a": 1, "b": 0}, math.nan))
    assert {name: scores(run, name) for name in run.metrics} == {
        "grade/a": [1, None],
        "grade/b": [0, None],
    }


def test_correct_is_better_whatever_the_scorer_is_called():
    document = log("C", scorer="latency")
    document["samples"][0]["total_time"] = 2.5
    run = read(document)
    assert run.metrics["latency"].higher_is_better
    assert (defaults(run), scores(run, "latency (measured)")) == ({"latency"}, [2.5])


@pytest.mark.parametrize(
    ("reducer", "reduced"),
    [
        ("max", 1),
        ("min", 0),
        ("median", 0.5),
        ("mode", 1),
        ("majority", None),
        ("at_least_2", 1),
        ("at_least_3", 0),
        ("pass_at_2", 5 / 6),  # Of the six pairs of epochs, one has no pass.
        ("pass_k_2", 1 / 6),
        ("pass_at_5", None),
    ],
)
def test_epochs_are_reduced_by_the_logs_own_rule(reducer, reduced):
    run = read(log("C", "I", "C", "I", config={"epochs": 4, "epochs_reducer": [reducer]}))
    assert scores(run, "grade") == [pytest.approx(reduced)]
    assert (mean(run, "grade (mean)"), defaults(run)) == (0.5, {"grade"})
    assert reducer in notes(run)["epochs_reduced"]


def test_a_reduced_score_is_shown_with_an_epoch_that_earned_it():
    run = read(log("I", "C", config={"epochs_reducer": ["max"]}))
    assert list(observed(run, "grade")["repeat"]) == ["2"]


def test_an_unknown_reducer_is_named_and_the_mean_used():
    run = read(log("I", "C", config={"epochs_reducer": ["best_two"]}))
    assert mean(run, "grade") == 0.5
    assert "best_two" in notes(run)["epochs_reduced"]


def test_an_accuracy_in_percent_is_no_mismatch():
    stated = {"scores": [{"name": "grade", "metrics": {"accuracy": {"value": 75}}}]}
    assert not read(log("C", "P", results=stated)).notes
    assert "aggregate_mismatch" in notes(read(log("C", "I", results=stated)))


def test_the_field_that_clusters_the_standard_error_becomes_the_cluster():
    stderr = {"value": 0, "params": {"cluster": "passage"}}
    document = log("C", results={"scores": [{"name": "grade", "metrics": {"stderr": stderr}}]})
    document["samples"][0]["metadata"] = {"passage": 12}
    assert list(read(document).records["cluster"]) == ["12"]


def test_a_failed_run_without_results_still_reads():
    document = log("C", status="error")
    document["eval"]["scorers"] = [{"name": "grade"}]
    document["samples"][0] |= {"scores": {}, "error": {"message": "No such model."}}
    run = read(document)
    assert scores(run, "grade") == [None]
    assert set(notes(run)) == {"unfinished", "errors", "nothing_scored"}


def test_a_log_without_samples_says_how_to_get_them():
    with pytest.raises(InputError, match=r"log\.json: the log holds no samples"):
        read(log())
