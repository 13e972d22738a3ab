"""The mark that a question is wrong: every run gets it, and the verdict is given both ways."""

import pytest

from evalstats import InputError
from evalstats.model.criteria import Criterion, Policy
from evalstats.report.text.annotations import decision_view, regrading_lines
from evalstats.review.annotations import wrong_questions_in
from evalstats.review.gate import answer_headline
from evalstats.workspace import runs, studies
from evalstats.workspace.marking import mark_question
from tests.pages.test_pages import go, opened, own_main_module, sample, widget, words
from tests.report.files import exported
from tests.workspace.support import decide, save_and_open, upload
from tests.workspace.test_marking import BROKEN, FRAMES, SPACE, numbers, space_of

__all__ = ["own_main_module"]


def marked(space, items, *, wrong=True, task="law"):
    for item in items:
        space = mark_question(space, space.runs[0], (task, item), wrong=wrong)
    return space


def wrong_in(space):
    return [[*wrong_questions_in(space.annotations.get(run, {}))] for run in space.runs]


THREE = runs.add_runs(SPACE, upload(FRAMES[0], "third"))
MARKED = marked(THREE, BROKEN[:14])
WITHOUT = [frame[(frame["task"] != "law") | ~frame["item"].isin(BROKEN[:14])] for frame in FRAMES]


def test_the_verdict_without_them_is_that_of_files_without_them():
    review, expected = MARKED.review, numbers(space_of(WITHOUT).review.decision)
    assert numbers(review.decision) == numbers(SPACE.review.decision) != expected
    assert numbers(review.regrading.corrected) == expected
    in_use = save_and_open(MARKED.with_choices(use_corrected=True))
    assert numbers(in_use.review.decision) == expected
    assert [studies.ranking(space).items for space in (MARKED, in_use)] == [68, 54]
    assert studies.audit(in_use).checked == 68


@pytest.mark.parametrize("medium", ["html", "markdown", "csv"])
@pytest.mark.parametrize(
    ("in_use", "verb", "other"),
    [(False, "still count", "Without those: "), (True, "leave out", "All questions: ")],
)
def test_reports_give_both_verdicts_and_the_warning(medium, in_use, verb, other):
    text = exported(MARKED.with_choices(use_corrected=in_use).review, medium).decode()
    for phrase in (f"{verb} 14 questions marked as wrong", other, "flatters"):
        assert phrase in text


def test_with_release_criteria_the_other_verdict_is_their_answer():
    space = MARKED.with_choices(policy=Policy(criteria=(Criterion(task="law", at_least=0.7),)))
    answers = [
        answer_headline(space.review.with_choices(use_corrected=use)) for use in (False, True)
    ]
    assert answers[0] != answers[1]
    assert f"Without those: {answers[1]}." in next(regrading_lines(space.review))


def test_a_decision_notices_only_the_marks_that_count():
    for in_use in (False, True):
        space = marked(decide(MARKED.with_choices(use_corrected=in_use)), ["q20"])
        assert ("other evidence" in decision_view(space.review).heading) == in_use


def test_the_mark_follows_the_question_and_not_its_id():
    asked = [frame.assign(input=frame["task"] + " " + frame["item"] + "?") for frame in FRAMES]
    renumbered = asked[1].assign(item="n" + asked[1]["item"])
    other_eval = asked[1].assign(input="another " + asked[1]["input"])
    space = runs.add_runs(space_of([asked[0], renumbered]), upload(other_eval, "other"))
    space = marked(space, ["q3"])
    assert wrong_in(space) == [[("law", "q3")], [("law", "nq3")], []]
    assert not marked(space, ["q3"], wrong=False).annotations


def test_the_mark_outlasts_both_runs_and_stays_with_its_eval():
    space = marked(SPACE, ["q3"])
    for side, name in enumerate(("newer", "newest")):
        space = runs.load_runs(space, side, upload(FRAMES[side].iloc[::-1], name))
    assert wrong_in(space) == [[("law", "q3")]] * 2
    assert "your marks" not in space.notice
    for side, frame in enumerate(FRAMES):
        other = frame.drop(columns="level").assign(region="EU", input=frame["item"] + " again")
        space = runs.load_runs(space, side, upload(other, f"other {side}"))
    assert not space.annotations
    assert "your marks of 1 question as wrong" in space.notice


def test_a_task_may_go_whole_but_not_the_eval():
    space = space_of([frame.groupby("task").head(2) for frame in FRAMES])
    space = marked(marked(space, ["q0", "q1"]), ["q0"], task="sums")
    assert b"Nothing left" in exported(space.review, "markdown")
    with pytest.raises(InputError, match="No item is left"):
        marked(space, ["q1"], task="sums")


def test_the_page_marks_a_suspect_and_review_gives_both_verdicts():
    test = opened(sample(), "questions")
    assert "may have a wrong answer key" in words(test)
    assert "Expected answer" in words(test)
    widget(test.checkbox, "The question is wrong").check().run()
    assert [*map(len, wrong_in(test.session_state.workspace))] == [1] * 5
    assert "still count 1 question marked as wrong. Without those:" in words(go(test, "review"))
    widget(test.toggle, "Decide without 1 question").set_value(True).run()
    assert "leave out 1 question marked as wrong. All questions:" in words(test)


def test_a_question_marked_on_examples_can_be_unmarked_on_questions():
    test = opened(SPACE, "examples")
    widget(test.checkbox, "The question is wrong").check().run()
    assert "Marked as wrong" in words(go(test, "questions"))
    widget(test.checkbox, "The question is wrong").uncheck().run()
    assert not test.session_state.workspace.annotations
