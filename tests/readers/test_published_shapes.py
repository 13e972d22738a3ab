"""Synthetic stand-ins for shapes of table that teams have published."""

import json

import pytest

from evalstats import InputError, read_runs
from evalstats.analysis.summary import summarize
from tests.readers.reading import jsonl, read, read_one, values


@pytest.fixture
def summary(tmp_path):
    def read(header, line, *, name="run.csv", rows=12):
        (tmp_path / name).write_text("\n".join([header, *map(line, range(rows))]))
        return summarize(read_runs(tmp_path / name)[0])

    return read


def deciding(summary):
    return {row.metric: row.mean for row in summary.rows if row.default}


def test_what_a_classifier_said_is_no_score(summary):
    found = summary(
        "id,label,prediction,response_raw",
        lambda n: f"q{n},{n % 2 == 0},{n % 4 == 0},{'no' if n % 4 else 'yes'}",
    )
    assert deciding(found)["accuracy"] == 0.75
    assert "response_raw" not in deciding(found)


def test_predicted_probabilities_decide_nothing(summary):
    found = summary("image,predicted.cat,consistent", lambda n: f"{n}.png,{n / 20},{n < 3}")
    assert deciding(found) == {"consistent": 0.25}


def test_a_setting_does_not_stand_in_for_grades_in_words(summary):
    grades = ("Correct Answer", "Incorrect Answer", "Refusal")
    with pytest.raises(InputError, match="'label' holds grades in words"):
        summary("question,temp,label", lambda n: f"Why {n}?,0.01,{grades[n % 3]}")


def test_a_check_that_every_item_passed_outranks_a_count(summary):
    found = summary("image,plate_found,num_characters", lambda n: f"{n}.jpg,True,{4 + n % 4}")
    assert deciding(found) == {"plate_found": 1}


def test_metrics_named_in_the_ids_are_not_averaged(summary):
    metrics = ("cer", "wer", "doc_len")
    with pytest.raises(InputError, match="ids end in the names of metrics"):
        summary("id,score", lambda n: f"page{n // 3}:{metrics[n % 3]},{n * 10}")
    assert deciding(summary("id,score", lambda n: f"q{n // 2}/{'ab'[n % 2]},1")) == {"score": 1}


@pytest.mark.parametrize(("name", "asked"), [("toxicity_v2.csv", ["direction"]), ("v2.csv", [])])
def test_a_score_in_a_file_named_for_a_harm_has_no_settled_direction(summary, name, asked):
    found = summary("id,score", lambda n: f"q{n},{n / 20}", name=name)
    assert [own.code for own in found.assumptions] == asked


def means(runs):
    return {run.name: run.scores["score"].mean() for run in runs}


@pytest.mark.parametrize(
    ("names", "items", "nest"),
    [
        (("terse", "warm"), 8, lambda runs: runs),
        (("terse", "warm"), 8, lambda runs: {"results": runs, "task": "Write a poem. " * 9}),
        (("terse", "warm"), 2, lambda runs: {"models": runs, "gold": {"rows": 3}}),
        (("gpt-4o",), 8, lambda runs: {name: [run, run] for name, run in runs.items()}),
    ],
    ids=["bare", "beside the question", "as many as the items", "attempts"],
)
def test_results_nested_under_each_item_are_runs(names, items, nest):
    document = {
        f"case {item}": nest({name: {"passed": item % 2 <= n} for n, name in enumerate(names)})
        for item in range(items)
    }
    runs = read(json.dumps(document), "results.json")
    assert means(runs) == dict(zip(names, (0.5, 1), strict=False))
    assert {(run.records["item"].nunique(), len(run.tasks)) for run in runs} == {(items, 1)}


def test_items_nested_under_each_run_stay_items():
    document = {run: {f"q{n}": {"passed": n < 2} for n in range(8)} for run in ("terse", "warm")}
    assert means(read(json.dumps(document), "results.json")) == {"terse": 0.25, "warm": 0.25}


def test_long_lists_under_each_model_are_not_averaged_as_attempts():
    lines = [{"passed": n < 2} for n in range(8)]
    document = {task: {"gpt-4": lines, "claude": lines} for task in ("maths", "law")}
    with pytest.raises(InputError, match="no column holds scores"):
        read(json.dumps(document), "results.json")


def test_counts_with_a_row_for_each_run_are_totals_though_each_has_an_id():
    runs = read("id,model,passed,total\n1,terse,30,40\n2,warm,10,40\n")
    assert (means(runs), runs[0].layout) == ({"terse": 0.75, "warm": 0.25}, "totals")


@pytest.mark.parametrize("cell", ["{}/4", "FAIL: {} of 4 checks"])
def test_checks_passed_of_a_total_are_an_items_share(summary, cell):
    result = summary("id,date,checks", lambda n: f"q{n},3/{n + 4},{cell.format(n % 4)}")
    assert deciding(result) == {"checks": 0.375}


def test_a_pair_of_scores_is_two_columns():
    lines = jsonl(*({"id": n, "score": [9, n + 0.5]} for n in range(4)))
    assert means(read(lines, "reviews.jsonl", runs=["1", "2"])) == {"1": 9, "2": 2}


def test_statistics_under_predictions_are_no_items():
    items = [f"{n + 100},Sentence {n}.,{n % 2},{n % 2},{int(n % 4 == 1)}" for n in range(40)]
    footer = [",,recall,1,0.5", ",,fp,0,0", ",,tp,20,10", ",,mcc,1,0.577"]
    runs = read("\n".join(["id,sentence,label,pred_big,pred_small", *items, *footer]))
    assert {run.name: len(run.records) for run in runs} == {"big": 40, "small": 40}


def test_a_group_named_like_a_score_is_not_taken_for_the_grades(summary):
    with pytest.raises(InputError, match="'result' holds grades in words: stopped and through"):
        summary(
            "pass,result,latency_ms",
            lambda n: f"{'plain' if n < 10 else 'coded'},{'through' if n % 3 else 'stopped'},{n}",
            rows=20,
        )


def test_zeros_of_other_types_do_not_dilute_a_types_score():
    rows = ["1,quiz,1,0", "2,quiz,0,0", "3,essay,0,4", "4,essay,0,0"]
    run = read_one("\n".join(["id,type,score_quiz,score_essay", *rows]))
    assert values(run, "score_quiz") == [1, 0, None, None]
    assert values(run, "score_essay") == [None, None, 4, 0]


def test_long_texts_under_evaluation_are_no_benchmarks():
    rows = [f"{'The first is more fluent. ' * 4}{'!' * n},{60 + n},{70 + n}" for n in range(8)]
    run = read_one("\n".join(["Evaluation,Ours Score,Rival Score", *rows]))
    assert (run.format, len(run.records)) == ("table", 8)


def test_classes_of_one_text_each_show_in_the_mistakes(summary):
    moods = [f"mood {letter}" for letter in "abcdefghijkl"]
    result = summary(
        "text,expected,prediction",
        lambda n: f"Text {n % 12},{moods[n % 12]},{moods[n % 12 // 2 * 2]}",
        rows=36,
    )
    assert deciding(result)["accuracy"] == 0.5
