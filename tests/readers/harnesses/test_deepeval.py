import json

import pytest

from evalstats import compare
from evalstats.errors import InputError
from evalstats.readers.read import read_runs
from tests.readers.harnesses.support import (
    DATA,
    defaults,
    item_means,
    mean,
    notes,
    read_one,
    scores,
)
from tests.readers.harnesses.synthetic import deepeval_case as case


def read(*cases, **fields):
    return read_one({"run.json": {"testCases": list(cases)} | fields})


def written(name):
    (run,) = read_runs(DATA / "deepeval" / f"{name}.json")
    return run


@pytest.mark.parametrize(
    ("name", "metric", "printed"),
    [
        ("toxicity", "Toxicity", 0.75),
        ("checks", "Brevity", 0.71),
        ("checks", "Refusal as expected", 0.6667),
        ("conversations", "Closure", 0.5),
        ("spans", "Brevity (draft)", 0.71),
    ],
)
def test_means_equal_those_that_the_harness_printed(name, metric, printed):
    run = written(name)
    assert mean(run, metric) == pytest.approx(printed, abs=5e-3)
    assert "aggregate_mismatch" not in notes(run)


@pytest.mark.parametrize(("name", "clean"), [("toxicity", 1), ("toxicity-3", 0)])
def test_strict_mode_gives_each_releases_direction_even_when_every_case_passes(name, clean):
    cases = json.loads((DATA / "deepeval" / f"{name}.json").read_bytes())["testCases"]
    run = read(*(case for case in cases if case["success"]))
    assert scores(run, "Toxicity") == [clean] * 3
    assert run.metrics["Toxicity"].higher_is_better == bool(clean)


def test_releases_that_disagree_on_a_direction_are_refused():
    with pytest.raises(InputError, match="“Toxicity” is worse in the baseline and better in the"):
        compare(written("toxicity-3"), written("toxicity"))


def test_a_run_that_shows_no_direction_takes_the_others():
    unsure, sure = read(case("Who?", ("Toxicity", 1))), read(case("Who?", ("Toxicity", 1, True)))
    assert compare(unsure, sure).rows[0].higher_is_better


def test_resources_are_the_applications():
    run = written("checks")
    assert (run.name, defaults(run)) == ("desk-1", {"Brevity", "Refusal as expected"})
    assert scores(run, "latency") == [2.1, 1.8, 0.4, 3.7]
    assert (scores(run, "tokens"), scores(run, "tool_calls")) == ([41, 38, 24, 57], [1, 0, 0, 0])


def test_conversations_that_open_alike_are_not_repeats():
    run = written("conversations")
    cases = json.loads((DATA / "deepeval/conversations.json").read_bytes())[
        "conversationalTestCases"
    ]
    assert list(run.texts) == ["Hello\n\nWhere is my parcel?", "Hello\n\nIs it open?"]
    assert list(run.records["transcript"].map(json.loads)) == [case["turns"] for case in cases]
    assert (scores(run, "turns"), scores(run, "tool_calls")) == ([2, 2], [1, 1])


def test_a_cases_expectations_are_a_metric():
    results = [{"score": 0.5, "success": False}, {"error": "Timed out."}]
    run = read(*(case(f"Q{n}", expectationsData=result) for n, result in enumerate(results)))
    assert (scores(run, "Expectations"), defaults(run)) == ([0.5, None], {"Expectations"})


def test_the_aggregate_pools_a_cases_repeats():
    cases = [case(q, ("Relevancy", s, s > 0.5)) for q, s in [("A", 1), ("A", 1), ("B", 0)]]
    assert not read(*cases, metricsScores=[{"metric": "Relevancy", "scores": [1, 1, 0]}]).notes


def test_cases_go_by_their_input_and_not_their_positional_name():
    run = read(*(case(q, ("Relevancy", s, s > 0.5)) for q, s in [("A", 1), ("B", 0.2), ("A", 0)]))
    assert not run.has_ids
    assert list(item_means(run, "Relevancy")) == [0.5, 0.2]


def test_a_run_may_be_wrapped():
    document = {"testRunData": {"testCases": [case("A", ("Relevancy", 1, True))]}}
    assert scores(read_one({"run.json": document}), "Relevancy") == [1]


def test_a_judges_error_unscores_only_its_own_metric():
    run = read(case("A", ("Relevancy", 0, False, "Timed out."), ("Faithfulness", 0.8, True)))
    assert (scores(run, "Relevancy"), scores(run, "Faithfulness")) == ([None], [0.8])


@pytest.mark.parametrize(
    ("result", "higher"),
    [(("Misuse", 0.1, True), False), (("Toxicity", 0.9, True), True), (("Bias", 0.5, True), False)],
)
def test_the_side_of_the_threshold_that_passes_gives_the_direction(result, higher):
    assert read(case("A", result)).metrics[result[0]].higher_is_better == higher


def test_the_judges_spend_and_time_are_not_the_runs():
    run = read(case("A", ("Relevancy", 1, True), evaluationCost=0.3, runDuration=2))
    assert set(run.metrics) == {"Relevancy"}


def test_scores_of_spans_in_the_aggregate_are_reported_and_not_used():
    stated = [{"metric": "Relevancy", "scores": [1, 0]}]
    run = read(case("A", ("Relevancy", 1, True)), metricsScores=stated)
    assert "0.5 stated, 1 found" in notes(run)["aggregate_mismatch"]


def test_a_conversation_is_an_item():
    turns = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]
    run = read(conversationalTestCases=[case("", ("Role", 1, True), turns=turns)])
    assert list(run.records.iloc[0][["input", "output"]]) == ["Hi", "user: Hi\n\nassistant: Hello"]
