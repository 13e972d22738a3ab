import pandas as pd
import pytest

from evalstats import InputError
from tests.analysis.support import codes, compared, metrics, only_row, table, tasks

SCORES = [1, 0, 1, 0, 0, 1]
QUESTIONS = [f"What is {number} squared?" for number in range(6)]


def test_ids_pair_within_their_task_whatever_the_order():
    lines = tasks(maths=SCORES, code=SCORES[::-1])
    rows = compared(lines, lines[::-1]).rows
    assert [(row.task, row.items, row.improved, row.worsened) for row in rows] == [
        ("code", 6, 0, 0),
        ("maths", 6, 0, 0),
    ]


@pytest.mark.parametrize("ids", [None, list("abcdef")])
def test_texts_pair_when_ids_do_not(ids):
    before = table(SCORES, input=QUESTIONS)
    after = before.assign(item=ids, input=before["input"] + "\n")[::-1]
    result = compared(before, after)
    assert (result.rows[0].design, result.headline) == ("paired", "No item changed")
    assert "paired_by_text" in codes(result)


def test_position_never_pairs_separate_files():
    lines = pd.DataFrame({"score": SCORES})
    assert only_row(lines, lines).design == "unpaired"


@pytest.mark.parametrize(("shared", "design"), [(5, "paired"), (4, "unpaired")])
def test_half_of_the_smaller_run_must_be_shared(shared, design):
    before = table([1, 0] * 15)
    after = table([1] * 10, item=[f"q{30 - shared + index}" for index in range(10)])
    row = only_row(before, after)
    assert row.design == design
    assert (row.baseline.items, row.candidate.items) == ((5, 5) if shared == 5 else (30, 10))


def test_unshared_items_are_left_out_and_counted():
    row = only_row(table([0, 0, 1, 0, 1, 1]), table([0, 0, 1, 0, 1, 1, 1, 1, 1])[2:])
    assert (row.items, row.baseline.mean, row.candidate.mean, row.missing) == (4, 0.75, 0.75, 2)
    assert [note.text for note in row.notes if note.code == "missing_items"] == [
        "2 items missing from the candidate, left out.",
        "3 items missing from the baseline, left out.",
    ]


def test_an_id_with_another_question_is_reported():
    before = table(SCORES, input=QUESTIONS)
    after = table(SCORES, input=[*QUESTIONS[:3], f" {QUESTIONS[3]}", None, "Who wrote Emma?"])
    (note,) = compared(before, after[::-1]).notes
    assert note.code == "text_mismatch"
    assert note.text.startswith("1 item has the same id but a different text in the two runs (q5)")


def test_one_wording_in_common_is_enough():
    before = table([[1, 0], [1, 1]]).assign(input=["a", "b", "c", "d"])
    after = before.assign(input=["x", "b", "y", "z"])
    assert compared(before, after).alignment.pairing.mismatched.sum() == 1


def test_a_new_prompt_around_the_same_input_is_no_mismatch():
    before = table(SCORES, input=QUESTIONS, prompt=QUESTIONS)
    assert not compared(before, before.assign(prompt="Think. " + before["prompt"])).notes


def test_tasks_that_one_run_has_are_named():
    result = compared(tasks(a=SCORES, b=SCORES), tasks(b=SCORES, c=SCORES))
    assert [row.task for row in result.rows] == ["b"]
    assert (result.only_in_baseline, result.only_in_candidate) == (("a",), ("c",))


def test_tasks_can_be_declared_the_same():
    before, after = tasks(a=SCORES, b=SCORES), tasks(x=SCORES, y=SCORES)
    with pytest.raises(InputError, match="no task in common"):
        compared(before, after)
    assert len(compared(before, after, task_names={"x": "a", "y": "b"}).rows) == 2


def test_a_lone_metric_is_matched_with_a_warning():
    result = compared(metrics(score=SCORES), metrics(exact=SCORES))
    assert (result.rows[0].metric, codes(result)) == ("exact", {"metric_renamed"})


def test_metric_names_match_whatever_their_case():
    upper, lower = metrics(Accuracy=SCORES, F1=SCORES), metrics(accuracy=SCORES, f1=SCORES)
    for result in (compared(upper, lower), compared(lower, upper)):
        assert [row.metric for row in result.rows] == ["accuracy", "f1"]
        assert not result.notes


def test_two_spellings_in_one_run_are_two_metrics():
    result = compared(metrics(EM=SCORES, em=[0] * 6), metrics(em=[0] * 6))
    assert [(row.metric, row.difference) for row in result.rows] == [("em", 0)]


@pytest.mark.parametrize(
    "settings",
    [
        {"metrics": "scroe"},
        {"lower_is_better": "scroe"},
        {"margin": {"scroe": 0.1}},
        {"must_pass": "scroe"},
        {"weights": {"scroe": 1}},
        {"by": "scroe"},
    ],
)
def test_a_misspelt_name_is_refused(settings):
    with pytest.raises(InputError, match=r"There is no .* “scroe”"):
        compared(SCORES, SCORES, **settings)
