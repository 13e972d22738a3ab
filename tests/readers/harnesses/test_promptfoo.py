import csv
import io
import json

import pytest

from evalstats.errors import InputError
from evalstats.readers.read import read_runs
from tests.readers.harnesses.support import (
    DATA,
    account,
    defaults,
    item_means,
    mean,
    notes,
    observed,
    read_all,
    read_one,
    scores,
)

DOCUMENT, TABLE = DATA / "promptfoo" / "results.json", DATA / "promptfoo" / "results.csv"
LINES = DATA / "promptfoo" / "results.jsonl"
NAMES = ["[echo] plain", "[echo] hinted", "[shouting] plain", "[shouting] hinted"]


@pytest.fixture(scope="module")
def runs():
    return read_runs(DOCUMENT)


def row(variables, success=True, *, checks=(), description=None, **fields):
    test = {"vars": variables, "assert": list(checks), "description": description}
    return {
        "promptIdx": 0,
        "vars": variables,
        "testCase": test,
        "response": {"output": "An answer."},
        "success": success,
        "score": float(success),
    } | fields


def output(*rows, prompts=(("echo", "plain"),)):
    listed = [{"provider": provider, "label": label} for provider, label in prompts]
    return {"out.json": {"results": {"prompts": listed, "results": list(rows), "stats": {}}}}


def table(*rows, delimiter=","):
    csv.writer(text := io.StringIO(), delimiter=delimiter).writerows(rows)
    return {"out.csv": text.getvalue()}


@pytest.mark.parametrize("path", [DOCUMENT, LINES, TABLE])
def test_counts_equal_those_that_the_harness_printed(path):
    runs = read_runs(path)
    assert [run.name for run in runs] == NAMES
    outcomes = [score for run in runs for score in scores(run, "success")]
    assert [outcomes.count(outcome) for outcome in (1, 0, None)] == [10, 10, 4]


def test_each_runs_sums_equal_those_in_the_file(runs):
    prompts = json.loads(DOCUMENT.read_bytes())["results"]["prompts"]
    for run, prompt in zip(runs, prompts, strict=True):
        stated = prompt["metrics"]
        sums = {"success": stated["testPassCount"], "score": stated["score"]} | stated[
            "namedScores"
        ]
        assert {name: observed(run, name)["score"].sum() for name in sums} == pytest.approx(sums)
        assert "aggregate_mismatch" not in notes(run)
        assert defaults(run) == {"success"}
        assert account(run) == {None: 6, "they belong to the file's other runs": 18}


def test_repeats_are_grouped_though_each_has_its_own_test_index(runs):
    assert [len(item_means(run, "success")) for run in runs] == [3] * 4


def test_a_failed_assertion_is_a_zero_and_a_provider_error_is_unscored(runs):
    echo, shouting = (
        observed(runs[n], "correct").set_index("region").loc["Americas"] for n in (0, 2)
    )
    assert list(echo["score"]) == [0, 0]
    assert set(echo["reason"]) == {'Expected output to contain "Lima"'}
    assert "error" not in echo
    assert shouting["score"].isna().all()
    assert set(shouting["error"]) == {"The service timed out."}


def test_resources_are_kept_unless_the_provider_reports_none(runs):
    assert scores(runs[2], "cost") == [0.002] * 4
    assert observed(runs[0], "latency")["score"].sum() == pytest.approx(0.051)
    assert "cost" not in runs[0].metrics


def test_items_pair_by_text_across_files_and_by_number_within_one(runs):
    everything = [*runs, *read_runs(TABLE)]
    assert not any(run.has_ids for run in everything)
    assert len({frozenset(run.texts) for run in everything}) == 1
    assert len({frozenset(zip(run.records["item"], run.texts, strict=True)) for run in runs}) == 1
    assert len({run.shared_lines for run in everything}) == 2


def test_the_csv_agrees_with_the_json_to_its_two_decimals(runs):
    for exact, rounded in zip(runs, read_runs(TABLE), strict=True):
        for metric in ("score", "correct", "brevity"):
            assert mean(rounded, metric) == pytest.approx(mean(exact, metric), abs=0.005)


def test_a_file_that_lost_rows_is_noticed():
    document = json.loads(DOCUMENT.read_bytes())
    del document["results"]["results"][0]
    assert sum("aggregate_mismatch" in notes(run) for run in read_all({"out.json": document})) == 1


def test_tests_with_the_same_variables_stay_apart():
    run = read_one(
        output(
            row({"q": "Hi"}, checks=[{"type": "contains", "value": "a"}]),
            row({"q": "Hi"}, checks=[{"type": "contains", "value": "b"}]),
            row({"q": "Bye"}, description="formal"),
            row({"q": "Bye"}, description="casual"),
            row({"q": "Why?", "expected": "Because"}, description="alone"),
        )
    )
    assert list(run.texts) == [
        "Hi\n\ncontains: a",
        "Hi\n\ncontains: b",
        "Bye\n\nformal",
        "Bye\n\ncasual",
        "Why?",
    ]
    assert run.records["item"].is_unique
    assert run.records["expected"].iloc[-1] == "Because"


def test_prompts_without_rows_are_no_runs_and_equal_names_are_numbered():
    prompts = [("a", "p"), ("b", "p"), ("a", "p")]
    files = output(row({"q": "Hi"}), row({"q": "Hi"}, promptIdx=2), prompts=prompts)
    assert [run.name for run in read_all(files)] == ["[a] p", "[a] p (2)"]


def test_errors_are_told_from_failures_without_a_failure_reason():
    run = read_one(
        output(
            row({"q": "1"}, False, error="Expected output to contain x"),
            row({"q": "2"}, False, error="Rate limited", response=None),
        )
    )
    assert scores(run, "success") == [0, None]


def test_a_grader_that_broke_leaves_the_test_unscored():
    part = {"pass": False, "reason": "No judge", "metadata": {"graderError": True}}
    graded = row({"q": "1"}, False, failureReason=1, gradingResult={"componentResults": [part]})
    assert scores(read_one(output(graded)), "success") == [None]


def test_cached_responses_have_no_latency():
    cached = row({"q": "1"}, latencyMs=2, response={"output": "x", "cached": True})
    run = read_one(output(cached, row({"q": "2"}, latencyMs=900)))
    assert scores(run, "latency") == [0.9]
    assert notes(run)["cached"].startswith("1 response")


def test_a_named_score_is_better_when_higher_and_cannot_replace_the_score():
    run = read_one(output(row({"q": "1"}, namedScores={"toxicity": 1, "score": 0.2})))
    assert run.metrics["toxicity"].higher_is_better
    assert (scores(run, "score"), scores(run, "score (named)")) == ([1], [0.2])


def test_json_lines_hold_the_same_items_and_scores_as_the_json(runs):
    def lines(run):
        graded = run.observations.query("metric != 'latency'").drop(columns="task")
        return graded.sort_values(["item", "repeat", "metric"], ignore_index=True)

    for from_json, streamed in zip(runs, read_runs(LINES), strict=True):
        assert lines(streamed).equals(lines(from_json))


def test_a_bad_line_is_refused_with_its_number():
    first, second = map(json.loads, LINES.read_bytes().splitlines()[:2])
    with pytest.raises(InputError, match=r"out\.jsonl, line 2: 'maybe' stands where"):
        read_all({"out.jsonl": [first, second | {"success": "maybe"}]})


@pytest.mark.parametrize(
    ("written", "weights", "metric"),
    [(1.5, None, "tone"), (1.5, None, "{{ aim }}"), (0.5, {"tone": 3}, "tone")],
)
def test_a_named_score_is_the_mean_of_its_assertions_in_any_release(written, weights, metric):
    parts = [
        {
            "score": score,
            "pass": score > 0,
            "reason": f"Got {score}",
            "assertion": {"metric": metric},
        }
        for score in (1, 0, 0.5)
    ]
    grading = {"componentResults": parts, "namedScoreWeights": weights}
    graded = row({"aim": "tone"}, namedScores={"tone": written}, gradingResult=grading)
    line = observed(read_one(output(graded)), "tone").iloc[0]
    assert (line["score"], line["reason"]) == (0.5, "Got 0")


def test_an_error_leaves_a_metric_with_a_variable_in_its_name_unscored():
    failed = row({"aim": "tone"}, False, checks=[{"metric": "{{aim}}"}], failureReason=2)
    assert scores(read_one(output(failed)), "tone") == [None]


def test_version_1_names_runs_by_their_prompt():
    rows = [{"prompt": {"display": name}, "vars": {"q": 1}, "success": True} for name in "ab"]
    runs = read_all({"out.json": {"version": 1, "results": rows, "stats": {"successes": 2}}})
    assert [run.name for run in runs] == ["a", "b"]


def test_older_cells_hold_verdict_scores_output_and_reason():
    run = read_one(
        table(
            ["[echo] plain", "q"],
            ["[PASS] (0.90, tone: 0.80)\n\nHello\n\nPass Reason: Fine", "1"],
            ["[FAIL] (0.00) Expected x\n---\nBye", "2"],
            ["[FAIL] Wrong", "3"],
            ["[ERROR] (0.00)\n\nRate limited", "4"],
            ["", "5"],
        )
    )
    lines = observed(run, "success")
    assert (scores(run, "success"), scores(run, "score")) == ([1, 0, 0, None], [0.9, 0, None, None])
    assert list(lines["output"][:2]) == ["Hello", "Bye"]
    assert list(lines["reason"][:2]) == ["Fine", "Expected x"]
    assert (scores(run, "tone"), lines["error"].iloc[3]) == ([0.8], "Rate limited")
    assert account(run) == {None: 4, "this run did not take the test": 1, "the header": 1}


def test_two_columns_with_one_label_are_two_runs():
    first, second = read_all(table(["q", "p", "p"], ["1", "[PASS] (1.00) a", "[FAIL] (0.00) b"]))
    assert [(run.name, mean(run, "success")) for run in (first, second)] == [("p", 1), ("p (2)", 0)]


BLOCK = ["Status", "Score", "Named Scores", "Grader Reason", "Comment"]


def test_a_csv_saved_by_a_spreadsheet_reads_the_same():
    header, cells = (
        ["q", "[a] p", *BLOCK, "sessionId"],
        ["'=1+1", "2", "PASS", "0,85", "", "", "", "s1"],
    )
    run = read_one(table(header, cells, delimiter=";"))
    assert (list(run.texts), scores(run, "score")) == (["=1+1"], [0.85])


def test_an_unknown_status_is_refused_with_its_place():
    with pytest.raises(InputError, match=r"out\.csv, row 2, column 2: the status 'MAYBE'"):
        read_one(table(["q", "[a] p", *BLOCK], ["1", "2", "MAYBE", "1", "", "", ""]))


def test_a_table_with_its_own_scores_is_not_promptfoos():
    run = read_one(table(["id", "output", "score"], ["1", "[PASS] all tests", "0"]))
    assert (run.format, scores(run, "score")) == ("table", [0])


@pytest.mark.parametrize(
    ("label", "raw", "shown"),
    [
        ("Be kind. {{q}}", "Be kind. {{q}}", "Prompt 1"),
        ("Be kind", "Be kind", "Prompt 1"),
        ("p.md: You are a kind helper wh...", "You are a kind helper who never lies", "Prompt 1"),
        ("Kind and brief", "Be kind. {{q}}", "[a] Kind and brief"),
        ("Kind and brief", None, "Prompt 1"),
        ("kind-v2", None, "[a] kind-v2"),
    ],
)
def test_a_label_is_shown_only_if_it_quotes_no_prompt(label, raw, shown):
    files = output(row({"q": 1}), row({"q": 1}, promptIdx=1), prompts=[("a", label), ("a", "b")])
    (file,) = files.values()
    file["results"]["prompts"][0]["raw"] = raw
    first, _ = read_all(files)
    assert (first.name, first.shown_name) == (f"[a] {label}", shown)
